//go:build ignore

// This file is compiled together with gophernotes' own. Its name makes its
// init run last.

package main

import "github.com/cosmos72/gomacro/imports"

// gophernotes registers a malformed proxy, which this gomacro rejects at start.
func init() { delete(imports.Packages["display"].Proxies, "JSONer") }
