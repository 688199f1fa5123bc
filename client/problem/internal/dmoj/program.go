package dmoj

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"strconv"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/words"
	"github.com/sandboxd/sandboxd/client/problem/internal/conf"
	"github.com/sandboxd/sandboxd/client/problem/internal/model"
	"github.com/sandboxd/sandboxd/client/problem/internal/read"
)

// source is how init.yml declares a generator, a checker or an interactor.
type source struct {
	files    []conf.Value
	language string
	flags    []string
	cpu      api.Duration
}

// read takes the keys that all three have.
func (s *source) read(key string, v conf.Value) (known bool) {
	switch key {
	case "files", "source":
		s.files = v.Items()
	case "lang", "language":
		s.language = languageOf(v.Text())
	case "flags":
		s.flags = v.Words()
	case "time_limit":
		s.cpu = api.Duration(read.Seconds(v.Number(0, read.MaxSeconds)))
	case "memory_limit", "compiler_time_limit", "preprocessing_time", "cached", "feedback":
		// These limits only stop a program that has gone wrong, as the daemon's do.
	default:
		return false
	}
	return true
}

// languageOf turns the name of one of DMOJ's executors into one that the daemon knows.
func languageOf(executor string) string {
	name := strings.ToLower(executor)
	switch name {
	case "cpp03", "cpp11", "cpp14", "cpp17":
		return "cpp17"
	case "cpp23", "clpp23":
		return "cpp23"
	case "py2", "pypy":
		return "python2"
	case "clangx", "clpp14", "clpp17", "clpp20":
		return "cpp"
	case "clang":
		return "c"
	case "monocs":
		return "csharp"
	case "hask":
		return "haskell"
	}
	return strings.TrimRight(name, "0123456789")
}

// program is never nil, even after a failure.
func (r *reader) program(where conf.Value, s source) *model.Program {
	program := &model.Program{Language: s.language, CompileArgs: s.flags, Files: map[string][]byte{}}
	if len(s.files) == 0 {
		where.Failf("names no source file")
	}
	for _, v := range s.files {
		n := r.file(v)
		if n == nil {
			return program
		}
		part, err := r.ReadProgram(n)
		if err != nil {
			v.Failf("%w", err)
			return program
		}
		maps.Copy(program.Files, part.Files)
		program.Name = cmp.Or(program.Name, n.Path)
	}
	if err := read.SupplyTestlib(program, r.root); err != nil {
		where.Failf("%w", err)
	}
	return program
}

// readSignature builds the entry together with the solution, which a wrapper includes
// so that its lines keep their numbers.
func (r *reader) readSignature(v conf.Value) {
	const solution = "submission.h"
	var entry, header []byte
	var headerName string
	rename := "#define main main_of_the_submission\n"
	contentOf := func(name conf.Value) []byte {
		return r.program(name, source{files: []conf.Value{name}}).Files[path.Base(name.Text())]
	}
	for key, value := range v.Pairs() {
		switch key {
		case "entry":
			entry = contentOf(value)
		case "header":
			header, headerName = contentOf(value), value.Text()
		case "allow_main":
			if value.Bool() {
				rename = ""
			}
		default:
			r.ignore(key, value)
		}
	}
	if entry == nil || header == nil {
		v.Failf("needs an entry and a header")
	}
	wrapper := fmt.Appendf(nil, "#include \"%s\"\n%s#include \"%s\"\n", headerName, rename, solution)
	r.Graders, r.NeedsGrader = map[string]model.Grader{}, true
	for _, language := range []string{"c", "cpp"} {
		r.Graders[language] = model.Grader{
			Files:      map[string][]byte{"entry." + language: entry, "wrapper." + language: wrapper, headerName: header},
			SourceName: solution, CompileArgs: []string{"-DSIGNATURE_GRADER"},
		}
	}
}

type generator struct {
	program *model.Program
	args    []string
}

// generate has a generator make what the case has no file for: the input on
// standard output, and the answer on standard error.
func (r *reader) generate(t *model.Test, c testCase) {
	g := r.generator(*c.generator)
	made := model.Command{Program: g.program, Args: g.args}
	if c.generatorArgs != nil && len(c.generatorArgs.Items()) > 0 {
		made.Args = arguments(*c.generatorArgs)
	}
	if c.generatorIn != nil {
		made.Stdin = model.Data{File: r.file(*c.generatorIn), Binary: c.binary}
	}
	if c.input == nil {
		t.Input = model.Data{Made: new(made), Binary: true}
	} else if extra := cmp.Or(c.generatorArgs, c.generatorIn); extra != nil && len(extra.Items()) > 0 {
		extra.Failf("the case also has an input file")
	}
	if c.answer == nil {
		made.Stderr, t.Answer.Made = true, &made
	}
}

func (r *reader) generator(v conf.Value) *generator {
	if g := r.generators[v]; g != nil {
		return g
	}
	g, s := &generator{}, source{}
	if !v.IsMap() {
		s.files = v.Items()
	} else {
		for key, value := range v.Pairs() {
			if key == "args" {
				g.args = arguments(value)
			} else if !s.read(key, value) {
				r.ignore(key, value)
			}
		}
	}
	g.program, r.generators[v] = r.program(v, s), g
	return g
}

// arguments spells integers and truth values as Python does, so 1_000 is 1000.
func arguments(list conf.Value) (args []string) {
	for _, item := range list.Items() {
		switch value := item.Any(); value {
		case true:
			args = append(args, "True")
		case false:
			args = append(args, "False")
		default:
			if n, isInt := value.(int); isInt {
				args = append(args, strconv.Itoa(n))
			} else {
				args = append(args, item.Text())
			}
		}
	}
	return args
}

// bridge is a checker or an interactor that is a program.
type bridge struct {
	source
	kind api.CheckerKind
	spec api.Program
}

func (b *bridge) read(key string, v conf.Value) (known bool) {
	switch key {
	case "type":
		kinds := map[string]api.CheckerKind{
			"default": api.CheckerDMOJ, "testlib": api.CheckerDMOJTestlib, "coci": api.CheckerDMOJCOCI, "peg": api.CheckerDMOJPEG, "cms": api.CheckerCMS,
		}
		if b.kind = kinds[v.Text()]; b.kind == "" {
			read.Unsupported(v, "the type %q, which is none of default, testlib, coci, peg and cms", v.Text())
		}
	case "args_format_string":
		b.spec.ArgsFormat = argsFormat(v)
	case "treat_checker_points_as_percentage":
		if v.Bool() {
			b.spec.FullScore = 100
		}
	default:
		return b.source.read(key, v)
	}
	return true
}

func argsFormat(v conf.Value) []string {
	args, err := words.Split(v.Text())
	if err != nil {
		v.Failf("%w", err)
	}
	names := strings.NewReplacer("{input_file}", "{input}", "{output_file}", "{output}", "{answer_file}", "{answer}", "{{", "{", "}}", "}")
	for i, arg := range args {
		args[i] = names.Replace(arg)
	}
	return args
}
