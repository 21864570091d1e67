//go:build !amd64 || purego

package kernel

// SortsColumns reports whether [SortColumns] has a vector loop for T.
func SortsColumns[T Number]() bool { return false }

func exchangeVector[T Number]([]T, *pass) bool { return false }
