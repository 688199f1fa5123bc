package e2e_test

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

type badRequest struct {
	name, body string
	code       int
	// cause is the field or the word that the message must contain.
	cause string
}

func badRequests() []badRequest {
	with := func(fields string) string { return `{"argv":["true"],` + fields + `}` }
	file := func(name string) string { return with(`"files":{"` + name + `":{"text":"x"}}`) }
	unknown := `{"id":"sha256:` + strings.Repeat("0", 64) + `"}`
	requests := []badRequest{
		{"empty body", "", 400, "empty"},
		{"cut short", `{"argv":["true"`, 400, "JSON"},
		{"not JSON", "argv=true", 400, "JSON"},
		{"not an object", "[]", 400, "object"},
		{"two documents", `{"argv":["true"]}{}`, 400, "JSON"},
		{"deep nesting", strings.Repeat("[", 100_000), 400, "nested"},
		{"not UTF-8", "{\"argv\":[\"\xff\"]}", 400, "argv"},
		{"unknown field", with(`"mounts":["/"]`), 400, "mounts"},
		{"unknown limit", with(`"limits":{"cpu":1}`), 400, "limits.cpu"},
		{"host path", with(`"files":{"a":{"path":"/no/such/file"}}`), 400, "path"},
		{"repeated field", with(`"argv":["false"]`), 400, "argv"},
		{"no argv", "{}", 400, "argv"},
		{"argv as a string", `{"argv":"true"}`, 400, "argv"},
		{"NUL in argv", `{"argv":["true","a\u0000b"]}`, 400, "argv"},
		{"many arguments", `{"argv":["true"` + strings.Repeat(`,""`, api.MaxArgs) + `]}`, 400, "argv"},
		{"long argument", `{"argv":["true","` + strings.Repeat("a", int(api.MaxArgBytes)) + `"]}`, 413, "argv"},
		{"= in a variable's name", with(`"env":{"A=B":"c"}`), 400, "env"},
		{"two forms of a source", with(`"stdin":{"text":"a","base64":"YQ=="}`), 400, "stdin"},
		{"no form of a source", with(`"files":{"a":{}}`), 400, "files"},
		{"bad base64", with(`"stdin":{"base64":"!"}`), 400, "stdin"},
		{"malformed id", with(`"stdin":{"id":"sha256:../x"}`), 400, "stdin"},
		{"unknown input", with(`"stdin":` + unknown), 404, "stdin"},
		{"unknown file", with(`"files":{"a":{"text":"x"},"b":` + unknown + `}`), 404, "files"},
		{"file below a file", with(`"files":{"a":{"text":""},"a/b":{"text":""}}`), 400, "files"},
		{"long name", file(strings.Repeat("n", 256)), 400, "files"},
		{"deep name", file(strings.Repeat("d/", api.MaxNameDepth) + "f"), 400, "files"},
		{"unknown policy", with(`"seccomp":"none"`), 400, "seccomp"},
		{"unknown priority", with(`"priority":"urgent"`), 400, "priority"},
		{"control character in tenant", with(`"tenant":"a\u001b[2J"`), 400, "tenant"},
	}
	for _, name := range []string{"", ".", "..", "../a", "/a", "a/../../b", "a/", `a\u0000b`} {
		requests = append(requests,
			badRequest{"file named " + name, file(name), 400, "files"},
			badRequest{"collect " + name, with(`"collect":["` + name + `"]`), 400, "collect"})
	}
	for _, limit := range []string{"cpu_ms", "wall_ms", "memory_bytes", "processes", "output_bytes", "disk_bytes", "stack_bytes", "cpus"} {
		for _, value := range []string{"-1", "9000000000000000000", "1e400", `"1"`} {
			requests = append(requests, badRequest{limit + " " + value, with(`"limits":{"` + limit + `":` + value + `}`), 400, "limits." + limit})
		}
	}
	return requests
}

// beginPost sends a request that announces length bytes, and only the start of them.
func beginPost(t *testing.T, d *harness.Daemon, path string, length api.Size, start string) net.Conn {
	t.Helper()
	conn, err := net.Dial("unix", d.Socket())
	harness.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	harness.Must(t, conn.SetDeadline(time.Now().Add(harness.Patience())))
	_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: sandboxd\r\nContent-Length: %d\r\n\r\n%s", path, length, start)
	harness.Must(t, err)
	return conn
}

func TestBadInputIsRefusedByNameAndLeavesNothing(t *testing.T) {
	harness.HostOnly(t)
	d := harness.Start(t, "[files]\nmax_size = \"2MiB\"\n")
	d.Program(t, "load")
	trees := d.CgroupTrees(t)
	before, stored := d.Footprint(t, trees), d.StoredBytes()

	t.Run("without waiting for a core", func(t *testing.T) {
		cores := d.Status(t).Cores.Total
		d.Hold(t, d.Load(t, "pause", api.Limits{CPUs: min(cores, 64)}))
		tooMany := fmt.Sprintf(`{"argv":["true"],"limits":{"cpus":%d}}`, cores+1)
		for _, c := range append(badRequests(), badRequest{"more cores than there are", tooMany, 400, "limits.cpus"}) {
			t.Run(c.name, func(t *testing.T) {
				refusal := d.HTTP(t, "POST", "/v1/runs", c.body).WantError(t, c.code)
				if !strings.Contains(refusal.Message, c.cause) || len(refusal.Message) > 500 {
					t.Errorf("want a short message about %s, got %.600q", c.cause, refusal.Message)
				}
			})
		}
	})

	t.Run("oversize bodies, before they are sent", func(t *testing.T) {
		for path, limit := range map[string]api.Size{"/v1/runs": api.MaxRequestBytes, "/v1/files": 2 * api.MiB} {
			response, err := http.ReadResponse(bufio.NewReader(beginPost(t, d, path, limit+1, "")), nil)
			harness.Must(t, err)
			harness.ReadReply(t, response).WantError(t, http.StatusRequestEntityTooLarge)
		}
	})

	t.Run("endless upload", func(t *testing.T) {
		_, err := d.Client.Upload(t.Context(), letters('e'))
		if !errors.Is(err, client.ErrTooLarge) {
			t.Errorf("got %v", err)
		}
	})

	t.Run("bodies that break off", func(t *testing.T) {
		beginPost(t, d, "/v1/files", api.MiB, strings.Repeat("b", 500_000))
		beginPost(t, d, "/v1/runs", api.MiB, `{"argv":["true"]}`)
	})

	t.Run("routes", func(t *testing.T) {
		d.HTTP(t, "GET", "/v1/nothing", "").WantError(t, http.StatusNotFound)
		d.HTTP(t, "GET", "/v1/runs", "").WantError(t, http.StatusMethodNotAllowed)
	})

	wantFootprint(t, d, trees, before)
	if now := d.StoredBytes(); now != stored {
		t.Errorf("the state directory went from %d to %d bytes", stored, now)
	}
}
