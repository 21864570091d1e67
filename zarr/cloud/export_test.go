package cloud

import "time"

// QuickRetries shortens the waits between retries.
func QuickRetries() Option { return func(c *config) { c.policy.FirstWait = time.Microsecond } }
