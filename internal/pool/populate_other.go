//go:build !linux

package pool

func populate([]byte) {}
