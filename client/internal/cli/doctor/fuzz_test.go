package doctor

import "testing"

func FuzzOneOddFileCostsNoFinding(f *testing.F) {
	paths := []string{
		"/proc/sys/kernel/osrelease", "/proc/sys/kernel/core_pattern", "/proc/self/cgroup", "/proc/self/mountinfo", "/proc/swaps",
		"/sys/fs/cgroup/cgroup.controllers", "/etc/passwd", "/etc/subuid", unitPath, DefaultConfig, hugePageDir + "/enabled",
	}
	for i := range paths {
		for _, seed := range []string{"", "6.", "0::/../x", " - cgroup2", "a:1900000000:9223372036854775807", "[boxes]\nfirst_uid=1", "]["} {
			f.Add(uint8(i), seed)
		}
	}
	want := len(Examine(tuned(nil)).Findings)
	f.Fuzz(func(t *testing.T, which uint8, content string) {
		findings := Examine(tuned(files{paths[int(which)%len(paths)]: content})).Findings
		if len(findings) != want {
			t.Errorf("got %d findings, want %d: %+v", len(findings), want, findings)
		}
		for _, finding := range findings {
			if finding.Check == "" || finding.Level == "" {
				t.Errorf("got %+v", finding)
			}
		}
	})
}
