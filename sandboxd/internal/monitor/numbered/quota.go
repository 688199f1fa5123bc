package numbered

import (
	"cmp"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

// space is an amount of disk.
type space protocol.Quota

func (s space) exceeds(limit space) bool { return s.Bytes > limit.Bytes || s.Inodes > limit.Inodes }

func (s space) plus(o space) space  { return space{s.Bytes + o.Bytes, s.Inodes + o.Inodes} }
func (s space) minus(o space) space { return space{s.Bytes - o.Bytes, s.Inodes - o.Inodes} }
func (s space) half() space         { return space{s.Bytes / 2, s.Inodes / 2} }

func (s space) atLeast(o space) space { return space{max(s.Bytes, o.Bytes), max(s.Inodes, o.Inodes)} }
func (s space) atMost(o space) space  { return space{min(s.Bytes, o.Bytes), min(s.Inodes, o.Inodes)} }

// quota is what a box may hold: what its maker asked for, within what the operator allows now.
func (s *Set) quota(b *box) space {
	most := space(s.plan.Quota)
	return space{cmp.Or(b.QuotaBytes, most.Bytes), cmp.Or(b.QuotaInodes, most.Inodes)}.atMost(most)
}

// tally adds up files, each once.
type tally struct {
	space
	seen map[inode]bool
}

func (t *tally) add(file *unix.Stat_t) {
	const blockBytes = 512
	id := inode{file.Dev, file.Ino}
	if !t.seen[id] {
		t.seen[id] = true
		// Holes count, since they cost as much as data to the judge that reads the file.
		t.Bytes += max(file.Blocks*blockBytes, file.Size)
		t.Inodes++
	} else if file.Nlink > 1 && file.Mode&unix.S_IFMT != unix.S_IFDIR {
		// So do further names, since each slows every walk.
		t.Inodes++
	}
}

// everyNode is a visitor that enters all directories.
type everyNode func(*node) error

func (everyNode) enters(*node) bool     { return true }
func (f everyNode) visit(n *node) error { return f(n) }

// stored measures the trees of a box in which nothing runs.
func (s *Set) stored(b *box) (space, error) {
	t := tally{seen: map[inode]bool{}}
	err := s.walkTrees(b, everyNode(func(n *node) error { t.add(&n.Stat_t); return nil }))
	return t.space, err
}
