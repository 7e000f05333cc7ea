package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
)

// The names that Temporal knows.
const (
	campaignWorkflow = "thymus-campaign"
	meetingWorkflow  = "thymus-meeting"
	hireActivity     = "hire"
	jobActivity      = "job"
	leaveActivity    = "leave"
)

const (
	// legEvents ends a history. What is under way then adds at most 20,000, and Temporal allows 51,200.
	legEvents = 25_000
	// maxLosses bounds the attempts at a job that may be what kills its workers. One that is cut off can cost a few, by its open polls.
	maxLosses = 8
	// maxRemarks bounds each list of problems, which the workflow's input holds.
	maxRemarks = 50
)

// A line is consecutive items for one agent: the seeds of a scenario, or the shares of a series of episodes.
type line struct {
	Agent, Subject int
	First          uint64
	Count          int
	Batch          int // items in a job
}

// A job is one activity.
type job struct {
	Campaign       string
	Agent, Subject int
	Items          []uint64
	Hired          Hire // the agent that the worker must have
	Attempt        int  // after lab errors, from 1
	Parcel         int  // for its result
}

func parcelName(campaign string, n int) string { return fmt.Sprint(campaign, "/", n) }

func lateName(campaign string, n int) string { return fmt.Sprint(campaign, "/late/", n) }

func termsName(campaign string) string { return campaign + "/terms" }

// An outcome is what scheduling needs to know of a job's result.
type outcome struct {
	Failed bool
	Again  []uint64 // the items whose labs failed
}

// A receipt is a worker's answer to a job.
type receipt struct {
	outcome
	Parcel  *int      // or nil if nothing came of it
	Worker  string    // its own queue
	Refusal string    // why the campaign cannot go on
	Losses  int       // of earlier workers
	Spent   llm.Spend // by the worker, since its last receipt
}

// A state is the input of each leg of a campaign's workflow.
type state struct {
	JobQueue  string
	Agents    []Hire
	Lines     []line
	Parallel  int
	StopEarly bool
	LostAfter time.Duration
	LegEvents int

	Next    int // the jobs before it are done
	Parcels int // no higher number has been given out
	Spent   llm.Spend
	Failed  map[string]bool // by agent and subject
	Workers []string
	Refused bool
	Ending  campaign.Ending
}

func (s *state) isOver() bool { return !s.Ending.Ended.IsZero() }

// jobs gives those from Next on.
func (s *state) jobs(campaign string) iter.Seq[job] {
	return func(yield func(job) bool) {
		n := 0
		for _, l := range s.Lines {
			for at := 0; at < l.Count; at += l.Batch {
				if n++; n <= s.Next {
					continue
				}
				j := job{Campaign: campaign, Agent: l.Agent, Subject: l.Subject, Hired: s.Agents[l.Agent]}
				for i := range min(l.Batch, l.Count-at) {
					j.Items = append(j.Items, l.First+uint64(at+i))
				}
				if !yield(j) {
					return
				}
			}
		}
	}
}

// conduct is a campaign's workflow. Agents take turns, as they do on one machine.
func conduct(ctx workflow.Context, s *state) error {
	if s.isOver() {
		return workflow.Sleep(ctx, kept) // it holds the ending for a client
	}
	info := workflow.GetInfo(ctx)
	running, turn, legIsFull := 0, 0, false
	for j := range s.jobs(info.WorkflowExecution.ID) {
		limit := min(s.Parallel, cmp.Or(j.Hired.AtOnce, s.Parallel))
		err := workflow.Await(ctx, func() bool { return running == 0 || j.Agent == turn && running < limit })
		if legIsFull = info.GetCurrentHistoryLength() > s.LegEvents; err != nil || ctx.Err() != nil || s.Refused || legIsFull {
			break
		}
		if s.Next++; s.isWorthDoing(j) {
			running, turn = running+1, j.Agent
			workflow.Go(ctx, func(ctx workflow.Context) {
				s.see(ctx, j)
				running--
			})
		}
	}
	// Cancelled jobs are waited for too, since they are removing their labs.
	steady, _ := workflow.NewDisconnectedContext(ctx)
	if err := workflow.Await(steady, func() bool { return running == 0 }); err != nil {
		return err
	}
	if ctx.Err() != nil {
		remark(&s.Ending.Problems, "the campaign was cancelled")
	}
	if ctx.Err() != nil || s.Refused || !legIsFull {
		s.dismissWorkers(steady)
		s.Ending.Ended = workflow.Now(ctx)
	}
	return workflow.NewContinueAsNewError(steady, campaignWorkflow, s)
}

