//go:build !nocloud

package buckets

import (
	"context"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/cloud"
)

// VersionNote follows the version in what --version prints.
const VersionNote = ""

// Opener returns the function that opens a bucket's URL. If anonymous, it looks for no credentials.
func Opener(anonymous bool) func(context.Context, string) (zarr.Store, error) {
	if anonymous {
		return cloud.Opener(cloud.WithAnonymous())
	}
	return cloud.Opener()
}
