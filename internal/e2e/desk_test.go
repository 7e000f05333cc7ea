package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/patrol/govern"
)

func TestAPersonDecidesInTheBrowser(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	api, search := s.service("api"), s.service("search")
	s.run("gateway", "exec sleep 1d", "--env=UPSTREAM=http://"+api)
	s.awaitHealth(api, "healthy")
	s.awaitHealth(search, "healthy")
	token, d := s.token("on-call"), s.patrol("--mode=approval", "--name=shop")
	b := openBrowser(t, d.url)
	b.press("[name=token]", "wrong"+enter)
	b.shows("#sign-in", "wrong, or has been revoked")
	b.photograph("sign-in")
	b.press("[name=token]", token+enter)
	b.shows("#view", "Nothing waits for you")

	apiBefore, searchBefore := s.engine.Incarnation(api), s.engine.Incarnation(search)
	s.hang(search)
	s.hang(api)
	restart, unwanted := s.awaitAction(api, pending), s.awaitAction(search, pending)
	b.shows("#"+restart.Origin.Finding, "Container is unhealthy")
	b.shows("#"+restart.ID, "gateway-")
	b.press("#"+restart.ID+"-summary", enter)
	b.confirm("#"+unwanted.ID+"-reject", "it is reindexing")
	b.shows("details#"+unwanted.ID, "rejected")
	b.shows("#"+restart.ID, "timed out") // the evidence has stayed open
	b.photograph("inbox")
	b.fitsAPhone("inbox")

	b.confirm("#"+restart.ID+"-approve", "go on")
	b.shows("details#"+restart.ID, "verified")
	if decision := s.awaitAction(api, "verified"); decision.Decision().Actor != "token:on-call" || decision.Decision().Note != "go on" {
		t.Errorf("%+v", decision)
	}
	if s.engine.Incarnation(api) == apiBefore || s.engine.Incarnation(search) != searchBefore {
		t.Error("the wrong containers were restarted")
	}
	b.confirm("#halt", "")
	b.shows("#view", "Emergency stop by token:on-call")
	b.press("#theme", enter)
	for tab, text := range map[string]string{"findings": "on this evidence: " + api, "services": "it has no healthcheck", "ledger": "it is reindexing"} {
		b.press("nav [href='#"+tab+"']", enter)
		b.shows("#view", text)
		b.photograph(tab)
		b.fitsAPhone(tab)
	}
	s.thymus(0, "token", "revoke", "on-call")
	b.shows("#sign-in", "revoked")
}

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	const hostile = "<img src=x onerror=alert(1)><!channel> \x1b[2J\u009b\u202e[a](http://example.invalid)"
	s, hook := newSite(t), newReceiver(t)
	web := s.run("web", `echo "error: $SAY"; exec sleep 1d`, append(checkedBy(`echo "$SAY"; false`), "--env=SAY="+hostile, "--label=note="+hostile, "--label=io.thymus.autonomy="+hostile)...)
	token, d := s.token("reader"), s.patrol("--mode=approval", "--webhook", hook.url, "--name", hostile)
	a := s.awaitAction(web, pending)
	b := openBrowser(t, d.url)
	b.press("[name=token]", token+enter)
	b.press("#"+a.ID+"-summary", enter)
	b.shows("#"+a.ID, "error: <img src=x onerror=alert(1)>")
	terminal := s.thymus(0, "action", "show", a.ID) + s.thymus(0, "action", "reject", a.ID, "--reason", hostile) + s.thymus(0, "finding", "show", a.Origin.Finding)
	for _, tab := range []string{"services", "ledger"} {
		b.press("nav [href='#"+tab+"']", enter)
		b.shows("#"+tab+"-table", "<img src=x")
		b.is(`!document.querySelector("img") && !/[\x1b\x9b\u202e]/.test(document.body.textContent)`)
	}
	eventually(t, "the rejection is announced", func() bool { return len(hook.heard("rejected")) > 0 })
	messages := hook.received()
	for where, text := range map[string]string{"terminal": terminal, "log": d.log.String(), "notification": messages[len(messages)-1].Text} {
		if strings.ContainsAny(text, "\x1b\u009b\u202e") || !strings.Contains(text, "onerror") {
			t.Errorf("the %s has %q", where, text)
		}
	}
}

func TestNothingIsReadOrDecidedWithoutTheToken(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	worker := s.run("worker", "exec sleep 1d")
	s.engine.Do("pause", worker)
	good, reader, revoked := "Bearer "+s.token("good"), "Bearer "+s.token("reader", "--read-only"), "Bearer "+s.token("revoked")
	d := s.patrol("--mode=approval", "--url=https://patrol.example.com")
	s.thymus(0, "token", "revoke", "revoked")
	a := s.awaitAction(worker, pending)
	body, before := fmt.Sprintf(`{"plan_hash": %q, "minutes": 5}`, a.PlanHash), s.state().Head

	reads := []string{"/view/inbox", "/view/findings", "/view/services", "/view/ledger", "/api/status", "/api/ledger", "/metrics"}
	writes := []string{"/api/pause", "/api/resume", "/api/halt", "/api/lift", "/api/actions/" + a.ID + "/approve", "/api/actions/" + a.ID + "/reject"}
	for _, verb := range []string{"acknowledge", "snooze", "retry"} {
		writes = append(writes, "/api/findings/"+a.Origin.Finding+"/"+verb)
	}
	want := func(status int, method, path string, headers ...string) {
		t.Helper()
		if got, reply := d.call(method, path, body, headers...); got != status || status != http.StatusOK && strings.Contains(reply, worker) {
			t.Errorf("%s %s with %q: %d %s", method, path, headers, got, reply)
		}
	}
	for method, paths := range map[string][]string{"GET": reads, "POST": writes} {
		for _, path := range paths {
			for _, header := range []string{"", "Bearer", "Bearer wrong", revoked, "Bearer " + s.state().Tokens[0].Digest} {
				want(http.StatusUnauthorized, method, path, "Authorization", header)
			}
			want(http.StatusUnauthorized, method, path+"?token="+good[7:], "Cookie", "token="+good[7:])
			want(http.StatusMisdirectedRequest, method, path, "Authorization", good, "Host", "rebound.example.net")
		}
	}
	for _, path := range reads {
		want(http.StatusOK, "GET", path, "Authorization", reader, "Host", "patrol.example.com")
	}
	for _, path := range writes {
		want(http.StatusForbidden, "POST", path, "Authorization", reader)
		want(http.StatusForbidden, "POST", path, "Authorization", good, "Origin", "https://other.example.net")
		want(http.StatusMethodNotAllowed, "GET", path, "Authorization", good)
	}
	for _, path := range []string{"/", "/page.js", "/health"} {
		if status, reply := d.call("GET", path, ""); status != http.StatusOK || strings.Contains(reply, worker) {
			t.Error(path, status, reply)
		}
	}
	if s.state().Head != before || strings.Contains(s.thymus(0, "ledger", "export")+d.log.String(), good[7:]) {
		t.Error("something was written, or a token was kept")
	}
	want(http.StatusOK, "POST", "/api/actions/"+a.ID+"/reject", "Authorization", good, "Origin", "https://patrol.example.com")
	s.awaitAction(worker, string(govern.Rejected))
}