func (j *job) series() string { return fmt.Sprint(j.Agent, "/", j.Subject) }

func (s *state) isWorthDoing(j job) bool {
	if s.Refused || s.Failed[j.series()] {
		return false
	}
	if j.Hired.Tariff != nil {
		if err := j.Hired.Tariff.Check(s.Spent); err != nil {
			remark(&s.Ending.Problems, fmt.Sprintf("%s was stopped: %v", j.Hired.Name, err))
			return false
		}
	}
	return true
}

// see takes a job to its end. A worker answers with a receipt whatever the agent did, so Temporal retries only lost workers.
func (s *state) see(ctx workflow.Context, j job) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: s.JobQueue, StartToCloseTimeout: kept, HeartbeatTimeout: s.LostAfter, WaitForCancellation: true, DisableEagerExecution: true,
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: maxLosses},
	})
	for j.Attempt = 1; len(j.Items) > 0 && ctx.Err() == nil && s.isWorthDoing(j); j.Attempt++ {
		j.Parcel, s.Parcels = s.Parcels, s.Parcels+1
		var r receipt
		err := workflow.ExecuteActivity(ctx, jobActivity, j).Get(ctx, &r)
		switch {
		case temporal.IsCanceledError(err):
		case err != nil && ctx.Err() != nil:
			r.Losses = 1
		case err != nil:
			r.Losses = maxLosses
			remark(&s.Ending.Problems, fmt.Sprintf("a job of %s was given up after %d attempts were lost with their workers: %v", j.Hired.Name, maxLosses, errors.Unwrap(err)))
		}
		s.note(j, r)
		j.Items = r.Again
	}
}

func (s *state) note(j job, r receipt) {
	s.Spent = llm.Spend{Dollars: s.Spent.Dollars + r.Spent.Dollars, Tokens: s.Spent.Tokens + r.Spent.Tokens}
	s.Ending.LostWorkers += r.Losses
	if r.Failed && s.StopEarly {
		s.Failed[j.series()] = true
	}
	if r.Worker != "" && !slices.Contains(s.Workers, r.Worker) {
		s.Workers = append(s.Workers, r.Worker)
	}
	if r.Refusal != "" {
		s.Refused = true
		remark(&s.Ending.Problems, r.Refusal)
	}
}

func remark(list *[]string, texts ...string) {
	for _, text := range texts {
		if text = fmt.Sprintf("%.1000s", text); len(*list) < maxRemarks && !slices.Contains(*list, text) {
			*list = append(*list, text)
		}
	}
}

// dismissWorkers has each leave its engine, and compare the inventory there. One that is gone cleans up when it returns.
func (s *state) dismissWorkers(ctx workflow.Context) {
	var leaving []workflow.Future
	for _, queue := range s.Workers {
		leaving = append(leaving, workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
			TaskQueue: queue, ScheduleToStartTimeout: min(s.LostAfter, 10*time.Second), StartToCloseTimeout: 5 * time.Minute, HeartbeatTimeout: s.LostAfter,
			RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1},
		}), leaveActivity, workflow.GetInfo(ctx).WorkflowExecution.ID))
	}
	for _, answer := range leaving {
		var e campaign.Ending
		if answer.Get(ctx, &e) == nil {
			s.hear(e)
		}
	}
}

// hear takes what a worker found on leaving its engine.
func (s *state) hear(e campaign.Ending) {
	remark(&s.Ending.Problems, e.Problems...)
	remark(&s.Ending.InventoryChanges, e.InventoryChanges...)
	remark(&s.Ending.Taints, e.Taints...)
}

// An offer is a worker's answer to a campaign's terms.
type offer struct {
	Agents  []Hire
	Worker  string
	Refusal string
}

// meet is the workflow that asks one worker who the agents are. Every other must then have the same.
func meet(ctx workflow.Context, campaign, queue string, lostAfter time.Duration) (o offer, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue, StartToCloseTimeout: time.Hour, HeartbeatTimeout: lostAfter, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: maxLosses},
	})
	err = workflow.ExecuteActivity(ctx, hireActivity, campaign).Get(ctx, &o)
	return o, err
}
