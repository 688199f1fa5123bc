package worker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// errNotStarted says that the daemon was down before it got the job, so no failure is counted.
var errNotStarted = errors.New("the daemon is away")

func (j *job) run(ctx context.Context) (outcome broker.Outcome, err error) {
	request, err := j.Broker.Request(ctx, j.Request)
	if errors.Is(err, client.ErrTooLarge) {
		return outcome, err
	} else if err != nil {
		return outcome, fmt.Errorf("read the request: %v", err) // not wrapped: a lost request is no refusal
	}
	if err := j.Broker.NoteUsesOf(ctx, j.Lane.Tenant, j.Job); err != nil {
		return outcome, err
	}
	switch j.Record.Kind {
	case broker.KindSubmission:
		var s api.Submission
		if err = decodeStrictly(request, &s); err == nil {
			outcome.Report, err = j.judge(ctx, s)
		}
		if err != nil {
			err = withoutHiddenIDs(err, &s.Problem)
		} else if s.Run != nil {
			outcome.Request = &s
		}
	case broker.KindExecution:
		var e api.Execution
		if err = decodeStrictly(request, &e); err == nil {
			outcome.Execution, err = j.execute(ctx, e)
		}
	default:
		err = contract.Refuse(api.CodeInvalidRequest, "this worker does not know jobs of the kind %.40q", j.Record.Kind)
	}
	return outcome, err
}

// decodeStrictly refuses the field of a newer client, since judging without it could give a wrong verdict.
func decodeStrictly(data []byte, request any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(request); err != nil {
		return contract.Refuse(api.CodeInvalidRequest, "this worker cannot read the request: %v", err)
	}
	return nil
}

func (j *job) judge(ctx context.Context, s api.Submission) (*api.Report, error) {
	report, err := contract.Judge(ctx, follower{j}, func(wire context.Context) (accepted *api.Report, err error) {
		err = j.withFiles(ctx, func() []api.FileID { return s.StoredFiles().IDs() }, func() (err error) {
			accepted, err = j.Daemon.Submit(wire, s)
			return err
		})
		return accepted, err
	})
	if err != nil {
		return nil, err
	}
	// Neither is a verdict on the program: a cancellation here did not come from the fleet.
	if report.Verdict == api.VerdictInternalError || report.Verdict == api.VerdictCancelled {
		return nil, fmt.Errorf("its submission %s ended as %s: %s", report.ID, report.Verdict, faultOf(report))
	}
	report.Host, report.HostSubmission = j.Host, report.ID
	report.ID, report.SubmittedAt = j.record.ID, j.record.SubmittedAt
	for _, test := range report.Tests {
		for _, stream := range []*api.Output{test.Stdout, test.Stderr} {
			if stream == nil {
				continue
			}
			if stream.ID, err = j.exportFile(ctx, stream.ID, stream.Size); err != nil {
				return nil, err
			}
		}
	}
	return report, j.export(ctx, report.Compile)
}

func faultOf(report *api.Report) string {
	for _, test := range report.Tests {
		if report.Message == "" && test.Verdict == report.Verdict {
			return test.Message
		}
	}
	return report.Message
}

func (j *job) execute(ctx context.Context, e api.Execution) (result *api.ExecutionResult, err error) {
	if err := j.withFiles(ctx, func() []api.FileID { return e.StoredFiles().IDs() }, func() (err error) {
		defer j.host.trackSubmit()()
		result, err = j.Daemon.Execute(ctx, e)
		return err
	}); err != nil {
		return nil, err
	}
	peer := cmp.Or(result.Peer, &api.ExecutionResult{})
	for _, r := range []*api.Result{result.Compile, result.Run, peer.Compile, peer.Run} {
		if r != nil && (r.Status == api.StatusInternalError || r.Status == api.StatusCancelled) {
			return nil, fmt.Errorf("it ended as %s: %s", r.Status, r.Message)
		}
		if err := j.export(ctx, r); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// export moves long outputs and collected files from the daemon's store to where the client can read them.
func (j *job) export(ctx context.Context, result *api.Result) (err error) {
	if result == nil {
		return nil
	}
	for name, file := range result.Files {
		if file.ID, err = j.exportFile(ctx, file.ID, file.Size); err != nil {
			return err
		}
		result.Files[name] = file
	}
	if result.Stdout.ID, err = j.exportFile(ctx, result.Stdout.ID, result.Stdout.Size); err == nil {
		result.Stderr.ID, err = j.exportFile(ctx, result.Stderr.ID, result.Stderr.Size)
	}
	return err
}

func (j *job) exportFile(ctx context.Context, id api.FileID, size api.Size) (api.FileID, error) {
	if id == "" {
		return "", nil
	}
	content := &reopener{open: func() (io.ReadCloser, error) { return j.Daemon.OpenOutput(ctx, api.Output{ID: id}) }}
	defer content.close()
	name, err := j.Broker.PutOutput(ctx, j.origin(), content, size)
	if err != nil {
		return "", fmt.Errorf("pass on an output: %v", err) // not wrapped: it is no refusal of the request
	}
	return api.FileID(name), nil
}

// reopener is a stream that can seek to its start, and must do so before it is read.
type reopener struct {
	io.ReadCloser
	open func() (io.ReadCloser, error)
}

func (r *reopener) Seek(int64, int) (_ int64, err error) {
	r.close()
	r.ReadCloser, err = r.open()
	return 0, err
}

func (r *reopener) close() {
	if r.ReadCloser != nil {
		_ = r.Close()
	}
}

// Tests are gathered for a pause that doubles, since every message is a replicated
// write. A quick submission sends none.
const firstProgressPause, lastProgressPause = 200 * time.Millisecond, time.Second

// follower waits for a submission of the daemon, and tells the fleet how far it has come.
type follower struct{ *job }

func (f follower) Cancel(ctx context.Context, id string) (*api.Report, error) {
	return f.Daemon.Cancel(ctx, id)
}

func (f follower) Wait(ctx context.Context, id string) (*api.Report, error) {
	defer f.host.trackSubmit()()
	// No progress may be stored after the job has ended, or an erasure would miss it.
	var relaying sync.WaitGroup
	defer relaying.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events := make(chan api.Event, 64)
	relaying.Go(func() { f.relay(ctx, events) })
	for event, err := range f.Daemon.Events(ctx, id) {
		if errors.Is(err, client.ErrNotFound) {
			return nil, fmt.Errorf("the daemon has lost it: %v", err)
		} else if err != nil {
			return nil, err
		} else if event.Kind == api.EventDone && event.Report != nil {
			return event.Report, nil
		}
		select {
		case events <- event:
		case <-ctx.Done():
		}
	}
	return nil, errors.New("the daemon's events ended without a report")
}

func (f follower) relay(ctx context.Context, events <-chan api.Event) {
	var pending broker.Progress
	var due <-chan time.Time
	for pause := firstProgressPause; ; {
		select {
		case <-ctx.Done():
			return
		case event := <-events:
			if event.Compile != nil {
				pending.Compile = event.Compile
			} else if event.Test != nil {
				pending.Tests = append(pending.Tests, *event.Test)
			} else {
				continue
			}
			if due == nil {
				due = time.After(pause)
			}
		case <-due:
			pause = min(2*pause, lastProgressPause)
			// What could not be sent goes with the next message.
			if due = time.After(pause); f.Broker.AddProgress(ctx, f.origin(), pending) == nil {
				pending, due = broker.Progress{First: pending.First + len(pending.Tests)}, nil
			}
		}
	}
}
