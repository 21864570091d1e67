package location

import "context"

type replacedKey struct{}

// WithReplaced returns the context of a query whose result is to replace a local folder.
// Only reading shows whether references lead into that.
func WithReplaced(ctx context.Context, folder string) context.Context {
	return context.WithValue(ctx, replacedKey{}, folder)
}

// Replaced returns the folder of [WithReplaced], if there is one.
func Replaced(ctx context.Context) (folder string, ok bool) {
	folder, ok = ctx.Value(replacedKey{}).(string)
	return folder, ok
}
