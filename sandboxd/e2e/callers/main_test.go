// Package callers tests a daemon that keeps its callers apart, as several Unix users.
package callers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// Every Linux system has these groups and the user nobody, so the tests make none.
const (
	together = "group = \"daemon\"\n"
	apart    = together + "[access]\nseparate_callers = true\nadmin_group = \"bin\"\n"
)

// host is a daemon with its users. alice is the user nobody.
type host struct {
	*harness.Daemon
	alice, bob, admin, root *caller
}

func start(t *testing.T, config string) *host {
	d := harness.Start(t, config)
	harness.Must(t, os.Chmod(d.Dir, 0o755))
	nobody, err := user.Lookup("nobody")
	harness.Must(t, err)
	members := groupID(t, "daemon")
	return &host{
		Daemon: d,
		alice:  &caller{t: t, d: d, uid: number(t, nobody.Uid), groups: []int{members}},
		bob:    &caller{t: t, d: d, uid: 60001, groups: []int{members}},
		admin:  &caller{t: t, d: d, uid: 60002, groups: []int{members, groupID(t, "bin")}},
		root:   &caller{t: t, d: d},
	}
}

// switchTo stops h, and starts a daemon with another configuration on its state.
func (h *host) switchTo(t *testing.T, config string) *host {
	next := start(t, config)
	state := filepath.Join(next.Dir, "state")
	harness.Must(t, errors.Join(h.Stop(), next.Stop(), os.RemoveAll(state), os.Rename(filepath.Join(h.Dir, "state"), state)))
	harness.Must(t, next.Restart())
	return next
}

func groupID(t *testing.T, name string) int {
	group, err := user.LookupGroup(name)
	harness.Must(t, err)
	return number(t, group.Gid)
}

func number(t *testing.T, text string) int {
	n, err := strconv.Atoi(text)
	harness.Must(t, err)
	return n
}

// caller sends requests as one Unix user.
type caller struct {
	t      *testing.T
	d      *harness.Daemon
	uid    int
	groups []int
}

// dial connects from a thread that has c's credentials for that moment. The kernel
// reports those to the daemon for as long as the connection lasts.
func (c *caller) dial(ctx context.Context, _, _ string) (conn net.Conn, err error) {
	own, err := unix.Getgroups()
	if err != nil {
		return nil, err
	}
	runtime.LockOSThread()
	if err = errors.Join(unix.Setgroups(c.groups), setThreadUID(c.uid)); err == nil {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", c.d.Socket())
	}
	if err := errors.Join(setThreadUID(0), unix.Setgroups(own)); err != nil {
		return nil, err // The thread stays locked, and so ends with this goroutine.
	}
	runtime.UnlockOSThread()
	return conn, err
}

// setThreadUID sets the effective UID. unix.Setresuid would do so for every thread.
func setThreadUID(uid int) error {
	const keep = ^uintptr(0)
	if _, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, keep, uintptr(uid), keep); errno != 0 {
		return errno
	}
	return nil
}

// send makes a request such as "GET /v1/status". A body that is not a string is sent as JSON.
func (c *caller) send(line string, body any, header ...string) harness.Reply {
	c.t.Helper()
	text, isText := body.(string)
	if !isText && body != nil {
		data, err := json.Marshal(body)
		harness.Must(c.t, err)
		text = string(data)
	}
	method, path, _ := strings.Cut(line, " ")
	ctx, cancel := context.WithTimeout(c.t.Context(), harness.Patience())
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, "http://sandboxd"+path, strings.NewReader(text))
	harness.Must(c.t, err)
	for _, field := range header {
		name, value, _ := strings.Cut(field, ": ")
		request.Header.Set(name, value)
	}
	transport := &http.Transport{DialContext: c.dial}
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	harness.Must(c.t, err)
	if response.StatusCode == http.StatusSwitchingProtocols {
		_, err = response.Body.(io.Writer).Write([]byte{api.BoxStart})
		harness.Must(c.t, err)
	}
	return harness.ReadReply(c.t, response)
}

// want ends the test unless the request gets this HTTP status, and returns the body.
func (c *caller) want(status int, line string, body any, header ...string) string {
	c.t.Helper()
	reply := c.send(line, body, header...)
	if reply.Code != status {
		c.t.Fatalf("%s as uid %d: got %d %.300s, want %d", line, c.uid, reply.Code, reply.Body, status)
	}
	return reply.Body
}

// get is want with the reply decoded.
func get[T any](c *caller, status int, line string, body any, header ...string) (value T) {
	c.t.Helper()
	harness.Must(c.t, json.Unmarshal([]byte(c.want(status, line, body, header...)), &value))
	return value
}

func (c *caller) upload(content string) api.FileID {
	c.t.Helper()
	return get[api.File](c, 200, "POST /v1/files", content).ID
}

func file(id api.FileID) string { return " /v1/files/" + string(id) }

const (
	echo  = "#include <stdio.h>\nint main(void) { for (int c; (c = getchar()) != EOF;) putchar(c); }"
	sleep = "#include <unistd.h>\nint main(void) { pause(); }"
)

// submission has one test, whose answer is its input.
func submission(tenant, source string, input api.Source) *api.Submission {
	return &api.Submission{
		Language: "c", Files: map[string]api.Source{"main.c": api.Text(source)}, Tenant: tenant,
		Problem: api.Problem{Limits: api.Limits{Wall: api.Duration(10 * harness.Patience())}, Tests: []api.Test{{Input: input, Answer: input}}},
	}
}

func (c *caller) judge(s *api.Submission, header ...string) api.Report {
	c.t.Helper()
	report := get[api.Report](c, 200, "POST /v1/submissions?wait=true", s, header...)
	if report.Verdict != api.VerdictAccepted {
		c.t.Fatalf("got %+v", report)
	}
	return report
}

// occupy submits a program that holds a core until it is cancelled.
func (c *caller) occupy(tenant string) string {
	c.t.Helper()
	return get[api.Report](c, 202, "POST /v1/submissions", submission(tenant, sleep, api.Text(""))).ID
}

// wantList compares the ids that a query lists, read one to a page.
func (c *caller) wantList(query string, want ...string) {
	c.t.Helper()
	var got []string
	for cursor, more := "", true; more; more = cursor != "" {
		page := get[api.SubmissionList](c, 200, fmt.Sprintf("GET /v1/submissions?limit=1&cursor=%s&%s", cursor, query), nil)
		for _, summary := range page.Submissions {
			got = append(got, summary.ID)
		}
		cursor = page.Next
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		c.t.Errorf("uid %d lists %v for %q, want %v", c.uid, got, query, want)
	}
}
