package imagebuild

import (
	"cmp"
	"context"
	_ "embed"
	"io"
	"os"
	"path/filepath"
	"strings"
)

//go:embed finish.sh
var finishScript []byte

// The hooks are constants: what comes from a recipe reaches them only in files and arguments.
var bootstrapOptions = []string{
	"--mode=unshare", "--variant=essential", "--format=tar", "--verbose",
	"--dpkgopt=path-exclude=/usr/share/doc/*", "--dpkgopt=path-include=/usr/share/doc/*/copyright",
	"--dpkgopt=path-exclude=/usr/share/info/*", "--dpkgopt=path-exclude=/usr/share/locale/*",
	"--dpkgopt=path-exclude=/usr/share/man/*", "--dpkgopt=path-include=/usr/share/man/man[1-9]",
	"--dpkgopt=force-unsafe-io",
	"--setup-hook=upload apt.conf /etc/apt/apt.conf.d/50build",
	"--setup-hook=upload pins /etc/apt/preferences.d/50build",
	// Descriptor 3 has the stage, whose owners are the host's. The hook tar-in would be several times slower.
	`--customize-hook=echo "finish: staging" && chroot "$1" tar -C / --no-same-owner -x <&3`,
	"--customize-hook=upload finish.sh /tmp/finish.sh",
	`--customize-hook=chroot "$1" env -i sh /tmp/finish.sh`,
	"--customize-hook=download /tmp/versions versions",
}

// lockedOptions make apt name a locked version that is gone. Otherwise it would leave
// an essential package out, and something else would fail for want of it.
var lockedOptions = []string{
	"--setup-hook=upload locked /locked",
	`--setup-hook=export APT_CONFIG="$MMDEBSTRAP_APT_CONFIG" && apt-get -qq update &&` +
		` xargs apt-get --simulate install <"$1/locked" >/dev/null && rm "$1/locked"`,
}

// bootstrapSteps names the lines of mmdebstrap and of finish.sh that begin a step.
var bootstrapSteps = map[string]string{
	"I: downloading packages with apt...":                   "Debian: downloading the base system",
	"I: installing essential packages...":                   "Debian: installing the base system",
	"I: installing remaining packages inside the chroot...": "Debian: installing the recipe's packages",
	"finish: staging":                                       "putting the root together",
	"finish: compiling":                                     "conda: compiling Python's modules",
	"finish: PyPy":                                          "Debian: compiling PyPy's modules",
	"I: creating tarball...":                                "packing",
}

// bootstrap writes Debian's root, with the stage laid over it, and returns its packages.
func (b *build) bootstrap(ctx context.Context, staged *os.File, root io.Writer) (map[string]string, error) {
	b.progress.Step("Debian: reading the package lists")
	mirrors, err := b.configureApt(ctx)
	if err != nil {
		return nil, err
	}
	argv := append([]string{"mmdebstrap"}, bootstrapOptions...)
	if len(b.locked.Debian) > 0 {
		argv = append(argv, lockedOptions...)
	}
	if len(mirrors) > 0 {
		argv = append(argv, "--skip=check/signed-by") // The sources name their key.
	}
	for _, spec := range b.recipe.Debian.Packages {
		argv = append(argv, "--include="+spec)
	}
	// Subordinate IDs cannot enter the work folder.
	scratch := filepath.Dir(b.outer)
	if b.asRoot {
		scratch = b.dir
	}
	err = b.run(ctx, tool{
		argv: append(append(argv, "--", b.recipe.Debian.Suite, "-"), mirrors...), stdout: root, extra: []*os.File{staged},
		env:  append(inherited(), "TMPDIR="+scratch, "SOURCE_DATE_EPOCH=946684800"),
		step: func(line string) string { return bootstrapSteps[line] },
	})
	if err != nil {
		return nil, b.blameLock(err)
	}
	list, err := b.read("versions")
	if err != nil {
		return nil, err
	}
	versions := map[string]string{}
	for line := range strings.Lines(string(list)) {
		name, version, _ := strings.Cut(strings.TrimSpace(line), " ")
		versions[name] = version
	}
	if len(b.locked.Debian) > 0 {
		if err := samePackages("Debian", b.locked.Debian, versions); err != nil {
			return nil, b.blameLock(err)
		}
	}
	return versions, nil
}

// configureApt writes the files that the hooks name, and returns mmdebstrap's arguments for the mirrors.
func (b *build) configureApt(ctx context.Context) (mirrors []string, err error) {
	debian := b.recipe.Debian
	if debian.Mirror == "" {
		if debian.Mirror, debian.SecurityMirror, err = hostMirrors(ctx); err != nil {
			return nil, err
		}
	}
	dump, err := ask(ctx, "apt-config", "dump")
	if err != nil {
		return nil, err
	}
	if debian.Mirror == "" {
		b.progress.Step("Debian: neither the recipe nor apt names a mirror, so mmdebstrap takes its default")
	} else {
		// In a file, since every user can read a command line, and an address may hold a password.
		mirrors, err = []string{"sources.list"}, b.write("sources.list", []byte(aptSources(debian.Suite, debian.Mirror, debian.SecurityMirror)), 0o600)
	}
	return mirrors, cmp.Or(err,
		b.write("apt.conf", []byte(aptSettings(dump)), 0o600),
		b.write("pins", []byte(aptPins(b.locked.Debian)), 0o600),
		b.write("locked", []byte(aptSpecs(b.locked.Debian)), 0o600),
		b.write("finish.sh", finishScript, 0o600))
}
