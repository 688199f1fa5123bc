package build

import (
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/language"
)

func TestACutClassFileIsRefused(t *testing.T) {
	const file = "\xca\xfe\xba\xbe\x00\x00\x00\x3d\x00\x07" +
		"\x01\x00\x03p/A" + "\x07\x00\x01" + "\x05\x00\x00\x00\x00\x00\x00\x00\x00" +
		"\x01\x00\x04main" + "\x01\x00\x16([Ljava/lang/String;)V" +
		"\x00\x21\x00\x02\x00\x00\x00\x00\x00\x00" + "\x00\x01\x00\x09\x00\x05\x00\x06\x00\x00" + "\x00\x00"
	if c, ok := parseClass([]byte(file)); !ok || c != (class{name: "p/A", classicMain: true}) {
		t.Errorf("got %+v, %t", c, ok)
	}
	for n := range len(file) {
		if _, ok := parseClass([]byte(file[:n])); ok {
			t.Errorf("the first %d bytes passed", n)
		}
	}
}

func TestAllowancesApplyUnlessExactAndStayUnderTheMaximums(t *testing.T) {
	const second = api.Duration(time.Second)
	p := &Program{OK: true, lang: &language.Language{}, policy: config.Default().Limits}
	p.lang.Run = language.Run{
		Step: language.Step{Argv: []string{"{memory_mb}"}}, Processes: 20, TimeFactor: 2,
		ExtraTime: language.Duration{Value: second}, ExtraMemory: language.Size{Value: 64 * api.MiB},
	}
	asked := api.Limits{CPU: second, Memory: 100 * api.MiB, Processes: 1}
	run, refusal := p.Run(asked, false, []string{"arg"}, nil)
	if l := run.Limits; refusal != nil || l.CPU != 3*second || l.Memory != 164*api.MiB || l.Processes != 20 || run.Argv[0] != "100" || run.Argv[1] != "arg" {
		t.Errorf("with allowances: %+v, %v", run, refusal)
	}
	if run, _ := p.Run(asked, true, nil, nil); run.Limits.CPU != second || run.Limits.Memory != asked.Memory || run.Limits.Processes != 20 {
		t.Errorf("exact: %+v", run.Limits)
	}
	if run, _ := p.Run(p.policy.Max, false, nil, nil); run.Limits != p.policy.Max {
		t.Errorf("at the maximums: %+v", run.Limits)
	}
}
