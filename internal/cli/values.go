package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// DefaultMemory is the default of --memory.
const DefaultMemory = 512 << 20

// A ByteSize is a flag such as 512MiB.
type ByteSize int64

// maxByteSize leaves room to add to a size without overflow.
const maxByteSize = 1 << 60

var byteUnits = map[string]float64{
	"": 1, "b": 1,
	"k": 1 << 10, "kib": 1 << 10, "kb": 1e3,
	"m": 1 << 20, "mib": 1 << 20, "mb": 1e6,
	"g": 1 << 30, "gib": 1 << 30, "gb": 1e9,
	"t": 1 << 40, "tib": 1 << 40, "tb": 1e12,
}

// Set implements [pflag.Value].
func (s *ByteSize) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	unit := strings.TrimLeft(text, "0123456789.")
	number, err := strconv.ParseFloat(text[:len(text)-len(unit)], 64)
	size := number * byteUnits[strings.TrimSpace(unit)]
	if err != nil || size < 1 || size > maxByteSize {
		return errors.New("expected a size such as 512MiB or 2GB")
	}
	*s = ByteSize(size)
	return nil
}

// String implements [pflag.Value].
func (s *ByteSize) String() string {
	if *s%(1<<20) == 0 {
		return fmt.Sprintf("%dMiB", *s>>20)
	}
	return fmt.Sprintf("%dB", *s)
}

// Type implements [pflag.Value].
func (*ByteSize) Type() string { return "size" }

// A Count is a flag that takes a whole number, and knows if it was given.
type Count struct {
	Least, Value int64
	Given        bool
}

// Set implements [pflag.Value].
func (c *Count) Set(text string) error {
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < c.Least {
		return fmt.Errorf("expected a whole number, %d or more", c.Least)
	}
	c.Value, c.Given = value, true
	return nil
}

// String implements [pflag.Value].
func (c *Count) String() string { return strconv.FormatInt(c.Value, 10) }

// Type implements [pflag.Value].
func (*Count) Type() string { return "int" }

// Single returns a flag of text that a script or a habit could get wrong unnoticed:
// it takes no empty value, and no second one in place of the first.
func Single(value *string) pflag.Value { return single{value} }

type single struct{ value *string }

func (s single) Set(text string) error {
	switch {
	case text == "":
		return errors.New("expected a value")
	case *s.value != "" && *s.value != text: // shell completion parses a line twice
		return errors.New("it may be given only once")
	}
	*s.value = text
	return nil
}

func (s single) String() string { return *s.value }
func (single) Type() string     { return "string" }

// A choice is a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
}

// ChoiceFlag adds a flag whose default is the present value.
func ChoiceFlag(cmd *cobra.Command, value *string, name, short, usage string, words ...string) {
	cmd.Flags().VarP(choice{value, words}, name, short, usage+": "+strings.Join(words, ", "))
	CompleteFlags(cmd, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp), name)
}

func (c choice) Set(text string) error {
	text = strings.ToLower(text)
	if !slices.Contains(c.words, text) {
		return fmt.Errorf("expected one of %s", strings.Join(c.words, ", "))
	}
	*c.value = text
	return nil
}

func (c choice) String() string { return *c.value }
func (choice) Type() string     { return "word" }

// CompleteFlags tells the shell how to complete the values of some flags.
func CompleteFlags(cmd *cobra.Command, complete cobra.CompletionFunc, names ...string) {
	for _, name := range names {
		_ = cmd.RegisterFlagCompletionFunc(name, complete) // fails only for a flag that does not exist
	}
}
