package judge0

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

const queueFull = "queue is full"

type tokenReply struct {
	Token string `json:"token"`
}

// readBody decodes the request, or refuses it and reports false.
func readBody(w http.ResponseWriter, r *http.Request, into any) bool {
	data, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if _, wrong := errors.AsType[*json.UnmarshalTypeError](err); wrong {
		err = errors.New("a submission must be an object, and a batch an array of them in submissions")
	}
	if err != nil {
		refuse(w, http.StatusBadRequest, fmt.Sprintf("the body is not usable JSON: %v", err))
	}
	return err == nil
}

// readView returns the view, or refuses the request and reports false.
func readView(w http.ResponseWriter, r *http.Request) (view, bool) {
	v, err := parseView(r.URL.Query())
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
	}
	return v, err == nil
}

func (s *Service) create(w http.ResponseWriter, r *http.Request) {
	var asked request
	v, ok := readView(w, r)
	if !ok || !readBody(w, r, &asked) {
		return
	}
	c := s.currentCatalog(w, r)
	if c == nil {
		return
	}
	o, execution, wrong := s.check(asked, v.encoded, c)
	if len(wrong) > 0 {
		gateway.WriteJSON(w, http.StatusUnprocessableEntity, wrong)
		return
	}
	sub, done, ok := s.enqueue(o, execution)
	if !ok {
		refuse(w, http.StatusServiceUnavailable, queueFull)
		return
	}
	if r.URL.Query().Get("wait") == "true" {
		select {
		case finished := <-done:
			if finished.unserved {
				refuse(w, http.StatusServiceUnavailable, finished.message)
			} else if shown, ok := v.show(finished); ok {
				gateway.WriteJSON(w, http.StatusCreated, shown)
			} else {
				gateway.WriteJSON(w, http.StatusCreated, errorReply{Token: sub.token, Error: notUTF8("this submission")})
			}
			return
		case <-r.Context().Done(): // The work goes on, and the caller can poll.
		}
	}
	gateway.WriteJSON(w, http.StatusCreated, tokenReply{sub.token})
}

// batch stops at the first submission too many, since "{}," takes far more room once decoded.
type batch []request

func (b *batch) UnmarshalJSON(data []byte) error {
	var head [maxBatch + 1]*request
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	for i, r := range head {
		if r != nil {
			*b = append(append(*b, make(batch, i-len(*b))...), *r)
		}
	}
	return nil
}

func checkBatchSize(w http.ResponseWriter, n int) bool {
	if n == 0 {
		refuse(w, http.StatusBadRequest, "there should be at least one submission in a batch")
	} else if n > maxBatch {
		refuse(w, http.StatusBadRequest, fmt.Sprintf("number of submissions in a batch should be less than or equal to %d", maxBatch))
	}
	return n > 0 && n <= maxBatch
}

func (s *Service) createBatch(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Submissions batch `json:"submissions"`
	}
	v, ok := readView(w, r)
	if !ok || !readBody(w, r, &asked) || !checkBatchSize(w, len(asked.Submissions)) {
		return
	}
	if len(s.queued)+len(asked.Submissions) > maxQueue {
		refuse(w, http.StatusServiceUnavailable, queueFull)
		return
	}
	c := s.currentCatalog(w, r)
	if c == nil {
		return
	}
	code, replies := http.StatusUnprocessableEntity, []any{}
	for _, one := range asked.Submissions {
		if o, execution, wrong := s.check(one, v.encoded, c); len(wrong) > 0 {
			replies = append(replies, wrong)
		} else if sub, _, ok := s.enqueue(o, execution); ok {
			code, replies = http.StatusCreated, append(replies, tokenReply{sub.token})
		} else {
			replies = append(replies, errorReply{Error: queueFull})
		}
	}
	gateway.WriteJSON(w, code, replies)
}

func (s *Service) get(w http.ResponseWriter, r *http.Request) {
	v, ok := readView(w, r)
	if !ok {
		return
	}
	if sub, ok := s.store.get(r.PathValue("token")); !ok {
		refuse(w, http.StatusNotFound, "Not Found")
	} else if shown, ok := v.show(sub); !ok {
		refuse(w, http.StatusBadRequest, notUTF8("this submission"))
	} else {
		gateway.WriteJSON(w, http.StatusOK, shown)
	}
}

func (s *Service) getBatch(w http.ResponseWriter, r *http.Request) {
	tokens := strings.FieldsFunc(r.URL.Query().Get("tokens"), func(c rune) bool { return c == ',' })
	v, ok := readView(w, r)
	if !ok || !checkBatchSize(w, len(tokens)) {
		return
	}
	all := make([]*object, len(tokens)) // An unknown token stays null.
	for i, token := range tokens {
		if sub, found := s.store.get(token); found {
			shown, ok := v.show(sub)
			if !ok {
				refuse(w, http.StatusBadRequest, notUTF8("one or more submissions"))
				return
			}
			all[i] = &shown
		}
	}
	// One at a time, since each can have megabytes. Only a caller that has gone fails a write.
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	separator := `{"submissions":[`
	for _, shown := range all {
		if _, err := io.WriteString(w, separator); err != nil || json.NewEncoder(w).Encode(shown) != nil {
			return
		}
		separator = ","
	}
	_, _ = io.WriteString(w, "]}\n")
}

func (s *Service) delete(w http.ResponseWriter, r *http.Request) {
	v, ok := readView(w, r)
	if !ok {
		return
	}
	switch sub, ok := s.store.get(r.PathValue("token")); {
	case !ok:
		refuse(w, http.StatusNotFound, "Not Found")
	case sub.status <= processing:
		refuse(w, http.StatusBadRequest, fmt.Sprintf("submission cannot be deleted because its status is %d (%s)", sub.status, sub.status.reply().Description))
	default:
		s.store.remove(sub.token)
		v.encoded = true // so that showing it cannot fail
		shown, _ := v.show(sub)
		gateway.WriteJSON(w, http.StatusOK, shown)
	}
}
