package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	goJudgeAccepted  = "Accepted"
	goJudgeTimeLimit = "Time Limit Exceeded"
)

// goJudge is a client of go-judge's REST API.
type goJudge struct {
	label   string
	address netip.AddrPort
	http    *http.Client
	undo    *undo
}

// goJudgeFile is content on its way in, or with Name and Max a stream to collect.
type goJudgeFile struct {
	Content *string  `json:"content,omitempty"`
	ID      string   `json:"fileId,omitempty"`
	Name    string   `json:"name,omitempty"`
	Max     api.Size `json:"max,omitempty"`
}

type goJudgeCommand struct {
	Args []string `json:"args"`
	Env  []string `json:"env,omitempty"`
	// Files are the descriptors from 0. A nil one is left to a pipe.
	Files         []*goJudgeFile         `json:"files"`
	CPU           time.Duration          `json:"cpuLimit"`
	Wall          time.Duration          `json:"clockLimit"`
	Memory        api.Size               `json:"memoryLimit"`
	Processes     int                    `json:"procLimit"`
	CopyIn        map[string]goJudgeFile `json:"copyIn"`
	CopyOutCached []string               `json:"copyOutCached,omitempty"`
}

type goJudgeEnd struct {
	Index int `json:"index"`
	FD    int `json:"fd"`
}

type goJudgePipe struct {
	Writer goJudgeEnd `json:"in"`
	Reader goJudgeEnd `json:"out"`
}

type goJudgeRequest struct {
	Commands []goJudgeCommand `json:"cmd"`
	Pipes    []goJudgePipe    `json:"pipeMapping,omitempty"`
}

type goJudgeResult struct {
	Status string            `json:"status"`
	Error  string            `json:"error"`
	CPU    time.Duration     `json:"time"`
	Wall   time.Duration     `json:"runTime"`
	Files  map[string]string `json:"files"`
	IDs    map[string]string `json:"fileIds"`
}

func (r goJudgeResult) usage() usage { return usage{cpu: r.CPU, wall: r.Wall} }

// loopback reads a host:port that cannot lead off this machine. It resolves no names.
func loopback(text string) (netip.AddrPort, error) {
	literal := text
	if port, ok := strings.CutPrefix(text, "localhost:"); ok {
		literal = "127.0.0.1:" + port
	}
	address, err := netip.ParseAddrPort(literal)
	if err != nil || !address.Addr().IsLoopback() || address.Addr().Zone() != "" || address.Port() == 0 {
		return netip.AddrPort{}, fmt.Errorf("%q is not a loopback host:port, such as 127.0.0.1:5050", text)
	}
	return address, nil
}

func newGoJudge(label string, address netip.AddrPort, u *undo) *goJudge {
	// It uses no proxy and follows no redirect, so requests stay on loopback.
	c := &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: max(steadyInFlight, goJudgeClients()), DisableCompression: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	u.add(func() error { c.CloseIdleConnections(); return nil })
	return &goJudge{label: label, address: address, http: c, undo: u}
}

func (g *goJudge) name() string { return g.label }

// call copies the body of the reply to reply.
func (g *goJudge) call(ctx context.Context, method, path, contentType string, body io.Reader, reply io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+g.address.String()+path, body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", contentType)
	response, err := g.http.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		complaint, _ := io.ReadAll(io.LimitReader(response.Body, 500))
		return fmt.Errorf("%s %s: status %d: %q", method, path, response.StatusCode, complaint)
	}
	_, err = io.Copy(reply, response.Body)
	return err
}

func (g *goJudge) store(ctx context.Context, content io.Reader) (id string, err error) {
	var head, tail, reply bytes.Buffer
	form := multipart.NewWriter(&head)
	if _, err := form.CreateFormFile("file", "file"); err != nil {
		return "", err
	}
	tail.WriteString("\r\n--" + form.Boundary() + "--\r\n")
	if err := g.call(ctx, http.MethodPost, "/file", form.FormDataContentType(), io.MultiReader(&head, content, &tail), &reply); err != nil {
		return "", err
	}
	if err := json.Unmarshal(reply.Bytes(), &id); err != nil {
		return "", fmt.Errorf("read the id of a stored file: %w", err)
	}
	g.undo.add(func() error { return g.remove(ctx, id) })
	return id, nil
}

// remove works after an interrupt too, since go-judge keeps its files in memory.
func (g *goJudge) remove(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return g.call(ctx, http.MethodDelete, "/file/"+url.PathEscape(id), "", nil, io.Discard)
}

// command caches the job's program, and returns what runs it with empty input.
func (g *goJudge) command(ctx context.Context, j job) (goJudgeCommand, error) {
	program, err := os.ReadFile(j.program)
	if err != nil {
		return goJudgeCommand{}, err
	}
	id, err := g.store(ctx, bytes.NewReader(program))
	return goJudgeProgram(id, j), err
}

func goJudgeStreams(input string) []*goJudgeFile {
	return []*goJudgeFile{{Content: &input}, {Name: "stdout", Max: outputLimit}, {Name: "stderr", Max: outputLimit}}
}

func goJudgeProgram(id string, j job) goJudgeCommand {
	return goJudgeCommand{
		Args:  append([]string{"./program"}, j.args...),
		Files: goJudgeStreams(""),
		CPU:   j.cpuLimit(), Wall: wallLimit, Memory: memoryLimit, Processes: processLimit,
		CopyIn: map[string]goJudgeFile{"program": {ID: id}},
	}
}

// expect returns the first command's result, if every command ends as wanted.
func (g *goJudge) expect(ctx context.Context, want string, pipes []goJudgePipe, commands ...goJudgeCommand) (goJudgeResult, error) {
	body, err := json.Marshal(goJudgeRequest{Commands: commands, Pipes: pipes})
	if err != nil {
		return goJudgeResult{}, err
	}
	var reply bytes.Buffer
	if err := g.call(ctx, http.MethodPost, "/run", "application/json", bytes.NewReader(body), &reply); err != nil {
		return goJudgeResult{}, err
	}
	var results []goJudgeResult
	if err := json.Unmarshal(reply.Bytes(), &results); err != nil || len(results) != len(commands) {
		return goJudgeResult{}, fmt.Errorf("the reply is not %d results: %.500q", len(commands), reply.Bytes())
	}
	for _, r := range results {
		if r.Status != want {
			return goJudgeResult{}, fmt.Errorf("the program ended with %q, not %q: %q", r.Status, want, r.Error)
		}
	}
	return results[0], nil
}

func (g *goJudge) prepare(ctx context.Context, j job) (starter, error) {
	command, err := g.command(ctx, j)
	want := goJudgeAccepted
	if j.killAt > 0 {
		want = goJudgeTimeLimit
	}
	return func(int) (usage, error) {
		result, err := g.expect(ctx, want, nil, command)
		return result.usage(), err
	}, err
}
