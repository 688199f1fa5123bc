package api

import (
	"crypto/sha256"
	"fmt"
	"time"
)

const (
	// HeaderIdempotencyKey makes POST /v1/submissions safe to repeat: within a
	// tenant, one key stands for one submission for as long as its record is kept.
	HeaderIdempotencyKey = "Idempotency-Key"
	// MaxIdempotencyKeyBytes bounds a key, which is printable ASCII.
	MaxIdempotencyKeyBytes = 255
	// DefaultListLimit and MaxListLimit count the submissions on one page.
	DefaultListLimit = 100
	MaxListLimit     = 1000
)

// CodeKeyReused (422) refuses an idempotency key that came with another request before.
const CodeKeyReused ErrorCode = "key_reused"

// Summary is a submission in a list.
type Summary struct {
	ID       string   `json:"id"`
	Tenant   string   `json:"tenant"`
	Priority Priority `json:"priority"`
	Language string   `json:"language"`
	State    State    `json:"state"`
	// Verdict, Score and Passed are set when State is StateDone.
	Verdict     Verdict   `json:"verdict,omitempty"`
	Score       float64   `json:"score"`
	MaxScore    float64   `json:"max_score"`
	Passed      int       `json:"passed"`
	Total       int       `json:"total"`
	SubmittedAt time.Time `json:"submitted_at"`
	FinishedAt  time.Time `json:"finished_at,omitzero"`
	// Unbounded and Minimize are as in Report.
	Unbounded bool `json:"unbounded,omitzero"`
	Minimize  bool `json:"minimize,omitzero"`
	// ReplayOf is the id of the submission that this one judges again.
	ReplayOf string `json:"replay_of,omitempty"`
	Filing
}

// Filing says what a submission belongs to.
type Filing struct {
	// Problem is the problem's name.
	Problem string `json:"problem,omitempty"`
	// Labels, Jury and Private are as in Submission.
	Labels  LabelSet `json:"labels,omitzero"`
	Jury    bool     `json:"jury,omitzero"`
	Private bool     `json:"private,omitzero"`
	// ReplayKind is set with ReplayOf.
	ReplayKind ReplayKind `json:"replay_kind,omitempty"`
	// RejudgedAs is the id of the rejudging that holds the submission's latest result.
	// One that is unfinished, was cancelled or ended as an internal error holds none.
	RejudgedAs string `json:"rejudged_as,omitempty"`
}

// SubmissionList is the reply of GET /v1/submissions: one page, oldest first.
type SubmissionList struct {
	Submissions []Summary `json:"submissions"`
	// Next is the cursor parameter for the next page. It is empty on the last.
	Next string `json:"next_cursor,omitempty"`
}

// Erased is the reply of DELETE /v1/submissions?tenant=NAME. It counts what was removed.
type Erased struct {
	Submissions int `json:"submissions"`
	Files       int `json:"files"`
	Builds      int `json:"builds"`
	Workspaces  int `json:"workspaces,omitzero"`
}

// Record is a submission's audit trail. It holds hashes of sources and tests,
// never their content.
type Record struct {
	ID             string   `json:"id"`
	Tenant         string   `json:"tenant"`
	Priority       Priority `json:"priority"`
	IdempotencyKey string   `json:"idempotency_key,omitempty"`
	Caller         Caller   `json:"caller"`
	// ReplayOf is the id of the submission that this one judges again.
	ReplayOf string `json:"replay_of,omitempty"`
	Filing
	// ProblemHash is the same for submissions that sent the same problem in the same form.
	ProblemHash Digest `json:"problem_hash"`
	// Sources, Grader, Checker, Interactor and Scorer have each file's hash, by name.
	// Those of Sources are sealed for all but root and the submission's owner.
	Sources     map[string]Digest `json:"sources"`
	Grader      map[string]Digest `json:"grader,omitempty"`
	CheckerKind CheckerKind       `json:"checker_kind,omitempty"`
	Checker     map[string]Digest `json:"checker,omitempty"`
	Interactor  map[string]Digest `json:"interactor,omitempty"`
	Scorer      map[string]Digest `json:"scorer,omitempty"`
	// UnitTests is UnitTests.Digest.
	UnitTests Digest       `json:"unit_tests,omitempty"`
	Tests     []TestRecord `json:"tests"`
	// Limits are those that the problem asked for. Report.Limits are those applied.
	Limits Limits `json:"limits,omitzero"`
	// Environment is set once the submission is done.
	Environment *Environment `json:"environment,omitempty"`
	// Report has the verdicts and each test's usage.
	Report Report `json:"report"`
}

