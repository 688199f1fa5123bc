package imagebuild

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
	"github.com/sandboxd/sandboxd/client/internal/tomlfile"
)

//go:embed samples.toml
var samplesText []byte

// Daemon is the part of a client that Check needs.
type Daemon interface {
	ImageLanguages(ctx context.Context, ref string) ([]api.Language, error)
	Execute(ctx context.Context, execution api.Execution) (*api.ExecutionResult, error)
}

// Checked is a language that works in an image.
type Checked struct {
	ID      string `json:"id"`
	Version string `json:"version"`
	// Ran is false if there was no program to try, and the toolchain only gave its version.
	Ran bool `json:"ran"`
}

// Broken says which languages do not work in an image, and why.
type Broken []string

func (b Broken) Error() string { return strings.Join(b, "\n") }

// Check builds and runs a program in each language of the recipe. It fails with Broken if one does not work.
func Check(ctx context.Context, d Daemon, r *Recipe, image api.ImageDigest, progress Progress) ([]Checked, error) {
	if len(r.Languages) == 0 {
		return nil, nil
	}
	var samples map[string]string
	if err := tomlfile.Decode(samplesText, &samples); err != nil {
		return nil, err
	}
	progress.Step("checking the toolchains")
	known, err := d.ImageLanguages(ctx, string(image))
	if err != nil {
		return nil, err
	}
	var (
		all    []Checked
		broken Broken
	)
	for _, name := range r.Languages {
		l, found := contract.FindLanguage(known, name)
		if !found {
			broken = append(broken, name+": the image has no such language")
			continue
		} else if !l.Available {
			broken = append(broken, fmt.Sprintf("%s: %s; on a host it takes: %s", name, l.Reason, l.Install))
			continue
		}
		source, ok := r.Check[name]
		if !ok {
			source, ok = samples[l.ID]
		}
		if !ok {
			source, ok = samples[l.Extensions[0]]
		}
		if all = append(all, Checked{l.ID, l.Version, ok}); !ok {
			continue
		}
		progress.Step("checking " + l.ID + " " + l.Version)
		result, err := d.Execute(ctx, api.Execution{
			Language: l.ID, Image: string(image), Files: map[string]api.Source{"main" + l.Extensions[0]: api.Text(source)},
			Limits: api.Limits{CPU: api.Duration(10 * time.Second)},
		})
		switch {
		case err != nil:
			return nil, fmt.Errorf("check %s: %w", name, err)
		case result.Run == nil:
			broken = append(broken, name+": a program does not compile: "+explain(result.Compile))
		case result.Run.Status != api.StatusOK || result.Uncaught != "":
			broken = append(broken, name+": a program fails: "+explain(result.Run))
		}
	}
	if broken != nil {
		return nil, broken
	}
	return all, nil
}

func explain(result *api.Result) string {
	return strings.TrimSpace(fmt.Sprintf("%s\n%.2000s%.2000s", result.Message, result.Stderr.String(), result.Stdout.String()))
}
