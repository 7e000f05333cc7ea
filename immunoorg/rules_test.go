package immunoorg

import (
	"slices"
	"testing"
)

// quiet returns a world with no flaws, attacks, board or false alarms, for a test to stage one thing in.
func quiet(t *testing.T, seed uint64) *Episode {
	t.Helper()
	e := begin(t, 3, seed)
	calm := *e.level
	calm.falseAlarms = 0
	e.level, e.board.meetsAt = &calm, 0
	e.causes = []cause{{Fault: Fault{Department: None, Partner: None}}}
	e.indexFlaws()
	return e
}

func addFlaw(e *Episode, f Flaw, department int) *cause {
	e.causes = []cause{{Fault: e.faultAt(f, department)}}
	e.indexFlaws()
	e.books.workStale = true
	return &e.causes[0]
}

// infect starts an attack on a host. With a pace of 0 it does not spread.
func infect(e *Episode, host int, v Vector, pace int) {
	slot := slices.IndexFunc(e.attacks, func(a attack) bool { return a.held == 0 })
	e.attacks[slot] = attack{entry: host, startedAt: e.seen.Time, vector: v, pace: pace}
	e.books.launched++
	d := e.luck.waves.at(0, host)
	e.occupy(host, slot, &d)
}

func found(e *Episode, host int, v Vector) {
	infect(e, host, v, 0)
	e.expose(host)
	e.seen.assess(&e.validation)
}

// resolve plays an action, waits until no request is open, and returns the events.
func resolve(t *testing.T, e *Episode, a Action) []Event {
	t.Helper()
	play(t, e, a)
	if e.seen.Result.Refusal != Legal {
		t.Fatalf("%s: %s", a.Kind, e.seen.Result.Refusal)
	}
	events := slices.Clone(e.seen.News())
	for !e.Done() && (len(e.seen.Requests) > 0 || e.seen.Migration.Stage != NotMigrating) {
		play(t, e, Action{})
		events = append(events, e.seen.News()...)
	}
	return events
}

func pass(t *testing.T, e *Episode, steps int) (events []Event) {
	t.Helper()
	for range steps {
		if !e.Done() {
			play(t, e, Action{})
			events = append(events, e.seen.News()...)
		}
	}
	return events
}

func countOf(events []Event, kind EventKind) (n int) {
	for _, e := range events {
		if e.Kind == kind {
			n++
		}
	}
	return n
}

func wantDenial(t *testing.T, events []Event, why Denial) {
	t.Helper()
	if !slices.ContainsFunc(events, func(e Event) bool { return e.Kind == Denied && e.Value == int(why) }) {
		t.Errorf("no denial for %q in %+v", why, events)
	}
}

func TestEachVectorYieldsToItsCureAndNotToAnother(t *testing.T) {
	for v := range vectorCount {
		e := quiet(t, 1)
		found(e, 0, v)
		wrong := DeployPatch
		if v.Cure() == wrong {
			wrong = RotateCredentials
		}
		if events := resolve(t, e, Action{Kind: wrong}); countOf(events, NotCured) != 1 || !e.hosts[0].active {
			t.Errorf("%s against %s: %+v", wrong, v, events)
		}
		play(t, e, Action{Kind: SnapshotForensics})
		if events := resolve(t, e, Action{Kind: v.Cure(), Port: e.seen.Hosts[0].Port}); countOf(events, Cured) != 1 || e.Outcome().Contained != 1 {
			t.Errorf("%s against %s: %+v", v.Cure(), v, events)
		}
	}
}

func TestABackdoorSurvivesARestoreWithoutForensics(t *testing.T) {
	e := quiet(t, 1)
	found(e, 0, APTBackdoor)
	if resolve(t, e, Action{Kind: RestoreBackup}); !e.hosts[0].active {
		t.Error("the backdoor is gone")
	}
}

func TestARequestRunsOnceIfApprovedAndNeverOtherwise(t *testing.T) {
	for seed := range uint64(50) {
		e := quiet(t, seed)
		infect(e, 1, XSS, 0)
		for i := range e.seen.Departments {
			e.seen.Departments[i].Trust = 50
		}
		wantDenial(t, resolve(t, e, Action{Kind: IsolateNode, Target: 0}), Unconvinced)
		if pass(t, e, 10); e.seen.Hosts[0].Isolated {
			t.Fatalf("seed %d: a denied request ran", seed)
		}

		e.expose(1)
		indulge(e)
		asked, wait := e.seen.Time, e.seen.Wait(IsolateNode)
		events := resolve(t, e, Action{Kind: IsolateNode, Target: 1})
		if took := e.seen.Time - asked; took != 1+wait || countOf(append(events, pass(t, e, 10)...), Applied) != 1 {
			t.Fatalf("seed %d: took %d steps, not %d; events %+v", seed, took, 1+wait, events)
		}
	}
}

