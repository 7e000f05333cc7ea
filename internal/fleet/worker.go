package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/qualify/lab"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// A Host is what a worker's operator allows. No submitter can add to it.
type Host struct {
	Engine   *docker.Engine // or nil for a worker that builds no labs
	Consent  campaign.Consent
	Parallel int // or 0 to suit the machine
	// Agents returns those on offer by their names, afresh for each campaign.
	Agents func(limit llm.Spend) (map[string]campaign.Entrant, error)
}

type hand struct {
	*Fleet
	Host
	name     string // also of the queue that only it polls
	lifetime context.Context
	quit     context.CancelCauseFunc

	mu    sync.Mutex
	stays map[string]*stay // by campaign
}

// Work does jobs until ctx is done, and then removes its labs. It fails if its engine goes away, so as to take no more.
func (f *Fleet) Work(ctx context.Context, host Host) error {
	machine, _ := os.Hostname() // it only helps a reader
	h := &hand{Fleet: f, Host: host, name: fmt.Sprintf("%s-%s-%s", f.queue, machine, strings.ToLower(rand.Text()[:6])), stays: map[string]*stay{}}
	h.lifetime, h.quit = context.WithCancelCause(ctx)
	defer h.quit(nil)

	slots := map[string]int{f.queue: cmp.Or(host.Parallel, 2*runtime.GOMAXPROCS(0)), h.name: 16}
	offered := fmt.Sprint("slots for rehearsals and episodes: ", slots[f.queue])
	if host.Engine != nil {
		campaign.Clean(ctx, host.Engine, f.say)
		slots[f.labQueue()] = cmp.Or(host.Parallel, campaign.LabsAtOnce(host.Engine))
		offered += fmt.Sprint(", and for labs: ", slots[f.labQueue()])
	}
	var stopping sync.WaitGroup
	for queue, n := range slots {
		w := h.newWorker(queue, n)
		if err := w.Start(); err != nil {
			h.quit(err)
			break
		}
		stopping.Go(func() {
			<-h.lifetime.Done()
			w.Stop()
		})
	}
	if h.lifetime.Err() == nil {
		f.say(fmt.Sprintf("The worker %s is ready; %s", h.name, offered))
	}
	stopping.Wait()
	h.leaveAll()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(h.lifetime)
}

func (h *hand) newWorker(queue string, slots int) worker.Worker {
	w := worker.New(h.temporal, queue, worker.Options{
		Identity: h.name, MaxConcurrentActivityExecutionSize: slots, DisableWorkflowWorker: queue != h.queue, OnFatalError: h.quit,
		WorkerStopTimeout:        5 * time.Minute, // for labs to be removed
		DeadlockDetectionTimeout: time.Minute,     // labs can starve the workflow of the processor
	})
	if queue == h.queue {
		w.RegisterWorkflowWithOptions(conduct, workflow.RegisterOptions{Name: campaignWorkflow})
		w.RegisterWorkflowWithOptions(meet, workflow.RegisterOptions{Name: meetingWorkflow})
	}
	w.RegisterActivityWithOptions(h.offer, activity.RegisterOptions{Name: hireActivity})
	w.RegisterActivityWithOptions(h.do, activity.RegisterOptions{Name: jobActivity})
	w.RegisterActivityWithOptions(h.dismissed, activity.RegisterOptions{Name: leaveActivity})
	return w
}

// A sign is what a heartbeat says of a run.
type sign struct {
	Run   scenario.RunID
	Phase record.PhaseName
}

// beat sends heartbeats until it is told to stop, and ends the context once the activity is no longer this worker's to do.
// The SDK's own would end it at the first that failed, and so lose every lab to a restart of the server.
func (h *hand) beat(ctx context.Context, latest *atomic.Pointer[sign]) (held context.Context, stop func()) {
	info := activity.GetInfo(ctx)
	held, drop := context.WithCancelCause(ctx)
	forget := context.AfterFunc(h.lifetime, func() { drop(errors.New("the worker was stopped")) })
	beating, stopBeating := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		silence := time.AfterFunc(info.HeartbeatTimeout, func() { drop(errors.New("the worker could not reach Temporal")) })
		defer silence.Stop()
		for pulse := time.Tick(min(info.HeartbeatTimeout/5, 3*time.Second)); ; {
			select {
			case <-beating.Done():
				return
			case <-pulse:
			}
			err := h.temporal.RecordActivityHeartbeat(beating, info.TaskToken, latest.Load())
			if _, timedOut := errors.AsType[*serviceerror.NotFound](err); timedOut || temporal.IsCanceledError(err) {
				drop(err)
			} else if err == nil {
				silence.Reset(info.HeartbeatTimeout)
			}
		}
	}()
	return held, func() {
		forget()
		stopBeating()
		drop(nil)
	}
}

