package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/fleet"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// Sandbox is what the fronts need of a *client.Client or a *fleet.Client. It must not
// wait while the queue is full.
type Sandbox interface {
	Lister
	Queue
	OpenOutput(context.Context, api.Output) (io.ReadCloser, error)
}

// Queue is the durable queue and its records.
type Queue interface {
	Submit(context.Context, api.Submission, ...client.SubmitOption) (*api.Report, error)
	Find(ctx context.Context, tenant, key string) (id string, _ error)
	Report(ctx context.Context, id string) (*api.Report, error)
	Request(ctx context.Context, id string) (*api.Submission, error)
	Wait(ctx context.Context, id string) (*api.Report, error)
	Cancel(ctx context.Context, id string) (*api.Report, error)
	DeleteRecord(ctx context.Context, id string) error
}

// Core is what the fronts share: the callers, the sandbox and its languages.
type Core struct {
	Config  Config
	Sandbox Sandbox
	callers []*Caller
	catalog atomic.Pointer[Catalog]
}

// NewCore checks the configuration. It does not call the sandbox.
func NewCore(cfg Config, sandbox Sandbox) (*Core, error) {
	if cfg.MaxBody <= 0 || cfg.MaxInFlight <= 0 || cfg.Rate <= 0 || cfg.Timeout <= 0 {
		return nil, errors.New("the body size, requests in flight, rate and time-out must all be above zero")
	}
	callers, err := newCallers(cfg)
	return &Core{Config: cfg, Sandbox: sandbox, callers: callers}, err
}

// Callers lists everybody who may call.
func (c *Core) Callers() []*Caller { return c.callers }

// Enqueue puts a single run in the durable queue for the request's caller, and returns its id.
// The program gets the limits that were asked for and its runtime's ordinary behaviour.
func (c *Core) Enqueue(ctx context.Context, front string, s api.Submission, options ...client.SubmitOption) (id string, _ error) {
	caller := CallerOf(ctx)
	s.Tenant, s.Share, s.Problem.Name = caller.Tenant(front), caller.Share(), front
	s.Run.ExactLimits, s.Run.Plain = true, true
	report, err := c.Sandbox.Submit(ctx, s, options...)
	if err != nil {
		return "", err
	}
	return report.ID, nil
}

// Wait returns the final report. Meanwhile another request has this one's place, so the
// front must have let go of the request's content.
func (c *Core) Wait(ctx context.Context, id string) (*api.Report, error) {
	v := visitOf(ctx)
	v.leavePlace()
	report, err := c.Sandbox.Wait(ctx, id)
	if err == nil {
		err = v.takePlace(ctx)
	}
	return report, err
}

// Withdraw cancels a submission whose result nobody will read, also after ctx has ended.
func (c *Core) Withdraw(ctx context.Context, id string) { contract.Withdraw(ctx, c.Sandbox, id) }

// Ran is the last time that a single run's program ran.
type Ran struct {
	api.TestResult
	// Stdout and Stderr are whole.
	Stdout, Stderr string
}

// LastRun reads the end of a finished single run. It is nil if the build failed.
func (c *Core) LastRun(ctx context.Context, report *api.Report) (*Ran, error) {
	if report.Verdict == api.VerdictInternalError || report.Verdict == api.VerdictCancelled {
		return nil, fmt.Errorf("submission %s ended as %s: %s: %w", report.ID, report.Verdict, report.Message, ErrUnfinished)
	}
	for _, test := range report.Tests {
		if test.Stdout == nil || test.Stderr == nil {
			continue
		}
		stdout, err := c.read(ctx, *test.Stdout)
		if err != nil {
			return nil, err
		}
		stderr, err := c.read(ctx, *test.Stderr)
		return &Ran{test, stdout, stderr}, err
	}
	if report.Compile == nil {
		return nil, fmt.Errorf("submission %s has neither a build nor a run", report.ID)
	}
	return nil, nil
}

func (c *Core) read(ctx context.Context, output api.Output) (string, error) {
	r, err := c.Sandbox.OpenOutput(ctx, output)
	if err != nil {
		return "", fmt.Errorf("read the output: %v", err) // not wrapped: it is no fault of the request
	}
	var text strings.Builder
	_, err = io.Copy(&text, r)
	return text.String(), errors.Join(err, r.Close())
}

// ErrUnfinished says that the sandbox gave up on a submission, or that it was cancelled.
var ErrUnfinished = errors.New("the sandbox did not finish the submission")

// Explain returns the HTTP status and the message for an error of the sandbox. Only the caller's
// own faults are shown. The others may name hosts and their paths, so they go to the log alone.
func (c *Core) Explain(err error) (status int, message string) {
	refusal, refused := errors.AsType[*api.Error](err)
	switch {
	case refused && (refusal.Code == api.CodeInvalidRequest || refusal.Code == api.CodeTooLarge):
		return http.StatusBadRequest, refusal.Message
	case errors.Is(err, client.ErrQueueFull):
		return http.StatusTooManyRequests, "queue is full"
	case errors.Is(err, context.DeadlineExceeded):
		return http.StatusGatewayTimeout, "the request took longer than " + c.Config.Timeout.String()
	case errors.Is(err, context.Canceled):
		return http.StatusServiceUnavailable, "the request was cancelled"
	}
	c.Config.Log.Error("a request failed", "error", err)
	switch {
	case errors.Is(err, fleet.ErrNoWorker):
		return http.StatusServiceUnavailable, "no worker is available"
	case errors.Is(err, client.ErrNoDaemon), errors.Is(err, client.ErrUnavailable), errors.Is(err, client.ErrConnectionLost):
		return http.StatusServiceUnavailable, "the sandbox is unavailable"
	case errors.Is(err, client.ErrDiskFull):
		return http.StatusServiceUnavailable, "the sandbox's disk is full"
	}
	return http.StatusInternalServerError, "the sandbox failed: see the gateway's log"
}
