package view

import (
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zarrq/zarrq/reader"
)

// shownRunes is the most of one stored text that is shown.
const shownRunes = 200

// A page is HTML in the making. Each of its methods escapes what it is given.
// It sets no colours, so that it suits any theme.
type page struct{ strings.Builder }

// printf writes trusted markup around untrusted text.
func (p *page) printf(markup string, texts ...string) {
	args := make([]any, len(texts))
	for i, text := range texts {
		args[i] = html.EscapeString(text)
	}
	fmt.Fprintf(p, markup, args...)
}

func (p *page) title(name, about string) {
	p.printf("<p><b>%s</b> %s</p>\n", tame(name), tame(about))
}

func (p *page) preformatted(text string) {
	p.printf("<pre>%s</pre>\n", strings.TrimRight(text, "\n"))
}

func (p *page) warnings(warnings []reader.Warning) {
	for _, w := range warnings {
		p.printf("<p><b>warning:</b> %s</p>\n", w.Message)
	}
}

// section writes a table of n entries that can be folded away.
func (p *page) section(name string, open bool, head []string, n int, entry func(i int) []string) {
	if n == 0 {
		return
	}
	g := sheet{head: [][]string{head}, left: true}
	for i := range min(n, shownEntries) {
		g.body = append(g.body, entry(i))
	}
	if open {
		p.printf("<details open>")
	} else {
		p.printf("<details>")
	}
	p.printf("<summary>%s (%s)</summary>\n", name, strconv.Itoa(n))
	p.table(g)
	if n > shownEntries {
		p.printf("<p>and %s more</p>\n", strconv.Itoa(n-shownEntries))
	}
	p.printf("</details>\n")
}

func (p *page) table(g sheet) {
	var style string
	if g.left {
		style = ` style="text-align:left"`
	}
	rows := func(rows [][]string, tag string) {
		for _, row := range rows {
			p.printf("<tr>")
			for _, cell := range row {
				p.printf("<"+tag+style+">%s</"+tag+">", tame(cell))
			}
			p.printf("</tr>\n")
		}
	}
	p.printf("<table>\n<thead>\n")
	rows(g.head, "th")
	p.printf("</thead>\n<tbody>\n")
	rows(g.body, "td")
	p.printf("</tbody>\n</table>\n")
}

// view completes the page, with text and the warnings as its plain form.
func (p *page) view(text string, warnings []reader.Warning) *View {
	lines := []string{strings.TrimRight(text, "\n")}
	for _, w := range warnings {
		lines = append(lines, "warning: "+w.Message)
	}
	// The two classes keep MathJax from taking stored dollar signs as formulas.
	return &View{
		html: "<div class=\"tex2jax_ignore mathjax_ignore\">\n" + p.String() + "</div>",
		text: strings.Join(lines, "\n"),
	}
}

// A sheet is rows of cells, all equally long.
type sheet struct {
	head, body [][]string
	left       bool // it holds words more than numbers
}

// view shows the sheet between a title, which may be empty, and a note.
func (g sheet) view(title, note string, warnings []reader.Warning) *View {
	var p page
	var text strings.Builder
	if title != "" {
		p.printf("<p><b>%s</b></p>\n", tame(title))
		fmt.Fprintln(&text, tame(title))
	}
	if len(g.head) > 0 {
		p.table(g)
		g.writeText(&text)
	}
	p.printf("<p>%s</p>\n", note)
	p.warnings(warnings)
	return p.view(text.String()+note, warnings)
}

func (g sheet) writeText(out *strings.Builder) {
	rows := slices.Concat(g.head, g.body)
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(tame(cell)))
		}
	}
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = fmt.Sprintf("%*s", widths[i], tame(cell))
		}
		fmt.Fprintln(out, strings.TrimRight(strings.Join(cells, "  "), " "))
	}
}

// tame returns stored text as one short line with no control characters.
func tame(text string) string { return shorten(text, shownRunes) }

func shorten(text string, most int) string {
	var out strings.Builder
	for _, r := range text {
		if most--; most < 0 {
			return out.String() + "…"
		}
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
