package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/station"
)

func (s *site) once(args ...string) station.Summary {
	s.Helper()
	return decode[station.Summary](s.T, s.thymus(0, append([]string{"patrol", "--once", "--json", "--project", s.project}, args...)...))
}

func resources(findings []*casebook.Finding) string {
	var names []string
	for _, f := range findings {
		names = append(names, f.Resource)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestByDefaultItReportsWhatFailedAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	sick, crashed, unchecked := s.incurable("sick", "--log-driver=none"), s.run("crashed", "exit 3"), s.run("unchecked", "exec sleep 1d")
	s.run("finished", "true", checkedBy("true")...)
	s.engine.Do("stop", s.service("stopped"))
	s.engine.Do("pause", s.run("lab", "exec sleep 1d", "--label=io.thymus.campaign=x"))
	s.engine.Do("pause", s.run("excused", "exec sleep 1d", "--label=io.thymus.patrol= Off"))
	s.engine.Run("exit 3") // in no project
	s.awaitHealth(sick, "unhealthy")
	changes := s.watchChanges()

	first, second := s.once(), s.once()
	if got := resources(first.Findings); got != crashed+" "+sick || len(first.Actions) > 0 || changes.String() != "" {
		t.Errorf("findings on %s; %v; %s", got, first.Actions, changes)
	}
	if len(first.Unjudged) != 1 || first.Unjudged[0].Resource != unchecked || !first.Healthy {
		t.Errorf("%+v", first)
	}
	if len(second.Findings) != 2 || second.Findings[0].ID != first.Findings[0].ID || second.Head.Seq != first.Head.Seq+1 {
		t.Errorf("the second look must add only its start: %+v", second)
	}
	if out := s.thymus(2, "patrol", "--once", "--data", t.TempDir(), "--label", "mistyped=label"); !strings.Contains(out, "watching nothing") {
		t.Error(out)
	}
}

func TestACommandLineApprovalNeedsNoDaemon(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	web := s.service("web")
	s.awaitHealth(web, "healthy")
	s.hang(web)
	s.awaitHealth(web, "unhealthy")
	a, before := s.once("--mode=approval").Actions[0], s.engine.Incarnation(web)

	if shown := s.thymus(0, "action", "show", a.ID); !strings.Contains(shown, a.PlanHash) || !strings.Contains(shown, "timed out") {
		t.Error(shown)
	}
	s.thymus(1, "action", "approve", a.ID, "--hash", "0123")
	s.thymus(1, "action", "approve", a.ID, "--hash=")
	s.thymus(0, "patrol", "halt")
	s.thymus(0, "patrol", "resume")
	if out := s.thymus(1, "action", "approve", a.ID); !strings.Contains(out, "emergency stop") || s.engine.Incarnation(web) != before {
		t.Fatal(out)
	}
	s.thymus(0, "patrol", "halt", "--lift")
	done := decode[casebook.Action](t, s.thymus(0, "action", "approve", a.ID, "--hash", a.PlanHash, "--json"))
	if done.Outcome() != "verified" || !strings.HasPrefix(done.Decision().Actor, "cli:") || s.engine.Incarnation(web) == before {
		t.Errorf("%+v", done)
	}
	s.thymus(1, "action", "approve", a.ID)
	if after := s.once("--mode=approval"); len(after.Findings) > 0 {
		t.Errorf("%+v", after.Findings[0])
	}
}

func TestOnceSeesWhatItsOwnActionHasDone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	web := s.service("web")
	s.awaitHealth(web, "healthy")
	s.hang(web)
	s.awaitHealth(web, "unhealthy")
	s.thymus(0, "action", "approve", s.once("--mode=approval").Actions[0].ID, "--no-wait")
	s.once("--mode=approval")
	if actions := s.state().Actions; len(actions) != 1 || actions[0].Outcome() != "verified" {
		t.Errorf("%+v", actions)
	}
}

