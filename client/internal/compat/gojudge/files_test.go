package gojudge

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway/gatewaytest"
)

const (
	formType = "multipart/form-data; boundary=b"
	formHead = "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.txt\"\r\n\r\n"
)

func (s site) upload(t *testing.T, content string) (id string) {
	t.Helper()
	_, reply := s.Call(t, "POST /file", formHead+content+"\r\n--b--\r\n", "Content-Type", formType)
	gatewaytest.Must(t, json.Unmarshal([]byte(reply), &id))
	return id
}

func TestDeletingAnIDLeavesEqualFilesAlone(t *testing.T) {
	cfg := gateway.Defaults()
	cfg.MaxBody = 4 * api.KiB // An upload is streamed, so it may be larger.
	s, content := serve(t, cfg), strings.Repeat("x", 100000)
	first, second := s.upload(t, content), s.upload(t, content)
	s.Expect(t, "DELETE /file/"+first, "", 200)
	s.Expect(t, "DELETE /file/"+first, "", 404)
	s.Expect(t, "GET /file/"+first, "", 404)
	s.Expect(t, "POST /run", alone(shell(":", `"copyIn":{"a":{"fileId":"`+first+`"}}`)), 500, "file not exists")
	s.Expect(t, "GET /file", "", 200, `{"`+second+`":"a.txt"}`)
	if got := s.run(t, "echo >>a; wc -c <a", `"copyIn":{"a":{"fileId":"`+second+`"}}`); got.Files["stdout"] != "100001\n" {
		t.Errorf("got %+v", got)
	}
	if got := s.Expect(t, "GET /file/"+second, "", 200); got != content {
		t.Errorf("a run changed the file, to %d bytes", len(got))
	}
	if status, reply := s.Call(t, "POST /file", formHead+"cut", "Content-Type", formType); status != 400 {
		t.Errorf("half an upload got %d %s", status, reply)
	}
}

func TestCachedFilesServeTheNextRun(t *testing.T) {
	s := serve(t, gateway.Defaults())
	built := s.run(t, `printf '#!/bin/sh\nwc -c' >prog; head -c 200000 /dev/zero; printf '\377' >&2`,
		streams("null", "99999")+`,"copyOut":["prog"],"copyOutCached":["prog","stdout","stderr","none?"]`)
	if len(built.FileIDs) != 3 || len(built.Files) != 0 {
		t.Fatalf("got %+v", built)
	}
	for name, want := range map[string]string{"stdout": "100000\n", "stderr": "1\n"} {
		got := s.run(t, "", `"args":["/w/prog"],"copyIn":{"prog":{"fileId":"`+built.FileIDs["prog"]+`"}},`+streams(`{"fileId":"`+built.FileIDs[name]+`"}`, "99"))
		if got.Files["stdout"] != want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	s.Expect(t, "GET /file/"+built.FileIDs["stderr"], "", 200, "\xff")
}

func TestSmallFilesMayAddUpToMoreThanABody(t *testing.T) {
	cfg := gateway.Defaults()
	cfg.MaxBody = 4 * api.KiB
	s := serve(t, cfg)
	kept := `{"fileId":"` + s.run(t, "printf %3000s", `"copyOutCached":["stdout"]`).FileIDs["stdout"] + `"}`
	if got := s.run(t, "cat a b c | wc -c", `"copyIn":{"a":`+kept+`,"b":`+kept+`,"c":`+kept+`}`); got.Files["stdout"] != "9000\n" {
		t.Errorf("got %+v", got)
	}
}

func TestOneTokenSeesNeitherTheFilesNorTheFoldersOfAnother(t *testing.T) {
	cfg, dir := gatewaytest.TwoTokens(), t.TempDir()
	cfg.Tokens[0].SourceDirs = []string{dir}
	gatewaytest.Must(t, os.WriteFile(dir+"/a", nil, 0o600))
	both := serve(t, cfg)
	alice, bob := site{both.As(gatewaytest.Alice)}, site{both.As(gatewaytest.Bob)}
	id := alice.upload(t, "mine")
	bob.Expect(t, "GET /file/"+id, "", 404)
	bob.Expect(t, "DELETE /file/"+id, "", 404)
	bob.Expect(t, "GET /file", "", 200, "{}")
	for input, refused := range map[string]int{`{"fileId":"` + id + `"}`: 500, `{"src":"` + dir + `/a"}`: 400} {
		alice.Expect(t, "POST /run", alone(shell("cat", streams(input, "9"))), 200)
		bob.Expect(t, "POST /run", alone(shell("cat", streams(input, "9"))), refused)
	}
}

func TestSrcReadsOnlyBelowTheListedFolders(t *testing.T) {
	cfg, top := gateway.Defaults(), t.TempDir()
	dir := filepath.Join(top, "tests")
	gatewaytest.Must(t, errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(dir+"/a", []byte("inside"), 0o600), os.WriteFile(dir+"-canary", []byte("outside"), 0o600),
		os.Symlink("a", dir+"/in"), os.Symlink("../tests-canary", dir+"/up"), os.Symlink(top, dir+"/top"), syscall.Mkfifo(dir+"/fifo", 0o600)))
	cfg.SourceDirs = []string{dir + "/"}
	s := serve(t, cfg)
	read := func(name string) string { return alone(shell("cat", streams(`{"src":"`+name+`"}`, "99"))) }
	s.Expect(t, "POST /run", read(dir+"/in"), 200, `"stdout":"inside"`)
	s.Expect(t, "POST /run", read(os.DevNull), 200, `"stdout":""`)
	for _, name := range []string{dir + "-canary", dir + "/../tests-canary", dir + "/up", dir + "/top/tests-canary", dir + "/fifo", dir, dir + "/none", "a"} {
		s.Expect(t, "POST /run", read(name), 400, "src")
	}
}

