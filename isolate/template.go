package isolate

import (
	"os"

	"github.com/opencontainers/runc/libcontainer/exeseal"
	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/rootfs"
)

// newTemplate describes the process that clones inits; see template.c.
func newTemplate(uids *UIDs) *helper.Process {
	return &helper.Process{
		Name: "sandboxd-box", Env: []string{templateEnv + "=" + rootfs.Hostname},
		SocketType: unix.SOCK_SEQPACKET, Claims: uids.file,
		Binary: func() (*os.File, error) { return exeseal.CloneSelfExe(os.TempDir()) },
		Ready: func(socket *os.File) error {
			_, _, err := channel(socket.Fd()).receive(0)
			return err
		},
	}
}
