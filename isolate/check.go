package isolate

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// maxDuration keeps deadlines far from overflowing.
const maxDuration = 365 * 24 * time.Hour

// minMemoryBytes leaves room for exec with the largest arguments. Until then the
// program's process shares init's memory, and the OOM killer would take both.
const minMemoryBytes = 1 << 20

func (s *Spec) check() error {
	hasNUL := func(text string) bool { return strings.ContainsRune(text, 0) }
	l := s.Limits
	switch {
	case len(s.Argv) == 0:
		return errors.New("spec: Argv is empty")
	case slices.ContainsFunc(s.Argv, hasNUL) || slices.ContainsFunc(s.Env, hasNUL):
		return errors.New("spec: Argv or Env contains a NUL byte")
	case min(int64(l.CPU), int64(l.Wall), l.MemoryBytes, int64(l.Processes), l.OutputBytes, l.DiskBytes, l.StackBytes) <= 0:
		return fmt.Errorf("spec: every limit must be positive, but they are %+v", l)
	case l.MemoryBytes < minMemoryBytes:
		return fmt.Errorf("spec: the memory limit must be at least %s", formatBytes(minMemoryBytes))
	case max(l.CPU, l.Wall) > maxDuration:
		return errors.New("spec: a time limit is longer than a year")
	}
	for _, d := range s.Direct {
		if d.File == nil || d.Number < 0 || d.Number >= MaxDescriptors {
			return fmt.Errorf("spec: descriptor %d needs a file and a number from 0 to %d", d.Number, MaxDescriptors-1)
		}
	}
	return nil
}

func checkFiles(files []File) error {
	for _, f := range files {
		if err := CheckName(f.Name); err != nil {
			return fmt.Errorf("spec: file %q: %w", f.Name, err)
		}
		if (f.Content == nil) == (f.Shared == nil) {
			return fmt.Errorf("spec: file %q needs exactly one of Content and Shared", f.Name)
		}
	}
	return nil
}
