package pinned

import (
	"archive/tar"
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

const accountsSource = `
#include <stdio.h>
#include <unistd.h>
int main(void) {
	printf("%d\n", getuid());
	for (int i = 0; i < 2; i++) {
		FILE *f = fopen(i ? "/etc/group" : "/etc/passwd", "r");
		for (int c; f && (c = getc(f)) != EOF;) putchar(c);
	}
}`

func TestTheUserHasANameInAnyImage(t *testing.T) {
	d := harness.Start(t, "")
	program, err := harness.Compile(accountsSource)
	harness.Must(t, err)
	binary, err := os.ReadFile(program)
	harness.Must(t, err)
	const user, group, own = "sandbox:x:UID:UID::/box:/bin/sh\n", "sandbox:x:UID:\n", "daemon:x:1:1:%s:/:/bin/false\n"
	for name, c := range map[string]struct {
		files, links map[string]string
		want         string
	}{
		"without /etc":            {want: user + group},
		"with accounts":           {files: map[string]string{"etc/passwd": own}, want: user + own + group},
		"with a link for passwd":  {files: map[string]string{"real": own}, links: map[string]string{"etc/passwd": "/real"}, want: own + group},
		"with a link for /etc":    {files: map[string]string{"real/passwd": own}, links: map[string]string{"etc": "/real"}, want: own},
		"with a folder for group": {files: map[string]string{"etc/group/x": ""}, want: user},
	} {
		t.Run(name, func(t *testing.T) {
			var archive bytes.Buffer
			w := tar.NewWriter(&archive)
			add := func(h tar.Header, content string) {
				h.Mode, h.Size = 0o755, int64(len(content))
				harness.Must(t, w.WriteHeader(&h))
				_, err := fmt.Fprint(w, content)
				harness.Must(t, err)
			}
			add(tar.Header{Name: "accounts"}, string(binary))
			for name, content := range c.files {
				add(tar.Header{Name: name}, content)
			}
			for name, target := range c.links {
				add(tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target}, "")
			}
			harness.Must(t, w.Close())
			image, err := d.Client.ImportImage(t.Context(), &archive)
			harness.Must(t, err)
			result := d.Run(t, api.Run{Image: string(image.Digest), Argv: []string{"/accounts"}})
			uid, got, _ := strings.Cut(result.Stdout.String(), "\n")
			if want := strings.ReplaceAll(c.want, "UID", uid); got != want {
				t.Errorf("got %s\nwant %q", harness.Describe(result), want)
			}
		})
	}
}
