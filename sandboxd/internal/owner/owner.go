// Package owner says which Unix user a piece of work or data belongs to, on a
// daemon that keeps its callers apart.
//
//	ctx = owner.With(ctx, owner.Of(uid)) // the server, for each request
//	who := owner.From(ctx)               // the queue, the build cache, workspaces
//
// Without access.separate_callers, all work is Everyone's.
package owner

import (
	"context"
	"strconv"
)

// ID is a UID in decimal, or Everyone.
type ID string

// Everyone owns work that is not kept apart. As a viewer, it sees every owner's.
const Everyone ID = ""

// Of returns the owner that is this user.
func Of(uid uint32) ID { return ID(strconv.FormatUint(uint64(uid), 10)) }

// UID returns the user, or false for Everyone.
func (id ID) UID() (uint32, bool) {
	uid, err := strconv.ParseUint(string(id), 10, 32)
	return uint32(uid), err == nil
}

// Sees reports whether id, as a viewer, may know of what belongs to other.
func (id ID) Sees(other ID) bool { return id == Everyone || id == other }

type contextKey struct{}

// With marks the work that is done under the returned context as who's.
func With(ctx context.Context, who ID) context.Context {
	return context.WithValue(ctx, contextKey{}, who)
}

// From returns whose work is done under ctx.
func From(ctx context.Context) ID {
	who, _ := ctx.Value(contextKey{}).(ID)
	return who
}
