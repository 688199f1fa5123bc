package judge0

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/fleet"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

// maxBatchMemory is how much of a batch is held in memory while it is checked. The rest is read twice.
const maxBatchMemory = 8 << 20

type tokenReply struct {
	Token string `json:"token"`
}

// readBody decodes the request, or refuses it and reports false.
func readBody(w http.ResponseWriter, r *http.Request, into any) bool {
	defer func() { _ = r.Body.Close() }()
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

// enqueue returns the submission's token and its id in the queue, or what is wrong with the request.
func (s *Service) enqueue(ctx context.Context, r request, encoded bool, c *catalog) (_ ticket, wrong fieldErrors, err error) {
	submission, wrong := s.check(r, encoded, c)
	if len(wrong) > 0 {
		return ticket{}, wrong, nil
	}
	t := ticket{token: newToken()}
	if t.id, err = s.core.Enqueue(ctx, gateway.Judge0, submission, client.WithIdempotencyKey(t.token)); err != nil {
		return ticket{}, refusedAttribute(err), err
	}
	if r.CallbackURL.text != "" {
		s.notifier.add(ctx, gateway.CallerOf(ctx), t)
	}
	return t, nil, nil
}

// accept queues the request's one submission, or refuses it and reports false. It keeps
// nothing of the request, which may have long to wait.
func (s *Service) accept(w http.ResponseWriter, r *http.Request, v view) (ticket, bool) {
	var asked request
	if !readBody(w, r, &asked) {
		return ticket{}, false
	}
	c := s.currentCatalog(w, r)
	if c == nil {
		return ticket{}, false
	}
	t, wrong, err := s.enqueue(r.Context(), asked, v.encoded, c)
	if wrong != nil {
		gateway.WriteJSON(w, http.StatusUnprocessableEntity, wrong)
	} else if err != nil {
		s.fail(w, err)
	}
	return t, wrong == nil && err == nil
}

func (s *Service) create(w http.ResponseWriter, r *http.Request) {
	v, ok := readView(w, r)
	if !ok {
		return
	}
	t, ok := s.accept(w, r, v)
	if !ok {
		return
	}
	if ctx := r.Context(); r.URL.Query().Get("wait") == "true" {
		if _, err := s.core.Wait(ctx, t.id); errors.Is(err, fleet.ErrNoWorker) {
			s.core.Withdraw(ctx, t.id)
			s.fail(w, err)
			return
		}
		// After a time-out or an outage the work goes on, and the caller can poll.
		if sub, err := s.load(ctx, t, v.needsRequest()); err == nil && sub.status > processing {
			if shown, ok := v.show(sub); ok {
				gateway.WriteJSON(w, http.StatusCreated, shown)
			} else {
				gateway.WriteJSON(w, http.StatusCreated, errorReply{Token: t.token, Error: notUTF8("this submission")})
			}
			return
		}
	}
	gateway.WriteJSON(w, http.StatusCreated, tokenReply{t.token})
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
	c := s.currentCatalog(w, r)
	if c == nil {
		return
	}
	code, replies := http.StatusUnprocessableEntity, []any{}
	for _, one := range asked.Submissions {
		switch t, wrong, err := s.enqueue(r.Context(), one, v.encoded, c); {
		case wrong != nil:
			replies = append(replies, wrong)
		case err == nil:
			code, replies = http.StatusCreated, append(replies, tokenReply{t.token})
		case code != http.StatusCreated:
			s.fail(w, err) // Nothing is queued yet, so the whole batch can be sent again.
			return
		default:
			_, message := s.core.Explain(err)
			replies = append(replies, errorReply{Error: message})
		}
	}
	gateway.WriteJSON(w, code, replies)
}

// lookUp returns the submission that a request's path names, or refuses it and reports false.
func (s *Service) lookUp(w http.ResponseWriter, r *http.Request) (_ submission, _ view, ok bool) {
	v, ok := readView(w, r)
	if !ok {
		return submission{}, v, false
	}
	sub, err := s.find(r.Context(), r.PathValue("token"), v)
	if errors.Is(err, client.ErrNotFound) {
		refuse(w, http.StatusNotFound, "Not Found")
	} else if err != nil {
		s.fail(w, err)
	}
	return sub, v, err == nil
}

func (s *Service) get(w http.ResponseWriter, r *http.Request) {
	sub, v, ok := s.lookUp(w, r)
	if !ok {
		return
	}
	if shown, ok := v.show(sub); ok {
		gateway.WriteJSON(w, http.StatusOK, shown)
	} else {
		refuse(w, http.StatusBadRequest, notUTF8("this submission"))
	}
}

// encode returns one member of a batch. An unknown token gives null.
func (s *Service) encode(ctx context.Context, token string, v view) ([]byte, error) {
	sub, err := s.find(ctx, token, v)
	if errors.Is(err, client.ErrNotFound) {
		return []byte("null"), nil
	} else if err != nil {
		return nil, err
	}
	shown, ok := v.show(sub)
	if !ok {
		return nil, &api.Error{Code: api.CodeInvalidRequest, Message: notUTF8("one or more submissions")}
	}
	return json.Marshal(shown)
}

func (s *Service) getBatch(w http.ResponseWriter, r *http.Request) {
	tokens := strings.FieldsFunc(r.URL.Query().Get("tokens"), func(c rune) bool { return c == ',' })
	v, ok := readView(w, r)
	if !ok || !checkBatchSize(w, len(tokens)) {
		return
	}
	members, room := make([][]byte, len(tokens)), maxBatchMemory
	for i, token := range tokens {
		member, err := s.encode(r.Context(), token, v)
		if err != nil {
			s.fail(w, err)
			return
		}
		if len(member) <= room {
			members[i], room = member, room-len(member)
		}
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	separator := `{"submissions":[`
	for i, member := range members {
		var err error
		if member == nil {
			member, err = s.encode(r.Context(), tokens[i], v)
		}
		if err == nil {
			_, err = fmt.Fprintf(w, "%s%s", separator, member)
		}
		if err != nil {
			panic(http.ErrAbortHandler) // The status has been sent, so only a broken reply can tell.
		}
		separator = ","
	}
	_, _ = io.WriteString(w, "]}\n")
}

func (s *Service) delete(w http.ResponseWriter, r *http.Request) {
	sub, v, ok := s.lookUp(w, r)
	if !ok {
		return
	}
	if sub.status <= processing {
		refuse(w, http.StatusBadRequest, fmt.Sprintf("submission cannot be deleted because its status is %d (%s)", sub.status, sub.status.reply().Description))
		return
	}
	if err := s.core.Sandbox.DeleteRecord(r.Context(), sub.id); err != nil && !errors.Is(err, client.ErrNotFound) {
		s.fail(w, err)
		return
	}
	v.encoded = true // so that showing it cannot fail
	shown, _ := v.show(sub)
	gateway.WriteJSON(w, http.StatusOK, shown)
}
