package imagebuild

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
)

// condaPrefix is where an image has conda's packages.
const condaPrefix = "/opt/conda"

// condaPlan is what micromamba prints for a dry run.
type condaPlan struct {
	Actions struct {
		// Link is in the order of installing.
		Link []struct{ Name, Version, Build, SHA256, URL string }
	}
}

// installConda puts conda's packages on the stage, and runs none of their code.
func (b *build) installConda(ctx context.Context) (map[string]string, error) {
	create, err := b.micromamba(ctx)
	if err != nil {
		return nil, err
	}
	versions := b.locked.Conda
	if len(versions) == 0 {
		b.progress.Step("conda: choosing versions")
		if versions, _, err = b.solve(ctx, create, b.recipe.Conda.Packages); err != nil {
			return nil, err
		}
	}
	// A first build goes on as a locked one does, so that both install in the same order.
	b.progress.Step(fmt.Sprintf("conda: finding %d packages", len(versions)))
	found, plan, err := b.solve(ctx, create, condaSpecs(versions))
	if err == nil {
		err = samePackages(channel, versions, found)
	}
	if err != nil {
		return nil, b.blameLock(err)
	}
	// An explicit list is installed as it is, and each download is held against its hash.
	list, order := "@EXPLICIT\n", ""
	for _, p := range plan.Actions.Link {
		list += p.URL + "#sha256:" + p.SHA256 + "\n"
		order += p.Name + " " + p.Version + "\n"
	}
	if err := b.write("explicit.txt", []byte(list), 0o600); err != nil {
		return nil, err
	}
	b.progress.Step("conda: downloading and unpacking")
	create.argv = append(create.argv, "--relocate-prefix", condaPrefix, "--no-pyc", "--skip-run-link-scripts",
		"--no-always-softlink", "--no-allow-softlinks", "--file", b.path("explicit.txt"))
	if err := b.run(ctx, create); err != nil {
		return nil, err
	}
	// Conda's records name the mirror and the work folder.
	meta := stage + condaPrefix + "/conda-meta"
	return versions, cmp.Or(b.files.RemoveAll(meta), b.files.RemoveAll("mamba"), b.write(meta+"/order", []byte(order), 0o644), b.linkConda())
}

// micromamba returns the start of a command that creates the environment under the caller's settings.
func (b *build) micromamba(ctx context.Context) (tool, error) {
	program, err := exec.LookPath("micromamba")
	if err != nil {
		return tool{}, err
	}
	t := tool{env: inherited("CONDA", "MAMBA", "HOME=", "XDG_")}
	var settings []string
	if b.asRoot {
		// The namespace cannot read root's home, so it gets copies, and a cache of its own.
		if settings, err = b.bringCondaSettings(ctx, program); err != nil {
			return t, err
		}
		if err := b.bring("micromamba", program, 0o755); err != nil {
			return t, err
		}
		own := b.path("mamba")
		t.env = slices.DeleteFunc(t.env, func(variable string) bool {
			name, _, _ := strings.Cut(variable, "=")
			return name == "CONDARC" || name == "MAMBARC" || strings.HasPrefix(name, "XDG_")
		})
		program, t.env = b.path("micromamba"), append(t.env, "HOME="+own, "MAMBA_ROOT_PREFIX="+own, "CONDA_PKGS_DIRS="+own+"/pkgs")
	}
	// The packages must suit Debian 12 on any processor, whatever this host has.
	t.env = append(t.env, "CONDA_OVERRIDE_GLIBC=2.36", "CONDA_OVERRIDE_CUDA=", "CONDA_OVERRIDE_ARCHSPEC=0", "TMPDIR="+b.dir)
	t.argv = slices.Concat([]string{program, "create"}, settings, []string{
		"--yes", "--prefix", b.path(stage + condaPrefix), "--no-pin", "--override-channels", "--channel", cmp.Or(b.recipe.Conda.Mirror, channel),
	})
	return t, nil
}

// bringCondaSettings copies the caller's configuration files, and returns the arguments that name them.
func (b *build) bringCondaSettings(ctx context.Context, program string) (args []string, err error) {
	lines, err := ask(ctx, program, "config", "sources")
	if err != nil {
		return nil, err
	}
	for i, source := range lines {
		if rest, ok := strings.CutPrefix(source, "~/"); ok {
			source = path.Join(os.Getenv("HOME"), rest)
		}
		// The other lines are a title, and files that micromamba calls invalid.
		if _, err := os.Stat(source); err != nil || !path.IsAbs(source) {
			continue
		}
		name := fmt.Sprintf("settings/%d.yaml", i)
		if err := b.bring(name, source, 0o600); err != nil {
			return nil, err
		}
		args = append(args, "--rc-file", b.path(name))
	}
	return args, nil
}

// solve returns the packages that specs come to, as a lock has them.
func (b *build) solve(ctx context.Context, create tool, specs []string) (map[string]string, *condaPlan, error) {
	var out bytes.Buffer
	create.argv = slices.Concat(create.argv, specs, []string{"--dry-run"})
	err := b.run(ctx, tool{argv: append(slices.Clone(create.argv), "--json"), env: create.env, stdout: &out})
	plan := &condaPlan{}
	if err != nil || json.Unmarshal(out.Bytes(), plan) != nil || len(plan.Actions.Link) == 0 {
		// Micromamba explains a conflict only when it does not print JSON.
		return nil, nil, cmp.Or(b.run(ctx, create), err, errors.New("micromamba printed no list of packages: install version 2.9 or later"))
	}
	versions := map[string]string{}
	for _, p := range plan.Actions.Link {
		if strings.ContainsAny(p.URL, "#\r\n") {
			return nil, nil, fmt.Errorf("the address of %.80q is malformed", p.Name)
		}
		versions[p.Name] = p.Version + " " + p.Build + " " + p.SHA256
	}
	return versions, plan, Versions{Conda: versions}.check()
}

// condaSpecs asks for exactly the versions, which have been checked.
func condaSpecs(versions map[string]string) (specs []string) {
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		pin := strings.Fields(versions[name])
		specs = append(specs, name+"=="+pin[0]+"="+pin[1])
	}
	return specs
}

// linkConda puts conda's programs first on a box's PATH. It also links /opt/NAME for each package
// and language of the recipe, which is where definitions look for a toolchain with a layout of its own.
func (b *build) linkConda() error {
	programs, err := fs.ReadDir(b.files.FS(), stage+condaPrefix+"/bin")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	links := map[string]string{}
	for _, program := range programs {
		if name := program.Name(); !strings.HasPrefix(name, ".") {
			links["/usr/local/bin/"+name] = condaPrefix + "/bin/" + name
		}
	}
	for _, spec := range b.recipe.Conda.Packages {
		links["/opt/"+condaSpec.FindStringSubmatch(spec)[1]] = condaPrefix
	}
	for _, language := range b.recipe.Languages {
		links["/opt/"+language] = condaPrefix
	}
	delete(links, condaPrefix)
	for name, target := range links {
		if err := cmp.Or(b.mkdir(stage+path.Dir(name)), b.files.Symlink(target, stage+name)); err != nil {
			return err
		}
	}
	return nil
}

// blameLock adds the likeliest cause of a locked build's failure.
func (b *build) blameLock(err error) error {
	if len(b.locked.Debian) == 0 {
		return err
	}
	return fmt.Errorf("%w\nIf the mirror no longer has a locked version, name one that does in the recipe, or take the newest with --update", err)
}
