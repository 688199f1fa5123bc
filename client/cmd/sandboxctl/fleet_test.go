package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/fleet"
	"github.com/sandboxd/sandboxd/client/internal/cli/calibration"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

func TestNATSURLsAreCheckedWithoutShowingSecrets(t *testing.T) {
	for _, good := range []string{"nats://a:4222", "a", "tls://a, tls://b:1", "u:secret@a", "nats://u:secret%2F@[::1]:1", "wss://a/nats"} {
		check(t, checkNATSURL(good))
	}
	for _, bad := range []string{
		"", "a,", "http://a", "nats://", "nats://a:0", "nats://a:65536", "nats://a:x", "nats://u:secret%@a", "nats://u:1/secret@a",
		"nats://secret#1@a", "nats://secret,1@a", "nats://u:secret@", "nats://u:secret@a,ftp://b",
	} {
		if err := checkNATSURL(bad); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", bad, err)
		}
	}
}

func TestWrongFleetUsageIsRefusedBeforeConnecting(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "junk"), []byte("secret"), 0o600))
	// The URL is no valid one in the cases that are refused before it is looked at.
	for args, want := range map[string]string{
		"status --nats=:0 --socket=s":          "not both",
		"gateway --nats=":                      "is empty",
		"judge --creds=junk p s":               "--creds needs --nats",
		"worker":                               "NATS_URL",
		"worker --nats=":                       "is not one such as",
		"worker --nats=http://u:secret@a":      "is not one such as",
		"worker --nats=:0 --name=a/b":          "cannot name a host",
		"worker --nats=:0 --name=":             "cannot name a host",
		"worker --nats=:0 --replicas=6":        "want 1 to 5",
		"worker --nats=:0 --drain-timeout=-1s": "negative",
	} {
		cmd := ctl(t, dir, strings.Fields(args)...)
		cmd.Env = append(os.Environ(), "NATS_URL=")
		_, stderr := expect(t, exitUsage, cmd)
		if contains(t, stderr, want); strings.Contains(stderr, "secret") {
			t.Errorf("%s shows a secret: %s", args, stderr)
		}
	}
}

func TestUnusableCredentialsAreFoundWithoutAServer(t *testing.T) {
	junk := filepath.Join(t.TempDir(), "junk")
	check(t, os.WriteFile(junk, []byte("secret"), 0o600))
	for _, n := range []natsFlags{
		{creds: junk}, {creds: junk + "2"}, {nkey: junk}, {creds: junk, nkey: junk}, {ca: junk}, {cert: junk}, {cert: junk, key: junk},
	} {
		n.url = "nats://a"
		if _, err := n.options(); exitStatusOf(err) != exitUsage || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: %v", n, err)
		}
	}
}

func TestAStrayNATSURLLeavesCommandsWithTheDaemon(t *testing.T) {
	cmd := ctl(t, "", "status")
	cmd.Env = append(os.Environ(), "NATS_URL=nats://:0")
	text, _ := expect(t, exitOK, cmd)
	contains(t, text, os.Getenv(client.SocketEnv))
}

func TestTheCalibrationRunsInABox(t *testing.T) {
	c := client.New("")
	defer c.Close()
	if took, err := calibration.Measure(t.Context(), c, ctl(t, "").Path); err != nil || took <= 0 {
		t.Errorf("took %v: %v", took, err)
	}
	if _, err := calibration.Measure(t.Context(), c, "/bin/true"); err == nil {
		t.Error("a program that prints no time was believed")
	}
}

func TestAFleetFrameFitsAnyTerminal(t *testing.T) {
	name := "\x1b[2J\n" + strings.Repeat("漢", 40)
	f := fleetFrame{overview: &fleet.Overview{Workers: slices.Repeat([]fleet.Worker{{Host: name}}, 20), Warnings: []string{name}}}
	for _, columns := range []int{1, 19, 79} {
		for rows := 1; rows < 30; rows++ {
			lines := f.lines(term.Style{}, columns, rows)
			if len(lines) > rows || slices.ContainsFunc(lines, func(l string) bool { return term.Width(l) > columns || strings.ContainsAny(l, "\x1b\n") }) {
				t.Fatalf("%dx%d: %q", columns, rows, lines)
			}
		}
	}
}
