package seccomp

import (
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/sandboxd/sandboxd/seccomp/filter"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// Offsets in struct seccomp_data. Both supported architectures are
// little-endian, so an argument's lower half comes first.
const (
	offsetNr   = 0
	offsetArch = 4
	offsetArgs = 16
)

// assemble emits a binary search over the spans. Every run pays for the kernel
// to check and compile the program, so it must be short. Libseccomp's generator
// spends a comparison on each call rather than each span, and cannot express
// rules that overlap.
func assemble(spans []span) ([]byte, error) {
	arch, ok := filter.NativeArch()
	if !ok {
		return nil, fmt.Errorf("seccomp filters cannot be built for %s", runtime.GOARCH)
	}
	a := assembler{returns: map[action]label{}}
	a.search(spans)
	native := a.load(offsetNr, math.MaxUint32)
	a.jump(bpf.JumpEqual, arch, native, a.ret(forbid))
	a.load(offsetArch, math.MaxUint32)
	if len(a.reversed) > unix.BPF_MAXINSNS {
		return nil, fmt.Errorf("the filter needs %d instructions and the kernel takes %d", len(a.reversed), unix.BPF_MAXINSNS)
	}
	slices.Reverse(a.reversed)
	raw, err := bpf.Assemble(a.reversed)
	if err != nil {
		return nil, fmt.Errorf("assemble filter: %w", err)
	}
	return binary.Append(nil, binary.NativeEndian, raw)
}

// An assembler writes a program from its end to its start. BPF only jumps
// forward, so every target's place is known by the time a jump is written.
type assembler struct {
	reversed []bpf.Instruction
	returns  map[action]label // the nearest return of each action
}

// A label is an index into assembler.reversed.
type label int

// reach is how far a conditional jump goes, less room for the instructions
// that may be put between it and its target.
const reach = math.MaxUint8 - 2

func (a *assembler) emit(ins bpf.Instruction) label {
	a.reversed = append(a.reversed, ins)
	return label(len(a.reversed) - 1)
}

// distance is what the next instruction emitted must skip to arrive at l.
func (a *assembler) distance(l label) int { return len(a.reversed) - 1 - int(l) }

func (a *assembler) ret(then action) label {
	l, ok := a.returns[then]
	if !ok || a.distance(l) > reach {
		l = a.emit(bpf.RetConstant{Val: uint32(then)})
		a.returns[then] = l
	}
	return l
}

// near returns l, or a stepping stone to it if it is out of reach.
func (a *assembler) near(l label) label {
	if a.distance(l) <= reach {
		return l
	}
	return a.emit(bpf.Jump{Skip: uint32(a.distance(l))})
}

func (a *assembler) jump(test bpf.JumpTest, value uint32, yes, no label) label {
	yes, no = a.near(yes), a.near(no)
	return a.emit(bpf.JumpIf{Cond: test, Val: value, SkipTrue: uint8(a.distance(yes)), SkipFalse: uint8(a.distance(no))})
}

// load reads a masked word and falls into the instruction emitted last.
func (a *assembler) load(offset, mask uint32) label {
	if mask != math.MaxUint32 {
		a.emit(bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: mask})
	}
	return a.emit(bpf.LoadAbsolute{Off: offset, Size: 4})
}

// search dispatches on the call number, which must be in the accumulator.
func (a *assembler) search(spans []span) label {
	if len(spans) == 1 {
		return a.decision(spans[0].decision)
	}
	mid := len(spans) / 2
	above := a.search(spans[mid:])
	below := a.search(spans[:mid])
	return a.jump(bpf.JumpGreaterOrEqual, spans[mid].first, above, below)
}

func (a *assembler) decision(d decision) label {
	next := a.ret(d.otherwise)
	for _, b := range slices.Backward(d.branches) {
		match := a.ret(b.then)
		for _, c := range slices.Backward(b.when) {
			match = a.condition(c, match, next)
		}
		next = match
	}
	return next
}

func (a *assembler) condition(c condition, yes, no label) label {
	if c.negated {
		yes, no = no, yes
	}
	low := offsetArgs + 8*uint32(c.arg)
	if c.mask <= math.MaxUint32 && slices.Max(c.values) <= math.MaxUint32 {
		for _, v := range slices.Backward(c.values) {
			no = a.jump(c.test, uint32(v), yes, no)
		}
		return a.load(low, uint32(c.mask))
	}
	// BPF words have 32 bits: the upper halves decide, unless they are equal.
	for _, v := range slices.Backward(c.values) {
		a.jump(c.test, uint32(v), yes, no)
		upper := a.jump(bpf.JumpEqual, uint32(v>>32), a.load(low, uint32(c.mask)), no)
		if c.test != bpf.JumpEqual {
			a.jump(bpf.JumpGreaterThan, uint32(v>>32), yes, upper)
		}
		no = a.load(low+4, uint32(c.mask>>32))
	}
	return no
}
