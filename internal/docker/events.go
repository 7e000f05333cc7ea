package docker

import (
	"context"
	"strings"
	"time"

	"github.com/moby/moby/client"
)

// An Event is something that the engine did to a container or a network.
type Event struct {
	Time       time.Time // on the engine's clock
	Kind       string
	Action     string // such as start, exec_create or health_status
	Detail     string // an exec's command, or a health status
	ID         string
	Attributes map[string]string // a container's name and labels, or a network's name and the container concerned
}

// Events subscribes before it returns. The function that it returns waits for the next event, and
// fails for good once the stream has broken or ctx is done. With no actions named, it gets them all.
func (e *Engine) Events(ctx context.Context, actions ...string) func() (Event, error) {
	filters := make(client.Filters).Add("type", KindContainer, KindNetwork)
	if len(actions) > 0 {
		filters.Add("event", actions...)
	}
	stream := e.api.Events(ctx, client.EventsListOptions{Filters: filters})
	return func() (Event, error) {
		select {
		case err := <-stream.Err:
			return Event{}, err
		case m := <-stream.Messages:
			action, detail, _ := strings.Cut(string(m.Action), ":")
			return Event{
				Time: time.Unix(0, m.TimeNano).UTC(), Kind: string(m.Type), Action: action, Detail: strings.TrimSpace(detail),
				ID: m.Actor.ID, Attributes: m.Actor.Attributes,
			}, nil
		}
	}
}
