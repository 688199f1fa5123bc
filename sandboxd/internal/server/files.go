package server

import (
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/retention"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// downloadChunk is how much a client must take within each stall time-out.
const downloadChunk = 1 << 20

func (s *Server) postFile(w http.ResponseWriter, r *http.Request) error {
	if api.Size(r.ContentLength) > s.cfg.MaxFile {
		return s.storeRefusal(store.ErrTooLarge, "")
	}
	file, err := s.cfg.Store.Put(s.body(w, r))
	if err == nil {
		err = s.cfg.Store.Claim(callerOf(r).owner, file.ID)
	}
	if err != nil {
		return s.storeRefusal(err, file.ID)
	}
	return s.reply(w, http.StatusOK, file)
}

func (s *Server) getFile(w http.ResponseWriter, r *http.Request) error {
	id := api.FileID(r.PathValue("id"))
	if err := s.cfg.Store.CheckClaim(callerOf(r).viewer, id); err != nil {
		return s.storeRefusal(err, id)
	}
	handle, err := s.cfg.Store.Get(id)
	if r.Method == http.MethodHead && errors.Is(err, store.ErrDamaged) {
		// HEAD asks whether to upload, and an upload repairs the file.
		err = store.ErrNotFound
	}
	if err != nil {
		return s.storeRefusal(err, id)
	}
	defer func() { _ = handle.Close() }()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.FormatInt(int64(handle.Size()), 10))
	s.extendWrite(w)
	if r.Method == http.MethodHead || handle.Size() == 0 {
		return nil
	}
	if err := s.sendFile(w, handle); err != nil {
		// The status has gone out. The client sees a body shorter than promised.
		s.cfg.Log.Warn("download broken off", "id", id, "error", err)
	}
	return nil
}

// sendFile holds back the last byte until it knows that the file was not damaged
// during the download.
func (s *Server) sendFile(w http.ResponseWriter, handle *store.Handle) error {
	for left := int64(handle.Size()) - 1; left > 0; left -= downloadChunk {
		if _, err := io.CopyN(w, handle.File(), min(left, downloadChunk)); err != nil {
			return err
		}
		s.extendWrite(w)
	}
	var last [1]byte
	_, err := io.ReadFull(handle.File(), last[:])
	if err = errors.Join(err, handle.Verify()); err != nil {
		return err
	}
	// A client that has the last byte may delete the file at once.
	handle.Unpin()
	_, err = w.Write(last[:])
	return err
}

func (s *Server) deleteFile(w http.ResponseWriter, r *http.Request) error {
	id := api.FileID(r.PathValue("id"))
	if err := s.removeFile(callerOf(r), id); err != nil {
		return s.storeRefusal(err, id)
	}
	return s.replyEmpty(w)
}

// removeFile deletes the caller's own copy. If an admin has none, or callers are not
// kept apart, it deletes the file for everybody.
func (s *Server) removeFile(who caller, id api.FileID) error {
	if who.owner == owner.Everyone {
		return s.cfg.Keeper.DeleteFile(id)
	}
	switch err := s.cfg.Store.CheckClaim(who.owner, id); {
	case err == nil:
		return s.cfg.Keeper.Unclaim(who.owner, id)
	case who.admin && errors.Is(err, store.ErrNotFound):
		return s.cfg.Keeper.DeleteFile(id)
	default:
		return err
	}
}

// storeRefusal puts the store's errors in the API's terms, and leaves others alone.
func (s *Server) storeRefusal(err error, id api.FileID) error {
	switch {
	case errors.Is(err, store.ErrInvalidID):
		return refuse.Invalid("id", "%v", store.ErrInvalidID)
	case errors.Is(err, store.ErrNotFound):
		return refuse.Request(api.CodeNotFound, "%s is not in the store", id)
	case errors.Is(err, store.ErrInUse):
		return refuse.Request(api.CodeInUse, "%s is in use by a run, a submission or a download", id)
	case errors.Is(err, retention.ErrOnRecord):
		return refuse.Request(api.CodeInUse, "%s belongs to a submission's record; it goes when the record expires or its tenant is erased", id)
	case errors.Is(err, store.ErrTooLarge):
		return refuse.Request(api.CodeTooLarge, "the file is larger than %d bytes", s.cfg.MaxFile)
	case errors.Is(err, store.ErrDiskFull):
		s.cfg.Log.Error("upload failed", "error", err)
		return refuse.Request(api.CodeDiskFull, "%v", store.ErrDiskFull)
	}
	return err
}
