package seccomp

import (
	"encoding/binary"
	"testing"

	"github.com/sandboxd/sandboxd/seccomp/filter"

	"golang.org/x/net/bpf"
)

// An interpreter runs a filter's bytes outside the kernel.
type interpreter struct {
	t  testing.TB
	vm *bpf.VM
}

func interpret(t testing.TB, f *Filter) interpreter {
	t.Helper()
	raw := make([]bpf.RawInstruction, len(f.BPF())/8)
	if _, err := binary.Decode(f.BPF(), binary.NativeEndian, raw); err != nil {
		t.Fatal(err)
	}
	program, _ := bpf.Disassemble(raw)
	vm, err := bpf.NewVM(program)
	if err != nil {
		t.Fatal(err)
	}
	return interpreter{t, vm}
}

func (in interpreter) raw(arch, nr uint32, args ...uint64) action {
	// The VM reads words in network order, where the kernel uses the host's.
	data := make([]byte, 64)
	binary.BigEndian.PutUint32(data[0:], nr)
	binary.BigEndian.PutUint32(data[4:], arch)
	for i, arg := range args {
		binary.BigEndian.PutUint32(data[16+8*i:], uint32(arg))
		binary.BigEndian.PutUint32(data[20+8*i:], uint32(arg>>32))
	}
	result, err := in.vm.Run(data)
	if err != nil {
		in.t.Fatal(err)
	}
	return action(result)
}

func (in interpreter) call(nr uint32, args ...uint64) action {
	arch, _ := nativeArch()
	return in.raw(arch, nr, args...)
}

func (in interpreter) expect(want action, nr uint32, args ...uint64) {
	in.t.Helper()
	if got := in.call(nr, args...); got != want {
		arch, _ := nativeArch()
		in.t.Errorf("%s%#x: got %#x, want %#x", Describe(arch, int32(nr)), args, got, want)
	}
}

func builtin(t testing.TB, name string) *Filter {
	t.Helper()
	f, err := Builtin(name)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func profile(t testing.TB, json string) *Filter {
	t.Helper()
	f, err := FromProfile([]byte(json))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

const x32Bit = filter.X32Bit

func nativeArch() (uint32, bool) { return filter.NativeArch() }
