// Command pointserver is a small web service that answers points from one shared Dataset, as JSON. Run it from the module's root:
//
//	go run ./examples/pointserver testdata/zarr/ostia_monthly.zarr
//	curl 'localhost:8080/values?column=surface_temperature&lat=0&lon=-120'
//	curl --data-binary @buoys.csv 'localhost:8080/values?column=surface_temperature&method=linear'
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/places"
	"github.com/zarrq/zarrq/reader"
)

// What one request may take.
const (
	maxBody = 1 << 20
	maxRows = 200_000
	maxTime = 30 * time.Second
)

func main() {
	address := flag.String("listen", "localhost:8080", "the address to listen on")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: pointserver [-listen ADDRESS] STORE")
	}
	// Requests share the dataset, and so its metadata, axes, spatial index and cache of chunks.
	ds, err := reader.Open(context.Background(), flag.Arg(0), reader.WithCache(256<<20))
	if err != nil {
		log.Fatal(err)
	}
	server := http.Server{Addr: *address, Handler: newHandler(ds), ReadTimeout: maxTime, WriteTimeout: 2 * maxTime}
	log.Fatal(errors.Join(server.ListenAndServe(), ds.Close()))
}

func newHandler(ds *reader.Dataset) http.Handler {
	values := func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), maxTime)
		defer cancel()
		q, err := queryOf(w, r)
		if err != nil {
			fail(w, http.StatusBadRequest, err.Error())
			return
		}
		switch table, err := ds.Collect(ctx, q); {
		case errors.Is(err, reader.ErrQuery):
			fail(w, http.StatusBadRequest, err.Error())
		case err != nil:
			log.Printf("%q", err) // it may tell of the store, which is not the client's business
			fail(w, http.StatusInternalServerError, "the store could not be read")
		case table.Len() > maxRows:
			fail(w, http.StatusBadRequest, fmt.Sprintf("the answer has more than %d rows: ask for fewer points", maxRows))
		default:
			reply(w, http.StatusOK, table)
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /values", values)
	mux.HandleFunc("POST /values", values)
	return mux
}

// queryOf reads the points from a body of CSV, or else from the parameters lat and lon, which may be repeated.
func queryOf(w http.ResponseWriter, r *http.Request) (q reader.Query, err error) {
	params := r.URL.Query()
	// The column is a name, and never an expression. The rows have the point's columns and all that lies on its grid.
	q = reader.Query{From: params.Get("column"), Method: reader.Method(params.Get("method")), Limit: maxRows + 1}
	if period := params.Get("during"); period != "" {
		q.Where = filter.During("time", period)
	}
	switch {
	case r.Method == http.MethodPost:
		q.Points, err = places.ReadCSV(http.MaxBytesReader(w, r.Body, maxBody))
	case params.Has("lat") && params.Has("lon"):
		q.Points, err = places.NewPoints(places.Column{Name: "lat", Values: params["lat"]}, places.Column{Name: "lon", Values: params["lon"]})
	default:
		err = errors.New("give lat and lon, or post a CSV file of points")
	}
	return q, err
}

func fail(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]string{"error": message})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(body); err != nil {
		log.Printf("%q", err)
	}
}
