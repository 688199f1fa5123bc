package broker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// State says whether a worker takes jobs.
type State string

// The states.
const (
	StateReady    State = "ready"
	StateDraining State = "draining"
	StateNoDaemon State = "no_daemon"
)

// Presence is a worker's heartbeat: its state and what it can run.
type Presence struct {
	// ID stays the same when the worker is started again. Host need not be unique.
	ID    string `json:"id"`
	Host  string `json:"host"`
	State State  `json:"state"`
	// Status is the daemon's, without its lists of cores and tenants.
	Status api.HostStatus `json:"status"`
	// Cores are those that jobs can have, and Running counts the jobs.
	Cores   int `json:"cores"`
	Running int `json:"running"`
	// Calibration is the CPU time of a fixed piece of work, or 0 until that is known.
	Calibration api.Duration `json:"calibration_ms,omitzero"`
	// JobTime is the core time of a typical job here.
	JobTime   api.Duration   `json:"job_ms,omitzero"`
	Languages []api.Language `json:"languages"`
	Images    []Image        `json:"images,omitempty"`
}

// Image is one that a host has.
type Image struct {
	Digest api.ImageDigest `json:"digest"`
	Tags   []string        `json:"tags,omitempty"`
	// Versions has the toolchain's version for the id of each language that works in it.
	Versions map[string]string `json:"versions"`
	// Own has those of its languages that the host does not know, or not by the same aliases.
	Own []api.Language `json:"own,omitempty"`
}

// defaultBatchShare is that of a daemon too old to tell its own.
const defaultBatchShare = 0.1

// BatchShare is batch's part of the host's core time while live work waits too.
func (p *Presence) BatchShare() float64 {
	if share := p.Status.Queue.BatchShare; share > 0 && share < 1 {
		return share
	}
	return defaultBatchShare
}

// Language finds one by its id or an alias, whether or not it is available.
func (p *Presence) Language(name string) (api.Language, bool) {
	l, ok := contract.FindLanguage(p.Languages, name)
	if !ok && unlisted(name) {
		return api.Language{ID: name, Available: true}, true
	}
	return l, ok
}

// unlisted reports whether a name stands for a language that every daemon has, in any image.
func unlisted(name string) bool {
	return slices.Contains([]string{api.LanguageScript, api.LanguageProject, api.LanguageOutput}, strings.ToLower(name))
}

// LanguageIn is Language for an image, whose own definitions come first.
func (p *Presence) LanguageIn(image Image, name string) (api.Language, bool) {
	if l, ok := contract.FindLanguage(image.Own, name); ok {
		return l, true
	}
	return p.Language(name)
}

// Image finds one by a tag, or by its digest or the start of that.
func (p *Presence) Image(ref string) (Image, bool) {
	digits := strings.TrimPrefix(ref, "sha256:")
	for _, image := range p.Images {
		if slices.Contains(image.Tags, ref) || len(digits) >= api.MinImagePrefix && strings.HasPrefix(string(image.Digest), "sha256:"+digits) {
			return image, true
		}
	}
	return Image{}, false
}

// Lacks names the first of needs that the host does not meet, or nothing.
func (p *Presence) Lacks(needs Needs) string {
	for _, t := range needs.Toolchains {
		if t.Image == "" {
			if language, _ := p.Language(t.Language); !language.Available {
				return fmt.Sprintf("the language %q", t.Language)
			}
		} else if image, ok := p.Image(t.Image); !ok {
			return fmt.Sprintf("the image %q", t.Image)
		} else if !p.worksIn(image, t.Language) {
			return fmt.Sprintf("the language %q in the image %q", t.Language, t.Image)
		}
	}
	if needs.CPUs > p.Cores {
		return fmt.Sprintf("%d cores", needs.CPUs)
	}
	return ""
}

func (p *Presence) worksIn(image Image, name string) bool {
	language, _ := p.LanguageIn(image, name)
	_, listed := image.Versions[language.ID]
	// A daemon takes a definition that names an image into any other, whose list does not have it.
	return listed || language.Image != "" || unlisted(name)
}

// Serves reports whether the worker would take a job with these needs.
func (p *Presence) Serves(needs Needs) bool { return p.State == StateReady && p.Lacks(needs) == "" }

// Roster lists the workers that are present, sorted by host. It is shared: do not modify it.
type Roster []Presence

// maxReasons keeps a message short in a large fleet.
const maxReasons = 3

// Unserved says why no worker would take a job with these needs, or nothing if one would.
func (r Roster) Unserved(needs Needs) string {
	if len(r) == 0 {
		return "no worker is connected"
	}
	var reasons []string
	for _, p := range r {
		switch lack := p.Lacks(needs); {
		case p.State == StateNoDaemon:
			reasons = append(reasons, p.Host+" cannot reach its daemon")
		case lack != "":
			reasons = append(reasons, p.Host+" lacks "+lack)
		case p.State != StateReady:
			reasons = append(reasons, p.Host+" is "+string(p.State))
		default:
			return ""
		}
	}
	if reasons = slices.Compact(reasons); len(reasons) > maxReasons {
		reasons = append(reasons[:maxReasons], fmt.Sprintf("and %d more", len(reasons)-maxReasons))
	}
	return strings.Join(reasons, "; ")
}

// Announce sends one heartbeat, without retrying.
func (b *Broker) Announce(ctx context.Context, p Presence) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	data, err := json.Marshal(p)
	if err == nil {
		_, err = b.workers.Put(ctx, p.ID, data)
	}
	return err
}

// Leave removes a worker without waiting for PresenceTTL. Its reply also proves
// that the broker has received everything sent earlier on the connection.
func (b *Broker) Leave(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	return b.workers.Delete(ctx, id)
}

type rosterCache struct {
	sync.Mutex
	roster Roster
	read   time.Time
}

// Roster returns the workers as they were at most maxAge ago.
func (b *Broker) Roster(ctx context.Context, maxAge time.Duration) (Roster, error) {
	return retryFor(ctx, b, func(ctx context.Context) (Roster, error) {
		b.roster.Lock()
		defer b.roster.Unlock()
		if began := time.Now(); began.Sub(b.roster.read) > maxAge {
			roster, err := b.readRoster(ctx)
			if err != nil {
				return nil, err
			}
			b.roster.roster, b.roster.read = roster, began
		}
		return b.roster.roster, nil
	})
}

// parallelReads bounds the requests of one reading of the roster.
const parallelReads = 32

// readRoster uses no watcher, which is a new consumer: for minutes after a server has
// failed, a cluster goes on placing those on it, and they never answer.
func (b *Broker) readRoster(ctx context.Context) (Roster, error) {
	const stream = "KV_" + workersBucket
	info, err := b.leader.StreamInfo(stream, &nats.StreamInfoRequest{SubjectsFilter: ">"}, nats.Context(ctx))
	if err != nil {
		return nil, err
	}
	roster := make(Roster, len(info.State.Subjects))
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for i, subject := range slices.Collect(maps.Keys(info.State.Subjects)) {
		group.Go(func() error {
			m, err := b.leader.GetLastMsg(stream, subject, nats.Context(ctx))
			if errors.Is(err, nats.ErrMsgNotFound) {
				return nil // It has just expired.
			}
			// A worker that has left has an empty message.
			if p := (Presence{}); err == nil && json.Unmarshal(m.Data, &p) == nil {
				roster[i] = p
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	roster = slices.DeleteFunc(roster, func(p Presence) bool { return p.ID == "" })
	slices.SortFunc(roster, func(a, b Presence) int { return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.ID, b.ID)) })
	return roster, nil
}
