package api

const (
	// MaxSingleRuns bounds SingleRun.Times.
	MaxSingleRuns = 100
	// MinShare is the smallest Share of a request.
	MinShare = 0.001
)

// SingleRun takes the place of a submission's problem. It makes the submission an execution
// that waits in the durable queue and has a record. The report has a test for each time that
// the program runs, and the last that ran has all of Stdout and Stderr.
type SingleRun struct {
	// These are as in Execution.
	CompileArgs   []string `json:"compile_args,omitempty"`
	Args          []string `json:"args,omitempty"`
	Stdin         Source   `json:"stdin,omitzero"`
	Limits        Limits   `json:"limits,omitzero"`
	ExactLimits   bool     `json:"exact_limits,omitzero"`
	CompileLimits Limits   `json:"compile_limits,omitzero"`
	MergeStderr   bool     `json:"merge_stderr,omitzero"`
	Plain         bool     `json:"plain,omitzero"`

	// ExtraCPU lets a program that is over its CPU limit run on for this long. Its verdict is still time_limit.
	ExtraCPU Duration `json:"extra_cpu_ms,omitzero"`
	// Answer, if set, is compared with the output, as by CheckerLines in this Mode.
	Answer Source   `json:"answer,omitzero"`
	Mode   LineMode `json:"mode,omitempty"`
	// Times is how often the program runs, up to its first failure. Zero means once.
	Times int `json:"times,omitzero"`
	// Memo is the caller's own. It is stored with the request, and has no effect.
	Memo string `json:"memo,omitempty"`
}

// Test returns the input and the answer, as its record has them.
func (r *SingleRun) Test() Test {
	if r.Stdin.IsZero() {
		return Test{Input: Text(""), Answer: r.Answer}
	}
	return Test{Input: r.Stdin, Answer: r.Answer}
}

// Tests counts the results that the report will have.
func (s *Submission) Tests() int {
	if s.Run != nil {
		return max(s.Run.Times, 1)
	}
	return len(s.Problem.Tests)
}
