package kattis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem/internal/conf"
	"github.com/sandboxd/sandboxd/client/problem/internal/model"
	"github.com/sandboxd/sandboxd/client/problem/internal/read"
	"github.com/sandboxd/sandboxd/client/problem/internal/tree"
)

// config is what problem.yaml says about judging.
type config struct {
	validation                             api.Limits
	passes                                 int
	interactive, fileWriting, submitAnswer bool
	constants                              constants
	// These are the legacy format's.
	custom, customScore, saysDefault bool
	validatorFlags                   []string
	// overrides sets what packages from before that format say of all groups.
	overrides []func(*grading)
	// kattisKeys says that problem.yaml has keys that DOMjudge does not read.
	kattisKeys bool
	// checker and interactor are a plain folder's.
	checker, interactor *namedProgram
}

// readYAML parses n, which is empty if it is nil.
func readYAML(n *tree.Node, values constants) conf.Value {
	if n == nil || len(values) == 0 {
		return read.YAML(n)
	}
	data, err := read.Text(n)
	if err != nil {
		return conf.Failed(err)
	}
	if data, err = values.replace(data, conf.MaxBytes); err != nil {
		return conf.Failed(fmt.Errorf("%s: %w", n.Path, err))
	}
	return conf.Parse(n.Path, data)
}

// A plain folder's problem.yaml may use the keys of any version, as may one for DOMjudge.
func (p *reader) takesLegacyKeys() bool { return !p.version.current() || p.home.isDOMjudge() }
func (p *reader) takesCurrentKeys() bool {
	return p.version.current() || p.version == plain || p.home.isDOMjudge()
}

func (p *reader) readConfig(root *tree.Node) error {
	if n := root.Child("problem.yml"); n != nil && root.Child("problem.yaml") == nil {
		return fmt.Errorf("%s: must be called problem.yaml", n.Path)
	}
	doc := read.YAML(root.Child("problem.yaml"))
	for key, v := range doc.Pairs() {
		if key != "problem_format_version" {
			continue
		}
		version := version(v.Text())
		if version == "2023-07" {
			version = draft
		}
		if version != legacy && version != legacyICPC && !version.current() {
			read.Unsupported(v, "version %q", version)
		} else if p.version != plain {
			p.version = version
		}
	}
	if p.version.current() {
		p.Timing = model.Timing{Accepted: 2, TimedOut: 1.5}
	} else if p.version != plain {
		p.Timing = model.Timing{Accepted: 5, TimedOut: 2}
	}
	passes := 2
	for key, v := range doc.Pairs() {
		switch key {
		case "problem_format_version", "uuid", "source", "license", "rights_owner", "keywords":
		case "author", "source_url", "version", "credits", "embargo_until": // each of some version, and of no account in any
		case "verified", "comment", "ans_is_output": // BAPCtools' own
		case "name":
			p.readName(v)
		case "type":
			p.readType(v)
		case "limits":
			p.readLimits(v, &passes)
		default:
			if p.version == plain && key == "checker" {
				p.config.checker = readNamed(v, false)
			} else if p.version == plain && key == "interactor" {
				p.config.interactor = readNamed(v, true)
			} else if p.version == plain && key == "network" {
				p.Spec.Network = read.Network(v)
			} else if known := p.takesLegacyKeys() && p.readLegacyKey(key, v) || p.takesCurrentKeys() && p.readCurrentKey(key, v); !known {
				v.Failf("unknown key in format %s", p.version)
			}
		}
	}
	if p.config.passes > 0 {
		p.config.passes = passes
	}
	if p.config.submitAnswer && (p.config.interactive || p.config.passes > 0) {
		doc.Failf("a submit-answer problem is neither interactive nor multi-pass")
	}
	return doc.Err()
}

func (p *reader) readName(v conf.Value) {
	if !v.IsMap() {
		p.Title = v.Text()
		return
	}
	first := true
	for language, name := range v.Pairs() {
		if first || language == "en" {
			p.Title = name.Text()
		}
		first = false
	}
}

func (p *reader) readType(v conf.Value) {
	types := v.Words()
	for _, t := range types {
		switch {
		case t == "pass-fail":
		case t == "scoring" && slices.Contains(types, "pass-fail"):
			v.Failf("both pass-fail and scoring")
		case t == "scoring":
			p.Scoring = true
		case t == "interactive" && p.takesCurrentKeys():
			p.config.interactive = true
		case t == "submit-answer" && p.takesCurrentKeys():
			p.config.submitAnswer = true
		case t == "multi-pass" && p.takesCurrentKeys():
			p.config.passes = 2
		default:
			read.Unsupported(v, "%q in format %s", t, p.version)
		}
	}
}

