package judge0

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/words"
)

const maxOptionChars = 512

// scalar is an attribute as text: clients send numbers and booleans both bare and in strings.
type scalar struct {
	text string
	set  bool
}

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case 'n':
		*s = scalar{}
	case '"':
		s.set = true
		return json.Unmarshal(data, &s.text)
	case '{', '[':
		return errors.New("an attribute must be a string, a number, a boolean or null")
	default:
		*s = scalar{string(data), true}
	}
	return nil
}

func (s scalar) given() *string { return when(s.set, s.text) }

// request is a submission as sent. Unknown attributes are ignored, as Judge0 ignores them.
type request struct {
	SourceCode      scalar `json:"source_code"`
	LanguageID      scalar `json:"language_id"`
	CompilerOptions scalar `json:"compiler_options"`
	Arguments       scalar `json:"command_line_arguments"`
	Stdin           scalar `json:"stdin"`
	ExpectedOutput  scalar `json:"expected_output"`
	AdditionalFiles scalar `json:"additional_files"`
	CallbackURL     scalar `json:"callback_url"`

	CPUTime   scalar `json:"cpu_time_limit"`
	ExtraTime scalar `json:"cpu_extra_time"`
	WallTime  scalar `json:"wall_time_limit"`
	Memory    scalar `json:"memory_limit"`
	Stack     scalar `json:"stack_limit"`
	Processes scalar `json:"max_processes_and_or_threads"`
	FileSize  scalar `json:"max_file_size"`
	Runs      scalar `json:"number_of_runs"`

	MergeStderr      scalar `json:"redirect_stderr_to_stdout"`
	PerProcessTime   scalar `json:"enable_per_process_and_thread_time_limit"`
	PerProcessMemory scalar `json:"enable_per_process_and_thread_memory_limit"`
	Network          scalar `json:"enable_network"`
}

// fieldErrors is the body of a 422: what is wrong with each attribute.
type fieldErrors map[string][]string

func (f fieldErrors) addf(name, format string, args ...any) {
	f[name] = append(f[name], fmt.Sprintf(format, args...))
}

// memo is what a submission in the queue does not otherwise say of its request.
type memo struct {
	LanguageID   int      `json:"language_id"`
	LanguageName string   `json:"language_name"`
	Settings     settings `json:"settings"`
	Switches     switches `json:"switches"`
	// These are as they were sent.
	CompilerOptions *string `json:"compiler_options,omitempty"`
	Arguments       *string `json:"command_line_arguments,omitempty"`
	CallbackURL     *string `json:"callback_url,omitempty"`
	AdditionalFiles *string `json:"additional_files,omitempty"`
}

// check returns the submission for a request, or what is wrong with it.
func (s *Service) check(r request, encoded bool, c *catalog) (api.Submission, fieldErrors) {
	f := fieldErrors{}
	if encoded {
		for name, field := range map[string]*scalar{"source_code": &r.SourceCode, "stdin": &r.Stdin, "expected_output": &r.ExpectedOutput} {
			field.text = string(f.base64(name, field.text))
		}
	}
	l, known := c.find(r.LanguageID.text)
	if r.LanguageID.text == "" {
		f.addf("language_id", "can't be blank")
	} else if !known {
		f.addf("language_id", "language with id %.20s doesn't exist", r.LanguageID.text)
	}
	m := memo{
		LanguageID: l.id, LanguageName: l.name, Settings: f.settings(r, c.maximums), Switches: f.switches(r),
		CompilerOptions: r.CompilerOptions.given(), Arguments: r.Arguments.given(),
		CallbackURL: r.CallbackURL.given(), AdditionalFiles: r.AdditionalFiles.given(),
	}
	run := &api.SingleRun{
		CompileArgs: f.words("compiler_options", r.CompilerOptions), Args: f.words("command_line_arguments", r.Arguments),
		Stdin: api.Text(r.Stdin.text), MergeStderr: f.boolean("redirect_stderr_to_stdout", r.MergeStderr),
		Limits: m.Settings.limits(), ExtraCPU: seconds(m.Settings[extraTime]), Times: int(m.Settings[runs]),
	}
	if r.ExpectedOutput.set {
		run.Answer, run.Mode = api.Text(r.ExpectedOutput.text), api.LinesJudge0
	}
	if known && !l.options && len(run.CompileArgs) > 0 {
		f.addf("compiler_options", "setting compiler options is not supported for %s", l.name)
	}
	submission := api.Submission{Language: l.ours, Image: c.images[l.id], Files: f.files(r, l, known), Main: l.file, Run: run}
	if url := r.CallbackURL.text; url != "" {
		submission.Labels = map[string]string{callbackLabel: "yes"}
		if err := s.callbacks.check(url); err != nil {
			f.addf("callback_url", "%v", err)
		}
	}
	encodedMemo, _ := json.Marshal(m) // It has only strings and finite numbers.
	run.Memo = string(encodedMemo)
	return submission, f
}

