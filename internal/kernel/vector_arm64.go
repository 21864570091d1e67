//go:build !purego

package kernel

// Every arm64 processor that Go runs on has NEON.
func available() Set { return Shuffles | Tests | Reductions | Conversions | Across }
