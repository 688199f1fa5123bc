package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
)

// MaxSpread is by how much the slowest host's calibration may exceed the fastest one's without a warning.
const MaxSpread = 0.05

// Overview describes a fleet.
type Overview struct {
	// Workers are those that were heard from in the last ten seconds, by host.
	Workers []Worker `json:"workers"`
	// Live and Batch count the jobs that are not done, running or not, and Tenants those that have any.
	Live    int `json:"live"`
	Batch   int `json:"batch"`
	Tenants int `json:"tenants"`
	// Replicas is how many NATS servers hold the queue.
	Replicas int `json:"replicas"`
	// Warnings name what could make a verdict depend on the host, and jobs that no worker can serve.
	Warnings []string `json:"warnings"`
}

// WorkerState says whether a worker takes jobs.
type WorkerState string

// The states of a worker.
const (
	WorkerReady    = WorkerState(broker.StateReady)
	WorkerDraining = WorkerState(broker.StateDraining)
	WorkerNoDaemon = WorkerState(broker.StateNoDaemon)
)

// Worker is one host of a fleet, as it was up to a few seconds ago.
type Worker struct {
	Host  string      `json:"host"`
	State WorkerState `json:"state"`
	// Version is the daemon's.
	Version string `json:"version"`
	// Cores are those that jobs can have, and Running counts the jobs.
	Cores   int `json:"cores"`
	Running int `json:"running"`
	// Calibration is the CPU time that the host takes for a fixed piece of work. It is
	// 0 until that is known.
	Calibration api.Duration `json:"calibration_ms"`
	// Languages are the ids of those that the host has outside images.
	Languages []string          `json:"languages"`
	Images    []api.ImageDigest `json:"images"`
}

// Overview lists the workers and counts the queue.
func (c *Client) Overview(ctx context.Context) (*Overview, error) {
	roster, err := c.broker.Roster(ctx, 0)
	var loads []broker.Load
	if err == nil {
		loads, err = c.broker.Lanes(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("describe the fleet: %w", err)
	}
	o := overviewOf(roster, loads)
	o.Replicas = c.broker.Replicas()
	return o, nil
}

func overviewOf(roster broker.Roster, loads []broker.Load) *Overview {
	o := &Overview{Workers: []Worker{}, Warnings: append(speedWarnings(roster), toolchainWarnings(roster)...)}
	for _, p := range roster {
		w := Worker{
			Host: p.Host, State: WorkerState(p.State), Version: p.Status.Version, Cores: p.Cores, Running: p.Running,
			Calibration: p.Calibration, Languages: []string{}, Images: []api.ImageDigest{},
		}
		for _, l := range p.Languages {
			if l.Available {
				w.Languages = append(w.Languages, l.ID)
			}
		}
		for _, image := range p.Images {
			w.Images = append(w.Images, image.Digest)
		}
		o.Workers = append(o.Workers, w)
	}
	tenants, stranded := map[string]bool{}, map[string]int{}
	for _, load := range loads {
		tenants[load.Tenant] = true
		if load.Priority == api.PriorityLive {
			o.Live += load.Jobs
		} else {
			o.Batch += load.Jobs
		}
		if why := roster.Unserved(load.Needs); why != "" {
			stranded[why] += load.Jobs
		}
	}
	o.Tenants = len(tenants)
	for _, why := range slices.Sorted(maps.Keys(stranded)) {
		o.Warnings = append(o.Warnings, fmt.Sprintf("no worker can take %d of the jobs: %s", stranded[why], why))
	}
	return o
}

func speedWarnings(roster broker.Roster) []string {
	known := slices.DeleteFunc(slices.Clone(roster), func(p broker.Presence) bool { return p.Calibration <= 0 })
	slices.SortStableFunc(known, func(a, b broker.Presence) int { return int(a.Calibration - b.Calibration) })
	warnings := []string{}
	for _, p := range known {
		if more := float64(p.Calibration-known[0].Calibration) / float64(known[0].Calibration); more > MaxSpread {
			warnings = append(warnings, fmt.Sprintf("%s takes %.1f%% longer than %s for the same work, so a verdict near a time limit depends on the host",
				p.Host, 100*more, known[0].Host))
		}
	}
	return warnings
}

// toolchainWarnings finds names that stand for different things on different hosts.
func toolchainWarnings(roster broker.Roster) (warnings []string) {
	// For each name, the first host that gives it each meaning.
	meanings := map[string]map[string]string{}
	note := func(name, meaning, host string) {
		if meanings[name] == nil {
			meanings[name] = map[string]string{}
		}
		if meanings[name][meaning] == "" {
			meanings[name][meaning] = host
		}
	}
	for _, p := range roster {
		for _, l := range p.Languages {
			if l.Available {
				note("the language "+l.ID, l.Version, p.Host)
			}
		}
		for _, image := range p.Images {
			for _, tag := range image.Tags {
				note("the image "+tag, fmt.Sprintf("%.19s", image.Digest), p.Host)
			}
		}
		if p.State != broker.StateNoDaemon {
			note("the default limits", fmt.Sprintf("%+v", p.Status.Defaults), p.Host)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(meanings)) {
		var parts []string
		for _, meaning := range slices.Sorted(maps.Keys(meanings[name])) {
			parts = append(parts, meaning+" on "+meanings[name][meaning])
		}
		if len(parts) > 1 {
			warnings = append(warnings, "hosts differ in "+name+": "+strings.Join(parts, ", "))
		}
	}
	return warnings
}
