package remote

import "context"

type writingKey struct{}

// ForWriting returns a context that tells an opener that its store is to be written to.
func ForWriting(ctx context.Context) context.Context {
	return context.WithValue(ctx, writingKey{}, true)
}

// IsForWriting reports whether ctx comes from [ForWriting].
func IsForWriting(ctx context.Context) bool { return ctx.Value(writingKey{}) != nil }
