package queue

import "container/heap"

// slot is an item's position in a ranking plus one, or zero if it is in none.
type slot int

func (s *slot) position() *slot { return s }

type ranked[T any] interface {
	before(T) bool
	position() *slot
}

// ranking is a heap whose items know their position. The exported methods are
// for container/heap.
type ranking[T ranked[T]] []T

func (r ranking[T]) top() T      { return r[0] }
func (r *ranking[T]) add(item T) { heap.Push(r, item) }
func (r *ranking[T]) drop(item T) {
	heap.Remove(r, int(*item.position())-1)
}
func (r *ranking[T]) fix(item T) { heap.Fix(r, int(*item.position())-1) }

func (r *ranking[T]) Len() int           { return len(*r) }
func (r *ranking[T]) Less(i, j int) bool { return (*r)[i].before((*r)[j]) }

func (r *ranking[T]) Swap(i, j int) {
	items := *r
	items[i], items[j] = items[j], items[i]
	*items[i].position(), *items[j].position() = slot(i+1), slot(j+1)
}

func (r *ranking[T]) Push(item any) {
	*r = append(*r, item.(T))
	*item.(T).position() = slot(len(*r))
}

func (r *ranking[T]) Pop() any {
	var none T
	last := len(*r) - 1
	item := (*r)[last]
	(*r)[last], *r = none, (*r)[:last]
	*item.position() = 0
	return item
}
