package zarr

import "time"

// StoreQuickRetries shortens the waits between retries.
func StoreQuickRetries() StoreOption {
	return func(c *storeConfig) { c.policy.FirstWait = time.Microsecond }
}
