//go:build !amd64 || purego

package kernel

func arithmeticPrefix(Operation, []float64, []byte, []float64, []float64) int { return 0 }
func expandPrefix([]byte, []byte) int                                         { return 0 }
