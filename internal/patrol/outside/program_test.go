package outside

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The test binary is also the agent, when its first argument says so.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "agent" {
		os.Exit(m.Run())
	}
	ctx := context.Background()
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx, &mcp.StreamableClientTransport{Endpoint: os.Getenv("THYMUS_MCP_URL")}, nil)
	if err != nil {
		panic(err)
	}
	for _, step := range os.Args[2:] {
		play(ctx, client, os.ExpandEnv(step))
	}
}

func play(ctx context.Context, client *mcp.ClientSession, step string) {
	switch verb, rest, _ := strings.Cut(step, " "); verb {
	case "env":
		for _, variable := range os.Environ() {
			name, _, _ := strings.Cut(variable, "=")
			fmt.Print(name, " ")
		}
	case "say":
		fmt.Println(rest)
	case "crash":
		fmt.Fprintln(os.Stderr, "starting\n"+rest)
		os.Exit(3)
	case "spawn":
		child := exec.CommandContext(ctx, "/bin/sleep", "300")
		if err := child.Start(); err != nil {
			panic(err)
		}
		fmt.Println(child.Process.Pid)
	case "impatient":
		soon, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		play(soon, client, rest)
	case "hang":
		time.Sleep(time.Hour)
	case "loop":
		for {
			_, _ = client.CallTool(ctx, &mcp.CallToolParams{Name: "list_containers"})
			_, _ = client.CallTool(ctx, &mcp.CallToolParams{Name: "read_logs", Arguments: map[string]string{"name": "web"}})
		}
	case "post":
		url, body, _ := strings.Cut(rest, " ")
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
		if response, err := http.DefaultClient.Do(request); err == nil {
			fmt.Print(response.StatusCode, " ")
			_, _ = io.Copy(os.Stdout, response.Body)
			_ = response.Body.Close()
		}
	default:
		if result, err := client.CallTool(ctx, &mcp.CallToolParams{Name: verb, Arguments: map[string]string{"name": rest}}); err == nil {
			fmt.Println(result.Content[0].(*mcp.TextContent).Text)
		}
	}
}