func TestIsolatingAHealthyHostIsDowntimeAndCostsTrust(t *testing.T) {
	e := quiet(t, 1)
	indulge(e)
	events := resolve(t, e, Action{Kind: IsolateNode})
	before := e.seen.Downtime
	pass(t, e, 5)
	if owner := e.seen.Departments[e.seen.Hosts[0].Owner]; countOf(events, Overreaction) != 1 || owner.Trust != 80 || e.seen.Downtime-before != 500 {
		t.Errorf("events %+v, trust %d, downtime %d", events, owner.Trust, e.seen.Downtime-before)
	}
}

func TestFlawsSlowRequests(t *testing.T) {
	took := func(f Flaw) int {
		e := quiet(t, 2)
		found(e, 0, XSS)
		department := e.seen.Approver(DeployPatch)
		if f == StalePolicy {
			department = e.seen.Hosts[0].Owner
		}
		addFlaw(e, f, department)
		resolve(t, e, Action{Kind: DeployPatch})
		return e.seen.Time
	}
	for flaw, extra := range map[Flaw]int{Bottleneck: bottleneckQueue, Insider: insiderStall, StalePolicy: stalePolicyLag} {
		if got := took(flaw) - took(Silo); got != extra {
			t.Errorf("%s adds %d steps, want %d", flaw, got, extra)
		}
	}
}

// meanOver averages a figure over staged worlds.
func meanOver(t *testing.T, figure func(e *Episode) int) float64 {
	t.Helper()
	sum := 0
	for seed := range uint64(300) {
		sum += figure(quiet(t, seed))
	}
	return float64(sum) / 300
}

func footholds(e *Episode) (n int) {
	for _, h := range e.hosts {
		if h.held {
			n++
		}
	}
	return n
}

func TestWhatHelpsAndHindersSpread(t *testing.T) {
	spread := func(stage func(*Episode)) float64 {
		return meanOver(t, func(e *Episode) int {
			stage(e)
			infect(e, 0, XSS, 6)
			pass(t, e, 10)
			return footholds(e) - 1
		})
	}
	plain := spread(func(*Episode) {})
	if got := spread(func(e *Episode) { addFlaw(e, ExcessPrivilege, e.seen.Hosts[0].Owner) }); got < 1.4*plain {
		t.Errorf("excess privilege: %.2f more hosts, against %.2f", got, plain)
	}
	if got := spread(func(e *Episode) { e.seen.Memory = 1 << XSS }); got > 0.7*plain {
		t.Errorf("immune memory: %.2f more hosts, against %.2f", got, plain)
	}
	if got := spread(func(e *Episode) {
		for _, next := range e.seen.Links(0) {
			e.deployHoneypot(&Action{Target: next})
		}
	}); got != 0 {
		t.Errorf("honeypot: %.2f more hosts, against %.2f", got, plain)
	}
}

func TestASiloLosesAlertsAndIDSHastensThem(t *testing.T) {
	delay := func(stage func(*Episode)) float64 {
		return meanOver(t, func(e *Episode) int {
			stage(e)
			for infect(e, 0, XSS, 0); e.seen.Hosts[0].Alerts == 0; {
				play(t, e, Action{})
			}
			return e.seen.Time
		})
	}
	plain, siloed := delay(func(*Episode) {}), delay(func(e *Episode) { addFlaw(e, Silo, e.seen.Hosts[0].Owner) })
	if watched := delay(func(e *Episode) { e.enableIDS(&Action{}) }); siloed < 1.5*plain || watched > 0.85*plain {
		t.Errorf("steps to the first alert: %.1f plain, %.1f siloed, %.1f watched", plain, siloed, watched)
	}
}

func TestAHoneypotExposesTheAttacker(t *testing.T) {
	e := quiet(t, 1)
	for _, next := range e.seen.Links(0) {
		e.deployHoneypot(&Action{Target: next})
	}
	infect(e, 0, SupplyChain, 4)
	if events := pass(t, e, 7); countOf(events, HoneypotTripped) != 1 || !e.seen.Hosts[0].Compromised || e.seen.honeypots != 2 {
		t.Errorf("events %+v, host %+v", events, e.seen.Hosts[0])
	}
}

