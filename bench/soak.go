package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/cli"
)

const (
	soakConnections = 10_000
	soakIdle        = time.Minute // the server's limit, so that dead peers come and go
)

// serveCounting is thymus serve, with its number of goroutines kept in a file.
func serveCounting(address, file string) int {
	go func() {
		for range time.Tick(time.Second) {
			if os.WriteFile(file+".part", fmt.Append(nil, runtime.NumGoroutine()), 0o600) == nil {
				_ = os.Rename(file+".part", file) // the reader shows what is missing
			}
		}
	}()
	os.Args = []string{"thymus", "serve", "--addr", address, "--idle-timeout", soakIdle.String()}
	return cli.Main()
}

// A soak checks each reply against the one that an idle server gave.
type soak struct {
	server  *process
	scripts []script
	want    [][]uint64
	hashing maphash.Seed

	replies, wrong, visits atomic.Int64
}

func benchSoak(ctx context.Context) error {
	counts := filepath.Join(os.TempDir(), fmt.Sprint("thymus-soak-", os.Getpid()))
	defer os.Remove(counts)
	server, err := start(ctx, os.Args[0], "-serve-counting", "ADDRESS", counts)
	if err != nil {
		return err
	}
	defer server.stop()
	s := &soak{server: server, hashing: maphash.MakeSeed()}
	if err := s.learn(ctx); err != nil {
		return err
	}
	report := func(when string) {
		_, resident, _ := server.usage()     // a dead server shows as none, and as wrong replies
		goroutines, _ := os.ReadFile(counts) // likewise
		fmt.Printf("  %-8s %5d MiB %6s goroutines %9d replies %7d connections so far %d wrong\n", when, resident>>20, goroutines, s.replies.Load(), s.visits.Load(), s.wrong.Load())
	}
	fmt.Printf("%d connections, of which a twentieth each are slow, dead, malformed and not even HTTP\n", soakConnections)
	soaking, stop := context.WithTimeout(ctx, *soakLength)
	defer stop()
	var clients sync.WaitGroup
	for i := range soakConnections {
		visit := append([]func(context.Context) error{s.slow, s.dead, s.malformed, s.garbled}, s.ordinary)[min(i%20, 4)]
		clients.Go(func() {
			for rest(soaking, 20*time.Second); soaking.Err() == nil; s.visits.Add(1) {
				if err := visit(soaking); err != nil && soaking.Err() == nil && s.wrong.Add(1) <= 10 {
					fmt.Println("  wrong:", err)
				}
			}
		})
	}
	for began, tick := time.Now(), time.Tick(*soakLength/10); time.Since(began) < *soakLength*9/10 && ctx.Err() == nil; {
		<-tick
		report(time.Since(began).Round(time.Second).String())
	}
	clients.Wait()
	time.Sleep(3 * time.Second)
	if report("after"); s.wrong.Load() > 0 {
		return errors.New("some replies were wrong or missing")
	}
	return ctx.Err()
}

// rest waits for up to some time.
func rest(ctx context.Context, longest time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(rand.N(longest)):
	}
}

func (s *soak) learn(ctx context.Context) error {
	c, err := dial(ctx, s.server)
	if err != nil {
		return err
	}
	defer c.close()
	for level := 1; level <= immunoorg.Levels; level++ {
		scripts, err := randomScripts(level, []string{"text", "json"}[level%2])
		if err != nil {
			return err
		}
		for _, whole := range scripts[:32] {
			var hashes []uint64
			for i := range whole {
				if _, err := c.play(whole[i : i+1]); err != nil {
					return err
				}
				hashes = append(hashes, maphash.Bytes(s.hashing, c.reply.Bytes()))
			}
			s.scripts, s.want = append(s.scripts, whole), append(s.want, hashes)
		}
	}
	return nil
}

