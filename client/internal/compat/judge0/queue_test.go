package judge0

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway/gatewaytest"
	"github.com/sandboxd/sandboxd/client/internal/compat/piston"
)

func tokenOf(t *testing.T, reply string) string {
	t.Helper()
	var created tokenReply
	gatewaytest.Must(t, json.Unmarshal([]byte(reply), &created))
	return created.Token
}

func TestOneTokenCannotReadAnothersResults(t *testing.T) {
	site := serve(t, os.Getenv(client.SocketEnv), gatewaytest.TwoTokens(), Config{})
	alice, bob := callerAt(t, site.As(gatewaytest.Alice)), callerAt(t, site.As(gatewaytest.Bob))
	token := tokenOf(t, alice(wait, bash("echo mine", ""), 201))
	bob("GET /submissions/"+token, "", 404)
	bob("DELETE /submissions/"+token, "", 404)
	bob("GET /submissions/batch?tokens="+token, "", 200, "[null]")
	alice("GET /submissions/"+token, "", 200, "mine")

	daemon := client.New("")
	defer daemon.Close()
	id, err := daemon.Find(t.Context(), "alice", token)
	gatewaytest.Must(t, err)
	if record, err := daemon.Record(t.Context(), id); err != nil || len(record.Environment.Toolchains) != 1 {
		t.Errorf("the run's record is %+v, %v", record, err)
	}
}

func TestTokensAndCallbacksSurviveARestartOfBoth(t *testing.T) {
	called := make(chan string, 1)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		called <- string(body)
	}))
	defer hook.Close()
	dir, cfg := t.TempDir(), Config{CallbackHosts: []string{hook.Listener.Addr().String()}}
	daemon := gatewaytest.Daemon(t, dir)
	site := serve(t, daemon.Socket(), gateway.Defaults(), cfg)
	call := callerAt(t, site)
	done := tokenOf(t, call(wait, bash("seq 30000", ""), 201))
	// These hold every core until they are cancelled below.
	c := client.New(daemon.Socket())
	defer c.Close()
	status, err := c.Status(t.Context())
	gatewaytest.Must(t, err)
	var blockers []string
	for range status.Cores.Total {
		blockers = append(blockers, tokenOf(t, call("POST /submissions", bash("sleep 99", `,"wall_time_limit":20`), 201)))
	}
	// A burst of 200 waits too.
	for range 10 {
		call("POST /submissions/batch", `{"submissions":[`+strings.Repeat(bash(":", "")+",", maxBatch-1)+bash(":", "")+`]}`, 201)
	}
	last := tokenOf(t, call("POST /submissions", bash("echo hi", `,"callback_url":"`+hook.URL+`"`), 201))
	call("GET /submissions/"+last, "", 200, "In Queue")
	call("DELETE /submissions/"+last, "", 400, "cannot be deleted")
	site.Stop()
	gatewaytest.Must(t, daemon.Kill())

	call = callerAt(t, serve(t, gatewaytest.Daemon(t, dir).Socket(), gateway.Defaults(), cfg))
	call("GET /submissions/"+done, "", 200, `\n30000\n"`)
	for _, token := range blockers {
		id, err := c.Find(t.Context(), gateway.Judge0, token)
		gatewaytest.Must(t, err)
		_, err = c.Cancel(t.Context(), id)
		gatewaytest.Must(t, err)
		call("GET /submissions/"+token, "", 200, "Internal Error")
	}
	if body := <-called; !strings.Contains(body, last) || !strings.Contains(body, `"stdout":"aGkK"`) {
		t.Errorf("the callback was %s", body)
	}
	call("GET /submissions/"+last, "", 200, `"stdout":"hi\n"`)
}

// importToy makes an image with a language that the host lacks. Every program in it prints "toy 1".
func importToy(t *testing.T, tag string) {
	program := filepath.Join(t.TempDir(), "toy")
	compile := exec.Command("gcc", "-static", "-x", "c", "-o", program, "-")
	compile.Stdin = strings.NewReader(`int puts(const char *); int main(void) { puts("toy 1"); }`)
	gatewaytest.Must(t, compile.Run())
	binary, err := os.ReadFile(program)
	gatewaytest.Must(t, err)
	const definition = "name = 'Toy'\nextensions = ['.toy']\ntools.toy = ['/toy']\nversion = {argv = ['{toy}'], pattern = '(\\d)'}\nrun.argv = ['{toy}', '{main}']\n"
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for name, content := range map[string][]byte{"toy": binary, "etc/sandboxd/languages.d/toy.toml": []byte(definition)} {
		gatewaytest.Must(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}))
		_, err := w.Write(content)
		gatewaytest.Must(t, err)
	}
	gatewaytest.Must(t, w.Close())
	daemon := client.New("")
	defer daemon.Close()
	_, err = daemon.ImportImage(t.Context(), &archive, tag)
	gatewaytest.Must(t, err)
}

func TestTheOperatorsLanguagesRunInTheirImages(t *testing.T) {
	importToy(t, "toys")
	socket, cfg := os.Getenv(client.SocketEnv), gateway.Defaults()
	cfg.Languages = []gateway.Naming{
		{ID: "toy", Image: "toys", Judge0IDs: []int{1000}, PistonNames: []string{"plaything"}},
		{ID: "python", Image: "missing", Judge0IDs: []int{71}},
	}
	call := callerAt(t, serve(t, socket, cfg, Config{}))
	call("GET /languages", "", 200, `{"id":1000,"name":"Toy (1)"}`)
	call(wait, `{"language_id":1000,"source_code":"x"}`, 201, `"stdout":"toy 1\n"`)
	call(wait, `{"language_id":71,"source_code":"print(1)"}`, 422, "doesn't exist")
	other := gatewaytest.Serve(t, socket, cfg, func(core *gateway.Core) gateway.Front { return piston.New(core, false) })
	other.Expect(t, "POST /api/v2/execute", `{"language":"plaything","version":"1.0.0","files":[{"content":"x"}]}`, 200, `"stdout":"toy 1\n"`)
}