// Summary returns the submission as a list shows it.
func (r *Record) Summary() Summary {
	p := &r.Report
	return Summary{
		ID: r.ID, Tenant: r.Tenant, Priority: r.Priority, Language: p.Language, State: p.State, Verdict: p.Verdict,
		Score: p.Score, MaxScore: p.MaxScore, Passed: p.Passed, Total: p.Total, SubmittedAt: p.SubmittedAt, FinishedAt: p.FinishedAt,
		Unbounded: p.Unbounded, Minimize: p.Minimize, ReplayOf: r.ReplayOf, Filing: r.Filing,
	}
}

// Caller is the process that opened the connection.
type Caller struct {
	UID uint32 `json:"uid"`
	PID int    `json:"pid"`
}

// TestRecord identifies one test. The digests of a hidden one are sealed.
type TestRecord struct {
	Name   string            `json:"name"`
	Hidden bool              `json:"hidden,omitzero"`
	Input  Digest            `json:"input,omitempty"`
	Answer Digest            `json:"answer,omitempty"`
	Files  map[string]Digest `json:"files,omitempty"`
}

// Environment is where and with what a submission was judged.
type Environment struct {
	Host          string `json:"host"`
	Kernel        string `json:"kernel"`
	DaemonVersion string `json:"daemon_version"`
	// Seccomp names the policy that the tests ran under, if any ran.
	Seccomp string `json:"seccomp,omitempty"`
	// SeccompHash is the SHA-256 of that policy as compiled.
	SeccompHash Digest `json:"seccomp_hash,omitempty"`
	// BaseLimits are the limits with the defaults filled in, before any allowance.
	BaseLimits Limits `json:"base_limits,omitzero"`
	// Toolchains has an entry for each program whose build ended.
	Toolchains []Toolchain `json:"toolchains,omitempty"`
}

// Toolchain is what built one program.
type Toolchain struct {
	// Role is "solution", "checker", "interactor" or "scorer".
	Role     string `json:"role"`
	Language string `json:"language"`
	Version  string `json:"version"`
	// Identity changes with the language's definition and its installed programs.
	Identity string `json:"identity"`
	// Image is where the program was built and run. It is empty for the host's root.
	Image ImageDigest `json:"image,omitempty"`
	// BinaryHash is set for the host's root: "sha256:" and the hash of the language's
	// tool, or with several tools, of their hashes in the order of their names.
	BinaryHash Digest `json:"binary_hash,omitempty"`
	// Definition says, in an image, whose definition of the language was used.
	Definition DefinitionSource `json:"definition,omitempty"`
	// Limits and BaseLimits are those of a checker, an interactor or a scorer, with and
	// without its language's allowances. They are set if the tests were reached.
	Limits     Limits `json:"limits,omitzero"`
	BaseLimits Limits `json:"base_limits,omitzero"`
}

// DefinitionSource is where the definition of a language comes from.
type DefinitionSource string

// The sources of a definition. An image's own include the built-in ones.
const (
	DefinitionHost  DefinitionSource = "host"
	DefinitionImage DefinitionSource = "image"
)

// Digest identifies content. It is the content's FileID, or else "sealed:" and
// 64 hexadecimal digits.
type Digest string

// Digest returns the id that the content has, or would have, in the store. It is
// empty for an unset source.
func (s Source) Digest() Digest {
	if s.ID != "" || s.IsZero() {
		return Digest(s.ID)
	}
	sum := sha256.New()
	if s.Text == nil {
		_, _ = sum.Write(s.Base64) // A hash never fails.
	} else {
		// In parts, so that a large text is not copied whole.
		part := make([]byte, min(len(*s.Text), 32<<10))
		for rest := *s.Text; rest != ""; {
			n, _ := sum.Write(part[:copy(part, rest)])
			rest = rest[n:]
		}
	}
	return Digest(fmt.Sprintf("sha256:%x", sum.Sum(nil)))
}

// Seal returns what a record shows for a part of a hidden test with this input.
// A plain digest would let the reader download the part, or guess a short answer.
func Seal(input, part Digest) Digest {
	return Digest(fmt.Sprintf("sealed:%x", sha256.Sum256([]byte(input+" "+part))))
}
