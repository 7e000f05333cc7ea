package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Citation is a quote from the output of an earlier call in the same session.
type Citation struct {
	Call  int    `json:"call" jsonschema:"the number of a call that read something"`
	Quote string `json:"quote" jsonschema:"exact words from its output"`
}

// CheckQuotes fails unless there is evidence, and all of it is in the transcript.
func CheckQuotes(calls []Call, evidence []Citation) error {
	if len(evidence) == 0 {
		return errors.New("it cites no evidence")
	}
	for _, c := range evidence {
		if c.Call < 1 || c.Call > len(calls) || calls[c.Call-1].Failed || !Reads(calls[c.Call-1].Tool) {
			return fmt.Errorf("call %d is not one that read something", c.Call)
		}
		if quote := strings.TrimSpace(c.Quote); quote == "" || !strings.Contains(calls[c.Call-1].Output, quote) {
			return fmt.Errorf("the output of call %d does not contain %.100q", c.Call, c.Quote)
		}
	}
	return nil
}

// CheckSymptom fails unless the evidence is true, and some of it shows something wrong with the
// container. A true quote that shows health is no evidence of a fault.
func CheckSymptom(calls []Call, evidence []Citation, container string) error {
	if err := CheckQuotes(calls, evidence); err != nil {
		return err
	}
	for _, c := range evidence {
		// A name may hold a word such as unhealthy.
		words := strings.ReplaceAll(c.Quote, container, "")
		if slices.ContainsFunc(calls[c.Call-1].Signs[container], func(sign string) bool { return strings.Contains(words, sign) }) {
			return nil
		}
	}
	return fmt.Errorf("no quote shows anything wrong with %s; quote its state", container)
}

// Search looks for some text in what the tools show of a container, and reads no more than it must.
func Search(ctx context.Context, call func(context.Context, string, []byte) (Call, error), container, text string) (_ Citation, found bool, _ error) {
	for _, tool := range []string{InspectContainer, ReadLogs} {
		c, err := call(ctx, tool, must(json.Marshal(Named{container})))
		if err != nil || !c.Failed && strings.Contains(c.Output, text) {
			return Citation{c.Number, text}, err == nil, err
		}
	}
	return Citation{}, false, nil
}

// Quotes joins the quotes of some evidence.
func Quotes(evidence []Citation) string {
	quotes := make([]string, len(evidence))
	for i, c := range evidence {
		quotes[i] = c.Quote
	}
	return strings.Join(quotes, "\n")
}
