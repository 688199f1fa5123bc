package tree

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"hash/crc32"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"testing"
)

// archive writes the headers as they are, each with the same raw content.
func archive(t testing.TB, raw []byte, headers ...zip.FileHeader) []byte {
	var buf bytes.Buffer
	z := zip.NewWriter(&buf)
	for _, h := range headers {
		h.CompressedSize64 = uint64(len(raw))
		w, err := z.CreateRaw(&h)
		if err == nil {
			_, err = w.Write(raw)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := z.Close(); err != nil {
		t.Fatal(err)
	}
	return buf.Bytes()
}

func read(data []byte) (*Node, error) { return ReadZip(bytes.NewReader(data), int64(len(data))) }

func TestUnsafeZipsAreRefused(t *testing.T) {
	many := make([]zip.FileHeader, MaxEntries+1)
	for i := range many {
		many[i].Name = strconv.Itoa(i)
	}
	for _, c := range []struct {
		want    string
		headers []zip.FileHeader
	}{
		{"outside", []zip.FileHeader{{Name: "a/../../b"}}},
		{"outside", []zip.FileHeader{{Name: `..\b`}}},
		{"outside", []zip.FileHeader{{Name: "/b"}}},
		{"outside", []zip.FileHeader{{Name: `C:\b`}}},
		{"two entries", []zip.FileHeader{{Name: "a/b"}, {Name: `./a\b`}}},
		{"two entries", []zip.FileHeader{{Name: "a"}, {Name: "a/b"}}},
		{"encrypted", []zip.FileHeader{{Name: "a", Flags: 1}}},
		{"method 14", []zip.FileHeader{{Name: "a", Method: 14}}},
		{"folders deep", []zip.FileHeader{{Name: strings.Repeat("a/", 40) + "b"}}},
		{"more than 4 GiB", []zip.FileHeader{{Name: "a", UncompressedSize64: 3 << 30}, {Name: "b", UncompressedSize64: 3 << 30}}},
		{"more than 4 GiB", []zip.FileHeader{{Name: "a", UncompressedSize64: 1 << 63}}},
		{"more than 100000 files", many},
	} {
		if _, err := read(archive(t, nil, c.headers...)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.headers[0].Name, err, c.want)
		}
	}
}

func TestAnEntryCannotExpandPastItsDeclaredSize(t *testing.T) {
	var raw bytes.Buffer
	w, _ := flate.NewWriter(&raw, flate.BestSpeed)
	_, _ = w.Write(make([]byte, 1<<20))
	_ = w.Close()
	root, err := read(archive(t, raw.Bytes(), zip.FileHeader{Name: "a", Method: zip.Deflate, UncompressedSize64: 10}))
	if err != nil {
		t.Fatal(err)
	}
	r, err := root.Child("a").Open()
	if err != nil {
		t.Fatal(err)
	}
	if n, err := io.Copy(io.Discard, r); err == nil || n > 10 {
		t.Errorf("read %d bytes, %v", n, err)
	}
}

func TestNamesInCodePagesAreDecoded(t *testing.T) {
	field := append(binary.LittleEndian.AppendUint32([]byte{0x75, 0x70, 7, 0, 1}, crc32.ChecksumIEEE([]byte("\xef"))), "я"...)
	root, err := read(archive(t, nil, zip.FileHeader{Name: "caf\x82"}, zip.FileHeader{Name: "\xef", Extra: field}))
	if err != nil || root.Child("café") == nil || root.Child("я") == nil {
		t.Errorf("got %+v, %v", root, err)
	}
}

func FuzzZipPathsStayInside(f *testing.F) {
	link := zip.FileHeader{Name: "d/l", UncompressedSize64: 1}
	link.SetMode(fs.ModeSymlink)
	f.Add(archive(f, []byte("a"), zip.FileHeader{Name: `d\a`, UncompressedSize64: 1}, link))
	f.Add(archive(f, nil, zip.FileHeader{Name: "../a"}))
	f.Fuzz(func(t *testing.T, data []byte) {
		root, _ := read(data)
		for _, n := range root.Files() {
			if content, _ := n.Read(1 << 16); !fs.ValidPath(n.Path) || int64(len(content)) > n.Size {
				t.Errorf("%q has %d bytes of %d", n.Path, len(content), n.Size)
			}
		}
	})
}
