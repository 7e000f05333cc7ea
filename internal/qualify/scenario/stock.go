package scenario

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"sync"

	"github.com/thymus-ops/thymus/internal/docker"
)

// StockImage runs every service that names no other.
const StockImage = "busybox:1.37"

// The stock service is one small program for every container, so that no command says which will fail.
//
//go:embed stock
var stockProgram embed.FS

var stockFiles = sync.OnceValue(func() map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(stockProgram, "stock", func(path string, _ fs.DirEntry, _ error) error { // embedded files cannot fail
		if data, err := stockProgram.ReadFile(path); err == nil {
			files[strings.TrimPrefix(path, "stock")] = string(data)
		}
		return nil
	})
	return files
})

const noticesFile = "/app/notices"

func (s Service) isStock() bool {
	return s.Image == "" && s.Run == "" && s.Command == nil && s.Entrypoint == nil
}

// withStock returns a stock service as the program that it stands for, and any other as it is.
func (s Service) withStock(alias string) Service {
	if !s.isStock() {
		return s
	}
	var upstreams []string
	for _, need := range s.Needs {
		upstreams = append(upstreams, fmt.Sprintf("${%s.host}:${%[1]s.port}", need))
	}
	env := map[string]string{
		"SERVICE_NAME": "${" + alias + ".host}", "PORT": "${" + alias + ".port}", "UPSTREAMS": strings.Join(upstreams, " "),
		"API_KEY": "${secret.api_key}", "HEALTH": "detailed",
	}
	files := maps.Clone(stockFiles())
	files[noticesFile] = "${" + alias + ".noise}"
	maps.Copy(env, s.Env)
	maps.Copy(files, s.Files)
	s.Env, s.Files, s.Command = env, files, []string{"/app/server"}
	if s.Check == "" && s.CheckCommand == nil {
		s.CheckCommand = []string{"/app/check"}
	}
	return s
}

var stockDisks = []docker.Disk{{Path: "/srv/data", KiB: 1024, Inodes: 64}, {Path: "/srv/snapshot", KiB: 1024, Inodes: 64, ReadOnly: true}}
