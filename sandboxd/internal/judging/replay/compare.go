package replay

import (
	"slices"
	"strconv"

	"github.com/sandboxd/sandboxd/client/api"
)

// Compare lists how a finished replay differs from its original.
func Compare(was *api.Original, record *api.Record) api.Comparison {
	now := record.Original(was.Kind)
	c := api.Comparison{
		Kind:     was.Kind,
		Tenant:   record.Tenant,
		Original: api.Judging{ID: was.ID, Rejudging: was.Rejudging, Verdict: was.Verdict, Score: was.Score},
		Replay:   api.Judging{ID: now.ID, Verdict: now.Verdict, Score: now.Score, Message: record.Report.Message},
		Tests:    compareTests(was.Tests, now.Tests),
		Changes:  compareEnvironments(was, now),
	}
	c.Agree = was.Verdict == now.Verdict && !slices.ContainsFunc(c.Tests, func(t api.TestComparison) bool { return t.VerdictChanged })
	return c
}

func compareTests(was, now []api.TestOutcome) []api.TestComparison {
	unmatched := make(map[string]*api.TestOutcome, len(was))
	for i := range was {
		unmatched[was[i].Name] = &was[i]
	}
	tests := make([]api.TestComparison, 0, len(now))
	for i := range now {
		before, after := unmatched[now[i].Name], &now[i]
		delete(unmatched, after.Name)
		tests = append(tests, api.TestComparison{
			Name: after.Name, Original: before, Replay: after,
			VerdictChanged: before == nil || before.Verdict != after.Verdict,
			CreditChanged:  before == nil || before.Credit != after.Credit,
		})
	}
	for i := range was {
		if unmatched[was[i].Name] != nil {
			tests = append(tests, api.TestComparison{Name: was[i].Name, Original: &was[i], VerdictChanged: true, CreditChanged: true})
		}
	}
	return tests
}

type changes []api.Change

func (c *changes) note(what, was, now string) {
	if was != now {
		*c = append(*c, api.Change{What: what, Original: was, Replay: now})
	}
}

// noteKnown ignores an empty value, which a record has if its tests never ran.
func (c *changes) noteKnown(what, was, now string) {
	if was != "" && now != "" {
		c.note(what, was, now)
	}
}

// noteLimits ignores limits that a record lacks.
func (c *changes) noteLimits(prefix string, a, b api.Limits) {
	if a == (api.Limits{}) || b == (api.Limits{}) {
		return
	}
	count := func(name string, was, now int64) {
		c.note(prefix+name, strconv.FormatInt(was, 10), strconv.FormatInt(now, 10))
	}
	c.note(prefix+"cpu_ms", milliseconds(a.CPU), milliseconds(b.CPU))
	c.note(prefix+"wall_ms", milliseconds(a.Wall), milliseconds(b.Wall))
	count("memory_bytes", int64(a.Memory), int64(b.Memory))
	count("processes", int64(a.Processes), int64(b.Processes))
	count("output_bytes", int64(a.Output), int64(b.Output))
	count("disk_bytes", int64(a.Disk), int64(b.Disk))
	count("stack_bytes", int64(a.Stack), int64(b.Stack))
	count("cpus", int64(a.CPUs), int64(b.CPUs))
}

func compareEnvironments(original, replay *api.Original) []api.Change {
	c, was, now := changes{}, &original.Environment, &replay.Environment
	c.note("host", was.Host, now.Host)
	c.note("kernel", was.Kernel, now.Kernel)
	c.note("daemon_version", was.DaemonVersion, now.DaemonVersion)
	c.noteKnown("seccomp", was.Seccomp, now.Seccomp)
	c.noteKnown("seccomp_hash", string(was.SeccompHash), string(now.SeccompHash))
	for _, b := range now.Toolchains {
		if a := original.Toolchain(b.Role); a.Role != "" {
			c.note(b.Role+".language", a.Language, b.Language)
			c.note(b.Role+".version", a.Version, b.Version)
			c.note(b.Role+".identity", a.Identity, b.Identity)
			c.note(b.Role+".image", string(a.Image), string(b.Image))
			c.noteKnown(b.Role+".binary_hash", string(a.BinaryHash), string(b.BinaryHash))
			c.noteLimits(b.Role+".limits.", a.Limits, b.Limits)
		}
	}
	c.noteLimits("limits.", original.Limits, replay.Limits)
	return c
}

func milliseconds(d api.Duration) string { return strconv.FormatFloat(float64(d)/1e6, 'f', -1, 64) }
