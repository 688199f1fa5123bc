package server

import (
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

// Grant says who may name a network, besides root and admins.
type Grant struct {
	Network api.Network
	// Open admits every caller. Otherwise UIDs and the members of GIDs are admitted.
	Open       bool
	UIDs, GIDs []uint32
}

func (g Grant) admits(who caller) bool {
	return g.Open || who.admin || slices.Contains(g.UIDs, who.uid) ||
		slices.ContainsFunc(who.groups, func(gid uint32) bool { return slices.Contains(g.GIDs, gid) })
}

// networksOf lists the networks that who may name.
func (s *Server) networksOf(who caller) (names []string) {
	for _, grant := range s.cfg.Access.Networks() {
		if grant.admits(who) {
			names = append(names, string(grant.Network))
		}
	}
	return names
}

// checkNetwork also refuses an unknown name, or a reload could add that network
// between this check and its use.
func (s *Server) checkNetwork(who caller, name api.Network) error {
	if name == "" {
		return nil
	}
	grants := s.cfg.Access.Networks()
	switch i := slices.IndexFunc(grants, func(g Grant) bool { return g.Network == name }); {
	case i < 0:
		return refuse.Invalid("network", "there is no network %.80q; choose from %s", name, strings.Join(s.networksOf(who), ", "))
	case !grants[i].admits(who):
		return refuse.Field(api.CodeForbidden, "network", "uid %d is in neither networks.%s.users nor networks.%[2]s.groups", who.uid, name)
	}
	return nil
}
