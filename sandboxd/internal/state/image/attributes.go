package image

import (
	"archive/tar"
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// nobody is the highest ID in an image, and replaces those that are out of range.
const nobody = 65534

// attributes are what an entry had in its archive. The tree and the digest lack them.
type attributes struct {
	uid, gid int
	mode     int64
}

func attributesOf(h *tar.Header) attributes {
	id := func(id int) int {
		if id < 0 || id > nobody {
			return nobody
		}
		return id
	}
	a := attributes{id(h.Uid), id(h.Gid), h.Mode & 0o7777}
	if h.Typeflag == tar.TypeSymlink {
		a.mode = 0o777 // Linux has no other, whatever an archive says.
	}
	return a
}

// record is one entry of an attributes file.
type record struct {
	attributes
	path string
}

func (r record) String() string { return fmt.Sprintf("%d %d %o %s\x00", r.uid, r.gid, r.mode, r.path) }

func parseRecord(text string) (record, error) {
	if fields := strings.SplitN(strings.TrimSuffix(text, "\x00"), " ", 4); len(fields) == 4 {
		uid, _ := strconv.ParseUint(fields[0], 10, 16)
		gid, _ := strconv.ParseUint(fields[1], 10, 16)
		mode, _ := strconv.ParseUint(fields[2], 8, 12)
		// A number that did not parse does not print the same.
		if r := (record{attributes{int(uid), int(gid), int64(mode)}, fields[3]}); r.String() == text {
			return r, nil
		}
	}
	return record{}, fmt.Errorf("its attributes are damaged at %.80q; import it again", text)
}

// recordsOf lists the attributes of the sorted paths. It returns nil if they say no more than
// the tree does. That is so in the export of an image that has none, whose import must neither
// make a workspace read-only nor replace the attributes of the original archive.
func recordsOf(paths []string, entries map[string]*entry) []record {
	var records []record
	plain := true
	for _, name := range paths {
		if name == "." || covered(name) {
			continue
		}
		e := entries[name]
		plain = plain && e.original.uid == 0 && e.original.gid == 0 && (e.kind == symlink || e.original.mode == int64(e.mode))
		records = append(records, record{e.original, name})
	}
	if plain {
		return nil
	}
	return records
}

// attributeReader looks up each path of a tree once. A walk's order differs only a little from
// the file's, so few records wait in memory, however many callers export at once.
type attributeReader struct {
	from *bufio.Reader
	// last is the path of the last record read.
	last  string
	ahead map[string]attributes
}

func newAttributeReader(r io.Reader) *attributeReader {
	return &attributeReader{from: bufio.NewReader(r), ahead: map[string]attributes{}}
}

func (r *attributeReader) take(path string) (a attributes, found bool, err error) {
	for r.last < path {
		text, err := r.from.ReadString(0)
		if err == io.EOF && text == "" {
			break
		} else if err != nil && err != io.EOF {
			return a, false, err
		}
		next, err := parseRecord(text)
		if err != nil {
			return a, false, err
		}
		r.last, r.ahead[next.path] = next.path, next.attributes
	}
	a, found = r.ahead[path]
	delete(r.ahead, path)
	return a, found, nil
}
