package image

import (
	"archive/tar"
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path"
	"syscall"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

// unpacker fills an empty directory. It knows every path in there, creates each only
// once and only in a real directory, and so never follows a link. The os.Root would
// confine it even if it did.
type unpacker struct {
	ctx     context.Context
	opts    Options
	in      *stream
	root    *os.Root
	entries map[string]*entry
	// seen counts the entries that are left out too.
	seen int
	// charged counts the bytes that are left out too, which size does not.
	charged, size int64
	buffer        []byte
}

// unpacked is an image that is not in the store yet.
type unpacked struct {
	api.Image
	records []record
}

// unpack returns once the image in dir is complete.
func unpack(ctx context.Context, archive io.Reader, dir string, opts Options) (unpacked, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return unpacked{}, err
	}
	defer func() { _ = root.Close() }()
	u := &unpacker{
		ctx: ctx, opts: opts, root: root, buffer: make([]byte, chunkBytes),
		in:      &stream{ctx: ctx, from: bufio.NewReaderSize(archive, chunkBytes), left: maxPadding},
		entries: map[string]*entry{".": {kind: directory, mode: 0o555, time: fixedTime}},
	}
	if err := u.readAll(); err != nil {
		return unpacked{}, err
	}
	if len(u.entries) == 1 {
		return unpacked{}, refuse.Request(api.CodeInvalidRequest, "the archive holds nothing that a box would see")
	}
	for _, name := range rootfs.MountPoints() {
		if err := root.Mkdir(name, 0o700); err != nil {
			return unpacked{}, err
		}
		u.entries[name] = &entry{kind: directory, mode: 0o555, time: fixedTime}
	}
	return u.finish()
}

func (u *unpacker) readAll() error {
	reader := tar.NewReader(u.in)
	for {
		header, err := reader.Next()
		if err == io.EOF {
			return u.in.finish(u.buffer)
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) { // cleanPath judges those.
			return u.in.explain(err)
		}
		if err := u.add(header, reader); err != nil {
			return err
		}
	}
}

func (u *unpacker) add(h *tar.Header, content io.Reader) error {
	name, err := cleanPath(h.Name)
	if err != nil {
		return err
	}
	// The size of a sparse file includes its holes.
	if err := u.charge(max(h.Size, 0)); err != nil {
		return err
	}
	u.in.left += max(h.Size, 0) + headerAllowance
	e := &entry{time: fixedTime, archived: h.ModTime.Unix(), original: attributesOf(h)}
	switch h.Typeflag {
	case tar.TypeChar, tar.TypeBlock, tar.TypeFifo, tar.TypeXGlobalHeader:
		return u.count()
	case tar.TypeDir:
		e.kind, e.mode = directory, api.ImageMode(h.Mode, true)
	case tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont:
		e.kind, e.mode, e.size = file, api.ImageMode(h.Mode, false), h.Size
	case tar.TypeSymlink:
		e.kind, e.content = symlink, h.Linkname
		if e.content == "" || len(e.content) > maxTargetBytes {
			return badEntry(name, "is a link whose target does not have 1 to %d bytes", maxTargetBytes)
		}
	case tar.TypeLink:
		e.kind = hardLink
		if e.content, err = cleanPath(h.Linkname); err != nil {
			return badEntry(name, "is a hard link to %.200q, which cannot be a path in the image", h.Linkname)
		}
	default:
		return badEntry(name, "has the unknown type %q", h.Typeflag)
	}
	if covered(name) || name == "." && e.kind == directory {
		return u.count()
	}
	return u.place(name, e, content)
}

// place records an entry, and creates it after the directories that lead to it.
func (u *unpacker) place(name string, e *entry, content io.Reader) error {
	if err := u.count(); err != nil {
		return err
	}
	if old := u.entries[name]; old != nil {
		if old.kind != directory || e.kind != directory {
			return badEntry(name, "comes twice, or has entries below it and is not a directory")
		}
		old.mode, old.original = e.mode, e.original
		return nil
	}
	dir := path.Dir(name)
	if parent := u.entries[dir]; parent == nil {
		if err := u.place(dir, &entry{kind: directory, mode: 0o555, time: fixedTime, original: attributes{mode: 0o755}}, nil); err != nil {
			return err
		}
	} else if parent.kind != directory {
		return badEntry(dir, "is a link or a file, and cannot hold %.200q", name)
	}
	u.entries[name] = e
	return u.create(name, e, content)
}

func (u *unpacker) create(name string, e *entry, content io.Reader) error {
	if err := u.needRoom(e.size); err != nil {
		return err
	}
	switch e.kind {
	case directory:
		return u.root.Mkdir(name, 0o700)
	case symlink:
		return u.root.Symlink(e.content, name)
	case file:
		f, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		return errors.Join(u.fill(f, e, content), f.Close())
	}
	return nil
}

func (u *unpacker) fill(f *os.File, e *entry, content io.Reader) error {
	hash := sha256.New()
	for left := e.size; left > 0; {
		chunk := u.buffer[:min(left, chunkBytes)]
		if _, err := io.ReadFull(content, chunk); err != nil {
			return u.in.explain(err)
		}
		if left == e.size {
			e.sourceTime = sourceTimeOf(chunk)
		} else if err := u.needRoom(left); err != nil { // Others write to the disk too.
			return err
		}
		if _, err := io.MultiWriter(f, hash).Write(chunk); err != nil {
			return err
		}
		left -= int64(len(chunk))
	}
	e.content = hex.EncodeToString(hash.Sum(nil))
	u.size += e.size
	return nil
}

func (u *unpacker) count() error {
	if u.seen++; u.seen > u.opts.MaxEntries {
		return refuse.Request(api.CodeTooLarge, "the archive has more than %d entries (images.max_entries)", u.opts.MaxEntries)
	}
	return nil
}

func (u *unpacker) charge(bytes int64) error {
	if bytes > int64(u.opts.MaxSize)-u.charged {
		return refuse.Request(api.CodeTooLarge, "the archive unpacks to more than %v (images.max_size)", u.opts.MaxSize)
	}
	u.charged += bytes
	return nil
}

// needRoom also notices a cancellation while nothing is being read, as in a hole.
func (u *unpacker) needRoom(bytes int64) error {
	if err := u.ctx.Err(); err != nil || u.opts.Room == nil {
		return err
	}
	room, err := u.opts.Room()
	if err == nil && int64(room) <= bytes {
		err = syscall.ENOSPC
	}
	return err
}
