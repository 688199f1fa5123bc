package api

// Execution asks for a program to be built and then run once. No record is kept.
type Execution struct {
	// Language is an id or an alias.
	Language string `json:"language"`
	// Files are the sources and any data. The program finds all of them in /box.
	Files map[string]Source `json:"files"`
	// Main names the file to start from, where the language cannot tell.
	Main string `json:"main,omitempty"`
	// Image is as in Problem: the tag or digest of the root in which the program is built and run.
	Image string `json:"image,omitempty"`
	// CompileArgs are further arguments of the compiler. A language whose
	// definition has no {flags} refuses them.
	CompileArgs []string `json:"compile_args,omitempty"`
	// Args are the program's arguments.
	Args   []string `json:"args,omitempty"`
	Stdin  Source   `json:"stdin,omitzero"`
	Limits Limits   `json:"limits,omitzero"`
	// RunFiles are added to /box for the run. They are no part of the build, or of its cache key.
	RunFiles map[string]Source `json:"run_files,omitempty"`
	// Collect is as in Run.
	Collect []string `json:"collect,omitempty"`
	// Peer is a second program, such as an interactor, that runs at the same time in a box of its
	// own. Each one's standard output is the other's standard input, so neither has Stdin or
	// MergeStderr. A peer has no Peer, Tenant or Priority.
	Peer *Execution `json:"peer,omitempty"`
	// ExactLimits turns the language's time and memory allowances off.
	ExactLimits bool `json:"exact_limits,omitzero"`
	// Plain leaves out what a language adds for judging: the syntax check of a script, deep
	// recursion and fixed hash seeds, and the ban on child processes in C.
	Plain bool `json:"plain,omitzero"`
	// CompileLimits lower the operator's limits on a build. A higher one has no effect.
	CompileLimits Limits `json:"compile_limits,omitzero"`
	// MergeStderr sends the program's standard error to its standard output.
	MergeStderr bool     `json:"merge_stderr,omitzero"`
	Tenant      string   `json:"tenant,omitempty"`
	Priority    Priority `json:"priority,omitempty"`
}

// ExecutionResult is the outcome of an execution.
type ExecutionResult struct {
	// Compile is nil where the language has neither compiler nor syntax check. It
	// may be that of an earlier, equal build.
	Compile *Result `json:"compile,omitempty"`
	// Run is nil when the build failed.
	Run *Result `json:"run,omitempty"`
	// Uncaught is runtime_error or memory_limit if Run is ok, and yet the runtime
	// reported an uncaught error, as in a thread. It is the verdict for a wrong output.
	Uncaught Status `json:"uncaught,omitempty"`
	// Peer is the outcome of Execution.Peer. If either build fails, neither program runs.
	Peer *ExecutionResult `json:"peer,omitempty"`
}
