//go:build !(amd64 || arm64) || purego

package kernel

// Without assembly, every element is left to the Go loops.

func available() Set { return 0 }

func betweenPrefix[T Number]([]byte, []T, T, T) int                       { return 0 }
func presentPrefix[T Number]([]byte, []T, []T) int                        { return 0 }
func sumPrefix[T Number](*lanes, []T, []byte, int) int                    { return 0 }
func deviationsPrefix[T Number](*[2]lanes, []T, []byte, int, float64) int { return 0 }
func unpackPrefix[T Number]([]float64, []T, float64, float64) int         { return 0 }
func convertPrefix[D, S Number]([]D, []S) int                             { return 0 }
func swapPrefix([]byte, int) int                                          { return 0 }
func interleaveAll([]byte, [][]byte, int, int) bool                       { return false }
func unshuffleBitsAll([]byte, []byte, int, int, int) bool                 { return false }

func minMaxPrefix[T Number](_ []T, _ []byte, _ int, seed T) (lo, hi T, n int) { return seed, seed, 0 }
