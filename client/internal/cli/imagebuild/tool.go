package imagebuild

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// tailLines of a tool's output explain its failure.
	tailLines    = 25
	maxLineBytes = 1024
)

// tool is one run of a program in the work folder.
type tool struct {
	argv, env []string
	// stdout, if set, takes what would otherwise be shown as progress.
	stdout io.Writer
	// extra are its descriptors from 3 on.
	extra []*os.File
	// step returns the step that a line of output begins, if it begins one.
	step func(line string) string
}

func (w *workplace) run(ctx context.Context, t tool) error {
	cmd := exec.CommandContext(ctx, t.argv[0], t.argv[1:]...)
	log := &toolLog{progress: w.progress, step: t.step}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.dir, t.env, cmp.Or[io.Writer](t.stdout, log), log
	cmd.ExtraFiles = t.extra
	// In a session of its own, no package's script can reach the caller's terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if w.asRoot {
		ids := []syscall.SysProcIDMap{{ContainerID: 0, HostID: firstID, Size: idCount}}
		attr := cmd.SysProcAttr
		attr.Cloneflags, attr.UidMappings, attr.GidMappings = syscall.CLONE_NEWUSER|syscall.CLONE_NEWNS, ids, ids
		attr.GidMappingsEnableSetgroups, attr.Credential = true, &syscall.Credential{}
	}
	// Only mmdebstrap can remove what its subordinate IDs own, so it gets the time to.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = time.Minute
	name := filepath.Base(t.argv[0])
	if err := cmd.Start(); err != nil && w.asRoot {
		return fmt.Errorf("start %s in a user namespace: %w; the host must allow those, and every user must be able to run programs below %s (TMPDIR)",
			name, err, filepath.Dir(w.outer))
	} else if err != nil {
		return err
	}
	if err := cmd.Wait(); err != nil {
		log.endLine()
		return fmt.Errorf("%s failed with %w:\n  %s", name, err, strings.Join(log.tail, "\n  "))
	}
	return nil
}

// toolLog turns a tool's output into progress, and keeps its end.
type toolLog struct {
	progress Progress
	step     func(string) string
	line     []byte
	tail     []string
}

func (l *toolLog) Write(p []byte) (int, error) {
	for _, c := range p {
		if c == '\n' || c == '\r' {
			l.endLine()
		} else if len(l.line) < maxLineBytes {
			l.line = append(l.line, c)
		}
	}
	return len(p), nil
}

func (l *toolLog) endLine() {
	line := string(bytes.TrimRight(l.line, " "))
	if l.line = l.line[:0]; line == "" {
		return
	}
	l.tail = append(l.tail[max(0, len(l.tail)+1-tailLines):], line)
	if l.step != nil && l.step(line) != "" {
		l.progress.Step(l.step(line))
	}
	l.progress.Detail(line)
}

// ask returns the lines that a program prints about the caller's settings.
func ask(ctx context.Context, argv ...string) ([]string, error) {
	out, err := exec.CommandContext(ctx, argv[0], argv[1:]...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s failed with %w: %s", strings.Join(argv[:2], " "), err, bytes.TrimSpace(exit.Stderr))
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' }), err
}

// inherited returns the caller's variables for proxies and certificates, and those with one of the
// prefixes. Others could change the image, or show a secret to a package's script.
func inherited(prefixes ...string) []string {
	prefixes = append(prefixes, "HTTP_PROXY=", "HTTPS_PROXY=", "ALL_PROXY=", "NO_PROXY=", "SSL_CERT_", "CURL_CA_BUNDLE=", "REQUESTS_CA_BUNDLE=")
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(variable), prefix) })
	})
	return append(env, "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL=C.UTF-8")
}
