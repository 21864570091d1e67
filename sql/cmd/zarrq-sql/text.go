package main

import (
	"regexp"
	"strings"
	"sync"
)

var urlPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\w+://[^'"\s]+`) })

// urls returns the URLs within statements.
func urls(text string) []string { return urlPattern().FindAllString(text, -1) }

var secretWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)secret|header\s*[:=>]+\s*(e?'|\$)`) })

// hasSecret reports whether statements hold a URL with a user or a query, or an HTTP header, or make one of DuckDB's secrets.
func hasSecret(text string) bool {
	return strings.ContainsAny(strings.Join(urls(text), ""), "?@") || secretWord().MatchString(text)
}

// opening matches the start of quoted text or of a comment.
var opening = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[eE]'|['"]|--|/\*|\B\$(?:[\pL_]\w*)?\$`) })

// examine reports whether text holds no statement, and whether it ends in a
// semicolon that is neither quoted nor in a comment.
func examine(text string) (blank, complete bool) {
	var code strings.Builder // with an x for each quoted text
	for text += "\n"; ; {
		at := opening().FindStringIndex(text)
		if at == nil {
			code.WriteString(text)
			break
		}
		code.WriteString(text[:at[0]])
		start := text[at[0]:at[1]]
		if start != "--" && start != "/*" {
			code.WriteByte('x')
		}
		var closed bool
		if text, closed = skip(start, text[at[1]:]); !closed {
			return false, false
		}
	}
	rest := strings.TrimSpace(code.String())
	return strings.Trim(rest, "; \t\r\n") == "", strings.HasSuffix(rest, ";")
}

// skip returns what follows the quoted text or comment that start has opened.
func skip(start, text string) (rest string, closed bool) {
	end, escapes := start, false
	switch start {
	case "--":
		end = "\n"
	case "/*":
		end = "*/"
	case "e'", "E'":
		end, escapes = "'", true
	}
	for i, depth := 0, 1; i < len(text); i++ {
		switch {
		case escapes && (text[i] == '\\' || strings.HasPrefix(text[i:], "''")):
			i++
		case start == "/*" && strings.HasPrefix(text[i:], start):
			i, depth = i+1, depth+1
		case strings.HasPrefix(text[i:], end):
			if i, depth = i+len(end)-1, depth-1; depth == 0 {
				return text[i+1:], true
			}
		}
	}
	return "", false
}
