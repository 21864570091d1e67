package cloud_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/cloud"
	"github.com/zarrq/zarrq/zarr/cloud/internal/cloudtest"
)

func refuse(w http.ResponseWriter, status int, code string) {
	http.Error(w, fmt.Sprintf("<Error><Code>%s</Code></Error>", code), status)
}

func TestA404WithAnotherCodeIsAnError(t *testing.T) {
	eachService(t, func(t *testing.T, behind func(http.HandlerFunc, ...cloud.Option) zarr.Store) {
		for _, code := range []string{"NoSuchBucket", "ContainerNotFound", "NoSuchVersion", "UserProjectMissing"} {
			store := behind(func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusNotFound, code) })
			cloudtest.WantNoBucket(t, store)
			_, err := get(t, store, "0")
			cloudtest.WantFault(t, err, code)
		}
	})
}

func TestReadableButNotListable(t *testing.T) {
	eachService(t, func(t *testing.T, behind func(http.HandlerFunc, ...cloud.Option) zarr.Store) {
		for _, denial := range []struct {
			status int
			code   string
		}{
			{403, "AccessDenied"}, {403, ""}, {401, ""}, {401, "NoAuthenticationInformation"},
			{403, "AuthorizationPermissionMismatch"}, {404, "ResourceNotFound"},
		} {
			root, err := zarr.Open(t.Context(), behind(func(w http.ResponseWriter, r *http.Request) {
				switch path := r.URL.Path; {
				case r.URL.Query().Has("prefix"):
					refuse(w, denial.status, denial.code)
				case strings.HasSuffix(path, "/s/.zgroup"):
					fmt.Fprint(w, `{"zarr_format": 2}`)
				case strings.HasSuffix(path, "/s/a/.zarray"):
					fmt.Fprint(w, `{"zarr_format": 2, "shape": [1], "chunks": [1], "dtype": "|u1", "order": "C",
						"fill_value": 0, "compressor": null, "filters": null}`)
				default:
					refuse(w, http.StatusNotFound, "NoSuchKey")
				}
			}), "")
			cloudtest.Must(t, err)
			if _, err := root.Group.Members(t.Context()); !errors.Is(err, zarr.ErrCannotList) {
				t.Errorf("%v: got %v, want ErrCannotList", denial, err)
			}
			_, err = root.Group.Array(t.Context(), "a")
			cloudtest.Must(t, err)
		}
	})
}
