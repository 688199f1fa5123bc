package seccomp

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	moby "github.com/moby/profiles/seccomp"
	"golang.org/x/sys/unix"
)

func dockerProfile(t testing.TB) *Filter {
	t.Helper()
	data, err := json.Marshal(moby.DefaultProfile())
	if err != nil {
		t.Fatal(err)
	}
	return profile(t, string(data))
}

const essentials = `{"names":["execve","exit_group","clock_gettime"],"action":"SCMP_ACT_ALLOW"}`

// withRules is a profile with the given default action and entries.
func withRules(fallback string, entries ...string) string {
	return fmt.Sprintf(`{"defaultAction":"SCMP_ACT_%s","syscalls":[%s]}`, fallback, strings.Join(entries, ","))
}

func TestDockerProfileIsReadForAProcessWithoutCapabilities(t *testing.T) {
	f := dockerProfile(t)
	in := interpret(t, f)
	in.expect(fail(unix.EPERM), unix.SYS_MBIND) // needs CAP_SYS_NICE
	in.expect(allow, unix.SYS_CLONE, uint64(unix.SIGCHLD))
	in.expect(allow, unix.SYS_SOCKET, unix.AF_INET)
	if !f.UsesNetwork() {
		t.Error("the profile allows sockets, yet UsesNetwork is false")
	}
}

func TestProfileActionsAreTranslated(t *testing.T) {
	f := profile(t, withRules("KILL", essentials,
		`{"names":["getpid","a_future_call"],"action":"SCMP_ACT_LOG"}`,
		`{"name":"getuid","action":"SCMP_ACT_TRAP"}`,
		`{"names":["getgid"],"action":"SCMP_ACT_ERRNO"}`,
		`{"names":["gettid"],"action":"SCMP_ACT_ERRNO","errnoRet":5}`))
	in := interpret(t, f)
	in.expect(allow, unix.SYS_GETPID)
	in.expect(forbid, unix.SYS_GETUID)
	in.expect(fail(unix.EPERM), unix.SYS_GETGID)
	in.expect(fail(unix.EIO), unix.SYS_GETTID)
	in.expect(forbid, unix.SYS_READ)
	in.expect(unknown, unix.SYS_OPENAT2) // newer than any call listed
	if f.UsesNetwork() {
		t.Error("the profile refuses sockets, yet UsesNetwork is true")
	}
}

func TestStrictestOfOverlappingRulesWins(t *testing.T) {
	in := interpret(t, profile(t, withRules("ERRNO", essentials,
		`{"names":["ioctl"],"action":"SCMP_ACT_ALLOW"}`,
		`{"names":["ioctl"],"action":"SCMP_ACT_KILL","args":[
			{"index":1,"op":"SCMP_CMP_EQ","value":7},{"index":1,"op":"SCMP_CMP_EQ","value":9}]}`)))
	in.expect(allow, unix.SYS_IOCTL, 0, 8)
	in.expect(forbid, unix.SYS_IOCTL, 0, 7)
	in.expect(forbid, unix.SYS_IOCTL, 0, high|9)
}

func TestComparisonsAreExactAcrossBothHalves(t *testing.T) {
	edges := []uint64{0, 1, 5, high - 1, high, high + 5, 2*high - 1, 5 * high, 1<<64 - 1}
	for op, holds := range map[string]func(arg, value uint64) bool{
		"EQ": func(a, v uint64) bool { return a == v }, "NE": func(a, v uint64) bool { return a != v },
		"LT": func(a, v uint64) bool { return a < v }, "LE": func(a, v uint64) bool { return a <= v },
		"GT": func(a, v uint64) bool { return a > v }, "GE": func(a, v uint64) bool { return a >= v },
		"MASKED_EQ": func(a, v uint64) bool { return a&v == (high+5)&v },
	} {
		t.Run(op, func(t *testing.T) {
			for _, value := range edges {
				in := interpret(t, profile(t, withRules("ALLOW", fmt.Sprintf(`{"names":["lseek"],"action":"SCMP_ACT_KILL","args":[
					{"index":1,"op":"SCMP_CMP_%s","value":%d,"valueTwo":%d},{"index":0,"op":"SCMP_CMP_EQ","value":3}]}`,
					op, value, uint64(high+5)))))
				for _, arg := range edges {
					want := allow
					if holds(arg, value) {
						want = forbid
					}
					in.expect(want, unix.SYS_LSEEK, 3, arg)
					in.expect(allow, unix.SYS_LSEEK, 4, arg)
				}
			}
		})
	}
}

