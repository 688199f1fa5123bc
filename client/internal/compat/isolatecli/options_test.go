package isolatecli

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func mustParse(t *testing.T, line string) *options {
	t.Helper()
	o, err := parse(strings.Fields(line))
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return o
}

func TestEveryFormOfAnOptionMeansTheSame(t *testing.T) {
	want := mustParse(t, "--silent --full-env --box-id=2147483648 --processes=4 --wall-time=1.5 --run -- a b")
	for _, line := range []string{
		"-s -e -b 2147483648 -p4 -w 1.5 --run a b",
		"-seb2147483648 -sp4 -w1.5 --run a -- b",
		"a --sil --ful --box 2147483648 b --proc=4 --wal 1.5 --ru --cg-timing --no-cg-timing --core=0",
	} {
		if got := mustParse(t, line); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", line, got, want)
		}
	}
}

func TestAnOptionalValueMustBeAttached(t *testing.T) {
	for _, line := range []string{"--run -p 4", "--run --processes 4"} {
		if o := mustParse(t, line); o.processes != 0 || !slices.Equal(o.argv, []string{"4"}) {
			t.Errorf("%s: %d processes for %q", line, o.processes, o.argv)
		}
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for line, want := range map[string]string{
		"":                            "--init",
		"--init x":                    "no operands",
		"--init --st=1":               "ambiguous",
		"--init --nope":               "--nope",
		"--init -sZ":                  "-Z",
		"--init -b":                   "needs a value",
		"--init --cg=1":               "takes no value",
		"--init -b 2147483649":        "--box-id",
		"--init -m -1":                "--mem",
		"--init -t NaN":               "--time",
		"--init -E =x":                "no variable",
		"--init -q 1":                 "BLOCKS,INODES",
		"--init --core=1":             "--core: not supported",
		"--init --tty-hack":           "--tty-hack: not supported",
		"--init --as-uid=1":           "--as-uid: not supported",
		"--init --as-gid=1":           "--as-gid: not supported",
		"--print-cg-root":             "--print-cg-root: not supported",
		"--init -d sys=sysfs:fs":      `not "sysfs"`,
		"--init -d /srv:dev":          "not supported: dev",
		"--init -d a/../../b=/usr":    "no ..",
		"--init -d a=relative":        "must start with",
		"--init -d scratch=/var:tmp":  "no source",
		"--init -d /usr:rw:something": `"something"`,
	} {
		if _, err := parse(strings.Fields(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q in it", line, err, want)
		}
	}
}

func TestAReplacedRuleKeepsItsPlace(t *testing.T) {
	got := mustParse(t, "--init -D -d a -d a/b -d c -d /a/=/srv:rw -d c=").rules()
	want := []dirRule{{inside: "/a", outside: "/srv", rw: true}, {inside: "/a/b", outside: "/a/b"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAMessageCannotAddKeysToTheMetaFile(t *testing.T) {
	var out outcome
	out.fail(statusFault, "open x\nstatus:OK")
	if text := out.text(); strings.Count(text, "\n") != 2 {
		t.Errorf("meta file: %q", text)
	}
}
