package main

import (
	"fmt"
	"html"
)

// The chart has no background, so its colours are mid-tones that show on white and on black.
const (
	chartGrey   = "#777f89"
	chartAccent = "#2f81f7"
)

// The chart's layout, in pixels.
const (
	labelWidth = 180
	panelWidth = 280
	barWidth   = 200
	rowHeight  = 24
)

// bar is one contender's median latency in milliseconds, and its runs per second.
type bar struct {
	name          string
	latency, rate float64
}

// chart draws two panels of bars, on linear scales from zero, as SVG.
func chart(bars []bar) []byte {
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="sans-serif" font-size="13" fill="%s">
<title>Latency and rate of running an empty program</title>
`, labelWidth+2*panelWidth, rowHeight*(len(bars)+1)+8, chartGrey)
	for i, panel := range []struct {
		title, format string
		value         func(bar) float64
	}{
		{"Median latency (lower is better)", "%.2f ms", func(b bar) float64 { return b.latency }},
		{"Runs/s, 2 clients (higher is better)", "%.0f", func(b bar) float64 { return b.rate }},
	} {
		x, largest := labelWidth+i*panelWidth, 0.0
		for _, b := range bars {
			largest = max(largest, panel.value(b))
		}
		svg = fmt.Appendf(svg, `<text x="%d" y="16" font-weight="bold">%s</text>`+"\n", x, panel.title)
		for row, b := range bars {
			y, width, colour := rowHeight*(row+1)+4, int(barWidth*panel.value(b)/largest+0.5), chartGrey
			if b.name == nameSandboxd {
				colour = chartAccent
			}
			svg = fmt.Appendf(svg, `<g fill="%s">`, colour)
			if i == 0 {
				svg = fmt.Appendf(svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, x-8, y+13, html.EscapeString(b.name))
			}
			svg = fmt.Appendf(svg, `<rect x="%d" y="%d" width="%d" height="16"/><text x="%d" y="%d">%s</text></g>`+"\n",
				x, y, width, x+width+6, y+13, number(panel.format, panel.value(b)))
		}
	}
	return append(svg, "</svg>\n"...)
}
