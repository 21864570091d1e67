package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/zarrq/zarrq/reader"
)

func TestRequestsShareOneDataset(t *testing.T) {
	ds, err := reader.Open(t.Context(), "../../testdata/zarr/ostia_monthly.zarr")
	if err != nil {
		t.Fatal(err)
	}
	defer ds.Close()
	handler := newHandler(ds)
	const asked = "/values?column=surface_temperature&during=2010-05"
	var requests sync.WaitGroup
	for _, c := range []struct {
		method, target, body string
		status               int
		want                 string
	}{
		{"GET", asked + "&lat=-1.1&lon=108.3", "", http.StatusOK, `"Values":[304.34656]`},
		{"POST", asked, "name,lat,lon\n<b>,1.1 S,108.3\nfar,60,0\n", http.StatusOK, `"Values":[304.34656,null]`},
		{"GET", asked + "&lat=north&lon=0", "", http.StatusBadRequest, "north"},
		{"GET", "/values?column=1%2B1&lat=0&lon=0", "", http.StatusBadRequest, "unknown column"},
		{"GET", asked, "", http.StatusBadRequest, "lat and lon"},
		{"POST", asked, "lat,lon\n" + strings.Repeat("0,0\n", maxBody), http.StatusBadRequest, "too large"},
	} {
		requests.Go(func() {
			w := httptest.NewRecorder()
			handler.ServeHTTP(w, httptest.NewRequest(c.method, c.target, strings.NewReader(c.body)))
			if got := w.Body.String(); w.Code != c.status || !strings.Contains(got, c.want) || !json.Valid([]byte(got)) || strings.Contains(got, "<") {
				t.Errorf("%s %s: %d %s", c.method, c.target, w.Code, got)
			}
		})
	}
	requests.Wait()
}