func TestALargeSrcIsUploadedAgainOnceItHasChangedOrExpired(t *testing.T) {
	cfg, daemon := gateway.Defaults(), client.New("")
	defer daemon.Close()
	// A system file has long been unchanged, so its upload is remembered.
	dir, old := t.TempDir(), "/usr/bin/env"
	cfg.SourceDirs = []string{dir, filepath.Dir(old)}
	s := serve(t, cfg)
	for _, letter := range []string{"a", "b"} {
		gatewaytest.Must(t, errors.Join(os.WriteFile(dir+"/f", []byte(strings.Repeat(letter, 2*maxInlineSource)), 0o600), os.Chtimes(dir+"/f", time.Unix(1, 0), time.Unix(1, 0))))
		s.Expect(t, "POST /run", alone(shell("head -c 1", streams(`{"src":"`+dir+`/f"}`, "9"))), 200, `"stdout":"`+letter+`"`)
	}
	content, err := os.ReadFile(old)
	gatewaytest.Must(t, err)
	for range 2 {
		s.Expect(t, "POST /run", alone(shell("cmp - "+old, streams(`{"src":"`+old+`"}`, "9"))), 200, accepted)
		// The run may hold the file for a moment after its reply.
		for err = client.ErrInUse; errors.Is(err, client.ErrInUse); {
			err = daemon.Delete(t.Context(), api.FileID(api.Bytes(content).Digest()))
		}
		gatewaytest.Must(t, err)
	}
}

func TestAFullTableDropsOnlyForgottenIDs(t *testing.T) {
	var files table
	start, small := time.Now(), content{inline: []byte("x"), size: 1}
	first, _ := files.add("", small, start.Add(-forgottenAfter))
	for range maxFileIDs - 1 {
		_, err := files.add("", small, start)
		gatewaytest.Must(t, err)
	}
	if _, err := files.add("", small, start); err == nil {
		t.Error("the bound was passed")
	}
	_, err := files.add("", small, start.Add(time.Second))
	if _, kept := files.get(first); err != nil || kept || files.inline != maxFileIDs {
		t.Errorf("got %v; the oldest is kept: %t; %d bytes", err, kept, files.inline)
	}
}