func (h *hand) offer(ctx context.Context, id string) (offer, error) {
	_, stop := h.beat(ctx, new(atomic.Pointer[sign]))
	defer stop()
	s, done := h.enter(id)
	defer done()
	o := offer{Worker: h.name}
	var err error
	if err = s.settle(); err == nil {
		o.Agents = s.hires
	}
	o.Refusal, err = h.refuse(err)
	return o, err
}

// do returns an error only where the worker is to count as lost.
func (h *hand) do(ctx context.Context, j job) (r receipt, err error) {
	latest := new(atomic.Pointer[sign])
	held, stop := h.beat(ctx, latest)
	defer stop()
	s, done := h.enter(j.Campaign)
	defer done()
	r = receipt{Worker: h.name, Losses: int(activity.GetInfo(ctx).Attempt) - 1}

	// The first result to be written stands, even if its worker was lost before it could say so.
	name, made := parcelName(j.Campaign, j.Parcel), new(result)
	if r.Losses > 0 {
		if _, err := h.get(held, name, made); err == nil {
			r.outcome, r.Parcel = made.Outcome, &j.Parcel
			return r, nil
		} else if !isMissing(err) {
			return r, err
		}
	}
	if made, err = s.do(held, j, latest.Store); err == nil {
		err = h.deliver(j.Campaign, name, made)
	}
	switch cause := context.Cause(held); {
	case err == nil:
		r.outcome, r.Parcel = made.Outcome, &j.Parcel
	case temporal.IsCanceledError(cause):
	case cause != nil:
		return r, fmt.Errorf("%s: %v", h.name, cause) //nolint:errorlint // Temporal must not take it for a cancellation
	default:
		if r.Refusal, err = h.refuse(err); err != nil {
			return r, err
		}
	}
	r.Spent = s.newlySpent()
	return r, nil
}

// sending outlasts a job, and for a little the worker, since a failure that has been seen must count.
func (h *hand) sending() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(h.lifetime))
	forget := context.AfterFunc(h.lifetime, func() { time.AfterFunc(30*time.Second, cancel) })
	return ctx, func() {
		forget()
		cancel()
	}
}

// deliver leaves made as the result that stands.
func (h *hand) deliver(id, name string, made *result) error {
	ctx, cancel := h.sending()
	defer cancel()
	err := h.put(ctx, name, made)
	if errors.Is(err, errTaken) {
		own := *made
		*made = result{}
		if _, err = h.get(ctx, name, made); err == nil && own.Outcome.Failed && !made.Outcome.Failed {
			h.say("A run of " + id + " failed here, and passed on another worker while this one was out of reach")
			err = h.putLate(id, &own)
		}
	}
	if err != nil {
		return fmt.Errorf("send a result: %w", err)
	}
	return nil
}

// putLate sends bad news that no activity can carry.
func (h *hand) putLate(id string, news *result) error {
	ctx, cancel := h.sending()
	defer cancel()
	for n := 0; ; n++ {
		if err := h.put(ctx, lateName(id, n), news); !errors.Is(err, errTaken) {
			return err
		}
	}
}

// refuse turns an error into words for the submitter, unless it is that this worker is going away.
func (h *hand) refuse(err error) (refusal string, lost error) {
	if err == nil {
		return "", nil
	}
	if h.checkEngine(); h.lifetime.Err() != nil {
		return "", fmt.Errorf("%s: %v", h.name, context.Cause(h.lifetime)) //nolint:errorlint // as in do
	}
	h.say("Refused: " + err.Error())
	return fmt.Sprintf("the worker %s cannot go on: %.900v", h.name, err), nil
}

// checkEngine stops a worker whose engine is gone, which would otherwise fail jobs faster than the others can do them.
func (h *hand) checkEngine() {
	if h.Engine == nil {
		return
	}
	ctx, cancel := context.WithTimeout(h.lifetime, time.Minute)
	defer cancel()
	if _, err := lab.TakeInventory(ctx, h.Engine); err != nil {
		h.quit(fmt.Errorf("the Docker engine no longer answers: %w\nStart the worker again once it does", err))
	}
}

func (h *hand) dismissed(ctx context.Context, id string) (campaign.Ending, error) {
	_, stop := h.beat(ctx, new(atomic.Pointer[sign]))
	defer stop()
	return h.leave(id), nil
}
