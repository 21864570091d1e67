package coords_test

import (
	"fmt"
	"log"

	"github.com/zarrq/zarrq/coords"
)

func Example() {
	lat, err := coords.NewAxis([]float32{90, 60, 30, 0, -30, -60, -90}, nil)
	if err != nil {
		log.Fatal(err)
	}
	tropics, err := lat.Between(coords.Bound{Value: -30}, coords.Bound{Value: 30})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(lat.Order(), lat.IsArithmetic())
	fmt.Println("positions:", tropics)
	fmt.Println("chunks of 2:", tropics.Coarsen(2))
	// Output:
	// descending true
	// positions: {2:5}
	// chunks of 2: {1:3}
}

func ExampleAxis_Neighbors() {
	level, err := coords.NewAxis([]int{850, 1000, 500, 700}, nil)
	if err != nil {
		log.Fatal(err)
	}
	below, above, err := level.Neighbors(812.5)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(level.Value(below), level.Value(above))
	// Output: 700 850
}

func ExampleSet_Verdict() {
	s := coords.NewSet(coords.Range{Start: 15, End: 30})
	for start := int64(0); start < 40; start += 10 {
		fmt.Println(start, s.Verdict(start, start+10))
	}
	// Output:
	// 0 none
	// 10 some
	// 20 all
	// 30 none
}
