package server

import (
	"testing"
)

func TestOnlyRootAndTheGroupAreAdmitted(t *testing.T) {
	group := &Group{Name: "sandboxd", ID: 50}
	for _, c := range []struct {
		group    *Group
		peer     credentials
		admitted bool
	}{
		{nil, credentials{uid: 0, groups: nil}, true},
		{nil, credentials{uid: 1000, groups: []uint32{0, 50}}, false},
		{group, credentials{uid: 1000, groups: []uint32{4, 50}}, true},
		{group, credentials{uid: 1000, groups: []uint32{0, 1000}}, false},
		{group, credentials{uid: 70000, groups: []uint32{50}}, false},
	} {
		access := Access{Group: c.group, IsBox: func(uid uint32) bool { return uid == 70000 }}
		if err := access.check(c.peer); (err == nil) != c.admitted {
			t.Errorf("%+v with group %v: %v", c.peer, c.group, err)
		}
	}
}
