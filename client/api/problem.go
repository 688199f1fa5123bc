package api

// Problem says how a submission is run and judged.
type Problem struct {
	// Name stays the same when the problem is corrected. Submissions are listed and rejudged by it.
	Name string `json:"name,omitempty"`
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
	// Network gives each box of the solution Unix sockets with NetworkUnix, and with
	// NetworkLoopback also TCP and UDP on a loopback of its own. Neither leads out of the box.
	Network Network `json:"network,omitempty"`
	// Grader is built together with the contestant's files.
	Grader Grader `json:"grader,omitzero"`
	// InputFile and OutputFile name files in /box that take the place of
	// standard input and standard output.
	InputFile  string `json:"input_file,omitempty"`
	OutputFile string `json:"output_file,omitempty"`
	// NoNewFiles keeps the program from creating or removing files in /box, as in CMS.
	// OutputFile is then there from the start, and empty.
	NoNewFiles bool `json:"no_new_files,omitzero"`
	// Checker judges the output. With a Kattis interactor it stays unset; with a
	// testlib interactor it is optional, and judges what the interactor wrote.
	Checker    Checker     `json:"checker,omitzero"`
	Interactor *Interactor `json:"interactor,omitempty"`
	// UnitTests, if set, takes the place of inputs, answers and checkers.
	UnitTests *UnitTests `json:"unit_tests,omitempty"`
	// TwoSteps runs the program twice at once, in two boxes, with the arguments "0 FIFO"
	// and "1 FIFO". The first gets the input, and the second's output is checked.
	TwoSteps bool `json:"two_steps,omitzero"`
	// MaxPasses above 1 lets a Kattis checker or interactor ask for the program to
	// be run again, in a new box, on the input that it leaves in nextpass.in.
	MaxPasses int     `json:"max_passes,omitzero"`
	Tests     []Test  `json:"tests"`
	Groups    []Group `json:"groups,omitempty"`
	// Scorer decides the groups whose rule is RuleCustom. It is what Kattis calls a custom grader.
	Scorer *Program `json:"scorer,omitempty"`
	// Minimize says that a lower score is better. It is repeated in the report.
	Minimize bool `json:"minimize,omitzero"`
	// ShareTests runs equal tests of different groups once, and gives each the result.
	ShareTests bool `json:"share_tests,omitzero"`
	// StopOnFailure skips every test after the first that fails.
	StopOnFailure bool `json:"stop_on_failure,omitzero"`
	// ReferenceComplexity, such as "O(n log n)", asks for the complexity note.
	ReferenceComplexity string `json:"reference_complexity,omitempty"`
}

// Grader is the problem's part of a program. The program can read its files, so they are no secret.
type Grader struct {
	// Files replace the contestant's files of the same name.
	Files map[string]Source `json:"files,omitempty"`
	// Main replaces Submission.Main.
	Main string `json:"main,omitempty"`
	// SourceName is the name under which a submission of one file is built, for a
	// grader that imports or includes it.
	SourceName string `json:"source_name,omitempty"`
	// CompileArgs are as in Execution.
	CompileArgs []string `json:"compile_args,omitempty"`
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
	// Suite names one of Problem.UnitTests. Such a test has no input or answer.
	Suite string `json:"suite,omitempty"`
	// InputSize is the n of ReferenceComplexity.
	InputSize int64 `json:"input_size,omitzero"`
	// Args and Files are given to the contestant's program.
	Args  []string          `json:"args,omitempty"`
	Files map[string]Source `json:"files,omitempty"`
	// CheckerArgs follow the Args of the checker and of the interactor. The tokens
	// checker reads them as the flags of the Kattis default validator.
	CheckerArgs []string `json:"checker_args,omitempty"`
	// CPU and Memory lower the problem's limits for this test.
	CPU    Duration `json:"cpu_ms,omitzero"`
	Memory Size     `json:"memory_bytes,omitzero"`

	// Points is what full credit earns. It defaults to the test's share of its
	// group's points, or to 1 in a problem without groups.
	Points *float64 `json:"points,omitempty"`
	// FailPoints is what the test scores when it fails.
	FailPoints float64 `json:"fail_points,omitzero"`
	// RawScore takes the checker's score as the test's, with no bound. If the checker
	// accepts and gives none, the test scores Points. Without Points that is a judge
	// error, unless the group has points: see Group.Points.
	RawScore bool `json:"raw_score,omitzero"`

	// OutputName names the file of the submission that is checked in place of the
	// program's output. Without that file the program runs, unless OutputOnly is set.
	OutputName string `json:"output_name,omitempty"`
	OutputOnly bool   `json:"output_only,omitzero"`
}
