// Package settle says when a version that rests on a clock can be relied on.
// Until that clock has ticked, an object can change again and keep its version.
package settle

import "time"

// Longest is the most that [Left] returns for a change that is not in the future.
const Longest = 2 * time.Second

// Left returns how long after at an object that last changed at changed could
// still change unnoticed. It is zero if that time has passed, or if changed is zero.
func Left(changed, at time.Time) time.Duration {
	if changed.IsZero() {
		return 0
	}
	// Kernels stamp files from a clock that ticks every few milliseconds. Clocks that give whole seconds tick every one or two.
	tick := 50 * time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = Longest
	}
	return max(changed.Add(tick).Sub(at), 0)
}
