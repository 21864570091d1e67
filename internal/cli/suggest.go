package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/zarrq/zarrq/internal/names"
)

// SuggestFlag adds to an error of the flag parser what may have been meant. habits has advice
// for some flags that do not exist; each starts with the flag that cmd must have for it to apply.
func SuggestFlag(cmd *cobra.Command, args []string, err error, habits map[string]string) error {
	// The parser takes -where for -w here, and stumbles only later.
	for _, arg := range args {
		if name, _, _ := strings.Cut(strings.TrimPrefix(arg, "-"), "="); strings.HasPrefix(arg, "-") && cmd.Flag(name) != nil {
			return fmt.Errorf("-%s needs two hyphens: --%s", name, name)
		}
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	typed := unknown.GetSpecifiedName()
	for habit, advice := range habits {
		flag, _, _ := strings.Cut(strings.TrimPrefix(advice, "--"), " ")
		if bare(habit) == bare(typed) && cmd.Flag(flag) != nil {
			return fmt.Errorf("%w; %s", err, advice)
		}
	}
	if owners := commandsWith(cmd.Root(), typed); owners != nil {
		return fmt.Errorf("%w; it is a flag of %s", err, strings.Join(owners, " and "))
	}
	var known []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { known = append(known, f.Name) })
	// A flag with "no" before it is near in spelling, and opposite in meaning.
	if best, ok := names.Closest(typed, known); ok && bare(typed) != "no"+bare(best) && bare(best) != "no"+bare(typed) {
		return fmt.Errorf("%w; did you mean --%s?", err, best)
	}
	return err
}

// bare returns a flag's name without what people spell in several ways.
func bare(name string) string {
	return strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
}

// commandsWith names cmd and those below it, if they have a flag of their own by this name.
func commandsWith(cmd *cobra.Command, flag string) (paths []string) {
	if cmd.LocalFlags().Lookup(flag) != nil {
		paths = append(paths, fmt.Sprintf("%q", cmd.CommandPath()))
	}
	for _, child := range cmd.Commands() {
		paths = append(paths, commandsWith(child, flag)...)
	}
	return paths
}
