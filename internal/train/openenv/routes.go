package openenv

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
)

// A route is served and documented from one definition.
type route struct {
	method, path, summary string
	body                  Schema // of the request, or nil
	handler               http.Handler
}

func (s *server) routes() []route {
	spec, tasks := &s.spec, "/{environment}"
	id := Schema{"type": "string", "description": "from /reset; it may go in the query instead"}
	split, index := Schema{"type": "string"}, Schema{"type": "integer"}
	all := []route{
		{"POST", "/reset", "Start an episode. The reply has its episode_id.", spec.Reset, endpoint(s.httpReset)},
		{"POST", "/step", "Play one action.", fields(Schema{"episode_id": id, "action": spec.Action}), endpoint(s.httpStep)},
		{"GET", "/state", "The trainer's view of the episode named by ?episode_id=.", nil, endpoint(s.httpState)},
		{"POST", "/close", "Free an episode.", fields(Schema{"episode_id": id}), endpoint(s.httpClose)},
		{"GET", "/ws", "A WebSocket that holds one session.", nil, s.socket(envDialect)},
		{"GET", "/mcp", "A WebSocket of JSON-RPC.", nil, s.socket(rpcDialect)},
		{"POST", "/mcp", "JSON-RPC, in OpenEnv's dialect of MCP.", Schema{"type": "object"}, endpoint(s.httpRPC)},
		{"GET", "/health", "Whether the server is up.", nil, fixed(object{"status": "healthy", "environment": spec.Name, "version": spec.Version})},
		{"GET", "/schema", "JSON Schemas of actions, observations, state and reset arguments.", nil, fixed(object{
			"action": spec.Action, "observation": spec.Observation, "state": spec.State, "reset": spec.Reset,
		})},
		{"GET", "/metadata", "What this environment is.", nil, fixed(object{
			"name": spec.Name, "description": spec.Description, "version": spec.Version, "readme_content": spec.Readme,
			"author": nil, "documentation_url": nil,
		})},
		{"GET", "/openenv.yaml", "The manifest.", nil, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			write(w, http.StatusOK, "application/yaml", spec.Manifest)
		})},
		{"GET", "/list_environments", "The names served here.", nil, fixed([]string{spec.Name})},
		{"GET", tasks + "/splits", "The splits of tasks.", nil, endpoint(s.listSplits)},
		{"POST", tasks + "/tasks", "Every task of a split.", fields(Schema{"split": split}), s.taskQuery(s.allTasks)},
		{"POST", tasks + "/num_tasks", "The size of a split.", fields(Schema{"split": split}), s.taskQuery(countTasks)},
		{"POST", tasks + "/task", "One task.", fields(Schema{"split": split, "index": index}), s.taskQuery(oneTask)},
		{"POST", tasks + "/task_range", "The tasks from start to before stop.", fields(Schema{"split": split, "start": index, "stop": index}), s.taskQuery(taskRange)},
	}
	for _, c := range spec.Controls {
		properties := Schema{"episode_id": id}
		maps.Copy(properties, c.Input)
		all = append(all, route{"POST", "/" + c.Name, c.Description, fields(properties), s.httpControl(c.Name)})
	}
	api := fixed(openAPI(spec, all))
	return append(all, route{method: "GET", path: "/openapi.json", handler: api}, route{method: "GET", path: "/{$}", handler: api})
}

func fields(properties Schema) Schema { return Schema{"type": "object", "properties": properties} }

func openAPI(spec *Spec, routes []route) object {
	paths := map[string]object{}
	for _, r := range routes {
		operation := object{"summary": r.summary, "responses": object{
			"200": object{"description": "Success."}, "default": object{"description": "An error, explained under detail."},
		}}
		if r.body != nil {
			operation["requestBody"] = object{"content": object{"application/json": object{"schema": r.body}}}
		}
		switch text := (Schema{"type": "string"}); {
		case strings.HasPrefix(r.path, "/{environment}"):
			operation["parameters"] = []object{{"name": "environment", "in": "path", "required": true, "schema": text}}
		case r.path == "/state":
			operation["parameters"] = []object{{"name": "episode_id", "in": "query", "schema": text}}
		}
		if paths[r.path] == nil {
			paths[r.path] = object{}
		}
		paths[r.path][strings.ToLower(r.method)] = operation
	}
	// OpenEnv's validator reads info.version as the version of the protocol.
	return object{"openapi": "3.1.0", "info": object{"title": spec.Name, "description": spec.Description, "version": "1.0.0"}, "paths": paths}
}

// An endpoint appends the JSON reply to a request's body.
type endpoint func(dst []byte, r *http.Request, body []byte) ([]byte, error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	buffers := borrow()
	defer buffers.release()
	err := readBody(w, r, &buffers.in)
	if err == nil {
		buffers.out, err = e(buffers.out, r, buffers.in.Bytes())
	}
	switch {
	case err == nil:
		write(w, http.StatusOK, "application/json", buffers.out)
	case kindOf(err) == invalid || kindOf(err) == invalidJSON:
		writeDetail(w, http.StatusUnprocessableEntity, validationDetails(err, "body"))
	default:
		writeDetail(w, kindOf(err).status, err.Error())
	}
}

func readBody(w http.ResponseWriter, r *http.Request, into io.ReaderFrom) error {
	_, err := into.ReadFrom(http.MaxBytesReader(w, r.Body, MaxMessageBytes))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge.errorf("the request is over the limit of %d MiB", MaxMessageBytes>>20)
	}
	if err != nil {
		return badRequest.errorf("read the request: %w", err)
	}
	return nil
}

// validationDetails has the shape in which stock servers report bad input.
func validationDetails(err error, place string) []object {
	return []object{{"type": "value_error", "loc": []string{place}, "msg": err.Error()}}
}

func fixed(v any) http.Handler {
	body := appendJSON(nil, v)
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { write(w, http.StatusOK, "application/json", body) })
}

func writeDetail(w http.ResponseWriter, status int, detail any) {
	write(w, status, "application/json", appendJSON(nil, object{"detail": detail}))
}

func write(w http.ResponseWriter, status int, contentType string, body []byte) {
	h := w.Header()
	h["Content-Type"], h["Content-Length"], h["X-Content-Type-Options"] = []string{contentType}, []string{strconv.Itoa(len(body))}, []string{"nosniff"}
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone cannot be told
}
