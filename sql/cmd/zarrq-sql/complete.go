package main

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/display"
)

// knownNames lists what DuckDB has a name for, and whether that is the user's own.
const knownNames = `
	SELECT column_name, true FROM duckdb_columns() WHERE NOT internal
	UNION SELECT table_name, true FROM duckdb_columns() WHERE NOT internal
	UNION SELECT unnest(parameters), false FROM duckdb_functions() WHERE function_name = 'read_zarr'
	UNION SELECT function_name, false FROM duckdb_functions() WHERE regexp_full_match(function_name, '[a-z]\w*')
	UNION SELECT keyword_name, false FROM duckdb_keywords()`

const storeNames = `SELECT DISTINCT unnest(list_append(dimensions, name)), true FROM zarr_info(?)`

var quotedText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'([^']+)'`) })

// complete offers paths within single quotes, and else names. at counts runes.
func (s *session) complete(ctx context.Context, pending, line string, at int) (head string, found []string, tail string) {
	runes := []rune(line)
	head, tail = string(runes[:at]), string(runes[at:])
	if start := strings.LastIndexByte(head, '\'') + 1; strings.Count(pending+head, "'")%2 == 1 {
		found, _ = filepath.Glob(head[start:] + "*") // a bad pattern has nothing to offer
		found = slices.DeleteFunc(found, func(path string) bool { return strings.Contains(path, "'") })
		return head[:start], printable(found), tail
	}
	before := strings.TrimRightFunc(head, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })
	typed := head[len(before):]
	if typed == "" {
		return head, nil, tail
	}
	// The columns of the statement's stores come alone, if any fits. A key press sends no request.
	for _, match := range quotedText().FindAllStringSubmatch(pending+line, -1) {
		if _, err := os.Stat(match[1]); err == nil {
			found = append(found, s.names(ctx, typed, storeNames, match[1])...)
		}
	}
	if len(found) == 0 {
		found = s.names(ctx, typed, knownNames)
	}
	slices.Sort(found)
	return before, printable(slices.Compact(found)), tail
}

// names returns those results of a query that start as typed, in any letter case. A failure has nothing to offer.
func (s *session) names(ctx context.Context, typed, query string, args ...any) (found []string) {
	rows, err := s.conn.QueryContext(ctx, query, args...)
	if err != nil {
		return nil
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var name string
		var own bool
		if rows.Scan(&name, &own) != nil || !strings.HasPrefix(strings.ToLower(name), strings.ToLower(typed)) {
			continue
		}
		if own {
			name = filter.QuoteName(name)
		} else if typed == strings.ToUpper(typed) {
			name = strings.ToUpper(name)
		}
		found = append(found, name)
	}
	if rows.Err() != nil {
		return nil
	}
	return found
}

// printable leaves out a name with a control character, as its escaped form would name nothing.
func printable(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return display.Printable(name) != name })
}
