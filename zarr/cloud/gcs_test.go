package cloud_test

import (
	"encoding/json"
	"net/http"
	"os"
	"testing"

	"github.com/zarrq/zarrq/zarr/cloud"
	"github.com/zarrq/zarrq/zarr/cloud/internal/cloudtest"
)

func TestGCSCredentials(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	google := offline(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			w.Header().Set("Content-Type", "application/json")
			w.Write([]byte(`{"access_token": "granted", "token_type": "Bearer", "expires_in": 3600}`))
			return
		}
		w.Write([]byte(r.URL.String() + " " + r.Header.Get("Authorization")))
	})

	probes := cloudtest.MetadataProbes.Load()
	wantValue(t, open(t, "gs://data", google, cloud.WithAnonymous()), "0", "https://storage.googleapis.com/data/0 ")
	if cloudtest.MetadataProbes.Load() != probes {
		t.Error("an anonymous store looked for credentials")
	}

	wantNoCredentials(t, "gs://data", google)

	file := t.TempDir() + "/user.json"
	user, err := json.Marshal(map[string]string{"type": "authorized_user", "refresh_token": "r", "token_uri": "http://127.0.0.1/token"})
	cloudtest.Must(t, err)
	cloudtest.Must(t, os.WriteFile(file, user, 0o600))
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", file)
	wantValue(t, open(t, "gs://data", google), "0", "https://storage.googleapis.com/data/0 Bearer granted")
}
