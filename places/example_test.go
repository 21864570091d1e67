package places_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/paulmach/orb"

	"github.com/zarrq/zarrq/places"
)

func ExampleNewPoints() {
	sites, err := places.NewPoints(
		places.Column{Name: "name", Values: []string{"Paris", "Lima"}},
		places.Column{Name: "lat", Values: []float64{48.85, -12.05}},
		places.Column{Name: "lon", Values: []float64{2.35, -77.04}},
	)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sites.Len(), sites.Row(1))
	// Output: 2 map[lat:-12.05 lon:-77.04 name:Lima]
}

func ExampleReadCSV() {
	sites, err := places.ReadCSV(strings.NewReader("Spring survey\n\nid;Lat;Long\n007;48,85 N;1,2 W\n"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sites.Row(0))
	// Output: map[Lat:48.85 Long:-1.2 id:007]
}

func ExampleNewRegions() {
	regions, err := places.NewRegions(places.Region{
		Geometry:   orb.Bound{Min: orb.Point{170, -50}, Max: orb.Point{-170, -30}},
		Properties: map[string]any{"name": "across the antimeridian"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(regions.Names(), regions.Region(0).Geometry.Bound())
	// Output: [name] {[170 -50] [190 -30]}
}
