package client_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

// inTurn answers each request with the next handler, and then keeps to the last.
func inTurn(handlers ...http.HandlerFunc) http.HandlerFunc {
	var n atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) { handlers[min(int(n.Add(1)), len(handlers))-1](w, r) }
}

func answer(status int, retryAfter, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// recordPauses is for a client that makes one call at a time.
func recordPauses(pauses *[]time.Duration) client.Option {
	return client.WithRetryHook(func(_ error, pause time.Duration) { *pauses = append(*pauses, pause) })
}

func TestRunsAndPipelinesBackOffWithGrowingPauses(t *testing.T) {
	full, ok := answer(429, "", ""), answer(200, "", `{"status":"ok"}`)
	var pauses []time.Duration
	c, _ := fake(t, inTurn(full, full, full, ok, full, ok), recordPauses(&pauses))
	_, err := c.Run(t.Context(), api.Run{})
	check(t, err)
	_, err = c.RunPipeline(t.Context(), api.Pipeline{})
	check(t, err)
	if len(pauses) != 4 || !slices.IsSorted(pauses[:3]) || pauses[3] >= pauses[1] {
		t.Errorf("pauses: %v", pauses)
	}
}

func TestRetryAfterIsHonouredWithJitterUntilTheContextEnds(t *testing.T) {
	pauses := map[time.Duration]bool{}
	for range 5 {
		ctx, cancel := context.WithCancel(t.Context())
		c, _ := fake(t, answer(429, "100", ""), client.WithRetryHook(func(_ error, pause time.Duration) {
			if pauses[pause] = true; pause < 100*time.Second || pause > 150*time.Second {
				t.Errorf("a pause of %v", pause)
			}
			cancel()
		}))
		if _, err := c.Judge(ctx, api.Submission{}); !errors.Is(err, context.Canceled) || !errors.Is(err, client.ErrQueueFull) {
			t.Errorf("got %v", err)
		}
		cancel()
	}
	if len(pauses) < 2 {
		t.Errorf("no jitter: %v", pauses)
	}
}

func TestRetryingIsBounded(t *testing.T) {
	const brief = 200 * time.Millisecond
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		option  client.Option
		want    error
		retries bool
	}{
		"a full queue":       {answer(429, "", ""), client.WithBackoff(brief), client.ErrQueueFull, true},
		"a long Retry-After": {answer(429, "3600", ""), client.WithBackoff(time.Minute), client.ErrQueueFull, false},
		"no backoff":         {answer(429, "", ""), client.WithoutRetries(), client.ErrQueueFull, false},
		"a crash loop":       {hangUp, client.WithResume(brief), client.ErrConnectionLost, true},
		"a shutdown":         {answer(503, "", ""), client.WithResume(brief), client.ErrUnavailable, true},
		"no resuming":        {hangUp, client.WithoutRetries(), client.ErrConnectionLost, false},
		"a full disk":        {answer(507, "", ""), client.WithResume(time.Minute), client.ErrDiskFull, false},
	} {
		var pauses []time.Duration
		c, _ := fake(t, test.handler, test.option, recordPauses(&pauses))
		if _, err := c.Submit(t.Context(), api.Submission{}); !errors.Is(err, test.want) || (len(pauses) > 0) != test.retries {
			t.Errorf("%s: got %v after pauses of %v", name, err, pauses)
		}
	}
}

func TestEachOutageGetsTheWholeTime(t *testing.T) {
	const resume = 100 * time.Millisecond
	dieLater := func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(resume) // An attempt that lasts this long ends an outage.
		hangUp(w, r)
	}
	c, _ := fake(t, inTurn(dieLater, dieLater, dieLater, answer(200, "", `{}`)), client.WithResume(resume))
	_, err := c.Wait(t.Context(), "id")
	check(t, err)
}

