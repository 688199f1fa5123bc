package view

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/fleet"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

// Fleet shows a fleet's queue and its hosts. The warnings come before the table, which can be long.
func (v View) Fleet(o *fleet.Overview) string {
	var ready, cores int
	var fastest api.Duration
	for _, w := range o.Workers {
		if w.State == fleet.WorkerReady {
			ready, cores = ready+1, cores+w.Cores
		}
		if w.Calibration > 0 {
			fastest = min(cmp.Or(fastest, w.Calibration), w.Calibration)
		}
	}
	var p page
	if ready == 0 {
		p.line(v.Bad("no worker is ready"))
	} else {
		p.line(v.Good(fmt.Sprintf("%d of %s ready", ready, Count(len(o.Workers), "worker"))), ", with ", Count(cores, "core"))
	}
	p.line(fmt.Sprintf("queue: %d live and %d batch unfinished, of %s; kept on %s",
		o.Live, o.Batch, Count(o.Tenants, "tenant"), Count(o.Replicas, "NATS server")))
	for _, warning := range o.Warnings {
		p.line(v.Warn("warning"), ": ", term.Escape(warning))
	}
	if len(o.Workers) == 0 {
		return p.String()
	}
	rows := [][]string{v.heading("host", "state", "jobs", "cores", "calibration", "slower", "languages", "images", "version")}
	for _, w := range o.Workers {
		paint := v.Bad
		switch w.State {
		case fleet.WorkerReady:
			paint = v.Good
		case fleet.WorkerDraining:
			paint = v.Warn
		case fleet.WorkerNoDaemon:
		}
		took, slower := v.calibration(w.Calibration, fastest)
		rows = append(rows, []string{
			term.Escape(w.Host), paint(term.Escape(string(w.State))), strconv.Itoa(w.Running), strconv.Itoa(w.Cores), took, slower,
			strconv.Itoa(len(w.Languages)), strconv.Itoa(len(w.Images)), orDash(w.Version),
		})
	}
	p.line()
	p.table("llrrrrrrl", rows)
	return p.String()
}

func (v View) calibration(d, fastest api.Duration) (took, slower string) {
	if d <= 0 {
		return "-", "-"
	}
	more := float64(d-fastest) / float64(fastest)
	if slower = fmt.Sprintf("+%.1f%%", 100*more); more > fleet.MaxSpread {
		slower = v.Warn(slower)
	}
	return Duration(d), slower
}
