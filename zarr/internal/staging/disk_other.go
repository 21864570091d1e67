//go:build !linux && !darwin

package staging

import "os"

func exchange(_, _ string) error { return errNoExchange }

func startSync(*os.File) {}
