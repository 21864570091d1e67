//go:build !race

package expr

import (
	"math/rand/v2"
	"testing"

	"github.com/zarrq/zarrq/internal/vec"
)

func TestRunDoesNotAllocate(t *testing.T) {
	r, all := rand.New(rand.NewPCG(9, 10)), forms()
	for _, form := range all {
		v, table := randomValue(t, r, form, all), newTestTable(r, 3000)
		p := Compile(v, nil)
		if _, err := table.run(p, 0, table.n); err != nil || v.typ.kind == vec.Text {
			continue
		}
		var inputs []vec.Vector
		for _, leaf := range p.Inputs() {
			inputs = append(inputs, table.read(leaf))
		}
		if n := testing.AllocsPerRun(10, func() {
			out := must(p.Run(vec.Scratch, table.n, inputs))
			out.Release()
		}); n > 0 {
			t.Errorf("%s allocates %v times", v, n)
		}
	}
}
