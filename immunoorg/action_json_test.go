package immunoorg_test

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/thymus-ops/thymus/immunoorg"
)

var wellFormed = map[string]Action{
	`{"action_type":"strategic","strategic_action":"wait"}`: {},
	`{"action_type":"diagnostic"}`:                          {},
	`{"action_type":"tactical","tactical_action":null,"strategic_action":null,"target":"","secondary_target":null,"parameters":{},"metadata":{}}`:                    {},
	`{"action_type":"tactical","parameters":{"steps":5.0,"note":[1,{}],"":1}}`:                                                                                       {Steps: 5},
	`{"action_type":"tactical","parameters":{"steps":1e30}}`:                                                                                                         {Steps: 1<<31 - 1},
	`{ "target" : " Web-Load_Balancer-01 " , "tactical_action":"scan_logs", "action_type":"tactical" }`:                                                              {Kind: ScanLogs, Target: 1},
	`{"action_type":"tactical","tactical_action":"scan_logs","diagnostic_action":"identify_silo"}`:                                                                   {Kind: ScanLogs, Target: None},
	`{"action_type":"tactical","tactical_action":"block_\u0070ort","target":"nowhere","parameters":{"port_number":22}}`:                                              {Kind: BlockPort, Target: None, Port: 22},
	`{"action_type":"strategic","strategic_action":"merge_departments","target":"dept-security","secondary_target":"management"}`:                                    {Kind: MergeDepartments, Target: 1, Secondary: 2},
	`{"action_type":"diagnostic","diagnostic_action":"correlate_failure","target":"it_ops","secondary_target":"it_ops","parameters":{"organizational_flaw":"Silo"}}`: {Kind: CorrelateFailure, Flaw: Silo},
}

var malformed = map[string]string{
	`[]`:                       "must be an object",
	`{}`:                       "action_type is required",
	`{"action_type":null}`:     "action_type is required",
	`{"action_type":"heroic"}`: `unknown action_type "heroic"`,
	`{"action_type":7}`:        "action_type must be of type string, not number",
	`{"action_type":"tactical","tactical_action":"pray"}`:                     `unknown tactical_action "pray"; choose one of block_port`,
	`{"action_type":"tactical","tactical_action":""}`:                         `unknown tactical_action ""`,
	`{"action_type":"tactical","tactical_action":"identify_silo"}`:            "send it as diagnostic_action",
	`{"action_type":"tactical","diagnostic_action":"identify_silo"}`:          "action_type is tactical, but identify_silo is a diagnostic action",
	`{"action_type":"tactical","host":"web-server-00"}`:                       `unknown action field "host"`,
	`{"action_type":"tactical","target":3}`:                                   "target must be of type string",
	`{"action_type":"tactical","parameters":[]}`:                              "parameters must be of type object",
	`{"action_type":"tactical","parameters":{"steps":0}}`:                     "steps must be a whole number from 1",
	`{"action_type":"tactical","parameters":{"steps":1.5}}`:                   "steps must be a whole number from 1",
	`{"action_type":"tactical","parameters":{"port_number":"80"}}`:            "port_number must be of type number",
	`{"action_type":"strategic","parameters":{"new_authorities":["wizard"]}}`: `unknown action "wizard" in new_authorities`,
	`{"action_type":"tactical"} {}`:                                           "more follows",
	`{"action_type":"tactical"} x`:                                            "more follows",
	`{"action_type":"tactical",`:                                              "EOF",
}

func TestParseAction(t *testing.T) {
	e := start(t, Config{Level: 1})
	for data, want := range wellFormed {
		if move, err := e.ParseAction([]byte(data)); err != nil || move.Action != want {
			t.Errorf("%s: got %+v, %v; want %+v", data, move.Action, err, want)
		}
	}
	for data, want := range malformed {
		if _, err := e.ParseAction([]byte(data)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "callback") {
			t.Errorf("%s: got %v, want %q", data, err, want)
		}
	}
}

func TestParseCall(t *testing.T) {
	e := start(t, Config{Level: 1})
	move, err := e.ParseCall([]byte(`{"action":"scan_logs","target":"app-server-02","reasoning":"it\nalerted"}`))
	if err != nil || move.Action != (Action{Kind: ScanLogs, Target: 2}) || string(move.Reasoning) != "it\nalerted" {
		t.Errorf("got %+v, %v", move, err)
	}
	for data, want := range map[string]string{
		`{}`: "action is required", `{"action":"pray"}`: "choose one of wait, block_port", `{"action_type":"tactical"}`: "unknown argument",
	} {
		if _, err := e.ParseCall([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", data, err, want)
		}
	}
}

func TestLegalActionsFitTheSchema(t *testing.T) {
	schema, e, sampler := compile(t, ActionSchema()), start(t, Config{Level: 4}), NewSampler(1)
	for range 500 {
		data := e.Observation().AppendAction(nil, sampler.Draw(e.Observation()))
		if err := schema.Validate(decode(t, data)); err != nil {
			t.Fatalf("%s: %v", data, err)
		}
	}
}

func FuzzParseAction(f *testing.F) {
	for data := range wellFormed {
		f.Add([]byte(data))
	}
	for data := range malformed {
		f.Add([]byte(data))
	}
	f.Add([]byte(`{"action":"wait"}`))
	world := start(f, Config{Level: 4})
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, parse := range []func([]byte) (Move, error){world.ParseAction, world.ParseCall} {
			move, err := parse(data)
			if err != nil {
				continue
			}
			e := world.Fork()
			step(t, e, move.Action)
			if !json.Valid(data) || !json.Valid(e.AppendJSON(nil)) {
				t.Errorf("accepted %q, and showed %s", data, e.AppendJSON(nil))
			}
		}
	})
}
