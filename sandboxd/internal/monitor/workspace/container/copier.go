package container

import (
	"bufio"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/api/archive"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

// copierMain runs in a child of init that has become a command but executed nothing.
// So the daemon opens no path of a workspace, a copy has the rights and limits of a
// command, and an image needs no tar. A failure goes to standard error as an api.Error.
func copierMain() int {
	input := bufio.NewReaderSize(os.Stdin, 64<<10)
	order, err := input.ReadString(0)
	if err != nil {
		return 1
	}
	if path := strings.TrimSuffix(order[1:], "\x00"); order[0] == protocol.CopyPack {
		err = archive.Pack(os.Stdout, path)
	} else {
		err = archive.Unpack(input, path)
	}
	if err != nil {
		_ = json.NewEncoder(os.Stderr).Encode(api.Error{Code: copyCode(err), Message: err.Error()}) // the exit code tells too
		return 1
	}
	return 0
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
