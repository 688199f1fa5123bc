package container

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

// openStreams returns the server's ends and the command's, which must be closed even after
// an error. The command's belong to its user, so that it can open them again as /dev/stdout.
func (c *Container) openStreams(terminal *protocol.TerminalSize) (ours []*os.File, theirs [3]*os.File, err error) {
	if terminal != nil {
		var master, peer *os.File
		master, peer, err = openTerminal(c.terminals, *terminal)
		ours, theirs = []*os.File{master}, [3]*os.File{peer, peer, peer}
	}
	for i := 0; terminal == nil && i < len(theirs); i++ {
		var fds [2]int
		if err := unix.Pipe2(fds[:], unix.O_CLOEXEC); err != nil {
			return ours, theirs, os.NewSyscallError("pipe2", err)
		}
		if i == 0 {
			fds[0], fds[1] = fds[1], fds[0]
		}
		ours, theirs[i] = append(ours, os.NewFile(uintptr(fds[0]), "pipe")), os.NewFile(uintptr(fds[1]), "pipe")
	}
	for i := 0; i < len(theirs) && err == nil; i++ {
		err = theirs[i].Chown(int(c.ids.Host(c.userID())), -1)
	}
	return ours, theirs, err
}

// openTerminal makes a pseudo-terminal in the container's own devpts, open as dir.
func openTerminal(dir *os.File, size protocol.TerminalSize) (master, peer *os.File, err error) {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	fd, err := unix.Openat(int(dir.Fd()), "ptmx", flags|unix.O_NOFOLLOW, 0)
	if err == unix.ENOSPC {
		return nil, nil, refuse(api.CodeQuotaExceeded, "the workspace or the host is at its limit of terminals")
	} else if err != nil {
		return nil, nil, fmt.Errorf("open a terminal: %w", err)
	}
	master = os.NewFile(uintptr(fd), "terminal")
	resized := unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: size.Rows, Col: size.Columns})
	if err := errors.Join(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0), resized, speakUTF8(fd)); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("set up a terminal: %w", err), master.Close())
	}
	peerFD, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.TIOCGPTPEER, flags)
	if errno != 0 {
		return nil, nil, errors.Join(fmt.Errorf("open a terminal's peer: %w", errno), master.Close())
	}
	return master, os.NewFile(peerFD, "terminal"), nil
}

// speakUTF8 makes the erase key take back a whole character.
func speakUTF8(fd int) error {
	modes, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	if err != nil {
		return err
	}
	modes.Iflag |= unix.IUTF8
	return unix.IoctlSetTermios(fd, unix.TCSETS, modes)
}