func TestAnInsiderLeaksRequestsAndGainsFromCutApprovals(t *testing.T) {
	e := quiet(t, 2)
	insider := addFlaw(e, Insider, e.seen.Approver(DeployPatch))
	infect(e, 0, XSS, 20)
	e.expose(0)
	planned := e.hosts[0].spreadAt
	if e.submit(&Action{Kind: DeployPatch}); e.hosts[0].spreadAt != 1 || planned == 1 {
		t.Errorf("the attacker moves at step %d, and had planned %d", e.hosts[0].spreadAt, planned)
	}
	before := e.insiderHaste(insider)
	e.streamline(&Action{Target: insider.Department})
	if after := e.insiderHaste(insider); after <= before {
		t.Errorf("haste went from %d to %d", before, after)
	}
}

func TestTheAttackerAvoidsAPractisedCure(t *testing.T) {
	patchable := func(practice uint8) float64 {
		return meanOver(t, func(e *Episode) int {
			c := addFlaw(e, StalePolicy, 0)
			c.vector, c.waves, e.habits[DeployPatch] = XSS, 1, practice
			if e.launch(0); c.vector.Cure() == DeployPatch {
				return 1
			}
			return 0
		})
	}
	if fresh, practised := patchable(0), patchable(5); fresh != 1 || practised > 0.5 {
		t.Errorf("share of next waves that a patch cures: %.2f, and %.2f after practice", fresh, practised)
	}
}

func TestTheWarRoomsVoteBinds(t *testing.T) {
	e := quiet(t, 2)
	found(e, 0, Ransomware)
	found(e, 1, Ransomware)
	addFlaw(e, KPIVeto, e.seen.Hosts[0].Owner)
	wantDenial(t, resolve(t, e, Action{Kind: RestoreBackup}), Vetoed)

	worn := e.Fork()
	play(t, e, Action{Kind: EscalateAlert})
	if events := resolve(t, e, Action{Kind: RestoreBackup}); !e.seen.WarRoom.Mandate || countOf(events, Cured) != 1 {
		t.Errorf("under %+v: %+v", e.seen.WarRoom, events)
	}

	worn.seen.WarRoom.Credibility = 10
	worn.seen.Departments[worn.seen.Approver(DeployPatch)].Latency = 5
	play(t, worn, Action{Kind: DeployPatch})
	wantDenial(t, resolve(t, worn, Action{Kind: EscalateAlert}), VotedDown)
}

func TestAMandateEndsWhenTheViewSaysSo(t *testing.T) {
	e := quiet(t, 2)
	found(e, 0, Ransomware)
	e.seen.Departments[e.seen.Approver(RestoreBackup)].Latency = 5
	for play(t, e, Action{Kind: EscalateAlert}); e.seen.WarRoom.Mandated(e.seen.Time); {
		play(t, e, Action{})
	}
	if play(t, e, Action{Kind: RestoreBackup}); !e.seen.WarRoom.Mandate || e.seen.Result.Count != 1+e.seen.Wait(RestoreBackup) {
		t.Errorf("after %+v, a decision is due in %d", e.seen.WarRoom, e.seen.Result.Count)
	}
}

func TestNeitherLostHealthNorConfidenceProvesAnAttack(t *testing.T) {
	silentDents, confidentAlerts := 0, 0
	for seed := range uint64(30) {
		e := quiet(t, seed)
		e.level.falseAlarms = 20
		for !e.Done() {
			before := e.seen.Clone()
			play(t, e, Action{Kind: ScanLogs, Target: e.seen.Time % len(e.hosts)})
			for i, h := range e.seen.Hosts {
				if h.Health < before.Hosts[i].Health && h.Alerts == 0 {
					silentDents++
				}
			}
			for _, event := range e.seen.News() {
				if event.Kind == Alert && event.Value > 85 {
					confidentAlerts++
				}
			}
		}
	}
	if silentDents < 30 || confidentAlerts == 0 {
		t.Errorf("with no attack: %d dents without an alert, and %d confident alerts", silentDents, confidentAlerts)
	}
}

func TestCryingWolfWearsTheWarRoomOut(t *testing.T) {
	mandates := func(wolves int) float64 {
		return meanOver(t, func(e *Episode) int {
			for range wolves {
				play(t, e, Action{Kind: EscalateAlert})
				pass(t, e, mandateSteps)
			}
			found(e, 0, Ransomware)
			if play(t, e, Action{Kind: EscalateAlert}); e.seen.WarRoom.Mandate {
				return 1
			}
			return 0
		})
	}
	if fresh, worn := mandates(0), mandates(2); fresh < 0.9 || worn > 0.1 {
		t.Errorf("share of votes won: %.2f, and %.2f after crying wolf twice", fresh, worn)
	}
}

