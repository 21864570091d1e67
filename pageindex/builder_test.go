package pageindex

import (
	"math"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

func TestAddRepeated(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	w, key := testWriter(t, dir), []byte("part")
	values := arrayOf(arrow.PrimitiveTypes.Float64, []float64{2, math.NaN()})
	b := must(w.NewSegment(Spec{Kind: Chunks, Type: values.DataType()}))
	check(t, b.AddRepeated(ctx, key, 1, values, 1<<30))
	check(t, w.Replace(ctx, "a", b))
	check(t, w.Commit(ctx))
	if part, _ := must(must(Open(ctx, Dir(dir))).Index(ctx, "a")).Part(key); part.Rows != 1<<31 || part.Nulls != 1<<30 {
		t.Errorf("the part has %d rows and %d nulls", part.Rows, part.Nulls)
	}
	for kind, times := range map[Kind]uint32{Chunks: 1 << 31, Values: 2, Tiles: 2, Bitmap: 2} {
		if must(w.NewSegment(Spec{Kind: kind, Type: values.DataType()})).AddRepeated(ctx, key, 1, values, times) == nil {
			t.Errorf("kind %s takes two rows %d times over", kind, times)
		}
	}
}
