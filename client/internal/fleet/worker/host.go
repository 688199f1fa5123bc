package worker

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

const (
	statusPeriod  = time.Second
	statusTimeout = 5 * time.Second
	// offersPeriod is how soon a new image or language is noticed.
	offersPeriod   = 5 * time.Second
	announcePeriod = broker.PresenceTTL / 5
	// restTime keeps a broken host from being the first to fail at every job.
	restTime = time.Second
	// maxImages keeps a presence within one message. The newest are offered.
	maxImages = 256

	calibrationPeriod = 10 * time.Minute
	calibrationRetry  = 30 * time.Second
)

// host keeps track of what the daemon can do and how busy it is, and tells the fleet.
type host struct {
	Config
	changed func()
	// news has a value when the presence should be announced before its time.
	news chan struct{}

	mu       sync.Mutex
	presence broker.Presence
	// offers counts the changes to what the host serves.
	offers   int
	draining bool
	// used counts the cores of jobs, and foreign the work of the daemon's other clients.
	used, foreign int
	// starts counts the jobs so far.
	starts int
	// handed counts the jobs that the daemon has been given so far, and returned those that it is done with.
	handed, returned int
	restUntil        time.Time
}

func newHost(cfg Config, changed func()) *host {
	return &host{
		Config: cfg, changed: changed, news: make(chan struct{}, 1),
		presence: broker.Presence{ID: cfg.ID, Host: cfg.Host},
	}
}

func (h *host) serves(needs broker.Needs) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.presence.Serves(needs)
}

// free returns the cores that a new job could have, and the number of the present offers.
func (h *host) free() (cores, offers int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.presence.State != broker.StateReady || time.Now().Before(h.restUntil) {
		return 0, h.offers
	}
	return max(h.presence.Cores-h.used-h.foreign, 0), h.offers
}

func (h *host) occupy(jobs, cores int) {
	h.mu.Lock()
	h.presence.Running += jobs
	h.used += cores
	h.starts += max(jobs, 0)
	h.mu.Unlock()
	h.changed()
}

// hand marks the time for which a job is with the daemon.
func (h *host) hand() (returned func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.handed++
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.returned++
	}
}

// rest follows a job that failed here.
func (h *host) rest() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.restUntil = time.Now().Add(restTime)
}

// drain returns the number of jobs that are left.
func (h *host) drain() (jobs int) {
	h.update(func(p *broker.Presence) {
		h.draining, p.State, jobs = true, broker.StateDraining, p.Running
	})
	return jobs
}

// update announces at once what changes the host's offers or its calibration.
func (h *host) update(edit func(*broker.Presence)) {
	h.mu.Lock()
	old := h.presence
	edit(&h.presence)
	now := h.presence
	other := now.State != old.State || now.Cores != old.Cores ||
		!reflect.DeepEqual(now.Languages, old.Languages) || !reflect.DeepEqual(now.Images, old.Images)
	if other {
		h.offers++
	}
	h.mu.Unlock()
	h.changed()
	if other || now.Calibration != old.Calibration {
		signal(h.news)
	}
}

func (h *host) watch(ctx context.Context) {
	trouble := complaint{log: h.Log, about: "the daemon"}
	var listed time.Time
	for ; ctx.Err() == nil; _ = contract.Sleep(ctx, statusPeriod) {
		var err error
		if time.Since(listed) >= offersPeriod {
			err, listed = h.readOffers(ctx), time.Now()
		}
		if err == nil {
			err = h.readStatus(ctx)
		}
		if trouble.note(ctx, err); err != nil {
			listed = time.Time{}
			h.update(func(*broker.Presence) { h.setState(broker.StateNoDaemon) })
		}
	}
}

// setState needs mu.
func (h *host) setState(state broker.State) {
	if !h.draining {
		h.presence.State = state
	}
}

