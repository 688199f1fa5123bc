package judge0

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/fleet"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

const catalogLife = 10 * time.Second

// language is one of Judge0's ids.
type language struct {
	id int
	// ours is the daemon's id.
	ours string
	// name has a %s for the version until the catalog fills it in.
	name, file string
	options    bool
}

func knownLanguages() []language {
	return []language{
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
		{59, "fortran", "Fortran (GFortran %s)", "main.f90", true},
		{60, "go", "Go (%s)", "main.go", true},
		{61, "haskell", "Haskell (GHC %s)", "main.hs", false},
		{62, "java", "Java (OpenJDK %s)", "Main.java", true},
		{63, "javascript", "JavaScript (Node.js %s)", "script.js", false},
		{64, "lua", "Lua (%s)", "script.lua", false},
		{65, "ocaml", "OCaml (%s)", "main.ml", false},
		{67, "pascal", "Pascal (FPC %s)", "main.pas", true},
		{68, "php", "PHP (%s)", "script.php", false},
		{69, "prolog", "Prolog (SWI-Prolog %s)", "main.pro", false},
		{71, "python", "Python (%s)", "script.py", false},
		{72, "ruby", "Ruby (%s)", "script.rb", false},
		{73, "rust", "Rust (%s)", "main.rs", true},
		{74, "typescript", "TypeScript (%s)", "script.ts", false},
		{78, "kotlin", "Kotlin (%s)", "Main.kt", false},
		{80, "r", "R (%s)", "script.r", false},
		{81, "scala", "Scala (%s)", "Main.scala", false},
		{82, "sqlite", "SQL (SQLite %s)", "script.sql", false},
		{85, "perl", "Perl (%s)", "script.pl", false},
	}
}

// catalog is what the daemon offered at one time.
type catalog struct {
	languages []language
	maximums  api.Limits
	read      time.Time
}

type catalogCache = atomic.Pointer[catalog]

func (c *catalog) find(id string) (language, bool) {
	i := slices.IndexFunc(c.languages, func(l language) bool { return strconv.Itoa(l.id) == id })
	if i < 0 {
		return language{}, false
	}
	return c.languages[i], true
}

// currentCatalog returns the catalog, or refuses the request and returns nil.
func (s *Service) currentCatalog(w http.ResponseWriter, r *http.Request) *catalog {
	if c := s.catalog.Load(); c != nil && time.Since(c.read) < catalogLife {
		return c
	}
	var found []api.Language
	status, err := s.cfg.Client.Status(r.Context())
	if err == nil {
		found, err = s.cfg.Client.Languages(r.Context())
	}
	if errors.Is(err, fleet.ErrNoWorker) {
		s.cfg.Log.Error("the fleet has no worker", "error", err)
		refuse(w, http.StatusServiceUnavailable, gateway.NoWorker)
		return nil
	} else if err != nil {
		s.cfg.Log.Error("cannot ask the daemon", "error", err)
		refuse(w, http.StatusServiceUnavailable, "the sandbox daemon is not available")
		return nil
	}
	c := &catalog{maximums: status.Maximums, read: time.Now()}
	for _, l := range knownLanguages() {
		if i := slices.IndexFunc(found, func(f api.Language) bool { return f.ID == l.ours && f.Available }); i >= 0 {
			l.name = fmt.Sprintf(l.name, found[i].Version)
			c.languages = append(c.languages, l)
		}
	}
	s.catalog.Store(c)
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
