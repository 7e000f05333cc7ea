package openenv_test

import (
	"net/http"
	"testing"
)

func TestHTTPClientsKeepTheirOwnEpisodes(t *testing.T) {
	s := serve(t)
	first := s.post("/reset", `{"seed":1}`).withStatus(200).is("reward", "<nil>", "done", "false").at("episode_id")
	second := s.post("/reset", `{"seed":1}`).at("episode_id")
	s.post("/step", `{"episode_id":%q,"action":%s,"timeout_s":5}`, first, wait).withStatus(200).is("observation.step_count", "1")
	s.post("/step?episode_id="+first, `{"action":%s}`, wait).is("observation.step_count", "2")
	s.get("/state?episode_id="+second).is("episode_id", second, "step_count", "0")

	s.post("/reset", `{"episode_id":%q}`, first).is("episode_id", first, "observation.step_count", "0")
	s.post("/close", `{"episode_id":%q}`, first).is("closed", "true")
	s.get("/state?episode_id=" + first).withStatus(404)
}

func TestAChosenIDIsNotSharedByAccident(t *testing.T) {
	s := serve(t)
	s.post("/reset", `{"episode_id":"run","view":"html"}`).withStatus(422)
	s.post("/reset", `{"episode_id":"run","max_steps":1}`).withStatus(200)
	s.post("/reset", `{"episode_id":"run"}`).withStatus(409).says("detail", "still being played")
	s.post("/step", `{"episode_id":"run","action":%s}`, wait).is("done", "true")
	s.post("/step", `{"episode_id":"run","action":%s}`, wait).withStatus(409).says("detail", "the episode is done")
	s.post("/reset", `{"episode_id":"run","view":"html"}`).withStatus(422)
	s.post("/reset", `{"episode_id":"run"}`).withStatus(200)

	s.connect("/ws").reset(`{"episode_id":"twin"}`)
	s.connect("/ws").reset(`{"episode_id":"twin"}`)
	s.post("/directive", `{"episode_id":"twin","directive":"none"}`).withStatus(409).says("detail", "several clients")
	s.connect("/ws").reset(`{"episode_id":"run"}`)
	s.post("/directive", `{"episode_id":"run","directive":"none"}`).withStatus(409)
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	s := serve(t)
	id := s.request(http.MethodPost, "/reset", "").withStatus(200).at("episode_id")
	for body, cause := range map[string]string{
		`{"action":` + wait + `}`:                              "episode_id is required",
		`{"episode_id":"` + id + `"}`:                          "action is required",
		`{"episode_id":7}`:                                     "episode_id must be a string",
		`{"episode_id":"` + id + `","action":[]}`:              "must be an object",
		`{"episode_id":"` + id + `","action":{},"bogus":true}`: `unknown field "bogus"`,
		`{"episode_id":`:                                       "invalid JSON",
		`7`:                                                    "must be a JSON object",
	} {
		s.post("/step", "%s", body).withStatus(422).says("detail.0.msg", cause)
	}
	s.get("/state?episode_id="+id).is("step_count", "0")
	s.get("/nowhere").withStatus(404).says("detail", "/openapi.json")
	s.get("/ImmunoOrg/tasks").withStatus(405)
	s.get("/reset").withStatus(405).says("detail", "POST")
}

func TestSingleEpisodeNeedsNoID(t *testing.T) {
	s := serve(t, func(c *setup) { c.SingleEpisode = true })
	s.post("/step", `{"action":%s}`, wait).withStatus(409).says("detail", "reset first")
	for range 2 {
		s.post("/reset", `{"task":"level1_single_attack","difficulty":1}`).withStatus(200)
		s.post("/directive", `{"directive":" Keep_Online "}`).is("directive", "keep_online")
		s.post("/step", `{"action":%s}`, wait).is("observation.board_met", "true")
		s.get("/state").is("step_count", "1")
	}
}

func TestFinishedEpisodesMakeRoom(t *testing.T) {
	s := serve(t, capacity(2))
	running := s.post("/reset", `{}`).at("episode_id")
	for range 5 {
		id := s.post("/reset", `{"max_steps":1}`).withStatus(200).at("episode_id")
		s.post("/reset", `{}`).withStatus(503).says("detail", "--max-sessions")
		s.post("/step", `{"episode_id":%q,"action":%s}`, id, wait).is("done", "true")
	}
	s.get("/state?episode_id=" + running).withStatus(200)
}

func TestTaskListing(t *testing.T) {
	s := serve(t)
	s.get("/list_environments").is("0", "ImmunoOrg")
	s.get("/immunoorg/splits").is("2.name", "test", "2.type", "test")
	s.get("/maze/splits").withStatus(404)
	s.post("/ImmunoOrg/num_tasks", `{"split":"test"}`).is("num_tasks", "10000")
	s.post("/ImmunoOrg/tasks", `{"split":"test"}`).is("env_name", "ImmunoOrg", "tasks.9999.index", "9999")
	s.post("/ImmunoOrg/task", `{"split":"train","index":7}`).is("task", "map[index:7 split:train]")
	s.post("/ImmunoOrg/task", `{"split":"train","index":-1}`).withStatus(400)
	s.post("/ImmunoOrg/task_range", `{"split":"test","start":-2}`).is("tasks.0.index", "9998", "tasks.2", "<nil>")
	s.post("/ImmunoOrg/task_range", `{"split":"test","start":5,"stop":3}`).is("tasks", "[]")
	s.post("/ImmunoOrg/tasks", `{"split":"dev"}`).withStatus(422).says("detail.0.msg", "train, validation, test")
}

func TestOrigins(t *testing.T) {
	s := serve(t, func(c *setup) { c.AllowedOrigins = []string{"https://app.example"} })
	for origin, status := range map[string]int{
		"http://" + s.address: 200, "https://app.example": 200, "https://other.example": 403, "null": 403, "http://127.0.0.1:1": 403,
	} {
		s.request(http.MethodPost, "/reset", "", "Origin", origin).withStatus(status)
		if _, err := s.tryConnect("/ws", http.Header{"Origin": {origin}}); (err == nil) != (status == 200) {
			t.Errorf("a socket from %s: %v", origin, err)
		}
	}
	// A page whose name has been pointed at this machine sends that name in both headers.
	s.request(http.MethodPost, "/reset", "", "Origin", "http://other.example", "Host", "other.example").withStatus(403)
	s.request(http.MethodOptions, "/step", "", "Origin", "https://app.example").withStatus(204)
}

func TestATokenGuardsAllButHealth(t *testing.T) {
	s := serve(t, func(c *setup) { c.Token = "sesame" })
	s.get("/health").withStatus(200)
	for _, header := range []string{"", "Bearer", "Bearer sesam", "Basic sesame"} {
		for _, path := range []string{"/reset", "/mcp", "/directive", "/schema", "/health/../state"} {
			s.request(http.MethodPost, path, "", "Authorization", header).withStatus(401)
		}
		if _, err := s.tryConnect("/ws", http.Header{"Authorization": {header}}); err == nil {
			t.Errorf("a socket opened with %q", header)
		}
	}
	s.request(http.MethodPost, "/reset", "", "Authorization", "Bearer sesame").withStatus(200)
}
