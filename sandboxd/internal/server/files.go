package server

import (
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/retention"
	"github.com/sandboxd/sandboxd/sandboxd/internal/store"
)

// downloadChunk is how much a client must take within each stall time-out.
const downloadChunk = 1 << 20

func (s *Server) fileRoutes() {
	s.route("/v1/files", methods{http.MethodPost: s.postFile})
	s.route("/v1/files/{id}", methods{http.MethodGet: s.getFile, http.MethodDelete: s.deleteFile})
}

func (s *Server) postFile(w http.ResponseWriter, r *http.Request) error {
	if api.Size(r.ContentLength) > s.cfg.MaxFile {
		return s.storeRefusal(store.ErrTooLarge, "")
	}
	file, err := s.cfg.Store.Put(s.body(w, r))
	if err != nil {
		return s.storeRefusal(err, "")
	}
	return s.reply(w, http.StatusOK, file)
}

func (s *Server) getFile(w http.ResponseWriter, r *http.Request) error {
	id := api.FileID(r.PathValue("id"))
	handle, err := s.cfg.Store.Get(id)
	if err != nil {
		return s.storeRefusal(err, id)
	}
	defer func() { _ = handle.Close() }()
	left := int64(handle.Size())
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.FormatInt(left, 10))
	s.extendWrite(w)
	for r.Method != http.MethodHead && left > 0 {
		if left <= downloadChunk {
			// A client that has the last byte may delete the file at once.
			handle.Unpin()
		}
		n, err := io.CopyN(w, handle.File(), min(left, downloadChunk))
		if err != nil {
			// The status has gone out. The client sees a body shorter than promised.
			s.cfg.Log.Warn("download broken off", "id", id, "error", err)
			break
		}
		left -= n
		s.extendWrite(w)
	}
	return nil
}

func (s *Server) deleteFile(w http.ResponseWriter, r *http.Request) error {
	id := api.FileID(r.PathValue("id"))
	if err := s.cfg.Keeper.DeleteFile(id); err != nil {
		return s.storeRefusal(err, id)
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// storeRefusal puts the store's errors in the API's terms, and leaves others alone.
func (s *Server) storeRefusal(err error, id api.FileID) error {
	switch {
	case errors.Is(err, store.ErrInvalidID):
		return &api.Error{Code: api.CodeInvalidRequest, Field: "id", Message: "id: " + store.ErrInvalidID.Error()}
	case errors.Is(err, store.ErrNotFound):
		return refuse(api.CodeNotFound, "%s is not in the store", id)
	case errors.Is(err, store.ErrInUse):
		return refuse(api.CodeInUse, "%s is in use by a run, a submission or a download", id)
	case errors.Is(err, retention.ErrOnRecord):
		return refuse(api.CodeInUse, "%s belongs to a submission's record; it goes when the record expires or its tenant is erased", id)
	case errors.Is(err, store.ErrTooLarge):
		return refuse(api.CodeTooLarge, "the file is larger than %d bytes", s.cfg.MaxFile)
	case errors.Is(err, store.ErrDiskFull):
		s.cfg.Log.Error("upload failed", "error", err)
		return refuse(api.CodeDiskFull, "%v", store.ErrDiskFull)
	}
	return err
}