func TestADaemonThatWasNeverReachedFailsAtOnce(t *testing.T) {
	var pauses []time.Duration
	c := connect(t, filepath.Join(t.TempDir(), "none"), recordPauses(&pauses))
	if _, err := c.Judge(t.Context(), api.Submission{}); !errors.Is(err, client.ErrNoDaemon) || len(pauses) > 0 {
		t.Errorf("got %v after pauses of %v", err, pauses)
	}
}

func TestASubmissionKeepsItsKeyAndTheNextGetsAnother(t *testing.T) {
	var mu sync.Mutex
	var keys []string
	next := inTurn(hangUp, answer(503, "", ""), answer(429, "", ""), answer(202, "", `{"id":"a"}`))
	c, _ := fake(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		keys = append(keys, r.Header.Get("Idempotency-Key"))
		next(w, r)
	})
	for _, options := range [][]client.SubmitOption{nil, nil, {client.WithIdempotencyKey("mine")}} {
		_, err := c.Submit(t.Context(), api.Submission{}, options...)
		check(t, err)
	}
	for _, bad := range []string{"", "a\r\nb", strings.Repeat("k", 256)} {
		if _, err := c.Submit(t.Context(), api.Submission{}, client.WithIdempotencyKey(bad)); !errors.Is(err, client.ErrInvalidRequest) {
			t.Errorf("key %.20q: %v", bad, err)
		}
	}
	mu.Lock()
	defer mu.Unlock()
	if distinct := slices.Compact(slices.Clone(keys)); len(keys) != 6 || len(distinct) != 3 || keys[0] != keys[3] || keys[0] == "" || keys[5] != "mine" {
		t.Errorf("keys: %q", keys)
	}
}

func TestResumedEventsNeverGoBack(t *testing.T) {
	const (
		second = `{"kind":"queued","queue":{"position":2}}`
		first  = `{"kind":"queued","queue":{"position":1}}`
		start  = `{"kind":"running"}{"kind":"compiled"}{"kind":"test","test":{"name":"a"}}`
	)
	c, _ := fake(t, inTurn(
		answer(200, "", second),
		answer(200, "", second+first+start+`{"kind":"te`),
		answer(503, "", ""),
		answer(200, "", second+start+`{"kind":"test","test":{"name":"b"}}{"kind":"done"}`),
	))
	var got []string
	for event, err := range c.Events(t.Context(), "id") {
		check(t, err)
		switch {
		case event.Queue != nil:
			got = append(got, fmt.Sprint(event.Queue.Position))
		case event.Test != nil:
			got = append(got, event.Test.Name)
		default:
			got = append(got, string(event.Kind))
		}
	}
	if want := "2 1 running compiled a b done"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyAnUploadThatCanSeekIsRepeated(t *testing.T) {
	content := bytes.Repeat([]byte("0123456789"), 200_000)
	path := filepath.Join(t.TempDir(), "content")
	check(t, os.WriteFile(path, content, 0o600))
	flaky := func(want []byte) *client.Client {
		c, _ := fake(t, inTurn(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.CopyN(io.Discard, r.Body, 1001)
			hangUp(w, r)
		}, func(w http.ResponseWriter, r *http.Request) {
			if got, err := io.ReadAll(r.Body); err != nil || !bytes.Equal(got, want) {
				t.Errorf("the second attempt sent %d other bytes: %v", len(got), err)
			}
			_, _ = io.WriteString(w, `{}`)
		}))
		return c
	}
	_, err := flaky(content).UploadFile(t.Context(), path)
	check(t, err)
	partlyRead := bytes.NewReader(content)
	_, _ = partlyRead.Seek(3, io.SeekStart)
	_, err = flaky(content[3:]).Upload(t.Context(), partlyRead)
	check(t, err)
	if _, err := flaky(nil).Upload(t.Context(), bytes.NewBuffer(content)); !errors.Is(err, client.ErrConnectionLost) {
		t.Errorf("a stream: %v", err)
	}
}
