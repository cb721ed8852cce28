package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const tableHead = `| Work | Client | CPU, µs | Ratio | Goal | Allocations | KB allocated | Per second | p99, ms |
|---|---|--:|--:|---|--:|--:|--:|--:|
`

func (w *work) ratio(i int) float64 { return float64(w.samples[i].CPU) / float64(w.samples[0].CPU) }

func (w *work) rows() string {
	var rows strings.Builder
	for i, c := range w.clients {
		name, s := w.name, w.samples[i]
		if i > 0 {
			name = ""
		}
		fmt.Fprintf(&rows, "| %s | %s | %s | %.2f | %s | %.0f | %s | %s | %.1f |\n", name, c.Name,
			figure(float64(s.CPU)/float64(time.Microsecond)), w.ratio(i), c.goal(w.ratio(i)),
			s.Allocs, figure(s.Bytes/kb), figure(s.PerSecond), s.P99.Seconds()*1000)
	}
	return rows.String()
}

func figure(f float64) string {
	if f < 100 {
		return fmt.Sprintf("%.1f", f)
	}
	return fmt.Sprintf("%.0f", f)
}

func (c client) goal(ratio float64) (text string) {
	switch {
	case c.atLeast > 0:
		text = fmt.Sprintf("≥ %.3g", c.atLeast)
	case c.atMost > 0:
		text = fmt.Sprintf("≤ %.3g", c.atMost)
	}
	if ratio < c.atLeast || c.atMost > 0 && ratio > c.atMost {
		text += ", **missed**"
	}
	return text
}

// chart draws each client's CPU time as a multiple of ours, for the work on replies of growing size.
func chart(works []*work) string {
	const left, unit, row = 330, 55, 20
	var (
		bars strings.Builder
		y    = 44
	)
	for _, w := range works {
		if !strings.HasPrefix(w.name, "fields") || strings.Count(w.name, ",") > 1 {
			continue
		}
		fmt.Fprintf(&bars, `<text x="12" y="%d" font-weight="bold">%s</text>`+"\n",
			y+13, strings.TrimPrefix(w.name, "fields, ")+" reply")
		for i, c := range w.clients {
			colour, width := "#aab2bd", w.ratio(i)*unit
			if i == 0 {
				colour = "#1a73c8"
			}
			fmt.Fprintf(&bars, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y+13, c.Name)
			fmt.Fprintf(&bars, `<rect x="%d" y="%d" width="%.0f" height="16" fill="%s"/>`, left, y, width, colour)
			fmt.Fprintf(&bars, `<text x="%.0f" y="%d">%.2f</text>`+"\n", left+width+6, y+13, w.ratio(i))
			y += row
		}
		y += row / 2
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="860" height="%d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="white"/>
<text x="12" y="24" font-size="15">Client CPU for a POST, a condition and three fields, as a multiple of httptask's (less is better)</text>
%s</svg>
`, y, &bars)
}

var tableInPage = regexp.MustCompile(`(?m)^\| Work \| Client .*\n(?:\|.*\n)*`)

// publish replaces the table in performance.md, and the chart beside it.
func publish(directory, table, chart string) error {
	path := filepath.Join(directory, "performance.md")
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, tableInPage.ReplaceAllLiteral(page, []byte(table)), 0o644); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(directory, "performance.svg"), []byte(chart), 0o644)
}
