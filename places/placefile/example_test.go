package placefile_test

import (
	"context"
	"fmt"
	"log"

	"github.com/zarrq/zarrq/places/placefile"
)

func ExamplePoints() {
	points, err := placefile.Points(context.Background(), "testdata/cities.csv")
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(points.Len(), points.Names())
	// Output: 2 [name lat lon]
}
