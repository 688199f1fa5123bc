package api

import (
	"slices"
	"time"
)

// Submission asks for sources to be built once and judged on a problem's tests.
type Submission struct {
	// Language is the id or an alias of one of the daemon's languages, or LanguageOutput.
	Language string `json:"language"`
	// Files are the contestant's sources, by relative name.
	Files map[string]Source `json:"files"`
	// Main names the file to start from, where the language cannot tell.
	Main string `json:"main,omitempty"`
	// Image is where the contestant's program is built and run, unless the problem
	// names one. It defaults to the language's own, and then to the host's root.
	Image    string   `json:"image,omitempty"`
	Problem  Problem  `json:"problem"`
	Tenant   string   `json:"tenant,omitempty"`
	Priority Priority `json:"priority,omitempty"`
	// Share is as in Run.
	Share float64 `json:"share,omitzero"`
	// Run, if set, takes the place of Problem, which may then have only a name.
	Run *SingleRun `json:"run,omitempty"`
	// Labels are the caller's own. Submissions are listed by them, and replays keep them.
	Labels map[string]string `json:"labels,omitempty"`
	// Jury marks a run of one of the problem's own solutions, which is no contestant's.
	Jury bool `json:"jury,omitzero"`
	// Private keeps the report and the record from all but root and the UID that sends it.
	Private bool `json:"private,omitzero"`
	// Original is set in a replay. A client may send one of kind ReplayBundle only.
	Original *Original `json:"original,omitempty"`
}

// ShowSecret makes the hidden tests visible, and the submission private if it had any.
func (s *Submission) ShowSecret() {
	s.Problem.Tests = slices.Clone(s.Problem.Tests)
	for i := range s.Problem.Tests {
		test := &s.Problem.Tests[i]
		s.Private, test.Hidden = s.Private || test.Hidden, false
	}
}

// State says how far a submission has come.
type State string

// The states, in order.
const (
	StateQueued  State = "queued"
	StateRunning State = "running"
	StateDone    State = "done"
)

// Verdict is the outcome of a test, a group or a submission.
type Verdict string

// The verdicts. Those from VerdictRuntimeError on are the failing statuses of a run.
const (
	VerdictAccepted     Verdict = "accepted"
	VerdictWrongAnswer  Verdict = "wrong_answer"
	VerdictCompileError Verdict = "compile_error"
	// VerdictJudgeError is a fault of the problem's checker or interactor.
	VerdictJudgeError Verdict = "judge_error"
	VerdictSkipped    Verdict = "skipped"

	VerdictRuntimeError     = Verdict(StatusRuntimeError)
	VerdictTimeLimit        = Verdict(StatusTimeLimit)
	VerdictWallLimit        = Verdict(StatusWallLimit)
	VerdictMemoryLimit      = Verdict(StatusMemoryLimit)
	VerdictOutputLimit      = Verdict(StatusOutputLimit)
	VerdictForbiddenSyscall = Verdict(StatusForbiddenSyscall)
	VerdictCancelled        = Verdict(StatusCancelled)
	VerdictInternalError    = Verdict(StatusInternalError)
)