// offsetRules gives lseek errno i when its offset is i.
func offsetRules(n int) (entries []string) {
	for i := 1; i <= n; i++ {
		entries = append(entries, fmt.Sprintf(
			`{"name":"lseek","action":"SCMP_ACT_ERRNO","errnoRet":%d,"args":[{"index":1,"op":"SCMP_CMP_EQ","value":%d}]}`, i, i))
	}
	return entries
}

func TestLongFiltersJumpCorrectly(t *testing.T) {
	short := interpret(t, profile(t, withRules("ALLOW")))
	// These lengths carry each jump across the 255 instructions that it can span.
	for n := 10; n < 120; n++ {
		long := interpret(t, profile(t, withRules("ALLOW", offsetRules(n)...)))
		for i := 1; i <= n; i++ {
			long.expect(fail(unix.Errno(i)), unix.SYS_LSEEK, 0, uint64(i))
		}
		for nr := range uint32(500) {
			long.expect(short.call(nr), nr)
		}
	}
}

func TestBadProfilesAreRefusedWithTheCause(t *testing.T) {
	entry := func(fields string) string { return withRules("ALLOW", `{"names":["read"],`+fields+`}`) }
	for _, c := range []struct{ json, want string }{
		{"", "empty"},
		{"{}", "empty"},
		{"null", "empty"},
		{"{", "decode profile"},
		{withRules("ALLOW") + "{}", "after top-level value"},
		{strings.Repeat(" ", maxProfileBytes+1), "larger than 256 KiB"},
		{`{"defaultAction":"SCMP_ACT_ALLOW","sycalls":[]}`, "sycalls"},
		{`{"defaultAction":"SCMP_ACT_ALLOW","listenerPath":"/x"}`, "listenerPath"},
		{withRules("PERMIT"), "SCMP_ACT_PERMIT"},
		{withRules("TRACE"), "not supported"},
		{withRules("ERRNO"), "must allow execve"},
		{withRules("ALLOW", "null"), "syscalls[0]"},
		{withRules("ALLOW", `{"name":"exit_group","action":"SCMP_ACT_KILL"}`), "must allow exit_group"},
		{withRules("ALLOW", `{"name":"raed","action":"SCMP_ACT_KILL"}`), "raed"},
		{withRules("ALLOW", offsetRules(1000)...), "instructions"},
		{withRules("ALLOW", `{"names":[`+strings.Repeat(`"read",`, maxProfileRules)+`"read"]}`), "8192 rules"},
		{entry(`"action":"SCMP_ACT_NOTIFY"`), "not supported"},
		{entry(`"action":"SCMP_ACT_ERRNO","errnoRet":65536`), "errno 65536"},
		{entry(`"action":"SCMP_ACT_KILL","args":[{"index":6,"op":"SCMP_CMP_EQ"}]`), "index 6"},
	} {
		if _, err := FromProfile([]byte(c.json)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80s: got error %v, want %q", c.json, err, c.want)
		}
	}
}

func TestSetAddsProfilesToTheBuiltins(t *testing.T) {
	dir := t.TempDir()
	path, fifo := filepath.Join(dir, "open.json"), filepath.Join(dir, "fifo")
	if err := os.WriteFile(path, []byte(withRules("ALLOW")), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := unix.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	set, err := NewSet(map[string]string{"open": path})
	if err != nil {
		t.Fatal(err)
	}
	if got := set.Names(); !slices.Equal(got, []string{Compile, Default, "open", Strict}) {
		t.Errorf("names: %v", got)
	}
	if f, ok := set.Get("open"); !ok || !f.UsesNetwork() {
		t.Error("Get did not return the profile")
	}
	if _, ok := set.Get("other"); ok {
		t.Error("Get found a profile that was never added")
	}
	for _, c := range []struct{ name, path, want string }{
		{Default, path, "built-in"},
		{"", path, "a name is"},
		{"gone", path + "x", path + "x"},
		{"fifo", fifo, "not a regular file"},
	} {
		if _, err := NewSet(map[string]string{c.name: c.path}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got error %v, want %q", c.name, err, c.want)
		}
	}
}
