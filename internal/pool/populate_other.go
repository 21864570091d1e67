//go:build !linux

package pool

func populate([]byte) {}

func mapLarge([]byte) {}
