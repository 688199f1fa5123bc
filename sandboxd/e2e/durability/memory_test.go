package durability

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// BenchmarkTenThousandQueued reports how much the daemon's resident memory,
// mapped files included, grows with 10,000 waiting submissions of 100 tenants.
// Each has a source of 2 KiB and one of 10 problems with 50 stored tests.
func BenchmarkTenThousandQueued(b *testing.B) {
	const count, senders, target = 10000, 16, 100
	for b.Loop() {
		d := harness.Start(b, "[queue]\nmax_waiting = 20000\n")
		problems := make([]api.Problem, 10)
		for i := range 50 * len(problems) {
			upload := func(part string) api.Source { return api.Stored(d.Upload(b, strings.NewReader(fmt.Sprint(part, i)))) }
			problems[i/50].Tests = append(problems[i/50].Tests, api.Test{Input: upload("in"), Answer: upload("out")})
		}
		for range d.Status(b).Cores.Total {
			d.Hold(b, d.Load(b, "pause", api.Limits{Wall: api.Duration(20 * time.Minute)}))
		}
		before := residentMiB(b, d, "VmRSS")
		var all sync.WaitGroup
		for sender := range senders {
			all.Go(func() {
				for i := sender; i < count && !b.Failed(); i += senders {
					source := fmt.Sprintf("%s# %0*d", echo, 2048-len(echo), i)
					if _, err := d.Client.Submit(b.Context(), api.Submission{
						Language: "bash", Files: map[string]api.Source{"main.sh": api.Text(source)},
						Tenant: fmt.Sprint("team-", i%100), Problem: problems[i%len(problems)],
					}); err != nil {
						b.Error(err)
					}
				}
			})
		}
		all.Wait()
		grown := residentMiB(b, d, "VmRSS") - before
		b.ReportMetric(grown, "MiB-grown")
		b.ReportMetric(residentMiB(b, d, "VmHWM"), "MiB-peak")
		if waiting := countQueued(b, d); waiting != count {
			b.Fatalf("only %d wait, in %.0f MiB", waiting, grown)
		}
		if grown >= target {
			b.Errorf("they cost %.0f MiB; the target is under %d", grown, target)
		}
	}
}

func countQueued(b *testing.B, d *harness.Daemon) (count int) {
	for cursor, more := "", true; more; more = cursor != "" {
		page := get[api.SubmissionList](b, d, "/v1/submissions?limit=1000&cursor="+cursor)
		for _, summary := range page.Submissions {
			if summary.State == api.StateQueued {
				count++
			}
		}
		cursor = page.Next
	}
	return count
}

func residentMiB(b *testing.B, d *harness.Daemon, field string) float64 {
	return float64(d.Memory(b, field)) / float64(api.MiB)
}
