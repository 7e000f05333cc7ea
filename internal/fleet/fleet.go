// Package fleet runs campaigns on many machines, and is the only importer of Temporal.
//
// A campaign is one workflow, which hands out jobs and hears a few numbers of each. Its terms and its records travel
// beside it as parcels, so that its history stays small. The client that submits it only collects the parcels.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"

	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
)

// Limits of a campaign.
const (
	MaxParallel = 1000   // jobs under way; Temporal allows a workflow 2,000
	maxLines    = 10_000 // which the workflow's input holds
	// kept is how long what no client has collected waits for one. Closed workflows last only for the namespace's retention, often a day.
	kept = 90 * 24 * time.Hour
)

// A Fleet is the workers of one task queue.
type Fleet struct {
	temporal   client.Client
	queue      string
	say        func(string)
	complaints rate.Sometimes
	legEvents  int
}

// Dial takes the namespace, the API key and TLS from the variables that Temporal's own command reads. Any goroutine may call say.
func Dial(ctx context.Context, address, queue string, say func(string)) (*Fleet, error) {
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{DisableFile: true})
	if err != nil {
		return nil, fmt.Errorf("read the TEMPORAL_ variables: %w", err)
	}
	options.HostPort, options.Logger = address, log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	temporal, err := client.DialContext(ctx, options)
	if err == nil {
		// A server may let anyone connect, and check the key only on a namespace.
		if _, err = temporal.DescribeTaskQueue(ctx, queue, activities); err != nil {
			temporal.Close()
		}
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("cannot use Temporal at %s: %w\nStart one with: temporal server start-dev; or set TEMPORAL_NAMESPACE, TEMPORAL_API_KEY or TEMPORAL_TLS", address, err))
	}
	return &Fleet{temporal: temporal, queue: queue, say: say, legEvents: legEvents, complaints: rate.Sometimes{Interval: time.Minute}}, nil
}

// Close releases the connection.
func (f *Fleet) Close() { f.temporal.Close() }

// persist calls again for as long as the server is away, which the SDK does for only some seconds.
func (f *Fleet) persist(ctx context.Context, call func() error) error {
	for {
		err := call()
		switch code := serviceerror.ToStatus(err).Code(); {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case code != codes.Unavailable && code != codes.DeadlineExceeded && code != codes.ResourceExhausted && !errors.Is(err, context.DeadlineExceeded):
			return err
		}
		f.complaints.Do(func() { f.say(fmt.Sprintf("Waiting for Temporal: %v", err)) })
		sleep(ctx, time.Second)
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// activities is the kind of queue that jobs wait in.
const activities = enums.TASK_QUEUE_TYPE_ACTIVITY

// labQueue is polled only by the workers that may build labs.
func (f *Fleet) labQueue() string { return f.queue + "-labs" }

// format is the version of all that travels through Temporal.
const format = "thymus.fleet/v1"

// terms are what a submitter asks for. They hold no consent, key, server or command: those are each worker's own.
type terms struct {
	Format string
	Agents []string // as keyOf gives them
	Cap    llm.Spend

	// One of these is set.
	Qualifying *qualifying
	Evaluating *evaluating
}

func (t *terms) kind() Kind {
	if t.Qualifying != nil {
		return Qualification
	}
	return Evaluation
}

// placeOf names an agent for those who have only its key.
func placeOf(n int) string { return fmt.Sprintf("the campaign's agent (%d)", n+1) }

// keyOf keeps the text of a command out of Temporal, since it may hold a secret.
func keyOf(agentName string) string { return agent.Fingerprint(agentName) }

// A Hire is an agent, as a worker has it.
type Hire struct {
	agent.Identity
	AtOnce    int         // jobs, in the whole fleet, or 0 for no limit
	ModelName string      // of the model that it uses through Thymus, if any
	Tariff    *llm.Tariff // of that model
}

// Options say how a campaign is run.
type Options struct {
	Agents    []string
	Cap       llm.Spend
	ModelRuns int           // or 0 for each agent's default
	Parallel  int           // or 0 for the default
	LostAfter time.Duration // without word from a worker
	// Approve is shown the agents before anything starts.
	Approve func([]Hire) error
	// Started is told the campaign's id.
	Started func(id string)
}
