package display

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Shorten cuts text to at most n characters.
func Shorten(text string, n int) string {
	if utf8.RuneCountInString(text) <= n {
		return text
	}
	return string([]rune(text)[:n-3]) + "..."
}

// WriteRows writes cells in aligned columns. It changes rows.
func WriteRows(b *strings.Builder, indent string, rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i := range row {
			if row[i] = Printable(row[i]); i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	for _, row := range rows {
		line := indent
		for i, cell := range row {
			if widths[i] > 0 {
				line += fmt.Sprintf("%-*s  ", widths[i], cell)
			}
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}

// Abridge joins the first few of a list.
func Abridge[T any](list []T) string {
	const shown = 8
	parts := make([]string, 0, shown+1)
	for _, item := range list[:min(len(list), shown)] {
		parts = append(parts, fmt.Sprint(item))
	}
	if len(list) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(list)-shown))
	}
	return strings.Join(parts, ", ")
}

// Bytes writes a size with three digits and a binary unit.
func Bytes(n float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	for n >= 1000 && len(units) > 1 {
		n, units = n/1024, units[1:]
	}
	return fmt.Sprintf("%.3g %s", n, units[0])
}

// Shape writes a shape as 240 x 721.
func Shape(shape []int64) string {
	if len(shape) == 0 {
		return "1"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", " x ")
}
