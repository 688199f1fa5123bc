// Package copier packs and unpacks archives inside a workspace.
//
//	os.Exit(copier.Main()) // in a child of init that has become a command but executed nothing
//
// So the daemon opens no path of a workspace, a copy has the rights and limits of a
// command, and an image needs no tar. Nothing here relies on /proc.
package copier

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/api/archive"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

// Main carries out the order that begins standard input, and returns an exit status.
// A failure goes to standard error as an api.Error.
func Main() int {
	input := bufio.NewReaderSize(os.Stdin, 64<<10)
	order, err := input.ReadString(0)
	if err != nil {
		return 1
	}
	if err := run(order[0], strings.TrimSuffix(order[1:], "\x00"), input, os.Stdout); err != nil {
		_ = json.NewEncoder(os.Stderr).Encode(api.Error{Code: copyCode(err), Message: err.Error()}) // the exit code tells too
		return 1
	}
	return 0
}

func run(order byte, path string, in io.Reader, out io.Writer) error {
	switch order {
	case protocol.CopyUnpack:
		return archive.Unpack(in, path)
	case protocol.CopyImage:
		return packImage(out, "/")
	case protocol.CopyPack:
		if isRoot(path) {
			return packRoot(out, "/")
		}
		return archive.Pack(out, path)
	}
	return fmt.Errorf("the copier has no order %q", order)
}

// isRoot asks the kernel, since the text of "link/.." does not say where it leads.
func isRoot(path string) bool {
	named, err := os.Stat(path)
	root, rootErr := os.Stat("/")
	return err == nil && rootErr == nil && os.SameFile(named, root) && archive.TopName(path) == archive.Contents
}

func copyCode(err error) api.ErrorCode {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return api.CodeNotFound
	case errors.Is(err, fs.ErrPermission), errors.Is(err, unix.EROFS):
		return api.CodeForbidden
	case errors.Is(err, unix.ENOSPC):
		return api.CodeDiskFull
	case errors.Is(err, archive.ErrTooLarge):
		return api.CodeTooLarge
	}
	return api.CodeInvalidRequest
}
