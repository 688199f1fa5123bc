package view

import (
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

func TestAWorkspacesTextIsEscaped(t *testing.T) {
	const evil = "a\x1b[2J\nb"
	w := api.Workspace{
		ID: evil, State: evil, Parent: evil, Tenant: evil, Image: evil, Network: evil, Seccomp: evil,
		Traffic: &api.NetworkReport{Refused: 1, Attempts: []api.NetworkAttempt{{Host: evil, Port: 80, Reason: evil, Count: 1}}},
	}
	for text, want := range map[string]int{View{}.Workspace(w): 9, View{}.Workspaces([]api.Workspace{w}): 4} {
		if strings.Contains(text, "\x1b") || strings.Count(text, `a\x1b[2J\nb`) != want {
			t.Errorf("want %d escaped texts in %q", want, text)
		}
	}
}
