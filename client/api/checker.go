package api

// CheckerKind names a built-in checker, or the convention that a program follows.
type CheckerKind string

// The kinds. An empty one means CheckerTokens.
const (
	CheckerTokens CheckerKind = "tokens"
	CheckerExact  CheckerKind = "exact"
	// CheckerLines compares the tokens of each line, as CMS does, or else as Checker.Mode says.
	CheckerLines   CheckerKind = "lines"
	CheckerKattis  CheckerKind = "kattis"
	CheckerTestlib CheckerKind = "testlib"
	CheckerCMS     CheckerKind = "cms"
	// CheckerDOMjudge is CheckerKattis, but score.txt also counts after a rejection.
	CheckerDOMjudge CheckerKind = "domjudge"

	// These are DMOJ's bridged types: default, testlib, coci and peg.
	CheckerDMOJ        CheckerKind = "dmoj"
	CheckerDMOJTestlib CheckerKind = "dmoj_testlib"
	CheckerDMOJCOCI    CheckerKind = "dmoj_coci"
	CheckerDMOJPEG     CheckerKind = "dmoj_peg"

	// These are Hydro's checker types. Its qduoj is hustoj with another ArgsFormat.
	CheckerHydroTestlib CheckerKind = "hydro_testlib"
	CheckerHydroKattis  CheckerKind = "hydro_kattis"
	CheckerHydroLemon   CheckerKind = "hydro_lemon"
	CheckerHydroSYZOJ   CheckerKind = "hydro_syzoj"
	CheckerHydroHUSTOJ  CheckerKind = "hydro_hustoj"
)

// LineMode names a comparison of another judge's, for CheckerLines.
type LineMode string

// The modes. An empty one is CMS's. DMOJ's are named after its checkers.
const (
	LinesDMOJ LineMode = "dmoj"
	// LinesDMOJFloats is the only mode that takes tolerances, and needs one.
	LinesDMOJFloats    LineMode = "dmoj_floats"
	LinesDMOJRstripped LineMode = "dmoj_rstripped"
	// LinesDMOJRstrippedFiltered also ignores empty lines.
	LinesDMOJRstrippedFiltered LineMode = "dmoj_rstripped_filtered"
	LinesDMOJLinecount         LineMode = "dmoj_linecount"
	LinesDMOJSorted            LineMode = "dmoj_sorted"
	LinesDMOJUnordered         LineMode = "dmoj_unordered"
	LinesDMOJEasy              LineMode = "dmoj_easy"
	LinesHydro                 LineMode = "hydro"
	LinesHydroStrict           LineMode = "hydro_strict"
	// LinesJudge0 ignores white space at the end of each line and of the whole.
	LinesJudge0 LineMode = "judge0"
)

// Program is the source of a checker, an interactor or a scorer. It is built and run in boxes
// like a submission, under a UID of its own.
type Program struct {
	Language string            `json:"language,omitempty"`
	Files    map[string]Source `json:"files,omitempty"`
	Main     string            `json:"main,omitempty"`
	// CompileArgs are as in Execution.
	CompileArgs []string `json:"compile_args,omitempty"`
	// Image is as in Submission, for this program.
	Image string `json:"image,omitempty"`
	// ArgsFormat replaces the arguments that the kind prescribes. In it, {input}, {output} and
	// {answer} stand for the paths of those files, and {points} for the test's worth. CheckerDMOJ also
	// has {source}, the contestant's main file.
	ArgsFormat []string `json:"args_format,omitempty"`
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
	Mode LineMode    `json:"mode,omitempty"`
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
