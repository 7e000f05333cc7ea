package tools

import (
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/docker"
)

func TestANameMeansOnlyWhatAContainerCanReach(t *testing.T) {
	on := func(network, name, alias, uses string) docker.Container {
		return docker.Container{ID: name, Name: name, Aliases: []string{alias}, Networks: []string{network}, Env: []string{"URL=tcp://" + uses + ":80"}}
	}
	all := []docker.Container{on("shop", "shop-web-1", "web", "db web"), on("shop", "shop-web-2", "web", "cache"), on("shop", "shop-db-1", "db", ""), on("blog", "blog-db-1", "db", "web")}
	all = append(all, docker.Container{ID: "cut", Name: "shop-cache-1", Aliases: []string{"cache"}, HomeNetwork: "shop"})
	all = append(all, on("shop", "shop-migrate-1", "migrate", ""))
	all[2].Labels = map[string]string{docker.DependsOnLabel: "migrate:service_completed_successfully:false,cache:service_started:false"}
	for i, want := range []string{"shop-db-1", "shop-cache-1", "shop-cache-1", "", ""} {
		if got := strings.Join(NewDirectory(all).References(&all[i]), " "); got != want {
			t.Errorf("%s refers to %q, want %q", all[i].Name, got, want)
		}
	}
}
