//go:build nocloud

package buckets

import (
	"context"
	"fmt"

	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/zarr"
)

// VersionNote follows the version in what --version prints.
const VersionNote = " (nocloud)"

// Opener returns a function that says why no bucket's URL can be opened.
func Opener(bool) func(context.Context, string) (zarr.Store, error) {
	return func(_ context.Context, url string) (zarr.Store, error) {
		switch scheme := location.Scheme(url); scheme {
		case "s3", "gs", "azblob":
			return nil, fmt.Errorf("%s: this program was built with the tag nocloud, which leaves out %s://; "+
				"install it without that tag, or read a public bucket by its https:// URL", location.Redact(url), scheme)
		}
		return nil, fmt.Errorf("%s: %w (this build opens folders, .zip files, http:// and https://)", location.Redact(url), zarr.ErrScheme)
	}
}
