package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

// Access says who may use the API besides root. It is checked on top of the
// socket's mode, so that loosening the mode by mistake lets nobody in.
type Access struct {
	// Group's members are admitted. When it is nil, only root is.
	Group *Group
	// Operators, if set, is the group whose admitted members may change images, as root may.
	Operators *Group
	// IsBox reports whether programs in boxes run as uid. Those are never admitted.
	IsBox func(uid uint32) bool
}

// credentials are those that the peer had when it connected.
type credentials struct {
	uid    uint32
	pid    int
	groups []uint32
}

func (a Access) check(peer credentials) error {
	switch {
	case a.IsBox(peer.uid):
		return refuse(api.CodeForbidden, "uid %d is reserved for programs in boxes", peer.uid)
	case peer.uid == 0:
		return nil
	case a.Group == nil:
		return refuse(api.CodeForbidden, "uid %d is not root, and the daemon has no group to admit others by", peer.uid)
	case !slices.Contains(peer.groups, a.Group.ID):
		return refuse(api.CodeForbidden, "uid %d is neither root nor in the group %s", peer.uid, a.Group.Name)
	}
	return nil
}

func (a Access) isOperator(peer credentials) bool {
	return peer.uid == 0 || a.Operators != nil && slices.Contains(peer.groups, a.Operators.ID)
}

type callerKey struct{}

// caller is who is at the other end of a connection, and why they are refused if they are.
type caller struct {
	uid     uint32
	pid     int
	refusal error
	// groups ends with the primary one.
	groups []uint32
	// operator says that the caller may change images.
	operator bool
}

// CallerUID returns the user who sent the request that ctx belongs to.
func CallerUID(ctx context.Context) (uid uint32, ok bool) {
	who, ok := ctx.Value(callerKey{}).(caller)
	if !ok || who.refusal != nil {
		return 0, false
	}
	return who.uid, true
}

// identify decides on access once for each connection.
func (s *Server) identify(ctx context.Context, conn net.Conn) context.Context {
	peer, err := peerCredentials(conn)
	if err == nil {
		err = s.cfg.Access.check(peer)
	}
	if err != nil {
		s.cfg.Log.Warn("connection refused", "error", err)
	}
	return context.WithValue(ctx, callerKey{}, caller{uid: peer.uid, pid: peer.pid, groups: peer.groups, refusal: err, operator: err == nil && s.cfg.Access.isOperator(peer)})
}

func admitted(ctx context.Context) error {
	who, ok := ctx.Value(callerKey{}).(caller)
	if !ok {
		return refuse(api.CodeForbidden, "the caller is unknown")
	}
	return who.refusal
}

func peerCredentials(conn net.Conn) (credentials, error) {
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		return credentials{}, errors.New("identify the caller: not a Unix socket")
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return credentials{}, fmt.Errorf("identify the caller: %w", err)
	}
	var peer credentials
	err = control(raw, func(fd int) error {
		cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
		if err != nil {
			return err
		}
		groups, err := peerGroups(fd)
		peer = credentials{uid: cred.Uid, pid: int(cred.Pid), groups: append(groups, cred.Gid)}
		return err
	})
	if err != nil {
		return credentials{}, fmt.Errorf("identify the caller: %w", err)
	}
	return peer, nil
}

// peerGroups reads SO_PEERGROUPS, for which x/sys has no wrapper.
func peerGroups(fd int) ([]uint32, error) {
	const gidBytes = 4
	groups := make([]uint32, 32)
	for {
		size := uint32(len(groups) * gidBytes)
		_, _, errno := unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(fd), unix.SOL_SOCKET, unix.SO_PEERGROUPS,
			uintptr(unsafe.Pointer(&groups[0])), uintptr(unsafe.Pointer(&size)), 0)
		count := int(size / gidBytes)
		switch {
		case errno == 0:
			return groups[:count], nil
		case errno == unix.ERANGE && count > len(groups): // size now says what is needed.
			groups = make([]uint32, count)
		default:
			return nil, fmt.Errorf("SO_PEERGROUPS: %w", errno)
		}
	}
}

func control(raw syscall.RawConn, use func(fd int) error) error {
	var inner error
	if err := raw.Control(func(fd uintptr) { inner = use(int(fd)) }); err != nil {
		return err
	}
	return inner
}