func TestARestartThatDoesNotCureIsTriedOnce(t *testing.T) {
	t.Parallel()
	s, hook := newSite(t), newReceiver(t)
	web, changes := s.run("web", "test -e /ran && exit 1; touch /ran; exec sleep 1d", checkedBy("false")...), s.watchChanges()
	d := s.patrol("--mode=approval", "--webhook", hook.url)
	s.thymus(1, "action", "approve", s.awaitAction(web, pending).ID)
	eventually(t, "a person is told", func() bool { return len(hook.heard("verification")) > 0 })
	f := s.awaitFinding(web, func(f *casebook.Finding) bool { return isInvestigated(f) && f.Investigation.Action == "" })
	if told := hook.heard("verification")[0].Text; !strings.Contains(told, "did not cure") || strings.Count(changes.String(), "\n") != 1 || !f.IsOpen() {
		t.Error(told, changes, f)
	}
	s.thymus(0, "ledger", "verify", "--head", hook.received()[0].Head.Hash)
	if err := d.Process.Signal(os.Interrupt); err != nil || d.Wait() != nil || s.state().Counts[casebook.Stopped] != 1 {
		t.Error("it did not stop cleanly:", err, d.ProcessState)
	}
}

func TestAStoppedDependencyIsTheCauseAndNoIncident(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	db := s.run("db", "exec sleep 1d", "--label=com.docker.compose.service=db")
	web := s.service("web", "--env=DATABASE=postgres://db:5432")
	s.awaitHealth(web, "healthy")
	s.patrol("--mode=approval")
	s.engine.Do("stop", db)
	s.hang(web)

	a, state := s.awaitAction(db, pending), s.state()
	if v := a.Investigation; a.Capability != "start" || !slices.Equal(v.Diagnosis.RootCause, []string{db}) || !slices.Equal(v.Affects, []string{web}) || len(v.Cautions) == 0 {
		t.Errorf("%+v, %+v", a, v)
	}
	if resources(state.OpenFindings()) != web || len(state.Actions) != 1 {
		t.Errorf("%+v", state)
	}
	// Somebody starts it by hand, so the plan is overtaken, and the client's own fault is left.
	s.engine.Do("start", db)
	s.awaitAction(db, "expired")
	s.awaitAction(web, pending)
}

func TestASnoozedFindingHidesNoNewFailure(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	db := s.run("db", "exec sleep 1d")
	web := s.incurable("web", "--env=DATABASE="+db)
	s.patrol()
	s.thymus(0, "finding", "snooze", s.awaitFinding(web, isInvestigated).ID)
	s.engine.Do("pause", db)
	s.awaitFinding(db, isInvestigated)
}

func TestAContainerThatTheEngineIsSilentAboutIsNeitherGoneNorWell(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	job := s.run("job", "exit 3")
	s.engine.Do("wait", job)
	id := s.once().Findings[0].ResourceID
	var answer atomic.Int32
	s.through(func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
		if status := int(answer.Load()); status != 0 && strings.Contains(r.URL.Path, id) {
			http.Error(w, "not now", status)
		} else {
			engine.ServeHTTP(w, r)
		}
	})
	answer.Store(http.StatusNotFound)
	if out := s.thymus(2, "patrol", "--once"); !strings.Contains(out, "give each engine its own --data") {
		t.Error(out)
	}
	answer.Store(0)
	s.once()
	answer.Store(http.StatusInternalServerError)
	if out := s.thymus(2, "patrol", "--once", "--project", s.project); !strings.Contains(out, "does not answer for "+job) || len(s.state().OpenFindings()) != 1 {
		t.Error(out)
	}
}

func TestWhatIsRestartingOrStartingGetsNoRestart(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.run("slow", "exec sleep 1d", "--health-cmd=false", "--health-interval=2s", "--health-start-period=1h")
	s.patrol("--mode=approval")
	loop := s.run("loop", "exit 1", "--restart=always")
	s.awaitFinding(loop, isInvestigated)
	if state := s.state(); resources(state.OpenFindings()) != loop || len(state.Actions) > 0 {
		t.Errorf("%+v", state)
	}
	s.engine.Do("stop", loop)
	s.awaitFinding(loop, isClosed)
}

