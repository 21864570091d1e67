//go:build nocloud

package main

import (
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/cli"
)

func TestNoCloudNamesTheTagForABucket(t *testing.T) {
	writeStore(t, ramp(30))
	for _, url := range []string{"s3://b/x.zarr", "gs://b/x.zarr", "azblob://b/x.zarr?sig=secret"} {
		for _, args := range [][]string{
			{"info", url, "--anonymous"},
			{"query", url},
			{"query", "s.zarr", "--where", "v > 3", "--index", url},
			{"index", "info", "s.zarr", "--index", url},
			{"query", "s.zarr", "--output", url},
		} {
			r, want := call(t, args...), cli.ExitFailure
			if slices.Contains(args, "--where") { // a query answers without its index, and warns
				want = cli.ExitOK
			}
			if r.code != want || !strings.Contains(r.err, "built with the tag nocloud") || strings.Contains(r.err, "secret") {
				t.Errorf("%q: exit %d: %s", args, r.code, r.err)
			}
		}
	}
	if r := call(t, "info", "ftp://b/x.zarr"); r.code != cli.ExitFailure || strings.Contains(r.err, "s3") {
		t.Errorf("another scheme: exit %d: %s", r.code, r.err)
	}
	if got := files(); got != "s.zarr" {
		t.Errorf("the folder holds %s", got)
	}
}

func TestNoCloudSaysSoAndQueries(t *testing.T) {
	writeStore(t, ramp(30))
	if got := succeed(t, "--version"); !strings.Contains(got, "(nocloud)") {
		t.Errorf("the version is %q", got)
	}
	if got := succeed(t, "query", "s.zarr", "--select", "sum(v)", "--format", "csv"); got != "sum(v)\n435\n" {
		t.Errorf("got %q", got)
	}
}

func TestNoCloudLinksNoSDK(t *testing.T) {
	info, _ := debug.ReadBuildInfo()
	if len(info.Deps) == 0 {
		t.Fatal("the build lists no modules")
	}
	for _, dep := range info.Deps {
		for _, sdk := range []string{"gocloud.dev", "cloud.google.com/", "google.golang.org/api", "github.com/aws/", "github.com/Azure/"} {
			if strings.HasPrefix(dep.Path, sdk) {
				t.Errorf("%s is linked", dep.Path)
			}
		}
	}
}