func (h *host) readStatus(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	h.mu.Lock()
	endedBefore, handedBefore := h.starts-h.presence.Running, h.handed
	h.mu.Unlock()
	status, err := h.Daemon.Status(ctx)
	if err != nil {
		return err
	} else if !status.Ready {
		return errors.New("it is not ready")
	}
	cores, work := status.Cores.Total, status.Queue.MoreTenants
	for _, core := range status.Cores.Each {
		if core.Workspaces {
			cores--
		}
	}
	for _, tenant := range status.Queue.Tenants {
		work += tenant.Waiting + tenant.Running
	}
	status.Cores.Each, status.Queue = nil, api.QueueStatus{}
	h.update(func(p *broker.Presence) {
		p.Status, p.Cores = *status, cores
		// The daemon has counted the jobs that it had throughout the request, and perhaps any
		// that ran at some time during it. Within those bounds the last figure stands.
		surely, perhaps := max(handedBefore-h.returned, 0), h.starts-endedBefore
		h.foreign = max(min(h.foreign, work-surely), work-perhaps, 0)
		h.setState(broker.StateReady)
	})
	return nil
}

func (h *host) readOffers(ctx context.Context) error {
	// The rest has no time limit, since finding toolchains can take long.
	if err := h.ping(ctx); err != nil {
		return err
	}
	languages, err := h.Daemon.Languages(ctx)
	if err != nil {
		return err
	}
	images, err := h.Daemon.Images(ctx)
	if err != nil {
		return err
	}
	var offered []broker.Image
	for _, image := range images[:min(len(images), maxImages)] {
		inside, err := h.Daemon.ImageLanguages(ctx, string(image.Digest))
		if _, refused := errors.AsType[*api.Error](err); refused && !errors.Is(err, client.ErrUnavailable) {
			continue // It has just been removed, or is broken; the others still work.
		} else if err != nil {
			return err
		}
		offered = append(offered, offer(image, inside, languages))
	}
	h.update(func(p *broker.Presence) { p.Languages, p.Images = languages, offered })
	return nil
}

func offer(image api.Image, inside, ofHost []api.Language) broker.Image {
	offered := broker.Image{Digest: image.Digest, Tags: image.Tags, Versions: map[string]string{}}
	for _, l := range inside {
		if !l.Available {
			continue
		}
		offered.Versions[l.ID] = l.Version
		if !slices.ContainsFunc(ofHost, func(h api.Language) bool { return h.ID == l.ID && slices.Equal(h.Aliases, l.Aliases) }) {
			offered.Own = append(offered.Own, l)
		}
	}
	return offered
}

func (h *host) announce(ctx context.Context) {
	trouble := complaint{log: h.Log, about: "the list of workers"}
	ready := h.Ready
	for pause := announcePeriod; ; {
		select {
		case <-ctx.Done():
			return
		case <-h.news:
		case <-time.After(pause):
		}
		h.mu.Lock()
		presence := h.presence
		h.mu.Unlock()
		if presence.State == "" {
			continue // The daemon is still finding its toolchains.
		}
		err := h.Broker.Announce(ctx, presence)
		trouble.note(ctx, err)
		if pause = announcePeriod; err != nil {
			pause /= 4
		} else if ready != nil && presence.State == broker.StateReady {
			ready()
			ready = nil
		}
	}
}

// calibrate repeats, since heat and neighbours change a host's speed.
func (h *host) calibrate(ctx context.Context) {
	trouble := complaint{log: h.Log, about: "the daemon for a calibration"}
	for pause := time.Duration(0); h.Calibrate != nil && contract.Sleep(ctx, pause) == nil; {
		if !h.serves(broker.Needs{}) {
			pause = statusPeriod / 10
			continue
		}
		h.occupy(1, 1)
		took, err := h.Calibrate(ctx)
		h.occupy(-1, -1)
		trouble.note(ctx, err)
		if pause = calibrationRetry; err == nil {
			pause = calibrationPeriod
			h.update(func(p *broker.Presence) { p.Calibration = api.Duration(took) })
		}
	}
}
