package config

import (
	"os"
	"strings"
	"testing"
	"unicode"

	"github.com/sandboxd/sandboxd/client/api"
)

func FuzzConfigurationIsUsableOrRefusedByFile(f *testing.F) {
	shipped, err := os.ReadFile("config.toml")
	if err != nil {
		f.Fatal(err)
	}
	for section := range strings.SplitSeq(string(shipped), "\n[") {
		var settings string
		for line := range strings.Lines("[" + section + "\n") {
			if !strings.Contains(line, "# ") {
				settings += strings.TrimPrefix(line, "#")
			}
		}
		f.Add(settings)
	}
	for _, seed := range []string{"limits = {max = {memory = '1MiB'}}", `"\u001b" = 1`, "[[queue]]", "[retention]\nfiles_age = '999999999d'", "socket = [", `"" = {"" = 1}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cfg, err := parse("c.toml", []byte(text))
		if err != nil {
			for line := range strings.SplitSeq(err.Error(), "\n") {
				if !strings.HasPrefix(line, "c.toml:") || strings.ContainsFunc(line, unicode.IsControl) {
					t.Errorf("got the fault %q", line)
				}
			}
			return
		}
		if l, refusal := cfg.Limits.Resolve(api.Limits{}); refusal != nil || l.CPU <= 0 || l.Wall <= 0 || l.Memory <= 0 {
			t.Errorf("a run without limits gets %+v, %v", l, refusal)
		}
	})
}
