package trial

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/sandboxd/sandboxd/isolate/boxapi"
)

// spoolMemory is how much a spool holds before it goes to disk.
const spoolMemory = 256 << 10

// ClearScratch makes dir an empty directory for Config.Scratch. Call it at start,
// to remove what a daemon that was killed left there.
func ClearScratch(dir string) error {
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return fmt.Errorf("clear the scratch directory: %w", err)
	}
	return nil
}

// spool holds an output until it has been judged: in memory while it is small,
// and then in a scratch file.
type spool struct {
	dir string
	// guard, if set, keeps the file out of the disk's reserve.
	guard  func(io.Writer) io.Writer
	memory []byte
	file   *os.File
	size   int64
}

func (s *spool) Write(p []byte) (int, error) {
	if s.file == nil && len(s.memory)+len(p) <= spoolMemory {
		s.memory = append(s.memory, p...)
	} else if err := s.writeToFile(p); err != nil {
		return 0, fmt.Errorf("keep the output: %w", err)
	}
	s.size += int64(len(p))
	return len(p), nil
}

func (s *spool) writeToFile(p []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, "output-"); err != nil {
			return err
		}
		// A validator's UID must be able to read it. The directory keeps others out.
		if err := s.file.Chmod(0o444); err != nil {
			return err
		}
		if _, err := s.file.Write(s.memory); err != nil {
			return err
		}
		s.memory = nil
	}
	var to io.Writer = s.file
	if s.guard != nil {
		to = s.guard(to)
	}
	_, err = to.Write(p)
	return err
}

// reader reads from the start, with an offset of its own.
func (s *spool) reader() io.Reader {
	if s.file == nil {
		return bytes.NewReader(s.memory)
	}
	return io.NewSectionReader(s.file, 0, s.size)
}

// open returns the content as a file that a box may have, since it cannot be written.
func (s *spool) open() (*os.File, error) {
	if s.file == nil {
		return boxapi.MemoryFile(s.memory)
	}
	return os.Open(s.file.Name())
}

func (s *spool) close() {
	if s.file != nil {
		// The content is of no more use, and ClearScratch takes what cannot be removed now.
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
	s.file, s.memory = nil, nil
}

// take copies a file that a run left in its box.
func (s *spool) take(file *os.File) error {
	_, err := io.Copy(s, file)
	return errors.Join(err, file.Close())
}
