package api

// LanguageList is the reply of GET /v1/languages.
type LanguageList struct {
	Languages []Language `json:"languages"`
}

// Language is one that the daemon knows, whether or not the host has it.
type Language struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Aliases []string `json:"aliases,omitempty"`
	// Extensions begin with a dot. Where languages share one, the first in the
	// list is the one to choose.
	Extensions []string `json:"extensions"`
	Available  bool     `json:"available"`
	// Version is the toolchain's own, such as "12.2.0".
	Version string `json:"version,omitempty"`
	// Image holds the toolchain, unless the host does.
	Image ImageDigest `json:"image,omitempty"`
	// Reason says why the language is not available, and Install how to get it.
	Reason  string `json:"reason,omitempty"`
	Install string `json:"install,omitempty"`
	// A problem's CPU limit is multiplied by TimeFactor, and ExtraTime and
	// ExtraMemory are added to its limits, unless it asks for exact ones.
	TimeFactor  float64  `json:"time_factor"`
	ExtraTime   Duration `json:"extra_time_ms,omitzero"`
	ExtraMemory Size     `json:"extra_memory_bytes,omitzero"`
}

// LanguageDefinition is the reply of GET /v1/languages/{id}.
type LanguageDefinition struct {
	ID string `json:"id"`
	// TOML is the file that defines the language, with its comments.
	TOML string `json:"toml"`
}

// Names that stand in the place of a language, and are not listed among them.
const (
	// LanguageOutput is for a submission of output files only. See Test.OutputName.
	LanguageOutput = "output"
	// LanguageScript is for a problem's own programs and for executions. The file "build",
	// if there is one, runs once, and the executable "run" is then the program.
	LanguageScript = "script"
	// LanguageProject is for executions and single runs. Bash runs "compile.sh" or "compile", if
	// there is one, and then "run.sh" or "run" among copies of the files that it left.
	LanguageProject = "project"
)