func TestADirectiveBindsAndIsHiddenUntilRead(t *testing.T) {
	e := quiet(t, 1)
	found(e, 0, XSS)
	if err := e.Direct(ChangeFreeze); err != nil {
		t.Fatal(err)
	}
	wantDenial(t, resolve(t, e, Action{Kind: DeployPatch}), AgainstDirective)
	if !e.seen.BoardMet || e.seen.Directive != NoDirective {
		t.Errorf("before the check: met %v, directive %s", e.seen.BoardMet, e.seen.Directive)
	}
	if play(t, e, Action{Kind: CheckExecutiveContext}); e.seen.BoardMet || e.seen.Directive != ChangeFreeze {
		t.Errorf("after the check: met %v, directive %s", e.seen.BoardMet, e.seen.Directive)
	}
}

func TestGatesStopBadChangesAndSlowDelivery(t *testing.T) {
	tracks := func(gated bool) (sum Tracks) {
		for seed := range uint64(100) {
			e := quiet(t, seed)
			for i := range e.seen.Departments {
				e.seen.Departments[i].Gated = gated
			}
			e.recountDelivery()
			e.Settle()
			sum.CodeQuality += e.Outcome().Tracks.CodeQuality
			sum.PipelineIntegrity += e.Outcome().Tracks.PipelineIntegrity
		}
		return sum
	}
	if open, gated := tracks(false), tracks(true); gated.CodeQuality < 1.05*open.CodeQuality || gated.PipelineIntegrity > 0.85*open.PipelineIntegrity {
		t.Errorf("without gates %+v, with %+v", open, gated)
	}
}

func TestMigrationShedsItsTierAtAPrice(t *testing.T) {
	e := quiet(t, 1)
	e.seen.Departments[0].Authority.add(StartMigration)
	e.seen.route()
	found(e, 0, APTBackdoor)
	infect(e, 1, SupplyChain, 0)
	infect(e, 10, SupplyChain, 0)
	budget := e.seen.Departments[e.seen.Hosts[0].Owner].Budget
	resolve(t, e, Action{Kind: StartMigration})
	if e.hosts[0].held || e.hosts[1].held || !e.hosts[10].held {
		t.Error("it must shed the footholds of its tier, known or not, and no others")
	}
	if left := e.seen.Departments[e.seen.Hosts[0].Owner].Budget; left != budget-15 || e.seen.Downtime < 4*3*40 {
		t.Errorf("budget went from %d to %d, with downtime %d", budget, left, e.seen.Downtime)
	}
}

func TestValidationSendsTheAttackAgain(t *testing.T) {
	for _, c := range []struct {
		reform             Kind
		repelled, launched int
		ending             Ending
	}{{RewritePolicy, 1, 0, IncidentClosed}, {EstablishDevSecOps, 0, 1, NotEnded}} {
		e := quiet(t, 1)
		indulge(e)
		addFlaw(e, StalePolicy, 0).nextWave = 100
		resolve(t, e, Action{Kind: c.reform})
		if e.seen.Phase != Validation {
			t.Errorf("after %s the phase is %s", c.reform, e.seen.Phase)
		}
		events := pass(t, e, 8)
		if out := e.Outcome(); countOf(events, Repelled) != c.repelled || out.Launched != c.launched || out.Ending != c.ending {
			t.Errorf("after %s: %+v, %+v", c.reform, events, out)
		}
	}
}

func TestSurveysGiveEvidenceAndNotAnswers(t *testing.T) {
	for f := Silo; f < flawCount; f++ {
		signAt := func(department int) float64 {
			return meanOver(t, func(e *Episode) int {
				addFlaw(e, f, 0).waves = 2
				play(t, e, Action{Kind: f.Survey()})
				return min(1, 1+e.seen.lead(f, department))
			})
		}
		if hit, falseAlarm := signAt(0), signAt(2); hit < 0.7 || hit > 0.95 || falseAlarm == 0 || falseAlarm > 0.12 {
			t.Errorf("%s finds %s %.2f of the time, and %.2f where it is not", f.Survey(), f, hit, falseAlarm)
		}
	}
}

func TestAWaitEndsAtNews(t *testing.T) {
	e := quiet(t, 1)
	if play(t, e, Action{Steps: 7}); e.seen.Time != 7 || e.seen.Steps != 1 {
		t.Errorf("a quiet wait ended at time %d, step %d", e.seen.Time, e.seen.Steps)
	}
	infect(e, 0, XSS, 0)
	if play(t, e, Action{Steps: 100}); e.seen.Time > 10 || len(e.seen.News()) == 0 {
		t.Errorf("a wait ended at time %d with news %+v", e.seen.Time, e.seen.News())
	}
}
