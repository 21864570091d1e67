//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func available() Set {
	if !cpu.X86.HasAVX2 {
		return 0
	}
	return Shuffles | Tests | Reductions | Conversions | Across | Formulas | Sorts | Decoders
}
