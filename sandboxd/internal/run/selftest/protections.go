package selftest

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/isolate/boxapi"
)

func forbiddenCall(p *prober) error {
	_, err := p.expect(boxapi.ForbiddenSyscall, nil, "chroot", "/", "sleep", "0")
	return err
}

func ownUser(p *prober) error {
	got, err := p.expect(boxapi.OK, nil, "cat", "/proc/self/status")
	if err != nil {
		return err
	}
	for _, key := range []string{"Uid", "Gid"} {
		if ids := statusField(got.stdout, key); len(ids) == 0 || slices.Contains(ids, "0") {
			return fmt.Errorf("a program has %s %q", key, ids)
		}
	}
	if groups := statusField(got.stdout, "Groups"); slices.Contains(groups, "0") {
		return fmt.Errorf("a program has the groups %q", groups)
	}
	return nil
}

func noCapabilities(p *prober) error {
	got, err := p.expect(boxapi.OK, nil, "cat", "/proc/self/status")
	if err != nil {
		return err
	}
	for _, key := range []string{"CapInh", "CapPrm", "CapEff", "CapAmb"} {
		if set := statusField(got.stdout, key); len(set) != 1 || strings.Trim(set[0], "0") != "" {
			return fmt.Errorf("a program has %s %q", key, set)
		}
	}
	if flag := statusField(got.stdout, "NoNewPrivs"); !slices.Equal(flag, []string{"1"}) {
		return fmt.Errorf("a program has NoNewPrivs %q", flag)
	}
	return nil
}

// statusField returns the words of one line of /proc/self/status.
func statusField(status, key string) []string {
	for line := range strings.Lines(status) {
		if rest, ok := strings.CutPrefix(line, key+":"); ok {
			return strings.Fields(rest)
		}
	}
	return nil
}

func ownNamespaces(p *prober) error {
	var links []string
	for _, kind := range []string{"pid", "mnt", "ipc", "uts", "cgroup", "net"} {
		links = append(links, "/proc/self/ns/"+kind)
	}
	got, err := p.expect(boxapi.OK, nil, append([]string{"readlink"}, links...)...)
	if err != nil {
		return err
	}
	theirs := strings.Fields(got.stdout)
	if len(theirs) != len(links) {
		return fmt.Errorf("a box lists the namespaces %q", theirs)
	}
	for i, link := range links {
		// Unlike this thread's, the main thread's namespaces may be ones that it was lent.
		ours, err := os.Readlink(strings.Replace(link, "self", "thread-self", 1))
		if err != nil {
			return err
		}
		if ours == theirs[i] {
			return fmt.Errorf("a box shares %s with the daemon", ours)
		}
	}
	return nil
}

// noNetwork looks for routes and not for interfaces, because some drivers put an
// idle one into every namespace. It sends nothing.
func noNetwork(p *prober) error {
	const script = `for f in /proc/self/net/route /proc/self/net/if_inet6; do [ ! -e $f ] || cat $f || exit; done`
	got, err := p.expect(boxapi.OK, nil, "/bin/sh", "-c", script)
	if err != nil {
		return err
	}
	for line := range strings.Lines(got.stdout) {
		if !strings.HasPrefix(line, "Iface") {
			return fmt.Errorf("a box has the route or address %q", strings.Join(strings.Fields(line), " "))
		}
	}
	return nil
}

// readOnlyRoot tells a read-only mount from a mere lack of permission by the error.
func readOnlyRoot(p *prober) error {
	for _, path := range []string{"/sandboxd-self-test", "/bin/sandboxd-self-test"} {
		got, err := p.expect(boxapi.RuntimeError, nil, "dd", "if=/dev/null", "of="+path)
		if err != nil {
			return err
		}
		if !strings.Contains(got.stderr, "Read-only file system") {
			return fmt.Errorf("%s is not on a read-only mount: %v", path, got)
		}
	}
	return nil
}
