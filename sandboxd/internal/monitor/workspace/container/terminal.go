package container

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

// openTerminal makes a pseudo-terminal in the container's own devpts, open as dir.
func openTerminal(dir *os.File, size api.TerminalSize) (master, peer *os.File, err error) {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	fd, err := unix.Openat(int(dir.Fd()), "ptmx", flags|unix.O_NOFOLLOW, 0)
	if err == unix.ENOSPC {
		return nil, nil, refuse(api.CodeQuotaExceeded, "the workspace or the host is at its limit of terminals")
	} else if err != nil {
		return nil, nil, fmt.Errorf("open a terminal: %w", err)
	}
	master = os.NewFile(uintptr(fd), "terminal")
	if err := errors.Join(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0), resizeTerminal(master, size), speakUTF8(fd)); err != nil {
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

func resizeTerminal(master *os.File, size api.TerminalSize) error {
	return withDescriptor(master, func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: size.Rows, Col: size.Columns})
	})
}
