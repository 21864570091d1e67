package filter_test

import (
	"fmt"
	"log"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/filter"
)

func Example() {
	box, err := filter.Parse("lat between 35 and 60 and lon_between(lon, -10, 30)")
	if err != nil {
		log.Fatal(err)
	}
	where := filter.And(box, filter.In(filter.Month("time"), time.July, time.August), filter.Gt("t2m", 310))
	fmt.Println(where)
	fmt.Println(where.Columns())
	// Output:
	// lat BETWEEN 35 AND 60 AND lon_between(lon, -10, 30) AND month(time) IN (7, 8) AND t2m > 310
	// [lat lon time t2m]
}

func ExampleParse_error() {
	_, err := filter.Parse("lat > 35 AND")
	fmt.Println(err)
	// Output:
	// filter, at character 13: expected a column or a value, found the end
	//   lat > 35 AND
	//               ^
}

func ExampleBind() {
	lat, err := coords.NewAxis([]float64{60, 45, 30, 15, 0}, nil)
	if err != nil {
		log.Fatal(err)
	}
	where := filter.Not(filter.Or(filter.Lt("lat", 20), filter.Le("t2m", 310), filter.Gt("lat", 50)))
	bound, err := filter.Bind(where, func(name string) (filter.Column, error) {
		c := filter.Column{Name: name, Type: arrow.PrimitiveTypes.Float64}
		if name == "lat" {
			c.Axis = lat
		}
		return c, nil
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, n := range bound.Root.Children {
		fmt.Printf("%s: %s\n", n.Term, n.Term.Pushdown(true))
		if positions, ok := n.Term.Positions(); ok {
			fmt.Println("  at", positions)
		}
	}
	// Output:
	// NOT lat < 20 AND NOT lat > 50: exact
	//   at {1:3}
	// NOT t2m <= 310: inexact
}

func ExampleOperand() {
	speed := filter.Hypot("u", "v")
	fmt.Println(filter.Gt(speed, 25))
	fmt.Println(filter.Mean(filter.Sub("t2m", 273.15)).As("celsius"))
	fmt.Println(filter.Sum(filter.Gt(speed, 25)).As("stormy hours"))
	// Output:
	// hypot(u, v) > 25
	// mean(t2m - 273.15) AS celsius
	// sum(hypot(u, v) > 25) AS "stormy hours"
}
