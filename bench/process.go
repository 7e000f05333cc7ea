package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A process is a server that bench started on loopback.
type process struct {
	address string
	cmd     *exec.Cmd
}

// start runs a command whose arguments name ADDRESS or PORT, and waits until it listens.
func start(ctx context.Context, command ...string) (*process, error) {
	free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &process{address: free.Addr().String()}
	if err := free.Close(); err != nil {
		return nil, err
	}
	fill := strings.NewReplacer("ADDRESS", p.address, "PORT", strings.TrimPrefix(p.address, "127.0.0.1:"))
	p.cmd = exec.CommandContext(ctx, command[0])
	for _, argument := range command[1:] {
		p.cmd.Args = append(p.cmd.Args, fill.Replace(argument))
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	for range 1200 {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.address); err == nil {
			return p, conn.Close()
		}
		time.Sleep(100 * time.Millisecond)
	}
	p.stop()
	return nil, fmt.Errorf("%s did not start listening", p.cmd)
}

// buildThymus returns a binary in a folder that the caller removes.
func buildThymus(ctx context.Context) (binary, dir string, err error) {
	if dir, err = os.MkdirTemp("", "thymus-bench"); err != nil {
		return "", "", err
	}
	binary = filepath.Join(dir, "thymus")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "./cmd/thymus").CombinedOutput(); err != nil {
		return "", dir, fmt.Errorf("build: %w: %s", err, out)
	}
	return binary, dir, nil
}

func startThymus(ctx context.Context) (*process, error) {
	binary, dir, err := buildThymus(ctx)
	defer func() { _ = os.RemoveAll(dir) }() // the running process keeps its file
	if err != nil {
		return nil, err
	}
	return start(ctx, binary, "serve", "--addr", "ADDRESS")
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait() // it reports the kill
}

// usage returns the process's CPU time, kernel included, and its resident bytes.
func (p *process) usage() (cpu time.Duration, resident int, err error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
	if err != nil {
		return 0, 0, err
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	var numbers [3]int
	for i, field := range [...]int{11, 12, 21} { // utime, stime and rss
		if numbers[i], err = strconv.Atoi(fields[field]); err != nil {
			return 0, 0, err
		}
	}
	return time.Duration(numbers[0]+numbers[1]) * 10 * time.Millisecond, numbers[2] * os.Getpagesize(), nil
}
