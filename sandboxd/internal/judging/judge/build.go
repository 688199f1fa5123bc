package judge

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/build"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
)

// programs holds, by role, what a running submission has built and leased.
type programs [roles]struct {
	user    *boxes.User
	program *build.Program
	// baseLimits and limits are as in api.Toolchain.
	baseLimits, limits api.Limits
}

func (p *programs) close() {
	for _, held := range p {
		if held.program != nil {
			held.program.Close()
		}
		if held.user != nil {
			held.user.Release()
		}
	}
}

// build builds the programs side by side, each under a UID of its own. It fails
// with a *earlyVerdict if one does not compile. compiling is called whenever a compiler starts.
func (r *caseRun) build(ctx context.Context, built *programs, compiling func()) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	parts := r.parts()
	var (
		errs [roles]error
		all  sync.WaitGroup
	)
	for role, part := range parts {
		if part == nil {
			continue
		}
		part.request.Started = func() {
			r.start()
			compiling()
		}
		all.Go(func() {
			own := &built[role]
			own.user, own.program, errs[role] = r.retryBuild(ctx, part.request)
			if role == solution && (errs[role] != nil || !own.program.OK) {
				cancel() // Nothing else can change the verdict now.
			}
		})
	}
	all.Wait()

	if own := built[solution].program; own != nil {
		r.report.Compile, r.report.CompileCached = own.Compile, own.Cached
		// A cached build took no core, so it is reported only when the first test gets one.
		if !own.Cached || !own.OK {
			r.reportBuild()
		}
	}
	for role := range roles {
		name := roleName(role)
		switch program := built[role].program; {
		case errs[role] != nil:
			return fmt.Errorf("build the %s: %w", name, errs[role])
		case program == nil || program.OK:
		case role == solution:
			return &earlyVerdict{api.VerdictCompileError, program.Failure()}
		default:
			return &earlyVerdict{api.VerdictJudgeError, "the " + name + " does not compile: " + diagnostics(program.Compile)}
		}
	}
	return nil
}

// buildOne returns the user even when the build fails.
func (r *caseRun) buildOne(ctx context.Context, request build.Request) (user *boxes.User, _ *build.Program, err error) {
	defer r.recoverPanic(&err)
	if user, err = r.judge.Runner.Monitor.LeaseUser(); err != nil {
		return nil, nil, err
	}
	request.User = user
	program, err := r.judge.Builder.Build(ctx, request)
	return user, program, err
}

func diagnostics(result *api.Result) string {
	const most = 8 << 10
	text := strings.TrimSpace(result.Message + "\n" + result.Stderr.String() + result.Stdout.String())
	if len(text) > most {
		text = text[:most] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
