package loader

import (
	"errors"
	"fmt"
	"os/user"
	"strconv"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/server"
)

// lookupGroup returns the named group, or nil if the host has none.
func lookupGroup(name string) (*server.Group, error) {
	found, err := user.LookupGroup(name)
	if _, missing := errors.AsType[user.UnknownGroupError](err); missing {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("look up the group %s: %w", name, err)
	}
	id, err := strconv.ParseUint(found.Gid, 10, 32)
	if err != nil {
		return nil, fmt.Errorf("look up the group %s: %w", name, err)
	}
	return &server.Group{Name: name, ID: uint32(id)}, nil
}

// requireGroup returns the group that a key names, or nil if name is empty.
func requireGroup(key, name string) (*server.Group, error) {
	if name == "" {
		return nil, nil
	}
	group, err := lookupGroup(name)
	if err == nil && group == nil {
		err = fmt.Errorf("%s: this host has no group %q", key, name)
	}
	return group, err
}

// lookupGrants says by number who may use each of the named networks. Those that
// lists lacks are built in, and open to all.
func lookupGrants(names []string, lists map[string]config.Network) ([]server.Grant, error) {
	var grants []server.Grant
	var faults []error
	for _, name := range names {
		list := lists[name]
		grant := server.Grant{Network: api.Network(name), Open: list.Users == nil && list.Groups == nil}
		for _, who := range list.Users {
			uid, err := requireUser("networks."+name+".users", who)
			grant.UIDs, faults = append(grant.UIDs, uid), append(faults, err)
		}
		for _, who := range list.Groups {
			group, err := requireGroup("networks."+name+".groups", who)
			if faults = append(faults, err); group != nil {
				grant.GIDs = append(grant.GIDs, group.ID)
			}
		}
		grants = append(grants, grant)
	}
	return grants, errors.Join(faults...)
}

func requireUser(key, name string) (uint32, error) {
	found, err := user.Lookup(name)
	if _, missing := errors.AsType[user.UnknownUserError](err); missing {
		return 0, fmt.Errorf("%s: this host has no user %q", key, name)
	} else if err != nil {
		return 0, fmt.Errorf("%s: %w", key, err)
	}
	uid, err := strconv.ParseUint(found.Uid, 10, 32)
	return uint32(uid), err
}
