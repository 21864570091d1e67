//go:build !amd64 || purego

package kernel

func arithmeticPrefix[A, B Float](Operation, []float64, []byte, []A, []B, int) int { return 0 }
func blendPrefix([]uint64, []byte, []uint64, []uint64) int                         { return 0 }
func expandPrefix([]byte, []byte) int                                              { return 0 }
