package imagesource

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	whiteout = ".wh."
	opaque   = ".wh..wh..opq"
)

// node is a file, a symbolic link or a directory. Hard links share one, so
// each keeps its content whatever a later layer does to the others.
type node struct {
	attributes
	kind     byte
	target   string
	content  *io.SectionReader
	children map[string]*node
}

// attributes are what an import keeps of an entry, besides its content.
type attributes struct {
	uid, gid    int
	mode, mtime int64
}

func newDirectory() *node {
	return &node{kind: tar.TypeDir, attributes: attributes{mode: 0o755}, children: map[string]*node{}}
}

// change is one entry of a layer.
type change struct {
	dir  []string
	name string
	node *node
}

// splitPath returns the parts of an entry's name, and none for the root.
func splitPath(name string) ([]string, error) {
	parts := slices.DeleteFunc(strings.Split(name, "/"), func(part string) bool { return part == "" || part == "." })
	if slices.Contains(parts, "..") {
		return nil, fmt.Errorf("the path %q contains \"..\"", name)
	}
	return parts, nil
}

// hide applies a whiteout. It follows no link: where a layer puts an opaque
// directory in a link's place, the link's target must keep its files.
func (n *node) hide(dir []string, name string) {
	for _, part := range dir {
		if n = n.children[part]; n == nil {
			return
		}
	}
	if name == opaque {
		clear(n.children)
	} else {
		delete(n.children, strings.TrimPrefix(name, whiteout))
	}
}

// directory finds or makes a directory, and follows links as if n were the root.
func (n *node) directory(parts []string) (*node, error) {
	trail := []*node{n}
	for links := 0; len(parts) > 0; {
		part, at := parts[0], trail[len(trail)-1]
		parts = parts[1:]
		switch child := at.children[part]; {
		case part == "" || part == ".":
		case part == "..":
			trail = trail[:max(1, len(trail)-1)]
		case child == nil:
			at.children[part] = newDirectory()
			trail = append(trail, at.children[part])
		case child.kind == tar.TypeDir:
			trail = append(trail, child)
		case child.kind != tar.TypeSymlink:
			return nil, fmt.Errorf("%q is not a directory", part)
		default:
			if links++; links > maxLinks {
				return nil, errors.New("too many levels of symbolic links")
			}
			if path.IsAbs(child.target) {
				trail = trail[:1]
			}
			parts = slices.Concat(strings.Split(child.target, "/"), parts)
		}
	}
	return trail[len(trail)-1], nil
}

func (n *node) apply(c change) error {
	dir, err := n.directory(c.dir)
	if err != nil {
		return err
	}
	switch old := dir.children[c.name]; {
	case c.node.kind == tar.TypeLink:
		dir.children[c.name], err = n.linked(c.node.target)
	case c.node.kind == tar.TypeDir && old != nil && old.kind == tar.TypeDir:
		old.attributes = c.node.attributes
	default:
		dir.children[c.name] = c.node
	}
	return err
}

// linked returns what a hard link names.
func (n *node) linked(target string) (*node, error) {
	parts, err := splitPath(target)
	if err != nil {
		return nil, err
	}
	if last := len(parts) - 1; last >= 0 {
		dir, err := n.directory(parts[:last])
		if err != nil {
			return nil, err
		}
		if found := dir.children[parts[last]]; found != nil && found.kind != tar.TypeDir {
			return found, nil
		}
	}
	return nil, fmt.Errorf("it is a hard link to %q, which is not a file of the image", target)
}

// write packs what is below n in the order of the names, without devices and
// FIFOs. written has the first name of each file.
func (n *node) write(w *tar.Writer, dir string, written map[*node]string) error {
	for _, name := range slices.Sorted(maps.Keys(n.children)) {
		child := n.children[name]
		header := child.header(path.Join(dir, name))
		header.Typeflag = child.kind
		switch first, again := written[child]; {
		case len(header.Name) > maxPathBytes:
			return fmt.Errorf("%.60q has a path of more than %d bytes", header.Name, maxPathBytes)
		case again:
			header.Typeflag, header.Linkname = tar.TypeLink, first
		case child.kind == tar.TypeReg:
			header.Size, written[child] = child.content.Size(), header.Name
		case child.kind == tar.TypeSymlink:
			header.Linkname = child.target
		case child.kind != tar.TypeDir:
			continue
		}
		err := w.WriteHeader(header)
		if err == nil && header.Size > 0 {
			_, err = io.Copy(w, child.content)
		}
		if err != nil {
			return fmt.Errorf("pack %q: %w", header.Name, err)
		}
		if err := child.write(w, header.Name, written); err != nil {
			return err
		}
	}
	return nil
}

func (a attributes) header(name string) *tar.Header {
	return &tar.Header{Name: name, Uid: a.uid, Gid: a.gid, Mode: a.mode & 0o7777, ModTime: time.Unix(a.mtime, 0)}
}

// produceTar ends the tar only if fill succeeds, so that a part of an image
// cannot pass for the whole.
func produceTar(ctx context.Context, fill func(*tar.Writer) error) (io.Reader, func()) {
	return produce(ctx, func(w io.Writer) error {
		buffered := bufio.NewWriterSize(w, 1<<18)
		archive := tar.NewWriter(buffered)
		if err := fill(archive); err != nil {
			return err
		}
		return errors.Join(archive.Close(), buffered.Flush())
	})
}
