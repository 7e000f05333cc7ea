package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"golang.org/x/sync/errgroup"

	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

const defaultParallel = 256

// A submission is a campaign whose terms a worker has accepted.
type submission struct {
	id string
	state
}

// propose has a worker check the terms. Nothing runs yet.
func (f *Fleet) propose(ctx context.Context, t terms, o Options, needsLabs bool) (*submission, error) {
	s := &submission{
		id: "thymus-" + time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6]),
		state: state{
			JobQueue: f.queue, Parallel: cmp.Or(o.Parallel, defaultParallel), LostAfter: o.LostAfter, LegEvents: f.legEvents, Failed: map[string]bool{},
		},
	}
	s.Ending.Began = time.Now()
	start := "thymus worker --temporal ADDR --queue " + f.queue
	if needsLabs {
		s.JobQueue, start = f.labQueue(), start+" --authorize-live-faults --authorize-remediation"
	}
	if err := f.awaitWorker(ctx, s.JobQueue); err != nil {
		return nil, fmt.Errorf("%w; start one with: %s", err, start)
	}
	t.Format, t.Cap = format, o.Cap
	for _, name := range o.Agents {
		t.Agents = append(t.Agents, keyOf(name))
	}
	if err := f.put(ctx, termsName(s.id), t); err != nil && !errors.Is(err, errTaken) {
		return nil, fmt.Errorf("send the campaign to Temporal: %w", err)
	}
	err := f.hire(ctx, s, o)
	if err != nil {
		f.withdraw(ctx, s.id)
	}
	return s, err
}

// awaitWorker gives one that is just starting a moment. Temporal remembers those that it has heard from in five minutes.
func (f *Fleet) awaitWorker(ctx context.Context, queue string) error {
	for range 25 {
		if described, err := f.temporal.DescribeTaskQueue(ctx, queue, activities); err != nil || len(described.GetPollers()) > 0 {
			return cmp.Or(ctx.Err(), err)
		}
		sleep(ctx, 200*time.Millisecond)
	}
	return errors.New("no worker has asked for such work lately")
}

func (f *Fleet) hire(ctx context.Context, s *submission, o Options) error {
	defer time.AfterFunc(15*time.Second, func() { f.say("Waiting for a worker: all are busy, or none is running") }).Stop()
	var answer offer
	meeting, err := f.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: s.id + "/meeting", TaskQueue: f.queue, WorkflowExecutionTimeout: kept},
		meetingWorkflow, s.id, s.JobQueue, s.LostAfter)
	if err == nil {
		err = f.persist(ctx, func() error { return meeting.Get(ctx, &answer) })
	}
	switch {
	case err != nil:
		return fmt.Errorf("ask a worker for the agents: %w", err)
	case answer.Refusal != "":
		for i, name := range o.Agents {
			answer.Refusal = strings.ReplaceAll(answer.Refusal, placeOf(i), fmt.Sprintf("--agent %q", name))
		}
		return errors.New(answer.Refusal)
	}
	s.Agents, s.Workers = answer.Agents, []string{answer.Worker}
	for i := range s.Agents {
		if h := &s.Agents[i]; h.AtOnce > 0 {
			h.AtOnce = cmp.Or(o.ModelRuns, h.AtOnce)
		}
	}
	return o.Approve(s.Agents)
}

// withdraw releases a campaign that has been collected, or will not start.
func (f *Fleet) withdraw(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	pieces, _ := f.get(ctx, termsName(id), new(struct{})) // what it misses ends in time by itself
	f.release(ctx, append(pieces, id+"/meeting", id)...)
}

// start is not cut short by Ctrl-C, after which nobody would know whether the campaign was running.
func (f *Fleet) start(ctx context.Context, s *submission, o Options) error {
	if len(s.Lines) > maxLines {
		return fmt.Errorf("a fleet's campaign may have %d series, each of one agent on one scenario or kind of episode, and this has %d; split it", maxLines, len(s.Lines))
	}
	_, err := f.temporal.ExecuteWorkflow(context.WithoutCancel(ctx), client.StartWorkflowOptions{ID: s.id, TaskQueue: f.queue}, campaignWorkflow, &s.state)
	if err != nil {
		return fmt.Errorf("start the campaign %s: %w", s.id, err)
	}
	o.Started(s.id)
	return nil
}