func (p *reader) readLegacyKey(key string, v conf.Value) bool {
	switch key {
	case "validator_flags":
		p.config.validatorFlags = readFlags(v)
	case "validation":
		for i, word := range v.Words() {
			switch {
			case i == 0 && (word == "default" || word == "custom"):
				p.config.custom, p.config.saysDefault = word == "custom", word == "default"
			case p.config.custom && word == "interactive":
				p.config.interactive = true
			case p.config.custom && word == "score":
				p.config.customScore, p.config.kattisKeys = true, true
			case p.config.custom && word == "multi-pass": // Only DOMjudge has this spelling.
				if p.config.passes = 2; p.version != plain && !p.home.chosen {
					p.home = home{judge: DOMjudge, sign: cmp.Or(p.home.sign, "problem.yaml")}
				}
			default:
				read.Unsupported(v, "%q", word)
			}
		}
	case "grading", "scoring":
		p.config.kattisKeys = true
		for key, v := range v.Pairs() {
			p.readGradingKey(key, v)
		}
	default:
		return false
	}
	return true
}

func (p *reader) readGradingKey(key string, v conf.Value) {
	override := func(set func(*grading)) { p.config.overrides = append(p.config.overrides, set) }
	switch key {
	case "show_test_data_groups":
	case "objective":
		if p.Spec.Minimize = v.Text() == "min"; !p.Spec.Minimize && v.Text() != "max" {
			v.Failf("%q is not min or max", v.Text())
		}
	case "accept_score", "reject_score", "range":
		new(grading).readKey(key, v) // to report a fault now
		override(func(g *grading) { g.readKey(key, v) })
	case "on_reject":
		if text := v.Text(); text == "first_error" || text == "grade" {
			override(func(g *grading) { g.continues = text == "grade" })
		} else if text != "worst_error" {
			v.Failf("%q is not first_error, worst_error or grade", text)
		}
	default:
		v.Unknown()
	}
}

func (p *reader) readCurrentKey(key string, v conf.Value) bool {
	switch key {
	case "languages":
		if codes := v.Words(); !slices.Contains(codes, "all") {
			p.Languages = codes
		}
	case "allow_file_writing":
		p.config.fileWriting = v.Bool()
	case "constants":
		p.config.constants = readConstants(v)
	default:
		return false
	}
	return true
}

func (p *reader) readLimits(limits conf.Value, passes *int) {
	c := &p.config
	for key, v := range limits.Pairs() {
		size := func(unit api.Size) api.Size { return api.Size(v.Int(1, read.MaxUnits)) * unit }
		switch {
		case key == "memory":
			p.Spec.Limits.Memory = size(api.MiB)
		case key == "output":
			p.Spec.Limits.Output = size(api.MiB)
		case key == "code":
			p.CodeLimit = size(api.KiB)
		case key == "validation_time":
			c.validation.CPU = api.Duration(read.Seconds(v.Number(read.MinSeconds, read.MaxSeconds)))
		case key == "validation_memory":
			c.validation.Memory = size(api.MiB)
		case key == "validation_output":
			c.validation.Output = size(api.MiB)
		case key == "validation_passes":
			*passes = v.Int(2, api.MaxPasses)
		case key == "compilation_time", key == "compilation_memory":
			v.Number(1, read.MaxUnits)
			p.Warn("%s: not applied, builds have the limits of their language", v.Where())
		case key == "generator_time", key == "visualizer_time": // BAPCtools' own
		case key == "time_multiplier" && p.takesLegacyKeys():
			p.Timing.Accepted = v.Number(1, 1000)
		case key == "time_safety_margin" && p.takesLegacyKeys():
			p.Timing.TimedOut = v.Number(1, 1000)
		case key == "time_limit" && p.takesCurrentKeys():
			p.timeLimit, p.Timing.AcceptedBinds = read.Seconds(v.Number(read.MinSeconds, read.MaxSeconds)), true
		case key == "time_resolution" && p.takesCurrentKeys():
			p.Timing.Resolution = read.Seconds(v.Number(read.MinSeconds, read.MaxSeconds))
		case key == "time_multipliers" && p.takesCurrentKeys():
			p.readMultipliers(v)
		case key == "time_limit":
			v.Failf("unknown key in format %s: put the seconds in a file called .timelimit", p.version)
		default:
			v.Failf("unknown key in format %s", p.version)
		}
	}
}

func (p *reader) readMultipliers(multipliers conf.Value) {
	for key, v := range multipliers.Pairs() {
		switch key {
		case "ac_to_time_limit":
			p.Timing.Accepted = v.Number(1, 1000)
		case "time_limit_to_tle":
			p.Timing.TimedOut, p.Timing.TimedOutBinds = v.Number(1, 1000), true
		default:
			v.Unknown()
		}
	}
}
