package zarr

import (
	"context"
	"fmt"

	"github.com/zarrq/zarrq/internal/location"
)

func storeOpenURL(_ context.Context, loc string, _ storeConfig) (Store, error) {
	return nil, fmt.Errorf("%s: %w", location.Redact(loc), ErrScheme)
}
