package client_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/private"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

func connect(t *testing.T, socket string, options ...client.Option) *client.Client {
	c := client.New(socket, options...)
	t.Cleanup(c.Close)
	return c
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFilesComeBackAsTheyWereSent(t *testing.T) {
	c, ctx := connect(t, ""), t.Context()
	for _, size := range []int{0, 100, 3 << 20} {
		content := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		path := filepath.Join(t.TempDir(), "content")
		check(t, os.WriteFile(path, content, 0o600))
		want := api.File{ID: api.FileID(fmt.Sprintf("sha256:%x", sha256.Sum256(content))), Size: api.Size(size)}

		streamed, err := c.Upload(ctx, bytes.NewReader(content))
		check(t, err)
		byPath, err := c.UploadFile(ctx, path)
		check(t, err)
		stored, err := c.Stat(ctx, want.ID)
		check(t, err)
		if streamed != want || byPath != want || stored != want {
			t.Fatalf("Upload gave %v, UploadFile %v and Stat %v; want %v", streamed, byPath, stored, want)
		}
		body, err := c.Download(ctx, want.ID)
		check(t, err)
		got, err := io.ReadAll(body)
		check(t, errors.Join(err, body.Close()))
		if !bytes.Equal(got, content) {
			t.Errorf("%d bytes came back changed", size)
		}
		check(t, c.Delete(ctx, want.ID))
		if _, err := c.Stat(ctx, want.ID); !errors.Is(err, client.ErrNotFound) {
			t.Errorf("Stat after Delete: %v", err)
		}
	}
}

func TestAFailingReaderFailsTheUploadWithItsOwnError(t *testing.T) {
	cause := io.ErrUnexpectedEOF
	_, err := connect(t, "").Upload(t.Context(), io.MultiReader(strings.NewReader("half"), iotest.ErrReader(cause)))
	if !errors.Is(err, cause) || errors.Is(err, client.ErrConnectionLost) {
		t.Errorf("got %v", err)
	}
}

func TestCancellingEndsAnUploadWhoseReaderBlocks(t *testing.T) {
	r, w := io.Pipe()
	defer func() { _ = w.Close() }()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := connect(t, "").Upload(ctx, r); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestAnOversizeUploadIsRefusedWhileItIsBeingSent(t *testing.T) {
	config, large := filepath.Join(t.TempDir(), "config.toml"), filepath.Join(t.TempDir(), "large")
	check(t, os.WriteFile(config, []byte("[files]\nmax_size = \"1MiB\"\n"), 0o600))
	check(t, errors.Join(os.WriteFile(large, nil, 0o600), os.Truncate(large, 64<<20)))
	daemon, err := privatetest.Start(t.Context(), private.Options{Config: config})
	check(t, err)
	defer func() { check(t, daemon.Stop()) }()

	c := connect(t, daemon.Socket())
	if _, err := c.Upload(t.Context(), rand.NewChaCha8([32]byte{})); !errors.Is(err, client.ErrTooLarge) {
		t.Errorf("an endless stream: %v", err)
	}
	if _, err := c.UploadFile(t.Context(), large); !errors.Is(err, client.ErrTooLarge) {
		t.Errorf("a large file: %v", err)
	}
}

func TestConcurrentRunsGetTheirOwnResults(t *testing.T) {
	c := connect(t, "")
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			input := fmt.Sprint("\xff<", i)
			result, err := c.Run(t.Context(), api.Run{Argv: []string{"cat"}, Stdin: api.Text(input)})
			if err != nil || result.Stdout.String() != input {
				t.Errorf("run %d: %+v, %v", i, result, err)
			}
		})
	}
	wg.Wait()
}

func TestCancellingARunReturnsTheContextsError(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := connect(t, "").Run(ctx, api.Run{Argv: []string{"sleep", "600"}}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
