package openenv

import (
	"net/http"
	"strings"
)

type taskRequest struct {
	Split string `json:"split"`
	Index *int   `json:"index"`
	Start *int   `json:"start"`
	Stop  *int   `json:"stop"`
}

// A task is the reset arguments that start it.
type task struct {
	Split string `json:"split"`
	Index int    `json:"index"`
}

func (s *server) checkName(r *http.Request) error {
	if name := r.PathValue("environment"); !strings.EqualFold(name, s.spec.Name) {
		return notFound.errorf("unknown environment %.60q; this server has %s", name, s.spec.Name)
	}
	return nil
}

func (s *server) listSplits(dst []byte, r *http.Request, _ []byte) ([]byte, error) {
	splits := []object{}
	for _, split := range s.spec.Splits {
		splits = append(splits, object{"name": split.Name, "type": split.Name})
	}
	return appendJSON(dst, splits), s.checkName(r)
}

func (s *server) taskQuery(answer func(Split, taskRequest) (object, error)) endpoint {
	return func(dst []byte, r *http.Request, body []byte) ([]byte, error) {
		var request taskRequest
		if err := s.checkName(r); err != nil {
			return dst, err
		}
		if err := Decode(body, &request); err != nil {
			return dst, err
		}
		var names []string
		for _, split := range s.spec.Splits {
			if split.Name == request.Split {
				reply, err := answer(split, request)
				return appendJSON(dst, reply), err
			}
			names = append(names, split.Name)
		}
		return dst, invalid.errorf("unknown split %.60q; choose one of %s", request.Split, strings.Join(names, ", "))
	}
}

func (s *server) allTasks(split Split, _ taskRequest) (object, error) {
	return object{"tasks": tasksOf(split, 0, split.Size), "env_name": s.spec.Name}, nil
}

func countTasks(split Split, _ taskRequest) (object, error) {
	return object{"num_tasks": split.Size}, nil
}

func oneTask(split Split, r taskRequest) (object, error) {
	if r.Index == nil {
		return nil, invalid.errorf("index is required")
	}
	if *r.Index < 0 || *r.Index >= split.Size {
		return nil, badRequest.errorf("index %d is outside the %s split, which has 0 to %d", *r.Index, split.Name, split.Size-1)
	}
	return object{"task": task{split.Name, *r.Index}}, nil
}

// taskRange reads its bounds as a Python slice does.
func taskRange(split Split, r taskRequest) (object, error) {
	bound := func(given *int, otherwise int) int {
		switch {
		case given == nil:
			return otherwise
		case *given < 0:
			return max(0, split.Size+*given)
		}
		return min(*given, split.Size)
	}
	return object{"tasks": tasksOf(split, bound(r.Start, 0), bound(r.Stop, split.Size))}, nil
}

func tasksOf(split Split, start, stop int) []task {
	tasks := make([]task, max(0, stop-start))
	for i := range tasks {
		tasks[i] = task{split.Name, start + i}
	}
	return tasks
}
