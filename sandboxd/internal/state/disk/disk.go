// Package disk has the operations on files and directories that all kinds of stored state need.
package disk

import (
	"errors"
	"io"
	"os"
)

// Sync returns once a file, or the names in a directory, would survive a power cut.
func Sync(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// Replace gives a file new content all at once. The change lasts once its directory is synced.
func Replace(path string, data []byte) error {
	err := os.WriteFile(path+".new", data, 0o600)
	if err == nil {
		err = Sync(path + ".new")
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(path+".new"))
	}
	return os.Rename(path+".new", path)
}

// EachName calls visit for every name in a directory, without holding them all in memory.
// open is os.Open, or the Open of an os.Root.
func EachName(open func(string) (*os.File, error), dir string, visit func(name string) error) error {
	f, err := open(dir)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	for {
		names, err := f.Readdirnames(1024)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, name := range names {
			if err := visit(name); err != nil {
				return err
			}
		}
	}
}
