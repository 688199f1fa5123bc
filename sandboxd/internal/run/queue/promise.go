package queue

import (
	"fmt"
	"time"
)

// reservedRetry is the RetryAfter when runs and workspaces are in each other's way.
// The queue cannot tell when either will end.
const reservedRetry = 30 * time.Second

// promises counts accepted work by the fewest cores and least memory that it can run with.
//
// A workspace can last for hours, so work that waited for one to end would hold up
// all behind it. So if a workspace and some work do not both fit, whichever comes second
// is refused, and accepted work can always run with what workspaces leave.
type promises map[need]int

func (p promises) add(n need, count int) {
	if p[n] += count; p[n] == 0 {
		delete(p, n)
	}
}

// left is what runs have while the present workspaces last.
func (q *Queue) left() need {
	return need{cores: len(q.cores) - q.reserved.cores, memory: q.memory - q.reserved.memory}
}

func (q *Queue) within(n, room need) bool {
	return n.cores <= room.cores && (q.memory == 0 || n.memory <= room.memory)
}

// trim cuts n down to what workspaces leave.
func (q *Queue) trim(n need) need {
	left := q.left()
	n.cores = min(n.cores, left.cores)
	if q.memory > 0 {
		n.memory = min(n.memory, left.memory)
	}
	return n
}

// checkLeft refuses work that needs more than workspaces leave.
func (q *Queue) checkLeft(least need) error {
	left := q.left()
	if q.within(least, left) {
		return nil
	}
	has := left.memory.String()
	if least.cores > left.cores {
		has = fmt.Sprint(left.cores)
	}
	return full(reservedRetry, "this needs %s at once, and workspaces leave %s until they are deleted", q.excess(least, left), has)
}

// excess names the part of n that is not within room.
func (q *Queue) excess(n, room need) string {
	if n.cores > room.cores {
		return fmt.Sprintf("%d cores", n.cores)
	}
	return fmt.Sprintf("%v of memory", n.memory)
}
