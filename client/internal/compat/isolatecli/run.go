package isolatecli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

func (s *invocation) run(ctx context.Context) (out outcome, err error) {
	var files client.BoxFiles
	defer func() { closeAll(files.Dirs); closeAll(files.Descriptors) }()
	if files.Descriptors, err = descriptors(s.inheritFDs); err != nil {
		return out, err
	}
	run := s.request()
	if run.Mounts, files.Dirs, err = s.mounts(ctx); err != nil {
		return out, err
	}
	s.tracef("Running %q in box %d", s.argv, s.box)
	var result *api.BoxResult
	err = s.whenFree(ctx, func() (err error) { result, err = s.client.RunInBox(ctx, s.box, run, files); return err })
	if errors.Is(err, client.ErrNotFound) {
		return out, fmt.Errorf("%w (make it with --init)", err)
	} else if err != nil {
		return out, err
	}
	// isolate writes this line to the program's standard error, which we reach only if it is ours.
	if redirected := s.stderr != "" || s.stderrToStdout; result.ExecFailed && (!redirected || !s.silent) {
		note(fmt.Sprintf("execve(%q): %s", s.argv[0], execReason(result.Message)))
	}
	return describe(result, s.cg, context.Cause(ctx)), nil
}

// request is the run without its mounts.
func (o *options) request() api.BoxRun {
	return api.BoxRun{
		Argv:             o.argv,
		Env:              o.environment(os.Environ()),
		Dir:              inBox(o.chdir),
		Stdin:            inBox(o.stdin),
		Stdout:           inBox(o.stdout),
		Stderr:           inBox(o.stderr),
		StderrToStdout:   o.stderrToStdout,
		ShareNet:         o.shareNet,
		KeepSpecialFiles: o.specialFiles,
		Limits: api.BoxLimits{
			CPU:          api.Duration(o.cpu),
			KillAfterCPU: api.Duration(o.extra),
			Wall:         api.Duration(o.wall),
			Memory:       api.Size(o.cgMemory),
			AddressSpace: api.Size(o.addressSpace),
			Stack:        api.Size(o.stack),
			FileSize:     api.Size(o.fileSize),
			Processes:    int(o.processes),
			OpenFiles:    int(o.openFiles),
		},
	}
}

// inBox resolves a relative path from /box, as isolate does whatever --chdir says.
func inBox(name string) string {
	if name == "" || path.IsAbs(name) {
		return name
	}
	return "/box/" + name
}
