package isolate

import "sync"

// maxIdleNetworks bounds the kernel memory that a burst of boxes leaves in use.
const maxIdleNetworks = 64

// networks holds idle network namespaces. Making and destroying one costs more
// than all the rest of a box, so they are lent, to one box at a time. They have
// no interface up, and come back only from a box that could not open a socket.
type networks struct {
	mu   sync.Mutex
	idle []int
}

// borrow returns -1 when a new namespace has to be made.
func (n *networks) borrow() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.idle) == 0 {
		return -1
	}
	fd := n.idle[0]
	n.idle = n.idle[1:]
	return fd
}

func (n *networks) giveBack(fd int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.idle) == maxIdleNetworks {
		closeAll(fd)
		return
	}
	n.idle = append(n.idle, fd)
}

func (n *networks) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	closeAll(n.idle...)
	n.idle = nil
}
