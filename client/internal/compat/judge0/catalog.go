package judge0

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

// language is one of Judge0's ids.
type language struct {
	id int
	// ours is the daemon's id.
	ours string
	// name has a %s for the version until the catalog fills it in. Without a file it has no source code.
	name, file string
	options    bool
}

// projectLanguages need only Bash. The source code of the first two is run by runScript.
func projectLanguages() []language {
	return []language{
		{43, api.LanguageProject, "Plain Text", "text.txt", false},
		{44, api.LanguageProject, "Executable", "a.out", false},
		{89, api.LanguageProject, "Multi-file program", "", false},
	}
}

// runScript returns what a project needs beside its source code, if anything.
func (l language) runScript() string {
	switch {
	case l.ours != api.LanguageProject || l.file == "":
		return ""
	case l.file == "a.out":
		return `chmod +x a.out && exec ./a.out "$@"`
	}
	return "exec cat " + l.file
}

// isScript reports whether Judge0 has no compiler for one of the daemon's languages, or keeps it quiet.
func isScript(ours string) bool {
	return slices.ContainsFunc(append(knownLanguages(), extraLanguages()...), func(l language) bool { return l.ours == ours && strings.HasPrefix(l.file, "script.") })
}

func knownLanguages() []language {
	return []language{
		{45, "nasm", "Assembly (NASM %s)", "main.asm", false},
		{46, "bash", "Bash (%s)", "script.sh", false},
		{48, "c", "C (GCC %s)", "main.c", true},
		{49, "c", "C (GCC %s)", "main.c", true},
		{50, "c", "C (GCC %s)", "main.c", true},
		{51, "csharp", "C# (Mono %s)", "Main.cs", false},
		{52, "cpp17", "C++ (GCC %s)", "main.cpp", true},
		{53, "cpp17", "C++ (GCC %s)", "main.cpp", true},
		{54, "cpp17", "C++ (GCC %s)", "main.cpp", true},
		{55, "lisp", "Common Lisp (SBCL %s)", "script.lisp", false},
		{56, "d", "D (GDC %s)", "main.d", true},
		{57, "elixir", "Elixir (%s)", "script.exs", false},
		{58, "erlang", "Erlang (OTP %s)", "main.erl", false},
		{59, "fortran", "Fortran (GFortran %s)", "main.f90", true},
		{60, "go", "Go (%s)", "main.go", true},
		{61, "haskell", "Haskell (GHC %s)", "main.hs", false},
		{62, "java", "Java (OpenJDK %s)", "Main.java", true},
		{63, "javascript", "JavaScript (Node.js %s)", "script.js", false},
		{64, "lua", "Lua (%s)", "script.lua", false},
		{65, "ocaml", "OCaml (%s)", "main.ml", false},
		{66, "octave", "Octave (%s)", "script.m", false},
		{67, "pascal", "Pascal (FPC %s)", "main.pas", true},
		{68, "php", "PHP (%s)", "script.php", false},
		{69, "prolog", "Prolog (SWI-Prolog %s)", "main.pro", false},
		{70, "python2", "Python (%s)", "script.py", false},
		{71, "python", "Python (%s)", "script.py", false},
		{72, "ruby", "Ruby (%s)", "script.rb", false},
		{73, "rust", "Rust (%s)", "main.rs", true},
		{74, "typescript", "TypeScript (%s)", "script.ts", false},
		{77, "cobol", "COBOL (GnuCOBOL %s)", "main.cob", true},
		{78, "kotlin", "Kotlin (%s)", "Main.kt", false},
		{79, "objc", "Objective-C (GCC %s)", "main.m", true},
		{80, "r", "R (%s)", "script.r", false},
		{81, "scala", "Scala (%s)", "Main.scala", false},
		{82, "sqlite", "SQL (SQLite %s)", "script.sql", false},
		{85, "perl", "Perl (%s)", "script.pl", false},
		{86, "clojure", "Clojure (%s)", "main.clj", false},
		{88, "groovy", "Groovy (%s)", "script.groovy", false},
		// Judge0's hosted service has these too, mostly for later releases of the same languages.
		{90, "dart", "Dart (%s)", "main.dart", false},
		{91, "java", "Java (JDK %s)", "Main.java", true},
		{98, "php", "PHP (%s)", "script.php", false},
		{99, "r", "R (%s)", "script.r", false},
		{100, "python", "Python (%s)", "script.py", false},
		{101, "typescript", "TypeScript (%s)", "script.ts", false},
		{102, "javascript", "JavaScript (Node.js %s)", "script.js", false},
		{103, "c", "C (GCC %s)", "main.c", true},
		{105, "cpp17", "C++ (GCC %s)", "main.cpp", true},
		{107, "go", "Go (%s)", "main.go", true},
		{108, "rust", "Rust (%s)", "main.rs", true},
		{111, "kotlin", "Kotlin (%s)", "Main.kt", false},
		{112, "scala", "Scala (%s)", "Main.scala", false},
		{113, "python", "Python (%s)", "script.py", false},
	}
}

