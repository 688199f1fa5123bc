package openapi

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// caller talks to a daemon, and holds every exchange against the description.
type caller struct {
	t    *testing.T
	spec *openapi3.T
	http *http.Transport
	// untried has the operations that have not succeeded yet.
	untried map[string]*routers.Route
	routes  map[string]*routers.Route
}

func newCaller(t *testing.T, d *harness.Daemon) *caller {
	c := &caller{t: t, spec: load(t), untried: map[string]*routers.Route{}, routes: map[string]*routers.Route{}}
	c.http = &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", d.Socket())
	}}
	t.Cleanup(c.http.CloseIdleConnections)
	for path, item := range c.spec.Paths.Map() {
		for method, operation := range item.Operations() {
			route := &routers.Route{Spec: c.spec, Path: path, PathItem: item, Method: method, Operation: operation}
			c.routes[operation.OperationID], c.untried[operation.OperationID] = route, route
		}
	}
	return c
}

// call is one use of an operation.
type call struct {
	id, terminal, query, key, body string
}

// do makes a call that must get the given status, and returns the reply's id, if any.
func (c *caller) do(operation string, status int, call call) string {
	c.t.Helper()
	reply := c.try(operation, call)
	if reply.Code != status {
		c.t.Fatalf("%s: got %d, want %d: %.500s", operation, reply.Code, status, reply.Body)
	}
	var named struct{ ID string }
	_ = json.Unmarshal([]byte(reply.Body), &named) // Not every reply is an object.
	return named.ID
}

func (c *caller) try(operation string, call call) harness.Reply {
	c.t.Helper()
	route := c.routes[operation]
	if route == nil {
		c.t.Fatalf("docs/openapi.yaml has no operation %s", operation)
	}
	url := "http://sandboxd" + strings.NewReplacer("{id}", call.id, "{ref}", call.id, "{terminal}", call.terminal, "{port}", "0").Replace(route.Path) + call.query
	request, err := http.NewRequestWithContext(c.t.Context(), route.Method, url, strings.NewReader(call.body))
	harness.Must(c.t, err)
	if body := route.Operation.RequestBody; body != nil && (call.body != "" || body.Value.Required) {
		for contentType := range body.Value.Content {
			request.Header.Set("Content-Type", contentType)
		}
	}
	if call.key != "" {
		request.Header.Set("Idempotency-Key", call.key)
	}
	input := &openapi3filter.RequestValidationInput{
		Request: request, Route: route, PathParams: map[string]string{"id": call.id, "ref": call.id, "terminal": call.terminal, "port": "0"},
		Options: &openapi3filter.Options{SkipSettingDefaults: true},
	}
	invalid := openapi3filter.ValidateRequest(c.t.Context(), input)
	response, err := c.http.RoundTrip(request)
	harness.Must(c.t, err)
	reply := harness.ReadReply(c.t, response)
	if (invalid != nil) != (reply.Code == http.StatusBadRequest) {
		c.t.Errorf("%s: the daemon answers %d %.300s, but of the request the description says: %v", operation, reply.Code, reply.Body, invalid)
	}
	if reply.Code/100 == 2 {
		delete(c.untried, operation)
	}
	c.checkReply(input, reply)
	return reply
}

func (c *caller) checkReply(input *openapi3filter.RequestValidationInput, reply harness.Reply) {
	c.t.Helper()
	operation := input.Route.Operation
	if (reply.Code/100 == 2 || reply.Code == http.StatusTooManyRequests) && operation.Responses.Status(reply.Code) == nil {
		c.t.Errorf("add the response %d to %s in docs/openapi.yaml", reply.Code, operation.OperationID)
	}
	bodies := []string{reply.Body}
	if reply.Header.Get("Content-Type") == ndjson {
		bodies = strings.Split(strings.TrimSuffix(reply.Body, "\n"), "\n")
	}
	for _, body := range bodies {
		if err := openapi3filter.ValidateResponse(c.t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: input, Status: reply.Code, Header: reply.Header, Body: io.NopCloser(strings.NewReader(body)),
		}); err != nil {
			c.t.Errorf("%s: %.1000v", operation.OperationID, err)
		}
	}
}

const ndjson = "application/x-ndjson"

// The schema of a stream is that of one line, and checkReply passes it line by line.
func init() {
	openapi3filter.RegisterBodyDecoder(ndjson, openapi3filter.JSONBodyDecoder)
	openapi3filter.RegisterBodyDecoder("application/x-tar", openapi3filter.FileBodyDecoder)
	openapi3filter.RegisterBodyDecoder("application/x-asciicast", openapi3filter.FileBodyDecoder)
}