func TestOneFindingKeepsItsAcknowledgement(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	web := s.service("web")
	s.awaitHealth(web, "healthy")
	d := s.patrol()
	s.hang(web)
	id := s.awaitFinding(web, isInvestigated).ID
	s.thymus(0, "finding", "ack", id, "--reason", "on it")

	s.engine.Do("restart", web)
	s.hang(web)
	s.awaitHealth(web, "unhealthy")
	d.kill()
	s.patrol()
	s.engine.Do("restart", web)
	if f := s.awaitFinding(web, isClosed); !strings.Contains(f.Closed.Note, "running, healthy") {
		t.Errorf("%+v", f)
	}
	s.hang(web)
	f := s.awaitFinding(web, func(f *casebook.Finding) bool { return f.IsOpen() })
	if f.ID != id || f.Acknowledged.Note != "on it" || f.Recurrences == 0 || len(s.state().Findings) != 1 {
		t.Errorf("%+v", s.state().Findings)
	}
}

func TestNothingIsMissedWhileTheEngineIsAway(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	web, worker := s.service("web"), s.run("worker", "exec sleep 1d")
	s.awaitHealth(web, "healthy")
	var away atomic.Bool
	proxy := s.through(func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
		if away.Load() {
			panic(http.ErrAbortHandler)
		}
		engine.ServeHTTP(w, r)
	})
	d := s.patrol("--sweep=1h")
	s.engine.Do("pause", worker)
	s.awaitFinding(worker, isInvestigated)

	away.Store(true)
	proxy.CloseClientConnections()
	eventually(t, "it says that it is blind", func() bool { return d.status("GET", "/health", "") == http.StatusServiceUnavailable })
	s.hang(web)
	s.awaitHealth(web, "unhealthy")
	away.Store(false)
	s.awaitFinding(web, isInvestigated)
	if got := resources(s.state().OpenFindings()); got != web+" "+worker || d.status("GET", "/health", "") != http.StatusOK {
		t.Error(got)
	}
}

func TestTheSweepFindsWhatRaisesNoEvent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.run("bystander", "true")
	s.patrol("--sweep=1s")
	broken := s.engine.Do("create", "--network=none", "--name=broken-"+s.project, "--label=com.docker.compose.project="+s.project, s.engine.Image, "/no/such/program")
	defer s.engine.Do("rm", broken)
	if exec.CommandContext(t.Context(), "docker", "start", broken).Run() == nil {
		t.Error("it started")
	}
	s.awaitFinding("broken-"+s.project, isInvestigated)
	// It never fails thrice running, so to the engine it stays healthy.
	web := s.run("web", "exec sleep 1d", "--health-cmd=rm /turn || { touch /turn; exit 1; }", "--health-interval=1s", "--health-retries=3", "--health-timeout=1m")
	if f := s.awaitFinding(web, isInvestigated); !strings.Contains(f.Title, "flapping") {
		t.Errorf("%+v", f)
	}
}

func TestAnUnpauseIsNoHangAndACrashThatLeavesNothingIsAnnounced(t *testing.T) {
	t.Parallel()
	s, hook := newSite(t), newReceiver(t)
	db := s.run("db", "exec sleep 1d", "--health-cmd=true", "--health-interval=4s", "--health-timeout=1m")
	s.awaitHealth(db, "healthy")
	s.patrol("--mode=approval", "--webhook", hook.url)
	s.engine.Do("run", "--detach", "--rm", "--network=none", "--label=com.docker.compose.project="+s.project, "--health-cmd=true", s.engine.Image, "sh", "-c", "sleep 5; exit 7")
	s.engine.Do("pause", db)
	s.awaitAction(db, pending)
	s.engine.Do("unpause", db)
	s.awaitFinding(db, isClosed)
	eventually(t, "the crash is announced", func() bool { return len(hook.heard(casebook.Vanished)) == 1 })
	if actions := s.state().Actions; len(actions) != 1 {
		t.Errorf("%+v", actions)
	}
}

func TestAPauseAndASnoozeEnd(t *testing.T) {
	t.Parallel()
	s, hook := newSite(t), newReceiver(t)
	s.run("bystander", "true")
	s.patrol("--webhook", hook.url)
	s.thymus(0, "patrol", "pause", "--for=1h")
	job := s.run("job", "exit 3")
	s.engine.Do("wait", job)
	time.Sleep(2 * time.Second)
	if found := s.state().Findings; len(found) > 0 {
		t.Fatal(found)
	}
	s.thymus(0, "patrol", "resume")
	s.thymus(0, "finding", "snooze", s.awaitFinding(job, isInvestigated).ID, "--for=2s")
	eventually(t, "the finding is announced again", func() bool { return len(hook.heard(casebook.Woken)) == 1 })
}
