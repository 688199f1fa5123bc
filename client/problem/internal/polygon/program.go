package polygon

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/problem/internal/model"
	"github.com/sandboxd/sandboxd/client/problem/internal/tree"
)

var (
	// cppStandard finds the year in a type such as cpp.g++17 or cpp.gcc13-64-winlibs-g++20.
	cppStandard = regexp.MustCompile(`\+\+(\d\d)$`)
	// pointsGiven matches testlib's ways to give points, and what a program without testlib prints for them.
	pointsGiven = regexp.MustCompile(`\b(quitpi?|_pc|_points|_partially)\b|["']points[ "']`)
)

// resource is a file that is put beside programs.
type resource struct {
	name string
	data []byte
	// code is left out of the programs that do not name it, so that it cannot break their build.
	code bool
	// assets, if set, are the only kinds of program that get it.
	assets []string
}

func (r *reader) find(name string) *tree.Node {
	if n := r.root.Find(strings.ReplaceAll(name, `\`, "/")); !n.IsDir() {
		return n
	}
	return nil
}

// content reads one of a program's files.
func (r *reader) content(at *element, file *tree.Node) []byte {
	p, err := r.ReadProgram(file)
	if err != nil {
		at.failf("%w", err)
		return nil
	}
	data := p.Files[file.Name]
	if _, ext := file.Split(); isC(ext) || ext == ".h" || ext == ".hpp" {
		data = fromWindows(data)
	}
	return data
}

func isC(ext string) bool { return slices.Contains([]string{".c", ".cc", ".cpp", ".cxx", ".c++"}, ext) }

func (r *reader) readResources() {
	for _, e := range r.xml.all("files", "resources", "file") {
		var assets []string
		for _, asset := range e.all("assets", "asset") {
			assets = append(assets, strings.ToLower(asset.attr("name")))
		}
		file := r.find(e.attr("path"))
		if file == nil {
			// Packages are often passed on without their statements' files. A build that needs one says so.
			if assets != nil {
				e.failf("%.200s is missing", e.attr("path"))
			}
			continue
		}
		_, ext := file.Split()
		if assets == nil && slices.Contains([]string{".sty", ".tex", ".ftl", ".exe", ".dll", ".jar"}, ext) {
			continue
		}
		code := e.attr("type") != "" || isC(ext) || slices.Contains([]string{".py", ".java", ".pas"}, ext)
		res := resource{name: file.Name, data: r.content(e, file), code: code && assets == nil, assets: assets}
		if r.resources = append(r.resources, res); slices.Contains(assets, "solution") {
			r.addToGraders(e, res)
		}
	}
	listed := slices.ContainsFunc(r.resources, func(res resource) bool { return res.name == "testlib.h" })
	for _, name := range []string{"files/testlib.h", "testlib.h"} {
		if file := r.find(name); file != nil && !listed {
			r.resources, listed = append(r.resources, resource{name: "testlib.h", data: r.content(r.xml, file), code: true}), true
		}
	}
}

// addToGraders has solutions of the types in e's mask built with a resource.
func (r *reader) addToGraders(e *element, res resource) {
	for _, stage := range e.all("stages", "stage") {
		if name := stage.attr("name"); !strings.EqualFold(name, "compile") {
			stage.unsupported("a solution's resource for the stage %.40q", name)
		}
	}
	masks := strings.FieldsFunc(e.attr("for-types"), func(c rune) bool { return strings.ContainsRune(";:, ", c) })
	if len(masks) == 0 {
		e.failf("a solution's resource needs for-types")
	}
	if r.Graders == nil {
		r.Graders = map[string]model.Grader{}
	}
	for _, mask := range masks {
		language := family(mask)
		if language == "" {
			e.unsupported("a grader for the types %.40q, which name no language", mask)
		}
		g := r.Graders[language]
		if g.Files == nil {
			g.Files = map[string][]byte{}
		}
		if other, taken := g.Files[res.name]; taken && !bytes.Equal(other, res.data) {
			e.unsupported("two graders called %s for one language", res.name)
		}
		if g.Files[res.name] = res.data; language == "python" && res.name == "main.py" {
			g.Main, g.SourceName = res.name, "solution.py"
		}
		r.Graders[language] = g
	}
}

// family returns the language that a type or a mask begins with, such as "java" for java21.
func family(kind string) string {
	if end := strings.IndexFunc(kind, func(c rune) bool { return c < 'a' || c > 'z' }); end >= 0 {
		return kind[:end]
	}
	return kind
}

// language maps the types that a file's extension does not settle.
func language(kind string) (id string, compileArgs []string) {
	switch family(kind) {
	case "cpp":
		year := "17"
		if match := cppStandard.FindStringSubmatch(kind); match != nil {
			year = match[1]
		} else if kind == "cpp.g++" {
			// Polygon's own checkers have this type too, and their testlib needs more than C++98.
			year = "14"
		}
		switch year {
		case "11", "14":
			return "cpp17", []string{"-std=gnu++14"}
		case "17":
			return "cpp17", nil
		case "23":
			return "cpp23", nil
		}
		return "cpp", nil
	case "python":
		switch {
		case kind == "python.2", strings.HasPrefix(kind, "python.pypy2"):
			return "python2", nil
		case strings.HasPrefix(kind, "python.pypy"):
			return "pypy", nil
		}
		return "python3", nil
	case "pas":
		switch kind {
		case "pas.dpr":
			return "pascal", []string{"-Mdelphi"}
		case "pas.abc":
			return "pascalabc", nil
		}
		return "pascal", nil
	}
	return "", nil
}

// hasSource reports whether a program that only verifying needs is there, and warns if not.
func (r *reader) hasSource(e *element) bool {
	name := e.need("source").attr("path")
	if r.find(name) == nil {
		r.Warn("%.200s is missing, and is left out", name)
		return false
	}
	return true
}

// source reads the one file that e names.
func (r *reader) source(e *element) *model.Program {
	source := e.need("source")
	file := r.find(source.attr("path"))
	if copied := e.one("copy"); file == nil && copied != nil {
		file = r.find(copied.attr("path"))
	}
	if file == nil {
		source.failf("%.200s is missing", source.attr("path"))
		return &model.Program{Files: map[string][]byte{}}
	}
	p := &model.Program{Name: file.Path, Main: file.Name, Files: map[string][]byte{file.Name: r.content(source, file)}}
	p.Language, p.CompileArgs = language(source.attr("type"))
	return p
}

// program reads a checker, an interactor, a validator or a generator, with the resources that it needs.
func (r *reader) program(e *element, asset string) *model.Program {
	p := r.source(e)
	if asset != "validator" && path.Ext(p.Main) == ".java" && bytes.Contains(p.Files[p.Main], []byte("ru.ifmo.testlib")) {
		e.unsupported("the %s %s, which needs testlib4j", asset, p.Name)
	}
	left := slices.Clone(r.resources)
	for texts := [][]byte{p.Files[p.Main]}; len(texts) > 0; texts = texts[1:] {
		left = slices.DeleteFunc(left, func(res resource) bool {
			needed := res.name != p.Main && res.serves(asset, p.Main, texts[0])
			if needed {
				p.Files[res.name], texts = res.data, append(texts, res.data)
			}
			return needed
		})
	}
	for _, res := range r.resources {
		if _, has := p.Files[res.name]; has && res.code && res.name != p.Main && isC(path.Ext(res.name)) {
			asHeader(p.Files, res.name)
		}
	}
	if len(p.Files) > 1 && p.Language == "" {
		p.Language = family(e.need("source").attr("type"))
	}
	return p
}

// serves reports whether a program that has text among its files gets res.
func (res resource) serves(asset, main string, text []byte) bool {
	ext := path.Ext(res.name)
	switch {
	case res.assets != nil:
		return slices.Contains(res.assets, asset)
	case !res.code:
		return true
	case isC(ext):
		return bytes.Contains(text, []byte(`"`+res.name+`"`))
	case strings.EqualFold(ext, path.Ext(main)), ext == ".pas":
		// A module is named without its extension, and in Pascal in any case.
		return bytes.Contains(bytes.ToLower(text), []byte(strings.ToLower(strings.TrimSuffix(res.name, ext))))
	}
	return bytes.Contains(text, []byte(res.name))
}

// asHeader renames a source that others include, or the daemon would also compile it by itself.
func asHeader(files map[string][]byte, name string) {
	files[name+".h"] = files[name]
	delete(files, name)
	for other, data := range files {
		files[other] = bytes.ReplaceAll(data, []byte(`"`+name+`"`), []byte(`"`+name+`.h"`))
	}
}

// givesPoints reports whether p may answer with a score.
func givesPoints(p *model.Program) bool {
	if p == nil {
		return false
	}
	for name, data := range p.Files {
		if !strings.HasPrefix(strings.ToLower(name), "testlib") && pointsGiven.Match(data) {
			return true
		}
	}
	return false
}

// mainSolution returns the program that makes answers, joined with its grader.
func (r *reader) mainSolution(missing *test) *model.Program {
	if r.solution != nil {
		return r.solution
	}
	solutions := r.assets.all("solutions", "solution")
	i := slices.IndexFunc(solutions, func(e *element) bool { return e.attr("tag") == "main" })
	if i < 0 {
		missing.xml.failf("test %s has no answer, and there is no main solution to make it", missing.Name)
		return nil
	}
	p := r.source(solutions[i])
	if g, ok := r.Graders[family(solutions[i].need("source").attr("type"))]; ok {
		if g.SourceName != "" {
			p.Files = map[string][]byte{g.SourceName: p.Files[p.Main]}
		}
		maps.Copy(p.Files, g.Files)
		p.Main = g.Main
	}
	r.solution = p
	return p
}
