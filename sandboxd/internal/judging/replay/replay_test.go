package replay

import (
	"slices"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

func finished(uid uint32, tests ...api.TestResult) *api.Record {
	return &api.Record{
		ID: "a", Caller: api.Caller{UID: uid}, Environment: &api.Environment{},
		Report: api.Report{State: api.StateDone, Verdict: api.VerdictWrongAnswer, Tests: tests},
	}
}

func TestReplayingDoesNotMakeAStrangerTheOwner(t *testing.T) {
	const owner, stranger = 1000, 1001
	request := &api.Submission{}
	for _, record := range []*api.Record{finished(owner), finished(stranger), finished(stranger)} {
		if Authorize(request, record, stranger) == nil || Authorize(request, record, owner) != nil || Authorize(request, record, 0) != nil {
			t.Fatalf("wrong access to %+v", request.Original)
		}
		if Prepare(request, record, api.ReplayRequest{Problem: &api.Problem{}}, stranger) == nil {
			t.Fatal("a stranger may rejudge")
		}
		if err := Prepare(request, record, api.ReplayRequest{}, stranger); err != nil {
			t.Fatal(err)
		}
	}
}

func TestUnfinishedSubmissionIsNotReplayed(t *testing.T) {
	if Prepare(&api.Submission{}, &api.Record{}, api.ReplayRequest{}, 0) == nil {
		t.Error("it was accepted")
	}
}

func TestClientMayClaimOnlyABundle(t *testing.T) {
	for _, kind := range []api.ReplayKind{"", api.ReplayStored, api.ReplayRejudge, api.ReplayBundle} {
		if err := CheckClaim(&api.Original{ID: "a", Kind: kind}); (err == nil) != (kind == api.ReplayBundle) {
			t.Errorf("%q: %v", kind, err)
		}
	}
}

func TestOneChangedTestIsADisagreement(t *testing.T) {
	was := finished(0, api.TestResult{Name: "1", Verdict: api.VerdictAccepted}, api.TestResult{Name: "dropped"})
	now := finished(0, api.TestResult{Name: "1", Verdict: api.VerdictTimeLimit})
	was.Environment.Toolchains = []api.Toolchain{{Role: "solution", BinaryHash: "x"}}
	now.Environment.Toolchains = []api.Toolchain{{Role: "solution", BinaryHash: "y"}}
	c := Compare(was.Original(api.ReplayStored), now)
	if c.Agree || len(c.Tests) != 2 || !c.Tests[0].VerdictChanged || c.Tests[1].Replay != nil ||
		!slices.Equal(c.Changes, []api.Change{{What: "solution.binary_hash", Original: "x", Replay: "y"}}) {
		t.Errorf("got %+v", c)
	}
}
