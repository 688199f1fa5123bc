package gojudge

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

const (
	// maxInlineSource is the largest file that is cheaper to send each time than to store.
	maxInlineSource = 16 << 10
	maxRemembered   = 16384
	// settleTime outlasts the coarsest clock of a file system. A file that changed more
	// recently could change again and keep its times.
	settleTime = 2 * time.Second
)

// sources reads the files that requests name by src, and remembers which the daemon has.
type sources struct {
	mu       sync.Mutex
	uploaded map[fileVersion]api.FileID
}

// fileVersion changes whenever a file's content does. Nobody can set the change time back.
type fileVersion struct {
	device, inode uint64
	size          int64
	changed       syscall.Timespec
}

func (s *sources) read(ctx context.Context, daemon *client.Client, dirs []string, name string) (api.Source, error) {
	if name == os.DevNull {
		return api.Text(""), nil
	}
	file, err := openBelow(dirs, name)
	if err != nil {
		return api.Source{}, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return api.Source{}, err
	}
	if !info.Mode().IsRegular() {
		return api.Source{}, invalid("src %.200q is not a regular file", name)
	}
	if info.Size() <= maxInlineSource {
		data, err := io.ReadAll(io.LimitReader(file, info.Size()))
		return api.Bytes(data), err
	}
	stat := info.Sys().(*syscall.Stat_t)
	version := fileVersion{stat.Dev, stat.Ino, stat.Size, stat.Ctim}
	if id := s.lookUp(version); id != "" {
		return api.Stored(id), nil
	}
	settled := time.Since(time.Unix(stat.Ctim.Unix())) > settleTime
	stored, err := daemon.Upload(ctx, file)
	if err == nil && settled {
		s.remember(version, stored.ID)
	}
	return api.Stored(stored.ID), err
}

// openBelow opens a file in one of dirs. No link may lead out of that folder.
func openBelow(dirs []string, name string) (*os.File, error) {
	failure := invalid("src %.200q is not below a folder that the gateway's --src-dir or the token's src_dirs lists", name)
	for _, dir := range dirs {
		relative, err := filepath.Rel(dir, name)
		if err != nil || !filepath.IsLocal(relative) {
			continue
		}
		root, err := os.OpenRoot(dir)
		if err == nil {
			var file *os.File
			// Without O_NONBLOCK, opening a FIFO would wait for a writer.
			file, err = root.OpenFile(relative, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
			if _ = root.Close(); err == nil {
				return file, nil
			}
		}
		failure = invalid("src %.200q: %.300v", name, err)
	}
	return nil, failure
}

func (s *sources) lookUp(version fileVersion) api.FileID {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.uploaded[version]
}

func (s *sources) remember(version fileVersion, id api.FileID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.uploaded == nil || len(s.uploaded) >= maxRemembered {
		s.uploaded = map[fileVersion]api.FileID{}
	}
	s.uploaded[version] = id
}

// forget has every file uploaded again at its next use.
func (s *sources) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.uploaded = nil
}
