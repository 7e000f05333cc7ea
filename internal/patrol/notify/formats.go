package notify

import (
	"cmp"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
)

// A Message is the body of the json format.
type Message struct {
	Format  string           `json:"format"`
	Host    string           `json:"host"`
	Console string           `json:"console,omitempty"`
	Text    string           `json:"text"`
	Head    govern.Head      `json:"head"`
	Events  []casebook.Event `json:"events"`
}

// A Format is what the receiver expects.
type Format string

// The formats.
const (
	JSON  Format = "json"
	Slack Format = "slack"
	Ntfy  Format = "ntfy"
)

// ParseFormat goes by the endpoint's host where no format is named.
func ParseFormat(name string, to Endpoint) (Format, error) {
	byHost := map[string]Format{"hooks.slack.com": Slack, "ntfy.sh": Ntfy}[strings.ToLower(to.url.Hostname())]
	f := cmp.Or(Format(strings.ToLower(name)), byHost, JSON)
	if f != JSON && f != Slack && f != Ntfy {
		return "", fmt.Errorf("--webhook-format is %q; choose json, slack or ntfy", name)
	}
	return f, nil
}

// mostBytes is within the 3,000 characters of a Slack section, and the 4,096 bytes over which ntfy makes a file of a message.
const mostBytes = 2200

// digest gives the events in order or, if they do not all fit, those that need a person first.
func (m *Message) digest() string {
	// A proposal that is already over would only send somebody to an empty inbox.
	events, size := slices.DeleteFunc(slices.Clone(m.Events), func(e casebook.Event) bool {
		return e.Kind == casebook.Proposed && slices.ContainsFunc(m.Events, func(later casebook.Event) bool {
			return later.Action == e.Action && later.Kind == string(govern.Expired)
		})
	}), 0
	for _, e := range events {
		size += len(e.Text) + 1
	}
	if size > mostBytes {
		slices.SortStableFunc(events, func(a, b casebook.Event) int { return cmp.Compare(b.Weight, a.Weight) })
	}
	var text strings.Builder
	for i, e := range events {
		if i > 0 && text.Len()+len(e.Text) > mostBytes {
			fmt.Fprintf(&text, "and %d more\n", len(events)-i)
			break
		}
		text.WriteString(e.Text + "\n")
	}
	if m.Console != "" {
		text.WriteString(m.Console + "\n")
	}
	return text.String() + fmt.Sprintf("Ledger head %d: %s", m.Head.Seq, m.Head.Hash)
}

// inert keeps a chat app from making a link, a mention or a command of a container's words.
var inert = strings.NewReplacer("://", "[:]//", "www.", "www[.]", "<", "‹", ">", "›", "&", "＆", "@", "＠")

func (f Format) request(m *Message) request {
	r := request{method: http.MethodPost, header: http.Header{"Content-Type": {"application/json"}}}
	m.Format = "thymus.webhook/v1"
	title := "Thymus on " + m.Host
	// The text is for people, wherever it is sent on to. The events keep the exact words.
	shown := *m
	shown.Events = slices.Clone(m.Events)
	for i := range shown.Events {
		shown.Events[i].Text = inert.Replace(shown.Events[i].Text)
	}
	m.Text = shown.digest()

	switch f {
	case Slack:
		type object = map[string]any
		section := func(text string) object {
			return object{"type": "section", "text": object{"type": "plain_text", "text": text, "emoji": false}}
		}
		r.body, _ = json.Marshal(object{ // neither this nor a Message can fail
			"text": title + ": " + shown.Events[0].Text, "mrkdwn": false, "unfurl_links": false, "blocks": []object{section(title), section(m.Text)},
		})
	case Ntfy:
		r.body, r.header = []byte(m.Text), http.Header{"Content-Type": {"text/plain; charset=utf-8"}, "Title": {mime.BEncoding.Encode("utf-8", title)}}
		if slices.ContainsFunc(m.Events, func(e casebook.Event) bool { return e.Weight == casebook.Alarm }) {
			r.header.Set("Priority", "high")
		}
		if m.Console != "" {
			r.header.Set("Click", m.Console)
		}
	case JSON:
		r.body, _ = json.Marshal(m)
	}
	return r
}
