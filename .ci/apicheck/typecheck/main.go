// Command typecheck checks the packages of a module, and all that they import, for the
// system that GOOS and GOARCH name. It takes seconds where compiling them takes minutes.
//
// Usage:
//
//	typecheck FOLDER GOOS/GOARCH...
package main

import (
	"log"
	"os"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: typecheck FOLDER GOOS/GOARCH...")
	}
	for _, target := range os.Args[2:] {
		system, arch, _ := strings.Cut(target, "/")
		loaded, err := packages.Load(&packages.Config{
			Mode: packages.LoadAllSyntax, Dir: os.Args[1], BuildFlags: []string{"-tags=nocloud"},
			Env: append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0"),
		}, "./cmd/...", "./examples/...", "./places/...", "./reader/...", "./zarr/storetest")
		if err != nil {
			log.Fatal(err)
		}
		if packages.PrintErrors(loaded) > 0 {
			log.Fatalf("the module does not build for %s", target)
		}
	}
}
