package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
)

// phase is the total of one step in the life of all boxes.
type phase struct {
	name           string
	seconds, count float64
}

// reportPhases covers every run since the scenario's daemon started.
func (b *bench) reportPhases(ctx context.Context) error {
	metrics, err := b.metrics(ctx)
	if err != nil {
		return fmt.Errorf("read /metrics: %w", err)
	}
	phases, err := parsePhases(metrics)
	if err != nil {
		return err
	}
	t := newTable("sandboxd's phases over all of those runs, from sandboxd_phase_seconds.", "phase", "count", "mean")
	for _, p := range phases {
		t.add(p.name, fmt.Sprintf("%.0f", p.count), ms(p.seconds*1e3/p.count))
	}
	if len(phases) == 0 {
		t.caption = "The daemon exports no sandboxd_phase_seconds."
	}
	b.report.table(t)
	return nil
}

func (b *bench) metrics(ctx context.Context) (string, error) {
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", b.sandboxd.Socket())
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://sandboxd/metrics", nil)
	if err != nil {
		return "", err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("status %d", response.StatusCode)
	}
	text, err := io.ReadAll(response.Body)
	return string(text), err
}

func parsePhases(metrics string) ([]phase, error) {
	var phases []phase
	line := regexp.MustCompile(`(?m)^sandboxd_phase_seconds_(sum|count)\{phase="([^"]+)"\} (\S+)`)
	for _, match := range line.FindAllStringSubmatch(metrics, -1) {
		value, err := strconv.ParseFloat(match[3], 64)
		if err != nil {
			return nil, fmt.Errorf("parse the metric %q: %w", match[0], err)
		}
		i := slices.IndexFunc(phases, func(p phase) bool { return p.name == match[2] })
		if i < 0 {
			i, phases = len(phases), append(phases, phase{name: match[2]})
		}
		if match[1] == "sum" {
			phases[i].seconds = value
		} else {
			phases[i].count = value
		}
	}
	return phases, nil
}
