package broker

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sandboxd/sandboxd/client/api"
)

func TestATallyHasEachTestOnceAndInOrder(t *testing.T) {
	all := make([]api.TestResult, 12)
	for i := range all {
		all[i].Name = fmt.Sprint(i)
	}
	// Parts repeat, overlap and leave gaps, as those of several attempts do.
	rapid.Check(t, func(t *rapid.T) {
		var tally Tally
		want := 0
		for range 10 {
			first := rapid.IntRange(0, len(all)).Draw(t, "first")
			end := rapid.IntRange(first, len(all)).Draw(t, "end")
			if tally.add(Progress{First: first, Tests: all[first:end]}); first <= want {
				want = max(want, end)
			}
			if !slices.EqualFunc(tally.Tests, all[:want], func(a, b api.TestResult) bool { return a.Name == b.Name }) {
				t.Fatalf("got %v, want the first %d", tally.Tests, want)
			}
		}
	})
}

func TestATallyKeepsTheFirstBuild(t *testing.T) {
	var tally Tally
	first := &api.Result{}
	for _, p := range []Progress{{}, {Compile: first}, {First: -1}, {Compile: &api.Result{}}} {
		tally.add(p)
	}
	if tally.Compile != first {
		t.Error("it has another")
	}
}

func TestLacks(t *testing.T) {
	digits := strings.Repeat("0123", 16)
	p := Presence{
		Cores:     2,
		Languages: []api.Language{{ID: "cpp", Aliases: []string{"c++"}, Available: true}, {ID: "rust", Aliases: []string{"rs"}}},
		Images:    []Image{{Digest: api.ImageDigest("sha256:" + digits), Tags: []string{"contest:1"}, Versions: map[string]string{"rust": ""}}},
	}
	for toolchain, want := range map[Toolchain]string{
		{"cpp", ""}:                           "",
		{"C++", ""}:                           "",
		{"rs", "contest:1"}:                   "",
		{"rust", "sha256:" + digits}:          "",
		{"rust", digits[:api.MinImagePrefix]}: "",
		{"rust", ""}:                          `the language "rust"`,
		{"cobol", ""}:                         `the language "cobol"`,
		{"rust", "contest:2"}:                 `the image "contest:2"`,
		{"rust", "0123"}:                      `the image "0123"`,
		{"cpp", "contest:1"}:                  `the language "cpp" in the image "contest:1"`,
		{"cobol", "contest:1"}:                `the language "cobol" in the image "contest:1"`,
	} {
		if got := p.Lacks(Needs{[]Toolchain{{Language: "cpp"}, toolchain}, 2}); got != want {
			t.Errorf("for %v it lacks %q, want %q", toolchain, got, want)
		}
	}
	if got := p.Lacks(Needs{CPUs: 3}); got != "3 cores" {
		t.Errorf("it lacks %q", got)
	}
}

func TestUnserved(t *testing.T) {
	roster := Roster{
		{Host: "a", State: StateNoDaemon}, {Host: "b", State: StateDraining, Cores: 2}, {Host: "c", State: StateReady, Cores: 1},
		{Host: "d", State: StateReady}, {Host: "e", State: StateReady, Cores: 2},
	}
	for count, want := range map[int]string{
		0: "no worker is connected",
		4: "a cannot reach its daemon; b is draining; c lacks 2 cores; and 1 more",
		5: "",
	} {
		if got := roster[:count].Unserved(Needs{CPUs: 2}); got != want {
			t.Errorf("%d workers give %q, want %q", count, got, want)
		}
	}
}

func TestRedact(t *testing.T) {
	for urls, want := range map[string]string{
		"nats://a:4222,nats://b":                   "nats://a:4222,nats://b",
		"nats://secret@a":                          "a",
		"tls://user:sec@ret/%zz@a:4222":            "a:4222",
		"nats://u:secret@a,nats://u:secret@b,c:42": "b,c:42",
	} {
		if got := Redact(urls); got != want {
			t.Errorf("%q became %q, want %q", urls, got, want)
		}
	}
}

func TestAMalformedURLIsNotQuoted(t *testing.T) {
	_, err := Connect(t.Context(), Config{URL: "nats://user:secret%zz@127.0.0.1:port"})
	if err == nil || strings.Contains(err.Error(), "secret") || !strings.Contains(err.Error(), "not a URL") {
		t.Errorf("got %v", err)
	}
}
