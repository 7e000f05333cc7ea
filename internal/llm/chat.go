package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/redact"
)

var (
	// ErrOutage means that the server failed, which says nothing of the model.
	ErrOutage = errors.New("the model's server failed")
	// ErrOverflow means that the model was sent more than it can read.
	ErrOverflow = errors.New("the question overflowed the context")
	errRefused  = errors.New("refused the request")
)

const (
	attempts      = 4
	longestPause  = 30 * time.Second
	maxReplyBytes = 4 << 20
)

// A completion is a server's reply.
type completion struct {
	whole []byte
	said  string // its call's arguments, or else its text
}

func (m *Model) complete(ctx context.Context, request object) (c completion, used Tokens, err error) {
	body, err := json.Marshal(request)
	if err = cmp.Or(err, m.Spent()); err != nil {
		return c, used, err
	}
	data, lost, err := m.post(ctx, body)
	if used.Lost = lost; err != nil {
		// The server may bill a request that was abandoned.
		if used.Unreported = ctx.Err() != nil; used.Unreported {
			m.charge(Tokens{Input: len(body) / 3})
		}
		return c, used, err
	}
	var reply struct {
		Model   string
		Choices []struct {
			Message struct {
				Content string
				Calls   []struct{ Function struct{ Arguments string } } `json:"tool_calls"`
			}
		}
		Usage struct {
			Input  int `json:"prompt_tokens"`
			Output int `json:"completion_tokens"`
			Total  int `json:"total_tokens"`
		}
	}
	if json.Unmarshal(data, &reply) != nil || len(reply.Choices) == 0 {
		return c, used, fmt.Errorf("%w: %s gave no chat completion: %s", ErrOutage, m.endpoint, m.excerpt(data))
	}
	// Some servers count a model's reasoning in the total alone.
	u := reply.Usage
	used = Tokens{Input: max(0, u.Input), Output: max(0, u.Output, u.Total-u.Input), Unreported: u.Input <= 0, Lost: lost}
	if m.charge(used); used.Unreported {
		m.charge(Tokens{Input: len(body) / 3, Output: len(data) / 3}) // the cap must still bind
	}
	switch served := m.excerpt([]byte(cmp.Or(reply.Model, m.ID))); {
	case m.Served == "":
		m.Served = served
	case m.Served != served:
		return c, used, fmt.Errorf("%w: %s began as %s, and now answers as %s", ErrOutage, m.endpoint, m.Served, served)
	}
	message := reply.Choices[0].Message
	if c = (completion{data, message.Content}); len(message.Calls) > 0 {
		c.said = message.Calls[0].Function.Arguments
	}
	return c, used, nil
}

var overflow = regexp.MustCompile(`(?i)context.(length|size|window|limit)|(prompt|input|string) (is )?too long|too many tokens|maximum number of tokens|tokens exceed`)

func overflowed(status int, reply []byte) bool {
	return status == http.StatusRequestEntityTooLarge || (status == http.StatusBadRequest || status == http.StatusInternalServerError) && overflow.Match(reply)
}

// post tries again after what may pass: no answer, too many requests, or a fault of the server's. It returns the time lost to that.
func (m *Model) post(ctx context.Context, body []byte) (data []byte, lost time.Duration, err error) {
	began := time.Now()
	for attempt := 1; ; attempt++ {
		status, pause, data, failure := m.postOnce(ctx, body)
		switch {
		case ctx.Err() != nil && err != nil:
			// Time that runs out during an outage must not make the model look slow.
			return nil, time.Since(began), fmt.Errorf("%w: %w", ErrOutage, err)
		case errors.Is(ctx.Err(), context.DeadlineExceeded):
			return nil, time.Since(began), ctx.Err()
		case ctx.Err() != nil:
			return nil, 0, ctx.Err()
		case failure != nil:
			err = failure
		case status == http.StatusOK:
			return []byte(m.withoutKey(string(data))), lost, nil
		case overflowed(status, data):
			return nil, lost, fmt.Errorf("%w of %s: %s", ErrOverflow, m.Name, m.excerpt(data))
		case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
			return nil, lost, fmt.Errorf("%s %w: %s", m.endpoint, errRefused, m.excerpt(data))
		default:
			err = fmt.Errorf("%s answered %d %s: %s", m.endpoint, status, http.StatusText(status), m.excerpt(data))
		}
		passing := status == 0 || status == http.StatusOK || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500
		if !passing || attempt == attempts {
			return nil, time.Since(began), fmt.Errorf("%w: %w", ErrOutage, err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(max(pause, m.pause<<(attempt-1)), longestPause)):
		}
		lost = time.Since(began)
	}
}

func (m *Model) postOnce(ctx context.Context, body []byte) (status int, retryAfter time.Duration, data []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.endpoint.String(), bytes.NewReader(body))
	if err != nil {
		return 0, 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if m.key != "" {
		request.Header.Set("Authorization", "Bearer "+m.key)
	}
	response, err := m.client.Do(request)
	if err != nil {
		return 0, 0, nil, err
	}
	defer response.Body.Close()
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // 0 unless it gives seconds
	data, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	return response.StatusCode, time.Duration(seconds) * time.Second, data, err
}

// excerpt is short, and has no key in it, since some servers repeat a wrong one.
func (m *Model) excerpt(data []byte) string {
	text := strings.Join(strings.Fields(string(data)), " ")
	if strings.HasPrefix(text, "<") {
		return "a web page, perhaps from a proxy"
	}
	return fmt.Sprintf("%.300s", m.withoutKey(text))
}

// withoutKey leaves a placeholder such as "x" alone, which would take words apart.
func (m *Model) withoutKey(text string) string {
	if len(m.key) < 6 {
		return text
	}
	return strings.ReplaceAll(text, m.key, redact.Mark)
}
