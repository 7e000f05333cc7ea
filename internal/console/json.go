package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// Reply sends a value as JSON.
func Reply(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v) // a client that has gone cannot be told
}

// Refuse sends an error in the form that the pages show.
func Refuse(w http.ResponseWriter, status int, format string, args ...any) {
	Reply(w, status, map[string]string{"error": fmt.Sprintf(format, args...)})
}

// Read decodes a request's body, which may be empty, or refuses the request.
func Read(w http.ResponseWriter, r *http.Request, limitKiB int64, into any) (ok bool) {
	in := json.NewDecoder(http.MaxBytesReader(w, r.Body, limitKiB<<10))
	in.DisallowUnknownFields()
	err := in.Decode(into)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		Refuse(w, http.StatusRequestEntityTooLarge, "the request is over the limit of %d KiB", limitKiB)
	} else if ok = err == nil || errors.Is(err, io.EOF); !ok {
		Refuse(w, http.StatusBadRequest, "read the request: %.200s", err.Error())
	}
	return ok
}