// A Kind is the command that submits a campaign.
type Kind string

// The kinds.
const (
	Qualification Kind = "qualify"
	Evaluation    Kind = "eval"
)

// find reads the terms and the latest state of a campaign.
func (f *Fleet) find(ctx context.Context, id string, kind Kind) (t terms, s state, err error) {
	if _, err = f.get(ctx, termsName(id), &t); err == nil && t.Format != format {
		return t, s, fmt.Errorf("%s has the format %.60q, and this thymus reads %s; use the version that submitted it", id, t.Format, format)
	}
	if err == nil && t.kind() != kind {
		return t, s, fmt.Errorf("%s is not of thymus %s; use thymus %s", id, kind, t.kind())
	}
	if err == nil {
		err = f.persist(ctx, func() error { return readInput(f.history(ctx, id), &s) })
	}
	if isMissing(err) {
		err = fmt.Errorf("there is no campaign %.100q in Temporal; check its id and TEMPORAL_NAMESPACE", id)
	}
	return t, s, err
}

// Cancel asks a campaign to end. Attaching to it then waits until its labs are gone.
func (f *Fleet) Cancel(ctx context.Context, id string, kind Kind) error {
	_, s, err := f.find(ctx, id, kind)
	if err != nil || s.isOver() {
		return err
	}
	return f.persist(ctx, func() error { return f.temporal.CancelWorkflow(ctx, id, "") })
}

// history is that of the latest leg, and goes on as that does.
func (f *Fleet) history(ctx context.Context, id string) client.HistoryEventIterator {
	return f.temporal.GetWorkflowHistory(ctx, id, "", true, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
}

// A result is the parcel of a job.
type result struct {
	Job     job
	Outcome outcome
	Runs    []storedRun     `json:",omitempty"`
	Tallies []arena.Tally   `json:",omitempty"`
	Ending  campaign.Ending `json:",omitzero"` // of a worker that left before it was asked to
}

// follow hands over each result of a campaign once, from some goroutines at a time, and returns its last state.
func (f *Fleet) follow(ctx context.Context, id string, take func(made *result, pieces []string) error) (s state, err error) {
	const collectors = 4
	group, following := errgroup.WithContext(ctx)
	group.SetLimit(collectors + 1)
	asked := map[int]bool{}
	collect := func(n int) {
		if asked[n] || following.Err() != nil {
			return
		}
		asked[n] = true
		group.Go(func() error {
			r := new(result)
			pieces, err := f.get(following, parcelName(id, n), r)
			if isMissing(err) {
				return nil // its job was cancelled or given up, and the count of runs shows that
			}
			if err != nil {
				return err
			}
			return take(r, pieces)
		})
	}
	group.Go(func() (err error) {
		for err == nil && !s.isOver() {
			err = f.persist(following, func() error { return f.followLeg(following, id, &s, collect) })
		}
		return err
	})
	err = group.Wait()
	for n := 0; err == nil; n++ {
		late := new(result)
		var pieces []string
		if pieces, err = f.get(ctx, lateName(id, n), late); isMissing(err) {
			return s, nil
		} else if err == nil {
			s.hear(late.Ending)
			err = take(late, pieces)
		}
	}
	return s, err
}

// followLeg needs no worker, and no history but the latest: what came before a leg is in the parcels that its state counts.
func (f *Fleet) followLeg(ctx context.Context, id string, s *state, collect func(parcel int)) error {
	events := f.history(ctx, id)
	if err := readInput(events, s); err != nil {
		return err
	}
	for n := range s.Parcels {
		collect(n)
	}
	for !s.isOver() && events.HasNext() {
		event, err := events.Next()
		if err != nil || event.GetEventType() == enums.EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW {
			return err
		}
		var r receipt
		if done := event.GetActivityTaskCompletedEventAttributes(); done != nil && converter.GetDefaultDataConverter().FromPayloads(done.GetResult(), &r) == nil && r.Parcel != nil {
			collect(*r.Parcel)
		}
	}
	if !s.isOver() {
		// Someone has terminated it in Temporal. Its runs still count, and the campaign fails.
		s.Ending.Ended = time.Now()
		remark(&s.Ending.Problems, "the campaign's workflow was ended from outside Thymus")
	}
	return ctx.Err()
}
