// Package names matches a name as someone typed it to the names that exist.
package names

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/lex"
)

// ErrUnknown is wrapped by every error of [Resolve].
var ErrUnknown = errors.New("unknown column")

// Resolve returns the known name that equals name, or else the only one that
// does so in another letter case. An error suggests what may have been meant.
func Resolve(name string, known []string) (string, error) {
	if slices.Contains(known, name) {
		return name, nil
	}
	var alike []string
	for _, k := range known {
		if strings.EqualFold(k, name) && !slices.Contains(alike, k) {
			alike = append(alike, k)
		}
	}
	hint := ""
	if len(alike) == 1 {
		return alike[0], nil
	} else if len(alike) > 1 {
		hint = ": it is ambiguous, as only letter case tells apart " + list(alike)
	} else if best, ok := Closest(name, known); ok {
		hint = fmt.Sprintf(": did you mean %s?", lex.QuoteName(best))
	} else if len(known) > 0 {
		hint = ": the columns are " + list(known)
	}
	return "", fmt.Errorf("%w %q%s", ErrUnknown, lex.Clip(name), hint)
}

func list(names []string) string {
	const most = 12
	var shown []string
	for _, name := range names[:min(most, len(names))] {
		shown = append(shown, lex.QuoteName(name))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-most)
	}
	return strings.Join(shown, ", ")
}

// Closest returns the known name that name is most likely a misspelling, a short form or a long form of.
func Closest(name string, known []string) (best string, ok bool) {
	const longest = 128 // keeps the quadratic distance cheap
	if len(name) > longest {
		return "", false
	}
	lower := strings.ToLower(name)
	typed, least := []rune(lower), 0
	for _, k := range known {
		if len(k) > longest {
			continue
		}
		other := strings.ToLower(k)
		d := distance(typed, []rune(other))
		if d > (len(typed)+1)/3 {
			if min(len(lower), len(other)) < 3 || !strings.Contains(other, lower) && !strings.Contains(lower, other) {
				continue
			}
			d += longest
		}
		if !ok || d < least {
			best, least, ok = k, d, true
		}
	}
	return best, ok
}

// distance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b.
func distance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			d := old[j]
			if a[i] != b[j] {
				d = 1 + min(d, old[j+1], row[j])
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				d = min(d, older[j-1]+1)
			}
			row[j+1] = d
		}
	}
	return row[len(b)]
}
