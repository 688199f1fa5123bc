package build

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// warmSumFile is in each warm cache, and holds the hash of all else that is there.
const warmSumFile = ".sandboxd-sum"

// warmIntact reports whether a warm cache exists and matches its checksum. It reads
// the files only the first time, and when one of their inodes has changed.
func (b *Builder) warmIntact(root string) bool {
	stamps, err := hashTree(root, writeStamp)
	if err != nil {
		return false
	}
	b.mu.Lock()
	unchanged := b.warmStamps[root] == stamps
	b.mu.Unlock()
	if unchanged {
		return true
	}
	want, err := os.ReadFile(filepath.Join(root, warmSumFile))
	if err != nil {
		return false
	}
	if got, err := hashTree(root, writeContent); err != nil || got != string(want) {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.warmStamps[root] = stamps
	return true
}

func writeWarmSum(root string) error {
	sum, err := hashTree(root, writeContent)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(root, warmSumFile), []byte(sum), 0o600)
}

// hashTree hashes the name of each file below root, and what describe writes of it.
func hashTree(root string, describe func(sum io.Writer, path string, info fs.FileInfo) error) (string, error) {
	sum := sha256.New()
	err := filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() || path == filepath.Join(root, warmSumFile) {
			return err
		}
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", path)
		}
		_, _ = fmt.Fprintf(sum, "%q %d\n", path[len(root):], info.Size())
		return describe(sum, path, info)
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

func writeStamp(sum io.Writer, _ string, info fs.FileInfo) error {
	_, err := fmt.Fprintln(sum, store.StampOf(info))
	return err
}

func writeContent(sum io.Writer, path string, _ fs.FileInfo) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	_, err = io.Copy(sum, f)
	return err
}
