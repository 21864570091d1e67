//go:build !amd64 || purego

package zstdx

func decodeDirect(_, _ []byte) (int, bool) { return 0, false }
