//go:build !amd64 || purego

package lz4

func (p *Progress) skimFastest(dst, src []byte, want int) { p.skim(dst, src, want) }
