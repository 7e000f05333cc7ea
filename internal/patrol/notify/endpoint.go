package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// An Endpoint is a URL that is itself a secret. No error shows more of it than its host.
type Endpoint struct{ url *url.URL }

// ParseEndpoint reads the value of a flag.
func ParseEndpoint(flag, text string) (Endpoint, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return Endpoint{}, fmt.Errorf("--%s must be a URL that starts with https:// or http://", flag)
	}
	return Endpoint{u}, nil
}

type request struct {
	method string
	header http.Header
	body   []byte
}

// A redirect would turn a POST into a GET, which succeeds and tells nobody.
var client = &http.Client{Timeout: 10 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

type statusError struct {
	text string
	wait time.Duration
}

func (e *statusError) Error() string { return e.text }

func retryAfter(err error) time.Duration {
	if refusal, ok := errors.AsType[*statusError](err); ok {
		return refusal.wait
	}
	return 0
}

// Ping sends a GET.
func (e Endpoint) Ping(ctx context.Context) error {
	return e.send(ctx, request{method: http.MethodGet})
}

func (e Endpoint) send(ctx context.Context, r request) error {
	out, err := http.NewRequestWithContext(ctx, r.method, e.url.String(), bytes.NewReader(r.body))
	var response *http.Response
	if err == nil {
		maps.Copy(out.Header, r.header)
		response, err = client.Do(out)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err != nil {
		return fmt.Errorf("%s: %w", e.url.Host, err)
	}
	defer response.Body.Close()
	if code := response.StatusCode; code/100 != 2 {
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // 0 if there is none
		return &statusError{fmt.Sprintf("%s answered %d %s", e.url.Host, code, http.StatusText(code)), time.Duration(seconds) * time.Second}
	}
	return nil
}
