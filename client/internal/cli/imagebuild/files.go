package imagebuild

import (
	"archive/tar"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
)

// Files has a short hash of each entry of an image, by path. It only explains why two digests
// differ: the digest is what identifies an image.
type Files map[string]string

// ListFiles reads an exported image. It hashes only what the digest covers.
func ListFiles(export io.Reader) (Files, error) {
	files := Files{}
	for archive := tar.NewReader(export); ; {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		if h.Typeflag == tar.TypeLink {
			files[fileKey(h.Name)] = files[fileKey(h.Linkname)]
			continue
		}
		if h.Typeflag != tar.TypeSymlink {
			h.Mode = int64(api.ImageMode(h.Mode, h.Typeflag == tar.TypeDir))
		}
		sum := sha256.New()
		_, _ = fmt.Fprintf(sum, "%c %o %d %s\x00", h.Typeflag, h.Mode, h.ModTime.Unix(), h.Linkname) // A hash takes every write.
		if _, err := io.Copy(sum, archive); err != nil {
			return nil, err
		}
		files[fileKey(h.Name)] = fmt.Sprintf("%.6x", sum.Sum(nil))
	}
}

// fileKey escapes a name, which may hold bytes that TOML cannot.
func fileKey(name string) string {
	quoted := strconv.Quote("/" + strings.TrimSuffix(name, "/"))
	return quoted[1 : len(quoted)-1]
}

// Difference is a file or a package that is not as the lock has it.
type Difference struct {
	// Change is "changed", "added" or "missing".
	Change string `json:"change"`
	Name   string `json:"name"`
}

// Compare lists, in the order of their names, the entries that differ from the locked ones.
func Compare(locked, built map[string]string) []Difference {
	var all []Difference
	names := slices.AppendSeq(slices.Collect(maps.Keys(locked)), maps.Keys(built))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		was, wasThere := locked[name]
		switch now, isThere := built[name]; {
		case !wasThere:
			all = append(all, Difference{"added", name})
		case !isThere:
			all = append(all, Difference{"missing", name})
		case was != now:
			all = append(all, Difference{"changed", name})
		}
	}
	return all
}

// samePackages refuses packages other than the locked ones.
func samePackages(source string, locked, got map[string]string) error {
	var lines []string
	for _, d := range Compare(locked, got) {
		lines = append(lines, fmt.Sprintf("  %s %s: locked %q, got %q", d.Change, d.Name, locked[d.Name], got[d.Name]))
	}
	if lines == nil {
		return nil
	}
	return fmt.Errorf("the packages of %s are not those of the lock:\n%s", source, strings.Join(lines, "\n"))
}
