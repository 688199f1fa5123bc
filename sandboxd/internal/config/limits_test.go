package config

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

const second = api.Duration(time.Second)

func TestResolveFillsEveryLimit(t *testing.T) {
	want := api.Limits{
		CPU: 10 * second, Wall: 31 * second, Memory: 256 * api.MiB, Processes: 64,
		Output: 64 * api.MiB, Disk: 64 * api.MiB, Stack: 256 * api.MiB, CPUs: 1,
	}
	if got, err := Default().Limits.Resolve(api.Limits{}); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestResolveKeepsValuesAtEitherBound(t *testing.T) {
	l := Default().Limits
	least := api.Limits{
		CPU: second / 1000, Wall: second / 1000, Memory: api.MiB, Processes: 1,
		Output: 1, Disk: 1, Stack: 64 * api.KiB, CPUs: 1,
	}
	for _, want := range []api.Limits{least, l.Max} {
		if got, err := l.Resolve(want); err != nil || got != want {
			t.Errorf("got %+v, %v, want %+v", got, err, want)
		}
	}
}

func TestWallAndStackFollowTheRequestUnlessConfigured(t *testing.T) {
	for _, c := range []struct {
		doc   string
		wall  api.Duration
		stack api.Size
	}{
		{"", 7 * second, api.GiB},
		{"limits.max = {wall = '5s', stack = '8MiB'}", 5 * second, 8 * api.MiB},
		{"limits.default = {wall = '9s', stack = '1MiB'}", 9 * second, api.MiB},
	} {
		got, err := mustParse(t, c.doc).Limits.Resolve(api.Limits{CPU: 2 * second, Memory: api.GiB})
		if err != nil || got.Wall != c.wall || got.Stack != c.stack {
			t.Errorf("%q: got %+v, %v", c.doc, got, err)
		}
	}
}

func TestResolveNamesTheFieldOutOfRange(t *testing.T) {
	for field, cases := range map[string][]api.Limits{
		"limits.cpu_ms":       {{CPU: -1}, {CPU: second/1000 - 1}, {CPU: math.MaxInt64}},
		"limits.wall_ms":      {{Wall: -1}, {Wall: 1}, {Wall: 1801 * second}},
		"limits.memory_bytes": {{Memory: -1}, {Memory: api.MiB - 1}, {Memory: 16*api.GiB + 1}},
		"limits.processes":    {{Processes: -1}, {Processes: 4097}},
		"limits.output_bytes": {{Output: -1}, {Output: api.TiB}},
		"limits.disk_bytes":   {{Disk: math.MinInt64}, {Disk: api.TiB}},
		"limits.stack_bytes":  {{Stack: -1}, {Stack: 64*api.KiB - 1}, {Stack: api.TiB}},
		"limits.cpus":         {{CPUs: -1}, {CPUs: 65}},
	} {
		for _, asked := range cases {
			_, err := Default().Limits.Resolve(asked)
			if err == nil || err.Code != api.CodeInvalidRequest || err.Field != field || !strings.HasPrefix(err.Message, field) {
				t.Errorf("%+v: got %#v, want a refusal of %s", asked, err, field)
			}
		}
	}
}
