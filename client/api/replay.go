package api

// ReplayRequest is the optional body of POST /v1/submissions/{id}/replay.
type ReplayRequest struct {
	// Problem, if set, takes the place of the stored one, limits and all.
	Problem *Problem `json:"problem,omitempty"`
	// Priority defaults to batch with a Problem, and otherwise to the original's.
	Priority Priority `json:"priority,omitempty"`
	// AgainstLatest, with a Problem, compares with the submission's latest result,
	// which may be that of an earlier rejudging.
	AgainstLatest bool `json:"against_latest,omitzero"`
	// ShowSecret makes hidden tests visible, in a replay that is private.
	// Only root and the submission's owner may ask for it.
	ShowSecret bool `json:"show_secret,omitzero"`
}

// ReplayKind says how a submission came to be judged again.
type ReplayKind string

// The kinds of replay.
const (
	// ReplayStored repeats a submission of this daemon.
	ReplayStored ReplayKind = "replay"
	// ReplayRejudge judges a submission of this daemon on another problem.
	ReplayRejudge ReplayKind = "rejudge"
	// ReplayBundle repeats one from elsewhere, of which the daemon has only the client's word.
	ReplayBundle ReplayKind = "bundle"
)

// Original is the judging that a submission repeats. It is stored with the
// request, so that the comparison outlasts the original's record.
type Original struct {
	ID   string     `json:"id"`
	Kind ReplayKind `json:"kind"`
	// Rejudging is set if the results below are those of this earlier rejudging of ID.
	Rejudging string `json:"rejudging,omitempty"`
	// Owner is the UID that may read the request, for ReplayStored.
	Owner   uint32  `json:"owner,omitzero"`
	Verdict Verdict `json:"verdict"`
	Score   float64 `json:"score"`
	// Limits are those that were applied. Unless Kind is ReplayRejudge they apply
	// again, as do the environment's BaseLimits and Seccomp, and its toolchains' limits.
	Limits      Limits        `json:"limits,omitzero"`
	Environment Environment   `json:"environment"`
	Tests       []TestOutcome `json:"tests"`
}

// Toolchain returns what built the original's program of this role. It is empty if
// o is nil, or if no such build ended.
func (o *Original) Toolchain(role string) Toolchain {
	if o != nil {
		for _, toolchain := range o.Environment.Toolchains {
			if toolchain.Role == role {
				return toolchain
			}
		}
	}
	return Toolchain{}
}

// TestOutcome is what even a hidden test shows.
type TestOutcome struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Credit  float64 `json:"credit"`
	Usage   Usage   `json:"usage"`
}

// Original returns what a replay keeps of a finished submission.
func (r *Record) Original(kind ReplayKind) *Original {
	o := &Original{
		ID: r.ID, Kind: kind, Verdict: r.Report.Verdict, Score: r.Report.Score, Limits: r.Report.Limits,
		Tests: make([]TestOutcome, len(r.Report.Tests)),
	}
	if r.Environment != nil {
		o.Environment = *r.Environment
	}
	for i, test := range r.Report.Tests {
		o.Tests[i] = TestOutcome{Name: test.Name, Verdict: test.Verdict, Credit: test.Credit, Usage: test.Usage}
	}
	return o
}

// Comparison sets a finished replay against its original.
type Comparison struct {
	Kind ReplayKind `json:"kind"`
	// Tenant is the one whose submission it is.
	Tenant   string  `json:"tenant,omitempty"`
	Original Judging `json:"original"`
	Replay   Judging `json:"replay"`
	// Agree says that the overall verdicts are the same, and so are each test's.
	Agree bool `json:"agree"`
	// Tests are matched by name: the replay's in order, then those that it lacks.
	Tests []TestComparison `json:"tests"`
	// Changes are the differences in the environment.
	Changes []Change `json:"changes"`
}

// Judging is one side of a Comparison.
type Judging struct {
	ID      string  `json:"id"`
	Verdict Verdict `json:"verdict"`
	Score   float64 `json:"score"`
	// Rejudging is as in Original.
	Rejudging string `json:"rejudging,omitempty"`
	// Message is that of the replay's report.
	Message string `json:"message,omitempty"`
}

// TestComparison has a test's two outcomes. A side that lacks the test is nil.
type TestComparison struct {
	Name           string       `json:"name"`
	Original       *TestOutcome `json:"original,omitempty"`
	Replay         *TestOutcome `json:"replay,omitempty"`
	VerdictChanged bool         `json:"verdict_changed"`
	CreditChanged  bool         `json:"credit_changed"`
}

// Change is one difference in the environment.
type Change struct {
	// What is a name such as "kernel", "solution.image" or "limits.cpu_ms".
	What     string `json:"what"`
	Original string `json:"original"`
	Replay   string `json:"replay"`
}
