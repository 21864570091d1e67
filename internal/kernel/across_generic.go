//go:build !(amd64 || arm64) || purego

package kernel

func addAcrossPrefix[D int64 | float64, T Number]([]D, []T, Lines) int { return 0 }

func extremeAcrossPrefix[T Number](_, _ []T, _ Lines, _ bool) int { return 0 }

func weightedPrefix(*[2]lanes, []float64, []float64) int { return 0 }
