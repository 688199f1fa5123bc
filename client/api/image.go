package api

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"time"
)

const (
	// MaxImageTagBytes bounds the length of a tag.
	MaxImageTagBytes = 128
	// MaxImageTags bounds the tags of one image.
	MaxImageTags = 256
	// MinImagePrefix is the fewest digits of a digest that name an image.
	MinImagePrefix = 12
)

var (
	imageTagPattern    = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*(/[a-z0-9][a-z0-9._-]*)*(:[A-Za-z0-9_][A-Za-z0-9._-]*)?$`)
	imagePrefixPattern = regexp.MustCompile(`^(sha256:)?[0-9a-f]{12,64}$`)
)

// Image is a read-only root file system that programs can run in.
type Image struct {
	Digest ImageDigest `json:"digest"`
	// Tags are sorted.
	Tags []string `json:"tags"`
	// Size sums the lengths of the files.
	Size Size `json:"size"`
	// Entries counts the files, directories and links.
	Entries int `json:"entries"`
	// ImportedAt is when this daemon first got the image.
	ImportedAt time.Time `json:"imported_at"`
}

// ImageList is the reply of GET /v1/images, newest first.
type ImageList struct {
	Images []Image `json:"images"`
}

// ImageTag is the body of POST /v1/images/{ref}/tags.
type ImageTag struct {
	Tag string `json:"tag"`
}

// ImageMode returns the permissions that runs see, and a digest covers, of a file or directory that
// was imported with mode. It keeps two facts: whether others may use it, and whether it is executable.
func ImageMode(mode int64, isDir bool) fs.FileMode {
	normal := fs.FileMode(0o444)
	if isDir || mode&0o111 != 0 {
		normal = 0o555
	}
	if mode&0o005 == 0 {
		normal &= 0o700
	}
	return normal
}

// CheckImageTag says why tag cannot be one, if it cannot.
func CheckImageTag(tag string) error {
	switch {
	case len(tag) > MaxImageTagBytes:
		return fmt.Errorf("%.40q is longer than %d bytes", tag, MaxImageTagBytes)
	case strings.HasPrefix(tag, "sha256:") || imagePrefixPattern.MatchString(tag):
		return fmt.Errorf("%q would pass for a digest", tag)
	case !imageTagPattern.MatchString(tag):
		return fmt.Errorf("%q is not a lower-case name with an optional version, such as contest:2026", tag)
	}
	return nil
}

// CheckImageRef says why ref is neither a tag, a digest nor the start of one, if it is not.
func CheckImageRef(ref string) error {
	if imagePrefixPattern.MatchString(ref) || CheckImageTag(ref) == nil {
		return nil
	}
	return fmt.Errorf("%.140q is neither a tag such as contest:2026 nor %d to 64 digits of a digest", ref, MinImagePrefix)
}
