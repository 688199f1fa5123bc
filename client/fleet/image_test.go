//go:build fleet && linux

package fleet_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

// defining is a daemon whose images define zig, and whose own definition of lean names an image.
type defining struct{ *fake }

func (d defining) Languages(context.Context) ([]api.Language, error) {
	return []api.Language{{ID: "c"}, {ID: "lean", Available: true, Image: d.images[0].Digest}}, nil
}

func (defining) ImageLanguages(context.Context, string) ([]api.Language, error) {
	return []api.Language{{ID: "c", Aliases: []string{"c23"}, Available: true}, {ID: "zig", Aliases: []string{"z"}, Available: true}}, nil
}

func TestLanguagesThatComeWithAnImage(t *testing.T) {
	r := newRig(t)
	f := quick(1)
	f.images = []api.Image{{Digest: api.ImageDigest("sha256:" + strings.Repeat("ab", 32)), Tags: []string{"contest:1"}}}
	r.work("a", defining{f})
	inside := func(s *api.Submission) { s.Image = "contest:1" }
	for _, language := range []string{"zig", "Z", "c", "c23", "lean"} {
		r.wait(r.submit(named(language, in(language), inside)), api.VerdictAccepted)
	}
	for _, s := range []api.Submission{named("outside", in("zig")), named("misspelt", in("zag"), inside)} {
		if _, err := r.Submit(r.ctx, s); !errors.Is(err, client.ErrInvalidRequest) {
			t.Errorf("%s gave %v", s.Main, err)
		}
	}
	languages, err := r.ImageLanguages(r.ctx, "contest:1")
	if r.check(err); !slices.ContainsFunc(languages, func(l api.Language) bool { return l.ID == "zig" && l.Available }) {
		t.Errorf("the image has %+v", languages)
	}
}
