// Package notes gives advice about a submission that never changes its verdict.
//
//	note := notes.Complexity("O(n log n)", samples)
//	note = notes.Hardcoded(sources, answers)
//
// Both return nil unless the evidence is clear: a false accusation is worse than none.
package notes

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// The thresholds for a note. Times are in milliseconds. An excess of k means growth
// like the reference times n^k.
const (
	minSizes      = 4
	minNetTime    = 50
	minExcess     = 0.6
	minStepExcess = 0.3
	minSpan       = 3   // largest size over smallest, in the sizes used as evidence
	minStepSpan   = 1.3 // the same for each of the two steps
	minFactor     = 4.5 // how much more than the reference the time must have grown
	// Leaving the caches can make linear code look quadratic for a while, but a
	// step that costs no more than a miss to main memory is explained by that.
	cacheMiss = 250e-6
	// startupJitter is the part of the start-up time that varies between runs.
	startupJitter = 0.15
	maxPoints     = 100
)

// Sample is the CPU time of a test that ran to its end. Size 0 means unknown.
type Sample struct {
	Size int64
	CPU  time.Duration
}

// point is the longest time of any test up to a size.
type point struct {
	size               int64
	scale, lnReference float64
	time               float64
}

// Complexity returns a note if CPU time grows clearly faster than reference.
func Complexity(reference string, samples []Sample) *api.Note {
	g, err := parseReference(reference)
	if err != nil {
		return nil
	}
	samples = slices.DeleteFunc(slices.Clone(samples), func(s Sample) bool { return s.Size <= 0 || s.CPU < 0 })
	points := worstCases(g, samples)
	if len(points) < minSizes {
		return nil
	}
	tick := resolution(samples)
	startup, excess := fit(points, tick)
	last := points[len(points)-1]
	net := last.time - startup
	g.logs = 0
	if excess < minExcess || net < minNetTime || math.Log(net/cacheMiss) < g.ln(float64(last.size)) {
		return nil
	}
	first, ok := evidence(points, startup, tick+startupJitter*startup)
	if !ok {
		return nil
	}
	like := ""
	if !g.exponential() && excess < maxExcess {
		power := excess + (last.lnReference-first.lnReference)/(last.scale-first.scale)
		like = fmt.Sprintf(", roughly like n^%.1f", power)
	}
	return &api.Note{Kind: api.NoteComplexity, Message: fmt.Sprintf(
		"CPU time grows faster than the reference %s%s: from %.1f ms at size %d to %.1f ms at size %d, of which about %.1f ms is start-up",
		strings.Join(strings.Fields(reference), " "), like, first.time, first.size, last.time, last.size, startup)}
}

// worstCases sorts samples and merges those of nearly one size. A complexity bounds
// the worst case, so an easy test must not make the growth after it look steep.
func worstCases(g growth, samples []Sample) []point {
	if len(samples) == 0 {
		return nil
	}
	slices.SortFunc(samples, func(a, b Sample) int { return cmp.Compare(a.Size, b.Size) })
	gap := max(0.1, (g.scale(float64(samples[len(samples)-1].Size))-g.scale(float64(samples[0].Size)))/maxPoints)
	var points []point
	var longest, opened float64
	for _, s := range samples {
		longest = max(longest, milliseconds(s.CPU))
		p := point{s.Size, g.scale(float64(s.Size)), g.ln(float64(s.Size)), longest}
		if len(points) > 0 && p.scale-opened < gap {
			points[len(points)-1] = p
		} else {
			points, opened = append(points, p), p.scale
		}
	}
	return points
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// resolution returns the tick that all times are multiples of, at least 1 ms.
func resolution(samples []Sample) float64 {
	var tick time.Duration
	for _, s := range samples {
		for d := s.CPU; d != 0; {
			tick, d = d, tick%d
		}
	}
	return min(max(milliseconds(tick), 1), 10)
}

const maxExcess = 4

// fit finds time = startup + c × reference × e^(excess × scale) by least squares on
// relative errors: in closed form for each excess on a grid.
func fit(points []point, tick float64) (startup, excess float64) {
	last, best := points[len(points)-1], math.Inf(1)
	for step := -20; step <= maxExcess*20; step++ {
		k := float64(step) / 20
		var w, x, y, xx, xy, yy float64
		for _, p := range points {
			weight := 1 / ((p.time + 5*tick) * (p.time + 5*tick))
			shape := math.Exp(p.lnReference - last.lnReference + k*(p.scale-last.scale))
			w, x, y = w+weight, x+weight*shape, y+weight*p.time
			xx, xy, yy = xx+weight*shape*shape, xy+weight*shape*p.time, yy+weight*p.time*p.time
		}
		a := min(max((y*xx-x*xy)/(w*xx-x*x), 0), points[0].time)
		c := (xy - a*x) / xx
		if residual := yy - 2*a*y + a*a*w - c*c*xx; residual < best {
			best, startup, excess = residual, a, k
		}
	}
	return startup, excess
}

// evidence looks for two successive steps up to the largest size that both outgrow
// the reference, with slack counted in the program's favour. One step is not enough:
// a hard test, a collection or a busy machine makes one. It returns where they begin.
func evidence(points []point, startup, slack float64) (point, bool) {
	outgrows := func(from, to point, span, excess, factor float64) bool {
		width := to.scale - from.scale
		over := math.Log(max(to.time-startup-slack, 0)/(from.time-startup+slack)) - (to.lnReference - from.lnReference)
		return width >= math.Log(span) && over >= excess*width && over >= math.Log(factor)
	}
	last := points[len(points)-1]
	for i, first := range points {
		if !outgrows(first, last, minSpan, minExcess, minFactor) {
			continue
		}
		for _, middle := range points[i+1:] {
			if outgrows(first, middle, minStepSpan, minStepExcess, 1.4) && outgrows(middle, last, minStepSpan, minExcess, 1.4) {
				return first, true
			}
		}
	}
	return point{}, false
}
