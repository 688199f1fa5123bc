package runner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/egress"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// maxCopiedBytes bounds the inline and writable files of one run. The copies
// take host memory that no limit of the run covers.
const maxCopiedBytes = 256 * api.MiB

// Job is a valid request whose stored files and image cannot be deleted until Close.
type Job struct {
	runner  *Runner
	request *api.Run
	limits  api.Limits
	policy  string
	network *egress.Network
	// image is nil for the host's root.
	image  Image
	digest api.ImageDigest
	// names lists request.Files in order.
	names             []string
	copied, stdinSize api.Size
	pins              store.Pins
}

// Prepare checks all of request, and refuses it with an *api.Error; any other
// error is ours. The caller closes the job, and leaves request alone until then.
func (r *Runner) Prepare(request *api.Run) (*Job, error) {
	limits, badLimit := r.Limits.Resolve(request.Limits)
	if refusal := cmp.Or(validate(request), r.CheckCounting("count_instructions", request.CountInstructions),
		badLimit, r.Policies.Check("seccomp", request.Seccomp)); refusal != nil {
		return nil, refusal
	}
	network, err := r.Networks.Lookup(request.Network)
	if err != nil {
		return nil, err
	}
	job := &Job{runner: r, request: request, limits: limits, policy: cmp.Or(request.Seccomp, protocol.DefaultPolicy), network: network, names: sortedKeys(request.Files)}
	if err := job.pinImage(); err != nil {
		return nil, err
	}
	if err := job.pinInputs(); err != nil {
		job.Close()
		return nil, err
	}
	return job, nil
}

// CheckCounting refuses a field that asks for instructions which the host cannot count.
func (r *Runner) CheckCounting(field string, asked bool) *api.Error {
	if asked && r.NoCounter != nil {
		return refuse.Invalid(field, "this host cannot count instructions: %v", r.NoCounter)
	}
	return nil
}

func (j *Job) pinInputs() (err error) {
	j.stdinSize = store.InlineSize(j.request.Stdin)
	if id := j.request.Stdin.ID; id != "" {
		if j.stdinSize, err = j.runner.Store.Pin(&j.pins, id); err != nil {
			return store.FieldError("stdin", id, err)
		}
	}
	for _, name := range j.names {
		source := j.request.Files[name]
		size := store.InlineSize(source)
		if source.ID != "" {
			if size, err = j.runner.Store.Pin(&j.pins, source.ID); err != nil {
				return store.FieldError(refuse.Key("files", name), source.ID, err)
			}
		}
		if source.ID == "" || source.Writable {
			j.copied += size
		}
	}
	if j.copied > maxCopiedBytes {
		return refuse.TooLarge("files", "inline and writable files have %d bytes together; the most is %d. Stored files that are not writable do not count",
			j.copied, maxCopiedBytes)
	}
	return nil
}

// Limits returns the limits that apply, with the defaults filled in.
func (j *Job) Limits() api.Limits { return j.limits }

// Monitor returns the one that runs the job.
func (j *Job) Monitor() *boxes.Monitor { return j.runner.Monitor }

// Demand is what the job needs from the queue.
func (j *Job) Demand() queue.Demand {
	return queue.Demand{
		Tenant:   j.request.Tenant,
		Priority: cmp.Or(j.request.Priority, api.PriorityLive),
		Share:    j.request.Share,
		Cores:    j.limits.CPUs,
		Memory:   j.limits.Memory + j.copied,
	}
}

// Close unpins the job's stored files and its image.
func (j *Job) Close() { j.pins.Release() }

// environment returns the default environment and extra, with the run's own added or put in its place.
func environment(run *api.Run, extra ...string) []string {
	env, all := run.Env, extra
	if !run.ExactEnv {
		all = append(boxapi.DefaultEnv(), extra...)
	}
	if run.Deterministic {
		// The hash seeds are set here because a plain run has no language definition to set them.
		all = append(slices.Clip(all), "TZ=UTC", "LC_ALL=C.UTF-8", "PYTHONHASHSEED=0", "PERL_HASH_SEED=0", "PERL_PERTURB_KEYS=0")
	}
	if len(env) == 0 {
		return all
	}
	all = slices.DeleteFunc(slices.Clone(all), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, replaced := env[name]
		return replaced
	})
	for _, name := range sortedKeys(env) {
		all = append(all, name+"="+env[name])
	}
	return all
}
