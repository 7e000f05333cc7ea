package openenv_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
)

func TestOneEpisodeOnBothTransports(t *testing.T) {
	s := serve(t, capacity(1))
	id := s.rpc("openenv/session/create", `{}`).at("result.session_id")
	c := s.connect("/ws?session_id=" + id)
	c.reset(`{"seed":4}`)
	call := s.rpc("tools/call", `{"session_id":%q,"name":"act","arguments":{"action":"scan_logs","target":"web-server-00"}}`, id).
		says("result.data", "Time 1,").is("result.is_error", "false")
	if text := string(call.raw); strings.Contains(text, "reward") || strings.Contains(text, "seed") {
		t.Errorf("the tool result holds what belongs to the trainer: %s", text)
	}
	c.step(wait).is("data.observation.step_count", "2")
	s.rpc("tools/call", `{"session_id":%q,"name":"observe"}`, id).says("result.data", "Departments:").says("result.data", "Time 2 of 50")

	s.connect("/ws?session_id="+id).state().is("data.code", "SESSION_ERROR").says("data.message", "already has a socket")
	s.rpc("openenv/session/close", `{"session_id":%q}`, id).is("result.closed", "false", "result.closing", "true")
	if err := c.WriteMessage(websocket.TextMessage, []byte(`{"type":"close"}`)); err != nil {
		t.Fatal(err)
	}
	c.wantClose(websocket.CloseNormalClosure)
	s.rpc("tools/list", `{"session_id":%q}`, id).is("error.code", "-32602")
}

func TestAToolCallThatEndsTheEpisodeCarriesItsReward(t *testing.T) {
	c := serve(t).connect("/ws")
	c.reset(`{"seed":4,"max_steps":1}`)
	c.step(`{"type":"list_tools"}`).is("data.observation.tools.0.name", "act", "data.observation.tools.0.input_schema.type", "object")
	for call, kind := range map[string]string{`"pray"`: "tool_not_found", `"act","arguments":{"action":"pray"}`: "invalid_args"} {
		c.step(`{"type":"call_tool","tool_name":`+call+`}`).is("data.observation.error.error_type", kind, "data.reward", "0", "data.done", "false")
	}
	const call = `{"type":"call_tool","tool_name":"act","arguments":{"action":"wait"},"metadata":{}}`
	last := c.step(call).is("data.done", "true", "data.observation.error", "<nil>").says("data.observation.result.data", "The episode is over")
	if reward, err := strconv.ParseFloat(last.at("data.reward"), 64); err != nil || reward < 0.5 {
		t.Errorf("reward %v, %v", reward, err)
	}
	c.step(call).is("data.done", "true", "data.reward", "0", "data.observation.error.error_type", "execution_error")
}

func TestJSONRPCErrors(t *testing.T) {
	s := serve(t)
	for body, code := range map[string]string{
		`{`: "-32700", `{}`: "-32600", `[]`: "-32600", `{"jsonrpc":"2.0","method":"tools/list","id":{}}`: "-32600",
		`{"jsonrpc":"2.0","method":"initialize","params":{"protocolVersion":"x"}}`: "-32601",
		`{"jsonrpc":"2.0","method":"tools/call","params":{}}`:                      "-32602",
		`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"act"}}`:          "-32602",
		`{"jsonrpc":"2.0","method":"openenv/session/close"}`:                       "-32602",
	} {
		s.post("/mcp", "%s", body).withStatus(200).is("jsonrpc", "2.0", "error.code", code)
	}
}

func TestTheRPCSocketHasASessionOfItsOwn(t *testing.T) {
	c := serve(t).connect("/mcp")
	for _, time := range []string{"Time 1,", "Time 2,"} {
		c.send(`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"act","arguments":{"action":"wait"}}}`).is("id", "a").says("result.data", time)
	}
}
