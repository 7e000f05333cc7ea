package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/thymus-ops/thymus/internal/testneeds"
)

func manual(t *testing.T) []string {
	pages, _ := filepath.Glob("../../docs/*.md") // the pattern is sound
	if len(pages) == 0 {
		t.Fatal("there is no manual")
	}
	return append(pages, "../../README.md")
}

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	invocation = regexp.MustCompile(`(?:^|\s)(?:go run \./cmd/|thymus )?thymus ([^>;#]*)`)
	// These name a model, a server or a thing of the reader's; act as root; or never end. Their flags are still checked.
	notRun = regexp.MustCompile(`MODEL|--temporal|\b(ID|HASH)\b|^(sudo|docker) |thymus serve|--mode autonomous|my-scenarios|compose\.yaml|thymus-scenarios|completion`)
	// These would take minutes.
	shortened = map[string]string{"audit": " --search=2000 --episodes=200", "evolve": " --generations=2 --sample=50 --episodes=100"}
)

// A command that needs Docker must get as far as looking for it. The tests on Docker go on from there.
func TestTheManualsCommandsRun(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
	for _, page := range manual(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../examples")); err != nil {
				t.Fatal(err)
			}
			run := func(line string) (string, error) {
				cmd := exec.CommandContext(t.Context(), "bash", "-c", "mkdir -p data; "+strings.ReplaceAll(line, "go run ./cmd/thymus", "thymus"))
				cmd.Dir, cmd.Env = dir, append(os.Environ(), "DOCKER_HOST=unix://"+dir+"/none", "THYMUS_DATA="+dir+"/patrol")
				out, err := cmd.CombinedOutput()
				return string(out), err
			}
			if out, err := run("thymus qualify --rehearse basic.hang && thymus token create first"); err != nil {
				t.Fatal(out)
			}
			for n, block := range shellBlock.FindAllStringSubmatch(read(t, page), -1) {
				for line := range strings.Lines(block[1]) {
					command, _, _ := strings.Cut(strings.TrimSpace(line), " # ")
					found := invocation.FindStringSubmatch(command)
					if found == nil {
						continue
					}
					if err := checkUsage(found[1]); err != nil {
						t.Errorf("block %d: %s: %v", n+1, command, err)
					} else if !notRun.MatchString(command) {
						if out, err := run(command + shortened[strings.Fields(found[1])[0]]); err != nil && !strings.Contains(out, "no Docker engine answers") && !strings.Contains(out, "a rehearsal never qualifies") {
							t.Errorf("%s: %v\n%s", command, err, out)
						}
					}
				}
			}
		})
	}
}

func checkUsage(line string) error {
	words, err := shellquote.Split(line)
	if err != nil {
		return err
	}
	root := rootCommand()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	cmd, rest, err := root.Find(words)
	if err == nil {
		err = cmd.ParseFlags(rest)
	}
	if err != nil {
		return err
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	anchorOf := strings.NewReplacer(" ", "-", "`", "", ",", "", "'", "", "/", "", ".", "", ":", "")
	for _, page := range manual(t) {
		for _, link := range regexp.MustCompile(`\]\(([^)#:]*)(#[^)]*)?\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(target)
			found := err == nil && link[2] == ""
			if err == nil && !found {
				for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(read(t, target), -1) {
					found = found || "#"+anchorOf.Replace(strings.ToLower(heading[1])) == link[2]
				}
			}
			if !found {
				t.Errorf("%s: %s", page, link[0])
			}
		}
	}
}

// The stage that compiles needs a registry, so one that is given the binary stands in for it.
func TestTheImageAnswersOnPort8000WithNoArguments(t *testing.T) {
	leavesNoTrace(t)
	engine, dir := testneeds.Docker(t), t.TempDir()
	_, last, _ := strings.Cut(read(t, "../../Dockerfile"), "\nFROM scratch")
	compile := exec.CommandContext(t.Context(), "go", "build", "-o", dir, "../../cmd/thymus")
	compile.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux")
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	last = regexp.MustCompile(`--from=build \S+`).ReplaceAllString(last, "thymus")
	if err := os.WriteFile(filepath.Join(dir, "Dockerfile"), []byte("FROM scratch"+last), 0o600); err != nil {
		t.Fatal(err)
	}
	const image = "thymus-test:server"
	engine.Do("build", "--quiet", "--tag", image, dir)
	defer engine.Do("rmi", image)
	server := engine.Do("run", "--detach", "--read-only", "--network=none", image)
	defer engine.Do("rm", "--force", server)
	if said := engine.Do("run", "--rm", "--network=container:"+server, engine.Image, "wget", "-qO-", "--retry-connrefused", "http://127.0.0.1:8000/health"); !strings.Contains(said, `"healthy"`) {
		t.Error(said)
	}
}
