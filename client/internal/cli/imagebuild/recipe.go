package imagebuild

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/tomlfile"
)

// channel is the only conda channel that a build uses.
const channel = "conda-forge"

// Recipe is what an image is made of. docs/how-to/images.md describes every key.
type Recipe struct {
	Tag string `toml:"tag"`
	// Languages may be empty, as in an image for workspaces.
	Languages []string `toml:"languages"`
	Debian    struct {
		Suite          string   `toml:"suite"`
		Packages       []string `toml:"packages"`
		Mirror         string   `toml:"mirror"`
		SecurityMirror string   `toml:"security_mirror"`
	} `toml:"debian"`
	Conda struct {
		Packages []string `toml:"packages"`
		Mirror   string   `toml:"mirror"`
	} `toml:"conda"`
	// Check has, by language, a program that must end well in the image.
	Check map[string]string `toml:"check"`
}

// None of these matches an option, a path, a pattern of apt's or a channel of conda's.
const (
	debianName    = `[a-z0-9][a-z0-9+.-]*[a-z0-9+]`
	debianVersion = `[0-9][A-Za-z0-9.+:~-]*`
	condaName     = `[a-z0-9_][a-z0-9_.+-]*`
	condaWord     = `[A-Za-z0-9_.+!]+`
	condaBound    = ` ?(?:==?|[<>]=?|[!~]=) ?[0-9][A-Za-z0-9_.+!*]*`
)

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

var (
	languagePattern = whole(`[a-z0-9][a-z0-9_+#.-]*`)
	suitePattern    = whole(`[a-z]+`)
	debianSpec      = whole(debianName + `(?:=` + debianVersion + `)?`)
	condaSpec       = whole(`(` + condaName + `)(?:` + condaBound + `(?:,` + condaBound + `)*(?:=[A-Za-z0-9_.+*]+)?)?`)
	// Conda takes a name with such an ending for a file to install.
	condaFile = regexp.MustCompile(`\.(?:conda|tar\.bz2)$`)
	// A mirror goes into a line of apt's sources, where a space or a bracket would start an option.
	mirrorPattern = whole(`https?://[A-Za-z0-9._~:/@%+-]+`)
)

// ParseRecipe reads and checks a recipe. Its lists come back sorted, since their order means nothing.
func ParseRecipe(data []byte) (*Recipe, error) {
	r := &Recipe{}
	if err := tomlfile.Decode(data, r); err != nil {
		return nil, err
	}
	for _, list := range []*[]string{&r.Languages, &r.Debian.Packages, &r.Conda.Packages} {
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
	return r, r.check()
}

func (r *Recipe) check() error {
	switch err := api.CheckImageTag(r.Tag); {
	case r.Tag == "":
		return errors.New(`tag is missing: add a line such as tag = "course" at the top`)
	case err != nil:
		return fmt.Errorf("tag: %w", err)
	case r.Debian.Suite == "":
		return errors.New(`debian.suite is missing: add a line such as suite = "trixie" below [debian]`)
	case strings.Contains(r.Conda.Mirror, "@"):
		return errors.New("conda.mirror: every user could read a password in micromamba's arguments; put it in conda's settings")
	case r.Debian.SecurityMirror != "" && r.Debian.Mirror == "":
		return errors.New("debian.security_mirror needs debian.mirror")
	}
	for language := range r.Check {
		if !slices.Contains(r.Languages, language) {
			return fmt.Errorf("check: %q is not among the languages", language)
		}
	}
	if i := slices.IndexFunc(r.Conda.Packages, condaFile.MatchString); i >= 0 {
		return fmt.Errorf("conda.packages: %.80q is a file, and not the name of a package", r.Conda.Packages[i])
	}
	return cmp.Or(
		checkAll("languages", languagePattern, "an id such as cpp", r.Languages...),
		checkAll("debian.suite", suitePattern, "the name of a release, such as trixie", r.Debian.Suite),
		checkAll("debian.packages", debianSpec, "NAME or NAME=VERSION", r.Debian.Packages...),
		checkAll("conda.packages", condaSpec, "a package of "+channel+" such as numpy, python=3.13 or pandas>=2,<4", r.Conda.Packages...),
		checkMirror("debian.mirror", r.Debian.Mirror, ""),
		checkMirror("debian.security_mirror", r.Debian.SecurityMirror, ""),
		checkMirror("conda.mirror", r.Conda.Mirror, channel),
	)
}

func checkAll(key string, pattern *regexp.Regexp, want string, values ...string) error {
	for _, value := range values {
		if !pattern.MatchString(value) {
			return fmt.Errorf("%s: %.80q is not %s", key, value, want)
		}
	}
	return nil
}

// checkMirror checks an optional address. Its path must end in last, if that is set.
func checkMirror(key, address, last string) error {
	switch parsed, err := url.Parse(address); {
	case address == "":
	case err != nil || !mirrorPattern.MatchString(address):
		return fmt.Errorf("%s: must be one http or https address", key)
	case last != "" && path.Base(parsed.Path) != last:
		return fmt.Errorf("%s: must end in /%s, the only channel that is used", key, last)
	}
	return nil
}
