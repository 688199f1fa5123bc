package gojudge

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

func (s *service) table(ctx context.Context) *table { return s.tables[gateway.CallerOf(ctx)] }

// keep gives content an id.
func (s *service) keep(ctx context.Context, name string, c content) (id string, err error) {
	if len(name) > api.MaxNameBytes {
		return "", invalid("a file's name has %d bytes; the most is %d", len(name), api.MaxNameBytes)
	}
	if c.partial || !s.table(ctx).hasRoomInline(api.Size(len(c.inline))) {
		if c, err = c.store(ctx, s.daemon); err != nil {
			return "", err
		}
	}
	return s.table(ctx).add(name, c, time.Now())
}

func (s *service) listFiles(w http.ResponseWriter, r *http.Request) error {
	gateway.WriteJSON(w, http.StatusOK, s.table(r.Context()).names())
	return nil
}

// addFile streams the form's part "file" to the daemon, whose files.max_size bounds it.
func (s *service) addFile(w http.ResponseWriter, r *http.Request) error {
	catalog, err := s.core.Catalog(r.Context())
	if err != nil {
		return err
	}
	r.Body = http.MaxBytesReader(w, r.Body, int64(catalog.Status.MaxFile+s.core.Config.MaxBody))
	form, err := r.MultipartReader()
	if err != nil {
		return invalid("the body must be a multipart form: %v", err)
	}
	for {
		part, err := form.NextPart()
		if err != nil {
			return invalid(`the form needs a part named "file": %v`, err)
		}
		if part.FormName() != "file" {
			continue
		}
		body := &notingReader{r: part}
		stored, err := s.daemon.Upload(r.Context(), body)
		if err != nil {
			if failure := body.failure.Load(); failure != nil {
				return invalid("the file did not arrive whole: %v", *failure)
			}
			return err
		}
		id, err := s.keep(r.Context(), part.FileName(), content{stored: stored.ID, size: stored.Size})
		if err == nil {
			gateway.WriteJSON(w, http.StatusOK, id)
		}
		return err
	}
}

// notingReader tells the caller's fault from the daemon's when an upload fails.
type notingReader struct {
	r       io.Reader
	failure atomic.Pointer[error]
}

func (n *notingReader) Read(p []byte) (int, error) {
	count, err := n.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		n.failure.Store(&err)
	}
	return count, err
}

func noSuchFile() error { return refusal{http.StatusNotFound, "there is no file with this id"} }

func (s *service) getFile(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	kept, found := s.table(ctx).get(r.PathValue("id"))
	if !found {
		return noSuchFile()
	}
	data, err := kept.open(ctx, s.daemon)
	if err != nil {
		return err
	}
	defer func() { _ = data.Close() }()
	// Never by the name's extension, which would let a program's output be a web page.
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": kept.name}))
	w.Header().Set("Content-Length", strconv.FormatInt(int64(kept.size), 10))
	if _, err := io.Copy(w, data); err != nil {
		s.abort(ctx, err)
	}
	return nil
}

func (s *service) deleteFile(_ http.ResponseWriter, r *http.Request) error {
	if !s.table(r.Context()).remove(r.PathValue("id")) {
		return noSuchFile()
	}
	return nil
}
