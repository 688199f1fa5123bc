package server

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/peer"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

// Group is a group of the host.
type Group struct {
	Name string
	ID   uint32
}

// Access says who may use the API besides root. It is checked on top of the
// socket's mode, so that loosening the mode by mistake lets nobody in.
type Access struct {
	// Group's members are admitted. When it is nil, only root is.
	Group *Group
	// Operators, if set, is the group whose admitted members may change images, as root may.
	Operators *Group
	// Separate makes what a caller stores and queues belong to its UID. Root and the
	// admitted members of Admins, if that is set, still see every caller's.
	Separate bool
	Admins   *Group
	// Networks returns the networks in force, with who may name each.
	Networks func() []Grant
	// IsBox reports whether programs in boxes run as uid. Those are never admitted.
	IsBox func(uid uint32) bool
}

// credentials are those that the peer had when it connected.
type credentials struct {
	uid uint32
	pid int
	// groups ends with the primary one.
	groups []uint32
	// conn proves them to the monitor.
	conn *net.UnixConn
}

func (a Access) check(peer credentials) error {
	switch {
	case a.IsBox(peer.uid):
		return refuse.Request(api.CodeForbidden, "uid %d is reserved for programs in boxes", peer.uid)
	case peer.uid == 0:
		return nil
	case a.Group == nil:
		return refuse.Request(api.CodeForbidden, "uid %d is not root, and the daemon has no group to admit others by", peer.uid)
	case !slices.Contains(peer.groups, a.Group.ID):
		return refuse.Request(api.CodeForbidden, "uid %d is neither root nor in the group %s", peer.uid, a.Group.Name)
	}
	return nil
}

func (c credentials) isRootOrIn(group *Group) bool {
	return c.uid == 0 || group != nil && slices.Contains(c.groups, group.ID)
}

// caller says what an admitted peer may do.
func (a Access) caller(peer credentials) caller {
	who := caller{credentials: peer, operator: peer.isRootOrIn(a.Operators), admin: peer.uid == 0}
	if a.Separate {
		who.owner, who.admin = owner.Of(peer.uid), peer.isRootOrIn(a.Admins)
	}
	if !who.admin {
		who.viewer = who.owner
	}
	return who
}

type callerKey struct{}

// caller is who is at the other end of a connection, and why they are refused if they are.
type caller struct {
	credentials
	refusal error
	// An operator may change images. An admin has root's access to other callers' work.
	operator, admin bool
	// What it makes belongs to owner, and it may know of what viewer sees.
	owner, viewer owner.ID
}

// callerOf returns what identify found out about the connection that a request came on.
func callerOf(r *http.Request) caller { return r.Context().Value(callerKey{}).(caller) }

// actingUID is for the checks that admit only an object's owner and root.
func (c caller) actingUID() uint32 {
	if c.admin {
		return 0
	}
	return c.uid
}

// identify decides on access once for each connection.
func (s *Server) identify(ctx context.Context, conn net.Conn) context.Context {
	peer, err := peerCredentials(conn)
	if err == nil {
		err = s.cfg.Access.check(peer)
	}
	if err != nil {
		s.cfg.Log.Warn("connection refused", "error", err)
		return context.WithValue(ctx, callerKey{}, caller{refusal: err})
	}
	who := s.cfg.Access.caller(peer)
	return context.WithValue(owner.With(ctx, who.owner), callerKey{}, who)
}

func peerCredentials(conn net.Conn) (credentials, error) {
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		return credentials{}, errors.New("identify the caller: not a Unix socket")
	}
	who, err := peer.Of(socket)
	return credentials{uid: who.UID, pid: who.PID, groups: who.Groups, conn: socket}, err
}
