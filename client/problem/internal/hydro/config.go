package hydro

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem/internal/conf"
	"github.com/sandboxd/sandboxd/client/problem/internal/read"
	"github.com/sandboxd/sandboxd/client/problem/internal/tree"
)

// The types of problem.
const (
	batch         = "default"
	interactive   = "interactive"
	communication = "communication"
	submitAnswer  = "submit_answer"
)

// config is config.yaml.
type config struct {
	limits
	kind, filename                                       string
	zipped                                               bool
	processes                                            int
	checkerType, checker, interactor, manager, validator *conf.Value
	userFiles, judgeFiles                                []conf.Value
	subtasks                                             []subtask
}

// limits are zero where they are inherited.
type limits struct {
	cpu    api.Duration
	memory api.Size
}

// subtask has a score of zero where it gets a share of what is left, as does testCase.
type subtask struct {
	limits
	id    *int
	rule  api.Rule
	score float64
	needs []int
	cases []testCase
}

type testCase struct {
	limits
	id            *int
	score         float64
	input, answer *tree.Node
}

func (r *reader) readConfig(doc conf.Value) config {
	c := config{kind: batch, processes: 2}
	var cases []testCase
	r.TimeRates = map[string]float64{"java": 2, "kt": 2}
	for key, v := range doc.Pairs() {
		switch key {
		case "type":
			if c.kind = cmp.Or(v.Text(), batch); c.kind != batch && c.kind != interactive && c.kind != communication && c.kind != submitAnswer {
				read.Unsupported(v, "a Hydro problem of the type %q", c.kind)
			}
		case "filename":
			c.filename = v.Text()
		case "subType":
			c.zipped = v.Text() == "multi"
		case "num_processes":
			c.processes = v.Int(1, 1000)
		case "checker_type":
			c.checkerType = &v
		case "checker":
			c.checker = named(v)
		case "interactor":
			c.interactor = named(v)
		case "manager":
			c.manager = named(v)
		case "validator":
			c.validator = named(v)
		case "user_extra_files":
			c.userFiles = v.Items()
		case "judge_extra_files":
			c.judgeFiles = v.Items()
		case "cases":
			cases = r.readCases(v)
		case "subtasks":
			for _, item := range v.Items() {
				c.subtasks = append(c.subtasks, r.readSubtask(item))
			}
		case "langs":
			for _, name := range v.Words() {
				r.Languages = append(r.Languages, languageOf(name))
			}
		case "time_limit_rate":
			maps.Copy(r.TimeRates, readRates(v))
		case "memory_limit_rate":
			r.MemoryRates = readRates(v)
		case "multi_pass":
			if v.Int(0, 1000) > 1 {
				read.Unsupported(v, "a Hydro problem with several passes")
			}
		case "template", "redirect":
			read.Unsupported(v, "Hydro's %s", key)
		case "score", "detail", "key", "target", "title", "name":
			// None of these changes judging. Only old versions read score.
		default:
			c.readLimit(key, v)
		}
	}
	if len(cases) > 0 {
		c.subtasks = []subtask{{rule: api.RuleSum, cases: cases}}
	}
	return c
}

// named is nil for the empty name that Hydro's editor leaves.
func named(v conf.Value) *conf.Value {
	if !v.IsMap() && v.Text() == "" {
		return nil
	}
	return &v
}

func (r *reader) readSubtask(item conf.Value) subtask {
	var s subtask
	for key, v := range item.Pairs() {
		switch key {
		case "id":
			s.id = new(v.Int(0, math.MaxInt32))
		case "score":
			s.score = v.Number(0, read.MaxPoints)
		case "type":
			if s.rule = api.Rule(v.Text()); s.rule != api.RuleMin && s.rule != api.RuleMax && s.rule != api.RuleSum {
				v.Failf("must be min, max or sum")
			}
		case "if":
			for _, id := range v.Items() {
				s.needs = append(s.needs, id.Int(0, math.MaxInt32))
			}
		case "cases":
			s.cases = r.readCases(v)
		default:
			s.readLimit(key, v)
		}
	}
	return s
}

func (r *reader) readCases(list conf.Value) (cases []testCase) {
	optional := func(v conf.Value) *tree.Node {
		if v.Text() == "" || v.Text() == "/dev/null" {
			return nil
		}
		return r.file(v)
	}
	for _, item := range list.Items() {
		var c testCase
		for key, v := range item.Pairs() {
			switch key {
			case "id":
				c.id = new(v.Int(0, math.MaxInt32))
			case "score":
				c.score = v.Number(0, read.MaxPoints)
			case "input":
				c.input = optional(v)
			case "output":
				c.answer = optional(v)
			default:
				c.readLimit(key, v)
			}
		}
		cases = append(cases, c)
	}
	return cases
}

var quantity = regexp.MustCompile(`^(\d{1,9}(?:\.\d*)?)\s*([a-z]*)$`)

// readLimit takes time and memory, and refuses any other key.
func (l *limits) readLimit(key string, v conf.Value) {
	amount := func(units map[string]float64, example string) float64 {
		if m := quantity.FindStringSubmatch(strings.ToLower(v.Text())); m != nil && units[m[2]] != 0 {
			n, _ := strconv.ParseFloat(m[1], 64) // The pattern has checked it.
			return n * units[m[2]]
		}
		v.Failf("%q is not an amount such as %s", v.Text(), example)
		return 0
	}
	switch key {
	case "time":
		ms := amount(map[string]float64{"": 1, "s": 1000, "ms": 1, "m": 1, "us": 0.001, "u": 0.001}, "1s or 500ms")
		if l.cpu = api.Duration(read.Seconds(min(ms/1000, read.MaxSeconds))); ms > 0 && ms < 10 {
			v.Failf("%q is only %v: a number without a unit counts milliseconds", v.Text(), time.Duration(l.cpu))
		}
	case "memory":
		mib := amount(map[string]float64{"": 1, "k": 1.0 / 1024, "kb": 1.0 / 1024, "m": 1, "mb": 1, "g": 1024, "gb": 1024}, "256m")
		l.memory = api.Size(min(math.Ceil(mib), read.MaxUnits)) * api.MiB
	default:
		v.Failf("unknown key in Hydro's config.yaml")
	}
}

func (l limits) or(other limits) limits {
	return limits{cmp.Or(l.cpu, other.cpu), cmp.Or(l.memory, other.memory)}
}

// readRates keeps the highest rate of a language's variants.
func readRates(v conf.Value) map[string]float64 {
	rates := map[string]float64{}
	for name, rate := range v.Pairs() {
		rates[languageOf(name)] = max(rates[languageOf(name)], rate.Number(0, 1000))
	}
	return rates
}

// languageOf turns an id of Hydro's, such as cc.cc14o2, into a name that the daemon knows.
func languageOf(id string) string {
	switch language, variant, _ := strings.Cut(id, "."); {
	case language == "cc" && strings.HasPrefix(variant, "cc23"):
		return "cpp23"
	case language == "cc":
		return "cpp"
	case variant == "py2", variant == "pypy2":
		return "python2"
	case variant == "pypy3":
		return "pypy"
	case language == "py", language == "py3":
		return "python"
	default:
		return language
	}
}
