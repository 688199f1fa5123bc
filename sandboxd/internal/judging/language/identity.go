package language

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/hostfault"
)

// Identity changes whenever the definition or one of its tools does, and names
// what is cached of them. It looks at the host's tools anew, since a package
// manager may replace them under a running daemon.
func (l *Language) Identity() string {
	sum := sha256.New()
	_, _ = sum.Write(l.digest[:])
	for _, path := range l.toolPaths() {
		_, _ = fmt.Fprintf(sum, "%q", path)
		// An installer can keep a file's size and modification time, but not its change time.
		if l.In != "" {
			continue
		}
		var info unix.Stat_t
		if err := l.statTool(path, &info); err == nil {
			_, _ = fmt.Fprintln(sum, info.Size, info.Mtim.Nano(), info.Ctim.Nano())
		} else if last := l.binaries.lastIdentity(); last != "" && hostfault.Passing(err) {
			return last // A lack of descriptors is no upgrade.
		}
	}
	identity := fmt.Sprintf("%s-%x", l.ID, sum.Sum(nil)[:16])
	if l.In != "" {
		identity += "@" + string(l.In)
	}
	return identity
}

// ImageOf returns the image that an Identity belongs to, if any.
func ImageOf(identity string) api.ImageDigest {
	_, digest, _ := strings.Cut(identity, "@")
	return api.ImageDigest(digest)
}

func (l *Language) toolPaths() []string {
	var paths []string
	for _, name := range slices.Sorted(maps.Keys(l.tools)) {
		paths = append(paths, l.tools[name].path)
	}
	return paths
}

// hashCache has the hash of the tools as they were at one Identity.
type hashCache struct {
	mu       sync.Mutex
	identity string
	hash     api.Digest
}

func (c *hashCache) lastIdentity() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.identity
}

// Toolchain describes the definition and its tools by their content, so that equal
// ones agree on any host. identity is the current Identity. Role and Version are
// left to the caller.
func (l *Language) Toolchain(identity string) (api.Toolchain, error) {
	t := api.Toolchain{Language: l.ID, Image: l.In}
	switch {
	case l.adopted:
		t.Definition = api.DefinitionHost
	case l.In != "":
		t.Definition = api.DefinitionImage
	default:
		l.binaries.mu.Lock()
		defer l.binaries.mu.Unlock()
		if l.binaries.identity != identity {
			hash, err := l.hashTools()
			if err != nil {
				return t, fmt.Errorf("hash the tools of %s: %w", l.ID, err)
			}
			l.binaries.identity, l.binaries.hash = identity, hash
		}
		t.BinaryHash = l.binaries.hash
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%x %q %q", l.digest, t.Image, t.BinaryHash))
	t.Identity = fmt.Sprintf("%s-%x", l.ID, sum[:16])
	return t, nil
}

func (l *Language) statTool(path string, info *unix.Stat_t) error {
	file, err := l.openTool(path)
	if err != nil {
		return err
	}
	return errors.Join(unix.Fstat(int(file.Fd()), info), file.Close())
}

func (l *Language) hashTools() (api.Digest, error) {
	var hashes []byte
	paths := l.toolPaths()
	for _, path := range paths {
		file, err := l.openTool(path)
		if err != nil {
			return "", err
		}
		sum := sha256.New()
		_, err = io.Copy(sum, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return "", err
		}
		hashes = sum.Sum(hashes)
	}
	if len(paths) == 1 {
		return api.Digest(fmt.Sprintf("sha256:%x", hashes)), nil
	}
	return api.Digest(fmt.Sprintf("sha256:%x", sha256.Sum256(hashes))), nil
}