// Report is what is known of a submission. Verdict and Score are final only
// when State is StateDone.
type Report struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	// Queue is set while State is StateQueued.
	Queue *QueuePlace `json:"queue,omitempty"`
	// Verdict is that of the first test or outermost group, in order, that is neither
	// accepted nor skipped; but a fault of the daemon or of the problem anywhere comes first.
	Verdict Verdict `json:"verdict,omitempty"`
	// Message explains a verdict that no single test does.
	Message  string  `json:"message,omitempty"`
	Score    float64 `json:"score"`
	MaxScore float64 `json:"max_score"`
	// Unbounded says that the score has no maximum, and MaxScore is then zero.
	Unbounded bool `json:"unbounded,omitzero"`
	// Minimize says that a lower score is better.
	Minimize bool `json:"minimize,omitzero"`
	// Passed counts the accepted tests, of Total.
	Passed int `json:"passed"`
	Total  int `json:"total"`
	// Language is the language's id, also where an alias was given.
	Language string `json:"language"`
	// Host names the host of a fleet that judges it, and HostSubmission is its id
	// there, by which its record is found. A daemon by itself sets neither.
	Host           string `json:"host,omitempty"`
	HostSubmission string `json:"host_submission_id,omitempty"`
	// Image is where the contestant's program is built and run, if in an image.
	Image ImageDigest `json:"image,omitempty"`
	// Limits are what each test ran under, with the language's allowances added.
	Limits Limits `json:"limits,omitzero"`
	// Compile is the build or the syntax check; its output holds the diagnostics.
	Compile *Result `json:"compile,omitempty"`
	// CompileCached says that Compile comes from an earlier, identical build.
	CompileCached bool `json:"compile_cached,omitzero"`
	// Tests are in the problem's order. Until the end it holds only those that are decided.
	Tests  []TestResult  `json:"tests"`
	Groups []GroupResult `json:"groups,omitempty"`
	Notes  []Note        `json:"notes,omitempty"`

	SubmittedAt time.Time `json:"submitted_at"`
	// StartedAt is when it left StateQueued for StateRunning, if it has.
	StartedAt  time.Time `json:"started_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
}

// QueuePlace is where a submission waits.
type QueuePlace struct {
	// Position is 1 for the submission that starts next. A fleet gives 0 only
	// while NATS does not answer.
	Position int `json:"position"`
	// ETA estimates the wait until it starts.
	ETA Duration `json:"eta_ms"`
}

// TestResult is the outcome of one test. Of a hidden test it has only Name,
// Group, Verdict, Credit, Score, Usage and Attempts, with no counts in any usage.
type TestResult struct {
	Name    string  `json:"name"`
	Group   string  `json:"group,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Credit is the share of the test's worth that was earned, from 0 to 1. A
	// checker's partial score is VerdictAccepted with a Credit under 1.
	Credit float64 `json:"credit"`
	// Score is set for a test that has Points or RawScore, if it has a score.
	Score   *float64 `json:"score,omitempty"`
	Usage   Usage    `json:"usage"`
	Message string   `json:"message"`
	// Attempts lists every run, in order, of a test that was rerun.
	Attempts []Attempt `json:"attempts,omitempty"`

	ExitCode int `json:"exit_code,omitzero"`
	Signal   int `json:"signal,omitzero"`
	// ExecFailed is as in Result. It is set only for a SingleRun.
	ExecFailed bool `json:"exec_failed,omitzero"`
	// Difference is set when a built-in checker rejects the output.
	Difference *Difference `json:"difference,omitempty"`
	// Stdout and Stderr hold the first TestOutputBytes of a test that failed, but see SingleRun.
	Stdout *Output `json:"stdout,omitempty"`
	Stderr *Output `json:"stderr,omitempty"`
	// Transcript is the start of an interaction, if the problem asked for one.
	Transcript *Transcript `json:"transcript,omitempty"`
}

// DetailSize is what the result counts towards MaxDetailBytes: its output and its
// transcript, with 32 bytes more for each entry.
func (r *TestResult) DetailSize() Size {
	size := 0
	for _, stream := range [...]*Output{r.Stdout, r.Stderr} {
		if stream != nil {
			size += len(stream.Bytes())
		}
	}
	if r.Transcript != nil {
		for _, entry := range r.Transcript.Entries {
			size += 32 + len(entry.Text)
		}
	}
	return Size(size)
}

// Difference is the first place where the output is not the answer.
type Difference struct {
	// Line and Token count from 1, in the output; Token counts within the line.
	Line  int `json:"line"`
	Token int `json:"token"`
	// Expected and Got are shortened, and empty where that side has ended.
	Expected string `json:"expected"`
	Got      string `json:"got"`
}

// GroupResult is the outcome of one group of tests.
type GroupResult struct {
	Name     string  `json:"name"`
	Parent   string  `json:"parent,omitempty"`
	Verdict  Verdict `json:"verdict"`
	Score    float64 `json:"score"`
	MaxScore float64 `json:"max_score"`
	// Unbounded is as in Report.
	Unbounded bool `json:"unbounded,omitzero"`
}

// NoteKind says what a Note is about.
type NoteKind string

// The kinds of note.
const (
	// NoteComplexity says that CPU time grows faster than the reference complexity.
	NoteComplexity NoteKind = "complexity"
	// NoteHardcoded says that the source contains every expected output.
	NoteHardcoded NoteKind = "hardcoded"
	// NoteUnnamedCases lists, for the jury, the cases of visible suites that no test stands for.
	NoteUnnamedCases NoteKind = "unnamed_cases"
)

// Note is advice for a person. It never changes a verdict.
type Note struct {
	Kind    NoteKind `json:"kind"`
	Message string   `json:"message"`
}

// EventKind says what an Event reports.
type EventKind string

// The kinds of event. Ignore those that you do not know.
const (
	EventQueued   EventKind = "queued"
	EventRunning  EventKind = "running"
	EventCompiled EventKind = "compiled"
	EventTest     EventKind = "test"
	EventDone     EventKind = "done"
)

// Event is one line of a submission's progress. A stream begins with what has
// happened so far, and ends with EventDone.
type Event struct {
	Kind EventKind `json:"kind"`
	// Queue comes with EventQueued, and Compile with EventCompiled.
	Queue   *QueuePlace `json:"queue,omitempty"`
	Compile *Result     `json:"compile,omitempty"`
	// Message comes with EventQueued while no worker of a fleet can judge the submission.
	Message string `json:"message,omitempty"`
	// Test comes with EventTest, once for each test and in the problem's order.
	Test *TestResult `json:"test,omitempty"`
	// Report comes with EventDone.
	Report *Report `json:"report,omitempty"`
}
