package problem

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem/internal/conf"
	"github.com/sandboxd/sandboxd/client/problem/internal/text"
	"github.com/sandboxd/sandboxd/client/problem/internal/tree"
)

// Bounds on numbers in a package, far above what a daemon grants.
const (
	minSeconds = 0.001
	maxSeconds = 86400
	maxUnits   = 1 << 20
	maxPoints  = 1e15
)

// config is what problem.yaml says about judging.
type config struct {
	limits, validation       api.Limits
	code                     api.Size
	multiplier               float64
	resolution               time.Duration
	passes                   int
	interactive, fileWriting bool
	languages                []string
	constants                constants
	// custom, customScore and validatorFlags are the legacy format's.
	custom, customScore bool
	validatorFlags      []string
}

// readText returns a small file in clean form.
func readText(n *tree.Node) ([]byte, error) {
	data, err := n.Read(conf.MaxBytes)
	if err != nil {
		return nil, err
	}
	if data, err = text.Clean(data); err != nil {
		return nil, fmt.Errorf("%s: %w", n.Path, err)
	}
	return data, nil
}

// readYAML parses n, which is empty if it is nil.
func readYAML(n *tree.Node, values constants) conf.Value {
	if n == nil {
		return conf.Failed(nil)
	}
	data, err := readText(n)
	if err != nil {
		return conf.Failed(err)
	}
	if data, err = values.replace(data, conf.MaxBytes); err != nil {
		return conf.Failed(fmt.Errorf("%s: %w", n.Path, err))
	}
	return conf.Parse(n.Path, data)
}

func failUnsupported(v conf.Value, format string, args ...any) {
	v.Failf("%s: %w", fmt.Sprintf(format, args...), ErrUnsupported)
}

func seconds(s float64) time.Duration { return time.Duration(math.Round(s*1e6)) * time.Microsecond }

// A plain folder's problem.yaml may use the keys of any version.
func (p *Package) takesLegacyKeys() bool  { return !p.Format.current() }
func (p *Package) takesCurrentKeys() bool { return p.Format.current() || p.Format == FormatPlain }

func (p *Package) readConfig(doc conf.Value) error {
	for key, v := range doc.Pairs() {
		if key != "problem_format_version" {
			continue
		}
		version := Format(v.Text())
		if version != FormatLegacy && version != FormatLegacyICPC && !version.current() {
			failUnsupported(v, "version %q", version)
		} else if p.Format != FormatPlain {
			p.Format = version
		}
	}
	p.config.multiplier, p.config.resolution = 5, time.Second
	if p.Format.current() {
		p.config.multiplier = 2
	}
	passes := 2
	for key, v := range doc.Pairs() {
		switch key {
		case "problem_format_version", "uuid", "source", "license", "rights_owner", "keywords":
		case "name":
			p.readName(v)
		case "type":
			p.readType(v)
		case "limits":
			p.readLimits(v, &passes)
		default:
			if known := p.takesLegacyKeys() && p.readLegacyKey(key, v) || p.takesCurrentKeys() && p.readCurrentKey(key, v); !known {
				v.Failf("unknown key in format %s", p.Format)
			}
		}
	}
	if p.config.passes > 0 {
		p.config.passes = passes
	}
	return doc.Err()
}

func (p *Package) readName(v conf.Value) {
	if !v.IsMap() {
		p.Name = v.Text()
		return
	}
	first := true
	for language, name := range v.Pairs() {
		if first || language == "en" {
			p.Name = name.Text()
		}
		first = false
	}
}

func (p *Package) readType(v conf.Value) {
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
		case t == "multi-pass" && p.takesCurrentKeys():
			p.config.passes = 2
		default:
			failUnsupported(v, "%q in format %s", t, p.Format)
		}
	}
}

func (p *Package) readLegacyKey(key string, v conf.Value) bool {
	switch key {
	case "author", "source_url":
	case "validator_flags":
		p.config.validatorFlags = v.Words()
	case "validation":
		for i, word := range v.Words() {
			switch {
			case i == 0 && (word == "default" || word == "custom"):
				p.config.custom = word == "custom"
			case p.config.custom && word == "interactive":
				p.config.interactive = true
			case p.config.custom && word == "score":
				p.config.customScore = true
			case p.config.custom && word == "multi-pass": // DOMjudge's
				p.config.passes = 2
			default:
				failUnsupported(v, "%q", word)
			}
		}
	case "grading", "scoring":
		for key, v := range v.Pairs() {
			switch {
			case key == "objective" && v.Text() != "max":
				failUnsupported(v, "%q", v.Text())
			case key != "objective" && key != "show_test_data_groups":
				v.Unknown()
			}
		}
	default:
		return false
	}
	return true
}

func (p *Package) readCurrentKey(key string, v conf.Value) bool {
	switch key {
	case "version", "credits", "embargo_until":
	case "languages":
		if codes := v.Words(); !slices.Contains(codes, "all") {
			p.config.languages = codes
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

func (p *Package) readLimits(limits conf.Value, passes *int) {
	c := &p.config
	for key, v := range limits.Pairs() {
		size := func(unit api.Size) api.Size { return api.Size(v.Int(1, maxUnits)) * unit }
		switch {
		case key == "memory":
			c.limits.Memory = size(api.MiB)
		case key == "output":
			c.limits.Output = size(api.MiB)
		case key == "code":
			c.code = size(api.KiB)
		case key == "validation_time":
			c.validation.CPU = api.Duration(seconds(v.Number(minSeconds, maxSeconds)))
		case key == "validation_memory":
			c.validation.Memory = size(api.MiB)
		case key == "validation_output":
			c.validation.Output = size(api.MiB)
		case key == "validation_passes":
			*passes = v.Int(2, api.MaxPasses)
		case key == "compilation_time", key == "compilation_memory":
			v.Number(1, maxUnits)
			p.warn("%s: not applied, builds have the limits of their language", v.Where())
		case key == "time_multiplier" && p.takesLegacyKeys():
			c.multiplier = v.Number(1, 1000)
		case key == "time_safety_margin" && p.takesLegacyKeys():
			v.Number(1, 1000)
		case key == "time_limit" && p.takesCurrentKeys():
			p.TimeLimit = seconds(v.Number(minSeconds, maxSeconds))
		case key == "time_resolution" && p.takesCurrentKeys():
			c.resolution = seconds(v.Number(minSeconds, maxSeconds))
		case key == "time_multipliers" && p.takesCurrentKeys():
			c.readMultipliers(v)
		case key == "time_limit":
			v.Failf("unknown key in format %s: put the seconds in a file called .timelimit", p.Format)
		default:
			v.Failf("unknown key in format %s", p.Format)
		}
	}
}

func (c *config) readMultipliers(multipliers conf.Value) {
	for key, v := range multipliers.Pairs() {
		switch key {
		case "ac_to_time_limit":
			c.multiplier = v.Number(1, 1000)
		case "time_limit_to_tle":
			v.Number(1, 1000)
		default:
			v.Unknown()
		}
	}
}
