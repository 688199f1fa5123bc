package judge0

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	maxExtractBytes = 10 << 20
	maxZipEntries   = 500
)

// unzip reads an archive, which may be empty, into memory. No name touches a file
// system here. source is the name that the program itself takes.
func unzip(data []byte, source string) (map[string]api.Source, error) {
	files := map[string]api.Source{}
	if len(data) == 0 {
		return files, nil
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("is not a usable zip archive: %w", err)
	}
	if len(archive.File) > maxZipEntries {
		return nil, fmt.Errorf("has %d entries; the most is %d", len(archive.File), maxZipEntries)
	}
	room := int64(maxExtractBytes)
	for _, entry := range archive.File {
		name := strings.TrimPrefix(entry.Name, "./")
		_, twice := files[name]
		switch {
		case entry.Mode().IsDir():
			continue
		case !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, "\\\x00") || len(name) > api.MaxNameBytes:
			return nil, fmt.Errorf("%.80q is not a relative name inside the archive", entry.Name)
		case !entry.Mode().IsRegular():
			return nil, fmt.Errorf("%.80q is not a regular file", name)
		case twice || name == source:
			return nil, fmt.Errorf("%.80q is the name of the source code or of another file", name)
		}
		content, err := readEntry(entry, room+1)
		if err != nil {
			return nil, fmt.Errorf("read %.80q: %w", name, err)
		}
		if room -= int64(len(content)); room < 0 {
			return nil, fmt.Errorf("unpacks to more than %d KB", maxExtractBytes>>10)
		}
		// As text, control characters would grow sixfold on the way to the daemon.
		files[name] = api.Source{Base64: content, Executable: entry.Mode()&0o100 != 0}
	}
	for name := range files {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, clash := files[dir]; clash || dir == source {
				return nil, fmt.Errorf("%.80q is both a file and a folder", dir)
			}
		}
	}
	return files, nil
}

func readEntry(entry *zip.File, most int64) ([]byte, error) {
	r, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	return io.ReadAll(io.LimitReader(r, most))
}
