package image

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

const (
	maxPathBytes   = 1024
	maxNameBytes   = 255
	maxTargetBytes = 4095
	maxDepth       = 64
)

type kind byte

const (
	directory kind = 'd'
	file      kind = 'f'
	symlink   kind = 'l'
	// hardLink lasts until the archive ends, since its target may come later.
	hardLink kind = 'h'
)

// entry is one path of an image.
type entry struct {
	kind kind
	mode fs.FileMode
	// original is not in the digest.
	original attributes
	// content is a file's hash in hexadecimal, or a link's target.
	content string
	size    int64
	// time is what the entry has on disk, and archived what it had in the archive.
	time, archived int64
	// sourceTime is the time that a compiled Python file expects of its source, or 0.
	sourceTime int64
}

// cleanPath returns a name from the archive relative to the image's top, which is ".".
func cleanPath(name string) (string, error) {
	var parts []string
	for part := range strings.SplitSeq(name, "/") {
		switch {
		case part == "" || part == ".":
			continue
		case part == "..":
			return "", badEntry(name, `has ".." in its path`)
		case len(part) > maxNameBytes:
			return "", refuse.Request(api.CodeTooLarge, "the archive's entry %.200q has a name of more than %d bytes", name, maxNameBytes)
		case len(parts) == maxDepth:
			return "", refuse.Request(api.CodeTooLarge, "the archive's entry %.200q is more than %d levels deep", name, maxDepth)
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return ".", nil
	}
	clean := strings.Join(parts, "/")
	if len(clean) > maxPathBytes {
		return "", refuse.Request(api.CodeTooLarge, "the archive's entry %.200q has a path of more than %d bytes", name, maxPathBytes)
	}
	return clean, nil
}

// covered reports whether a box's own mounts hide the path.
func covered(path string) bool {
	top, _, _ := strings.Cut(path, "/")
	return slices.Contains(rootfs.MountPoints(), top)
}

func badEntry(name, format string, args ...any) error {
	return refuse.Request(api.CodeInvalidRequest, "the archive's entry %.200q %s", name, fmt.Sprintf(format, args...))
}

// digestOf hashes the entries in the order of paths. Records hold these digests for
// years, so the encoding must never change. No path or target can contain a NUL.
func digestOf(paths []string, entries map[string]*entry) api.ImageDigest {
	hash := sha256.New()
	_, _ = fmt.Fprint(hash, "sandboxd image 1\x00") // A hash takes every write.
	for _, path := range paths {
		e := entries[path]
		_, _ = fmt.Fprintf(hash, "%c %o %d %s\x00%s\x00", e.kind, uint32(e.mode), e.time, path, e.content)
	}
	return api.ImageDigest(digestPrefix + hex.EncodeToString(hash.Sum(nil)))
}
