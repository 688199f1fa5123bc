package api

// Problem says how a submission is run and judged.
type Problem struct {
	// Limits apply to each test, before the language's allowances.
	Limits Limits `json:"limits,omitzero"`
	// ExactLimits turns the language's time and memory allowances off.
	ExactLimits bool `json:"exact_limits,omitzero"`
	// Rerun, if set, repeats the tests that end just over the CPU limit.
	Rerun *Rerun `json:"rerun,omitempty"`
	// CountInstructions is as in Run, for the contestant's program.
	CountInstructions bool `json:"count_instructions,omitzero"`
	// Image is the tag or digest of the root in which all of the problem's programs
	// are built and run. It wins over a language's own.
	Image string `json:"image,omitempty"`
	// Deterministic is as in Run, for all of the problem's programs.
	Deterministic bool `json:"deterministic,omitzero"`
	// Seccomp replaces the policy that the language runs under.
	Seccomp string `json:"seccomp,omitempty"`
	// Grader is built together with the contestant's files.
	Grader Grader `json:"grader,omitzero"`
	// InputFile and OutputFile name files in /box that take the place of
	// standard input and standard output.
	InputFile  string `json:"input_file,omitempty"`
	OutputFile string `json:"output_file,omitempty"`
	// Checker judges the output. With a Kattis interactor it stays unset; with a
	// testlib interactor it is optional, and judges what the interactor wrote.
	Checker    Checker     `json:"checker,omitzero"`
	Interactor *Interactor `json:"interactor,omitempty"`
	// MaxPasses above 1 lets a Kattis checker or interactor ask for the program to
	// be run again, in a new box, on the input that it leaves in nextpass.in.
	MaxPasses int     `json:"max_passes,omitzero"`
	Tests     []Test  `json:"tests"`
	Groups    []Group `json:"groups,omitempty"`
	// StopOnFailure skips every test after the first that fails.
	StopOnFailure bool `json:"stop_on_failure,omitzero"`
	// ReferenceComplexity, such as "O(n log n)", asks for the complexity note.
	ReferenceComplexity string `json:"reference_complexity,omitempty"`
}

// Grader is the problem's part of a program.
type Grader struct {
	// Files replace the contestant's files of the same name.
	Files map[string]Source `json:"files,omitempty"`
	// Main replaces Submission.Main.
	Main string `json:"main,omitempty"`
}

// Test is one input, with what is needed to judge the output.
type Test struct {
	// Name is unique. It defaults to the test's position, from 1.
	Name  string `json:"name,omitempty"`
	Input Source `json:"input"`
	// Answer never enters the contestant's box. The built-in checkers require it.
	Answer Source `json:"answer,omitzero"`
	// Hidden keeps all but the verdict, the credit and the usage out of the result.
	Hidden bool `json:"hidden,omitzero"`
	// Group is required when the problem has groups.
	Group string `json:"group,omitempty"`
	// InputSize is the n of ReferenceComplexity.
	InputSize int64 `json:"input_size,omitzero"`
	// Args and Files are given to the contestant's program.
	Args  []string          `json:"args,omitempty"`
	Files map[string]Source `json:"files,omitempty"`
	// CheckerArgs follow the Args of the checker and of the interactor. The tokens
	// checker reads them as the flags of the Kattis default validator.
	CheckerArgs []string `json:"checker_args,omitempty"`
}

// Rule says how a group's score follows from the credit of its tests.
type Rule string

// The rules. An empty one means RuleAll.
const (
	// RuleAll gives the points if every test has full credit, and otherwise none.
	RuleAll Rule = "all"
	// RuleMin gives the points times the lowest credit.
	RuleMin Rule = "min"
	// RuleSum gives each test an equal part of the points, times its credit.
	RuleSum Rule = "sum"
)

// Group is a subtask. A problem without groups gives one point for each test.
type Group struct {
	Name   string  `json:"name"`
	Points float64 `json:"points"`
	Rule   Rule    `json:"rule,omitempty"`
	// DependsOn names earlier groups, whose tests come before this one's. Unless
	// all their tests are accepted, this group's tests are skipped.
	DependsOn []string `json:"depends_on,omitempty"`
	// StopOnFailure skips the group's tests after the first that fails.
	StopOnFailure bool `json:"stop_on_failure,omitzero"`
}

// CheckerKind names a built-in checker, or the convention that a program follows.
type CheckerKind string

// The kinds. An empty one means CheckerTokens.
const (
	CheckerTokens  CheckerKind = "tokens"
	CheckerExact   CheckerKind = "exact"
	CheckerKattis  CheckerKind = "kattis"
	CheckerTestlib CheckerKind = "testlib"
	CheckerCMS     CheckerKind = "cms"
)

// Program is a checker's or an interactor's source. It is built and run in boxes
// like a submission, under a UID of its own.
type Program struct {
	Language string            `json:"language,omitempty"`
	Files    map[string]Source `json:"files,omitempty"`
	Main     string            `json:"main,omitempty"`
	// Image is as in Submission, for this program.
	Image string `json:"image,omitempty"`
	// Args follow the arguments that the kind prescribes.
	Args   []string `json:"args,omitempty"`
	Limits Limits   `json:"limits,omitzero"`
	// FullScore is the score that the program gives a perfect output: in a Kattis
	// score.txt, or as testlib's points. Zero means the test's worth for Kattis,
	// and 1 for testlib.
	FullScore float64 `json:"full_score,omitzero"`
}

// Checker decides whether an output is right.
type Checker struct {
	Kind CheckerKind `json:"kind,omitempty"`
	// TokenOptions are for CheckerTokens, and Program for the kinds that are programs.
	TokenOptions
	Program
}

// TokenOptions are those of the Kattis default validator.
type TokenOptions struct {
	CaseSensitive        bool `json:"case_sensitive,omitzero"`
	SpaceChangeSensitive bool `json:"space_change_sensitive,omitzero"`
	// With a tolerance, even of 0, numbers are compared by value. With both,
	// either may hold.
	FloatAbsoluteTolerance *float64 `json:"float_absolute_tolerance,omitempty"`
	FloatRelativeTolerance *float64 `json:"float_relative_tolerance,omitempty"`
}

// Interactor talks with the contestant's program over its standard streams.
type Interactor struct {
	// Kind is CheckerKattis or CheckerTestlib.
	Kind CheckerKind `json:"kind"`
	Program
	// Transcript asks for up to this many bytes of each visible test's interaction.
	// The bytes then pass through the daemon, which is slower.
	Transcript Size `json:"transcript_bytes,omitzero"`
}