// extraLanguages are those of Judge0 Extra CE, whose ids CE once used for others.
// The official SDK sends Python there unless it is told otherwise.
func extraLanguages() []language {
	return []language{
		{1, "c", "C (GCC %s)", "main.c", true},
		{2, "cpp17", "C++ (GCC %s)", "main.cpp", true},
		{4, "java", "Java (OpenJDK %s)", "Main.java", true},
		{9, "nim", "Nim (%s)", "main.nim", true},
		{10, "python", "Python (%s)", "script.py", false},
		{22, "csharp", "C# (Mono %s)", "Main.cs", false},
		{25, "python", "Python (%s)", "script.py", false},
		{26, "python2", "Python (%s)", "script.py", false},
		{28, "pypy", "Python (PyPy %s)", "script.py", false},
		{33, "python", "Python (%s)", "script.py", false},
	}
}

// catalog is what the daemon offers, in Judge0's terms.
type catalog struct {
	languages []language
	// images has those that the operator chose, by id.
	images   map[int]string
	maximums api.Limits
}

func catalogOf(offered *gateway.Catalog, extra bool) *catalog {
	c := &catalog{maximums: offered.Status.Maximums, images: map[int]string{}}
	known := knownLanguages()
	if extra {
		known = extraLanguages()
	}
	for _, l := range known {
		if i := slices.IndexFunc(offered.Languages, func(own api.Language) bool { return own.ID == l.ours }); i >= 0 {
			l.name = fmt.Sprintf(l.name, offered.Languages[i].Version)
			c.languages = append(c.languages, l)
		}
	}
	if slices.ContainsFunc(offered.Languages, func(own api.Language) bool { return own.ID == "bash" }) {
		c.languages = append(c.languages, projectLanguages()...)
	}
	for _, named := range offered.Named {
		own := named.Language
		for _, id := range named.Naming.Judge0IDs {
			c.languages = append(slices.DeleteFunc(c.languages, func(l language) bool { return l.id == id }), language{
				id: id, ours: own.ID, options: true, // The daemon refuses options that the language does not take.
				name: cmp.Or(named.Naming.Judge0Name, own.Name+" ("+own.Version+")"),
				file: cmp.Or(named.Naming.Judge0File, "main"+cmp.Or(own.Extensions...)),
			})
			c.images[id] = named.Naming.Image
		}
	}
	slices.SortFunc(c.languages, func(a, b language) int { return cmp.Compare(a.id, b.id) })
	return c
}

func (c *catalog) find(id string) (language, bool) {
	i := slices.IndexFunc(c.languages, func(l language) bool { return strconv.Itoa(l.id) == id })
	if i < 0 {
		return language{}, false
	}
	return c.languages[i], true
}

// currentCatalog returns the catalog, or refuses the request and returns nil.
func (s *Service) currentCatalog(w http.ResponseWriter, r *http.Request) *catalog {
	offered, err := s.core.Catalog(r.Context())
	if err != nil {
		s.fail(w, err)
		return nil
	}
	c := catalogOf(offered, isExtra(r))
	// An id that the operator has taken must not fall back to the host's toolchain.
	for _, naming := range s.core.Config.Languages {
		c.languages = slices.DeleteFunc(c.languages, func(l language) bool {
			_, available := c.images[l.id]
			return !available && slices.Contains(naming.Judge0IDs, l.id)
		})
	}
	return c
}

type languageReply struct {
	ID         int    `json:"id"`
	Name       string `json:"name"`
	Archived   *bool  `json:"is_archived,omitempty"`
	SourceFile string `json:"source_file,omitempty"`
}

func (s *Service) listLanguages(w http.ResponseWriter, r *http.Request) {
	c := s.currentCatalog(w, r)
	if c == nil {
		return
	}
	list := make([]languageReply, len(c.languages))
	for i, l := range c.languages {
		list[i] = languageReply{ID: l.id, Name: l.name}
		if strings.HasSuffix(r.URL.Path, "/all") {
			list[i].Archived = new(false)
		}
	}
	gateway.WriteJSON(w, http.StatusOK, list)
}

func (s *Service) getLanguage(w http.ResponseWriter, r *http.Request) {
	c := s.currentCatalog(w, r)
	if c == nil {
		return
	}
	if l, ok := c.find(r.PathValue("id")); ok {
		gateway.WriteJSON(w, http.StatusOK, languageReply{ID: l.id, Name: l.name, Archived: new(false), SourceFile: l.file})
	} else {
		refuse(w, http.StatusNotFound, "Not Found")
	}
}
