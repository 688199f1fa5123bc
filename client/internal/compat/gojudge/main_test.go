package gojudge

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway/gatewaytest"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

func TestMain(m *testing.M) { privatetest.Main(m.Run) }

type site struct{ gatewaytest.Site }

func serve(t *testing.T, cfg gateway.Config) site {
	return site{gatewaytest.Serve(t, os.Getenv(client.SocketEnv), cfg, func(core *gateway.Core) gateway.Front { return New(core, "test") })}
}

// shell is a command as Hydro sends it. The fields replace those of the same name.
func shell(script, fields string) string {
	quoted, _ := json.Marshal(script)
	if !strings.Contains(fields, `"files"`) {
		fields = strings.TrimSuffix(streams(`{"content":""}`, "1048576")+","+fields, ",")
	}
	return `{"args":["sh","-c",` + string(quoted) + `],"env":["PATH=/usr/bin:/bin","HOME=/w",""],` +
		`"cpuLimit":20000000000,"clockLimit":60000000000,"memoryLimit":268435456,` +
		`"strictMemoryLimit":false,"stackLimit":0,"procLimit":32,"copyOutMax":100663296,` + fields + `}`
}

func streams(stdin, most string) string {
	return `"files":[` + stdin + `,{"name":"stdout","max":` + most + `},{"name":"stderr","max":4096}]`
}

func alone(command string) string { return `{"cmd":[` + command + `],"pipeMapping":[]}` }

// answer is a result as a client reads it.
type answer struct {
	result
	Files map[string]string `json:"files"`
}

func (s site) post(t *testing.T, body string) (answers []answer) {
	t.Helper()
	reply := s.Expect(t, "POST /run", body, 200)
	gatewaytest.Must(t, json.Unmarshal([]byte(reply), &answers))
	return answers
}

func (s site) run(t *testing.T, script, fields string) answer {
	t.Helper()
	return s.post(t, alone(shell(script, fields)))[0]
}
