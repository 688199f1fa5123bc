package harness

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

// Reply is an HTTP response, read to its end.
type Reply struct {
	Code   int
	Header http.Header
	Body   string
}

// HTTP sends a request as curl would, without the checks of the Go client.
func (d *Daemon) HTTP(t testing.TB, method, path, body string) Reply {
	t.Helper()
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", d.Socket())
	}
	transport := &http.Transport{DialContext: dial}
	defer transport.CloseIdleConnections()
	request, err := http.NewRequest(method, "http://sandboxd"+path, strings.NewReader(body))
	Must(t, err)
	response, err := (&http.Client{Transport: transport, Timeout: Patience()}).Do(request)
	Must(t, err)
	return ReadReply(t, response)
}

// ReadReply reads and closes a response.
func ReadReply(t testing.TB, response *http.Response) Reply {
	t.Helper()
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	Must(t, err)
	return Reply{Code: response.StatusCode, Header: response.Header, Body: string(body)}
}

// WantError ends the test unless the reply is a well-formed refusal with this
// HTTP status, and returns the refusal.
func (r Reply) WantError(t testing.TB, code int) api.Error {
	t.Helper()
	var reply api.ErrorReply
	err := json.Unmarshal([]byte(r.Body), &reply)
	if r.Code != code || err != nil || reply.Error == nil || reply.Error.Code == "" || reply.Error.Message == "" {
		t.Fatalf("want an error with status %d, got %d %.300s", code, r.Code, r.Body)
	}
	return *reply.Error
}
