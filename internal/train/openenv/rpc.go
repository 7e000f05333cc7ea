package openenv

import (
	"encoding/json"
	"errors"

	"github.com/go-faster/jx"
)

// OpenEnv's /mcp is JSON-RPC but not standard MCP: it has no handshake, and methods of its own for sessions.

type rpcRequest struct {
	Version string          `json:"jsonrpc"`
	Method  string          `json:"method"`
	ID      json.RawMessage `json:"id"`
	Params  json.RawMessage `json:"params"`
}

type rpcParams struct {
	Session   string          `json:"session_id"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	Meta      object          `json:"_meta"`
	Cursor    string          `json:"cursor"` // one page holds every tool
}

type rpcResponse struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  any             `json:"result,omitempty"`
	Error   object          `json:"error,omitempty"`
}

// rpc appends the response to a request. own is the session of the socket that it came on, or nil.
func (s *server) rpc(dst, data []byte, own *session) []byte {
	request, err := parseRPC(data)
	if err != nil {
		return appendRPCError(dst, request.ID, err)
	}
	result, err := s.dispatch(request, own)
	if err != nil {
		return appendRPCError(dst, request.ID, err)
	}
	return appendJSON(dst, rpcResponse{Version: "2.0", ID: request.ID, Result: result})
}

func appendRPCError(dst []byte, id json.RawMessage, err error) []byte {
	return appendJSON(dst, rpcResponse{Version: "2.0", ID: id, Error: object{
		"code": kindOf(err).rpcCode, "message": err.Error(), "data": capacityDetails(err),
	}})
}

func capacityDetails(err error) object {
	if full, ok := errors.AsType[capacityError](err); ok {
		return object{"active_sessions": full.capacity, "max_sessions": full.capacity}
	}
	return nil
}

func parseRPC(data []byte) (rpcRequest, error) {
	var request rpcRequest
	if err := checkJSON(data); err != nil {
		return request, err
	}
	if err := Decode(data, &request); err != nil {
		return rpcRequest{}, badRequest.errorf("invalid request: %w", err)
	}
	if t := jx.Raw(request.ID).Type(); request.ID != nil && t != jx.String && t != jx.Number && t != jx.Null {
		return rpcRequest{}, badRequest.errorf("id must be a string, a number or null")
	}
	if request.Version != "2.0" || request.Method == "" {
		return request, badRequest.errorf(`a request needs "jsonrpc": "2.0" and a method`)
	}
	return request, nil
}

func (s *server) dispatch(request rpcRequest, own *session) (any, error) {
	method, known := rpcMethods[request.Method]
	if !known {
		return nil, unknownType.errorf("unknown method %.60q; this is OpenEnv's dialect of MCP, with tools/list, tools/call, "+
			"openenv/session/create and openenv/session/close", request.Method)
	}
	var params rpcParams
	if err := Decode(request.Params, &params); err != nil {
		return nil, invalid.errorf("params: %w", err)
	}
	return method(s, params, own)
}

var rpcMethods = map[string]func(*server, rpcParams, *session) (any, error){
	"openenv/session/create": (*server).createSession,
	"openenv/session/close":  (*server).closeSession,
	"tools/list":             (*server).listTools,
	"tools/call":             (*server).callTool,
}

func (s *server) createSession(_ rpcParams, own *session) (_ any, err error) {
	if own == nil {
		if own, err = s.sessions.create(""); err != nil {
			return nil, err
		}
	}
	return object{"session_id": own.id}, nil
}

func (s *server) closeSession(p rpcParams, own *session) (any, error) {
	if p.Session == "" {
		return nil, invalid.errorf("session_id is required")
	}
	if own != nil && own.id == p.Session {
		return nil, badRequest.errorf("a socket cannot close its own session this way; close the socket")
	}
	closed, err := s.sessions.close(p.Session)
	reply := object{"session_id": p.Session, "closed": closed}
	if !closed {
		reply["closing"] = true
	}
	return reply, err
}

func (s *server) listTools(p rpcParams, own *session) (_ any, err error) {
	if own == nil && p.Session != "" {
		_, err = s.sessions.find(p.Session)
	}
	return object{"tools": s.spec.toolList("inputSchema")}, err
}

func (s *server) callTool(p rpcParams, own *session) (_ any, err error) {
	if p.Name == "" {
		return nil, invalid.errorf("name is required")
	}
	if own == nil {
		// A stock server would play the call in an episode of its own, and throw that away.
		if p.Session == "" && !s.options.SingleEpisode {
			return nil, invalid.errorf("session_id is required; openenv/session/create returns one")
		}
		if own, err = s.named(p.Session, s.sessions.find); err != nil {
			return nil, err
		}
	}
	reply, _, err := own.call(p.Name, p.Arguments)
	return reply, err
}