// episode plays up to some steps on a new connection, through send, and then calls after.
func (s *soak) episode(ctx context.Context, steps int, send func(*client, []byte) error, after func(*client) error) error {
	c, err := dial(ctx, s.server)
	if err != nil {
		return err
	}
	defer c.close()
	defer context.AfterFunc(ctx, c.close)()
	n := rand.N(len(s.scripts))
	for i, message := range s.scripts[n][:min(steps, len(s.scripts[n]))] {
		if err := send(c, message); err != nil {
			return err
		}
		reply, err := s.read(c)
		if err != nil {
			return err
		}
		if maphash.Bytes(s.hashing, reply) != s.want[n][i] {
			return fmt.Errorf("%s got %.200s", message, reply)
		}
		rest(ctx, 6*time.Second)
	}
	return after(c)
}

func (s *soak) read(c *client) ([]byte, error) {
	if err := c.conn.SetReadDeadline(time.Now().Add(3 * soakIdle)); err != nil {
		return nil, err
	}
	_, reply, err := c.conn.ReadMessage()
	s.replies.Add(1)
	return reply, err
}

func plainly(c *client, message []byte) error {
	return c.conn.WriteMessage(websocket.TextMessage, message)
}

func leave(*client) error { return nil }

func (s *soak) ordinary(ctx context.Context) error {
	return s.episode(ctx, 1+rand.N(300), plainly, leave)
}

// slow sends each frame in scraps, and is late to read.
func (s *soak) slow(ctx context.Context) error {
	return s.episode(ctx, 20, func(c *client, message []byte) error {
		// A text frame with a 16-bit length, and a mask of zeros.
		frame := append([]byte{0x81, 0x80 | 126, byte(len(message) >> 8), byte(len(message)), 0, 0, 0, 0}, message...)
		for scrap := range slices.Chunk(frame, 16) {
			if _, err := c.conn.NetConn().Write(scrap); err != nil {
				return err
			}
			rest(ctx, 2*time.Second)
		}
		return nil
	}, leave)
}

// dead falls silent, and must be dropped.
func (s *soak) dead(ctx context.Context) error {
	return s.episode(ctx, 3, plainly, func(c *client) error {
		if reply, err := s.read(c); !websocket.IsCloseError(err, websocket.CloseGoingAway) {
			return fmt.Errorf("a dead peer got %.200q, and %v", reply, err) //nolint:errorlint // it may be nil
		}
		return nil
	})
}

// malformed sends a bad message before each good one, which must change nothing.
func (s *soak) malformed(ctx context.Context) error {
	bad := []string{`{"type":`, `[1]`, `{"type":"step","data":{"action_type":7}}`, `{"type":"reset","data":{"difficulty":9}}`, strings.Repeat("[", 20_000)}
	return s.episode(ctx, 20, func(c *client, message []byte) error {
		if err := plainly(c, []byte(bad[rand.N(len(bad))])); err != nil {
			return err
		}
		if reply, err := s.read(c); !bytes.Contains(reply, []byte(`"type":"error"`)) {
			return fmt.Errorf("a bad message got %.200q, and %v", reply, err) //nolint:errorlint // it may be nil
		}
		return plainly(c, message)
	}, func(c *client) error {
		_, err := c.conn.NetConn().Write([]byte("\xff\xff not a frame"))
		return err
	})
}

// garbled sends part of a request, or none, and must be dropped.
func (s *soak) garbled(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.server.address)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	texts := []string{"", "GET /ws HTTP/1.1\r\nHost: x\r\nUpgr", "POST /reset HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 99\r\n\r\n{", "\x16\x03\x01 junk\r\n\r\n"}
	_, err = io.WriteString(conn, texts[rand.N(len(texts))])
	if err = errors.Join(err, conn.SetReadDeadline(time.Now().Add(3*soakIdle))); err != nil {
		return err
	}
	if said, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) || bytes.HasPrefix(said, []byte("HTTP/1.1 2")) {
		return fmt.Errorf("a garbled request got %.200q, and %v", said, err) //nolint:errorlint // it may be nil
	}
	rest(ctx, 6*time.Second)
	return nil
}