// files returns the source code and the additional files. A multi-file program has only the latter.
func (f fieldErrors) files(r request, l language, known bool) map[string]api.Source {
	multiFile, blank := known && l.file == "", strings.TrimSpace(r.SourceCode.text) == ""
	switch {
	case f["source_code"] != nil:
	case multiFile && !blank:
		f.addf("source_code", "must be blank")
	case !multiFile && blank:
		f.addf("source_code", "can't be blank")
	}
	if multiFile && r.AdditionalFiles.text == "" {
		f.addf("additional_files", "can't be blank")
	}
	files, err := unzip(f.base64("additional_files", r.AdditionalFiles.text), l.file)
	if err != nil {
		f.addf("additional_files", "%v", err)
		return nil
	}
	if !multiFile {
		files[l.file] = api.Text(r.SourceCode.text)
	}
	if script := l.runScript(); script != "" {
		files["run.sh"] = api.Text(script)
	}
	return files
}

func (f fieldErrors) switches(r request) (s switches) {
	given := [switchCount]scalar{perProcessTime: r.PerProcessTime, perProcessMemory: r.PerProcessMemory, network: r.Network}
	for i, name := range switchNames() {
		if s[i] = f.boolean(name, given[i]); s[i] && i == network {
			f.addf(name, "this option cannot be enabled")
		}
	}
	return s
}

// refusedAttribute puts the daemon's refusal of a submission in Judge0's terms, if it is one.
func refusedAttribute(err error) fieldErrors {
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok || refusal.Code != api.CodeInvalidRequest && refusal.Code != api.CodeTooLarge {
		return nil
	}
	name := "base" // It stands for the submission as a whole.
	switch field, _, _ := strings.Cut(refusal.Field, "["); field {
	case "files":
		name = "additional_files"
	case "language":
		name = "language_id"
	case "run.compile_args":
		name = "compiler_options"
	case "run.args":
		name = "command_line_arguments"
	}
	return fieldErrors{name: {refusal.Message}}
}

func (f fieldErrors) settings(r request, daemon api.Limits) (s settings) {
	given := [settingCount]scalar{
		cpuTime: r.CPUTime, extraTime: r.ExtraTime, wallTime: r.WallTime, memory: r.Memory,
		stack: r.Stack, processes: r.Processes, fileSize: r.FileSize, runs: r.Runs,
	}
	for i, b := range bounds(daemon) {
		s[i] = b.usual
		if given[i].text == "" {
			continue
		}
		switch n, err := strconv.ParseFloat(strings.TrimSpace(given[i].text), 64); {
		case err != nil || math.IsNaN(n):
			f.addf(b.name, "is not a number")
		case n < b.least:
			f.addf(b.name, "must be greater than or equal to %.10g", b.least)
		case n > b.most:
			f.addf(b.name, "must be less than or equal to %.10g", b.most)
		case (i == runs || i == processes) && n != math.Trunc(n):
			f.addf(b.name, "must be an integer")
		default:
			s[i] = n
		}
	}
	if s[runs]*s[wallTime] > 2*maxWallSeconds {
		f.addf("number_of_runs", "times wall_time_limit must be less than or equal to %d", 2*maxWallSeconds)
	}
	return s
}

func (f fieldErrors) boolean(name string, s scalar) bool {
	value, err := strconv.ParseBool(s.text)
	if err != nil && s.text != "" {
		f.addf(name, "must be true or false")
	}
	return value
}

// base64 takes line breaks, and does without padding.
func (f fieldErrors) base64(name, text string) []byte {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n "))
	if err != nil {
		f.addf(name, "is not valid Base64")
		return nil
	}
	return data
}

func (f fieldErrors) words(name string, s scalar) []string {
	if utf8.RuneCountInString(s.text) > maxOptionChars {
		f.addf(name, "is too long (maximum is %d characters)", maxOptionChars)
		return nil
	}
	split, err := words.Split(s.text)
	if err != nil {
		f.addf(name, "%v", err)
	}
	return split
}
