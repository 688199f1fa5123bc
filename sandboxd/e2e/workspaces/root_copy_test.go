package workspaces

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestTheWholeRootIsCopiedOut(t *testing.T) {
	t.Parallel()
	sandboxctl, err := privatetest.Binary("sandboxctl")
	harness.Must(t, err)
	image, err := shared.Client.ImportImage(t.Context(), tarOf(t, "etc/word", "whole root"))
	harness.Must(t, err)
	for name, spec := range map[string]struct {
		root bool
		uid  int
	}{"as the user": {false, 1000}, "as root": {true, 0}} {
		t.Run(name, func(t *testing.T) {
			b := create(t, shared, api.WorkspaceSpec{Image: string(image.Digest), Root: spec.root})
			harness.Must(t, shared.Client.CopyTarTo(t.Context(), b.ID, tarOf(t, "work", "mine"), "/box"))
			cmd := exec.Command(sandboxctl, "--socket", shared.Socket(), "workspace", "cp", b.ID+":/", "-")
			cmd.Stderr = t.Output()
			out, err := cmd.Output()
			harness.Must(t, err)
			headers := map[string]*tar.Header{}
			for r := tar.NewReader(bytes.NewReader(out)); ; {
				h, err := r.Next()
				if err == io.EOF {
					break
				}
				harness.Must(t, err)
				name := path.Clean(h.Name)
				if top, _, below := strings.Cut(name, "/"); below && (top == "proc" || top == "dev" || top == "sys") {
					t.Errorf("the archive has %s", name)
				}
				headers[name] = h
			}
			if h := headers["box/work"]; h == nil || h.Uid != spec.uid || h.Mode != 0o755 || headers["proc"] == nil {
				t.Errorf("box/work is %+v, and proc %+v", h, headers["proc"])
			}

			local := t.TempDir()
			harness.Must(t, shared.Client.CopyFrom(t.Context(), b.ID, "/", local))
			for name, want := range map[string]string{"etc/word": "whole root", "box/work": "mine"} {
				if got, err := os.ReadFile(filepath.Join(local, name)); string(got) != want {
					t.Errorf("%s has %q (%v)", name, got, err)
				}
			}
		})
	}
}
