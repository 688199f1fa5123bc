package languages_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

// memoryRow is an entry of memory.toml, which describes the fields.
type memoryRow struct {
	Program string      `toml:"program"`
	Limit   size        `toml:"limit"`
	Percent int         `toml:"percent"`
	Want    api.Verdict `toml:"want"`
	Slow    bool        `toml:"slow"`
}

// share is the part of a limit that a runtime can use, where that is less than a row asks for.
type share struct {
	Program     string `toml:"program"`
	Limit       size   `toml:"limit"`
	ExactLimits bool   `toml:"exact_limits"`
	Percent     int    `toml:"percent"`
	Reason      string `toml:"reason"`
}

func TestCollectorsFitTheMemoryLimit(t *testing.T) {
	table := readTable[struct{ Rows []memoryRow }](t, "memory.toml")
	eachSuite(t, func(t *testing.T, s suite) {
		if s.Memory.NoCollector != "" {
			t.Log(s.Memory.NoCollector)
			return
		}
		allowance := listed(t, shared)[s.id].ExtraMemory
		for _, row := range slices.Concat(table.Rows, s.Memory.Rows) {
			if row.Slow && os.Getenv("SANDBOXD_TEST_LANGUAGES") == "" {
				continue
			}
			name := fmt.Sprintf("%s_%d_percent_of_%v", row.Program, row.Percent, row.Limit.Size)
			t.Run(name, func(t *testing.T) { row.run(t, s, false, allowance) })
			t.Run(name+"_exact", func(t *testing.T) { row.run(t, s, true, 0) })
		}
	})
}

func (r memoryRow) run(t *testing.T, s suite, exact bool, allowance api.Size) {
	live := r.Limit.Size*api.Size(r.Percent)/100 + allowance
	if r.Want == api.VerdictAccepted {
		live = r.Limit.Size * api.Size(r.reachable(t, s, exact)) / 100
	}
	submission := s.submission(s.program(t, r.Program))
	problem := &submission.Problem
	problem.Limits.Memory, problem.ExactLimits = r.Limit.Size, exact
	problem.Tests[0].Input = api.Text(fmt.Sprintf("%d %d\n", live/api.MiB, 4*r.Limit.Size/api.MiB))
	problem.Tests[0].Answer = api.Text("ok\n")
	usage := judge(t, shared, submission, r.Want).Tests[0].Usage
	t.Logf("%v live: a peak of %v, %v of CPU", live, usage.Memory, usage.CPU)
}

// reachable returns the row's percentage, or the lower one that the language declares.
func (r memoryRow) reachable(t *testing.T, s suite, exact bool) int {
	percent := r.Percent
	for _, share := range s.Memory.Shares {
		if share.Reason == "" || share.Percent <= 0 {
			t.Fatalf("language.toml: %+v needs a percentage and a reason", share)
		}
		if share.Program == r.Program && (share.Limit.Size == 0 || share.Limit == r.Limit) && (exact || !share.ExactLimits) {
			percent = min(percent, share.Percent)
		}
	}
	return percent
}
