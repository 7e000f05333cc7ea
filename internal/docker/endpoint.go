package docker

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/docker/go-connections/tlsconfig"
	"github.com/moby/moby/client"
)

type endpoint struct {
	host, foundBy string
	options       []client.Opt
}

// findEndpoint follows the docker command's order: a named context, DOCKER_HOST, DOCKER_CONTEXT, the
// current context, and the default socket.
func findEndpoint(name string) (endpoint, error) {
	host := os.Getenv(client.EnvOverrideHost)
	if name == "" && host == "" {
		if name = os.Getenv("DOCKER_CONTEXT"); name == "" {
			var config struct{ CurrentContext string }
			if err := readJSON(filepath.Join(configDir(), "config.json"), &config); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return endpoint{}, fmt.Errorf("read Docker's configuration: %w", err)
			}
			name = config.CurrentContext
		}
	}
	switch {
	case name != "" && name != "default":
		return contextEndpoint(name)
	case host != "":
		return newEndpoint(host, "from DOCKER_HOST", client.WithTLSClientConfigFromEnv())
	}
	return newEndpoint(client.DefaultDockerHost, "the default")
}

func configDir() string {
	if dir := os.Getenv("DOCKER_CONFIG"); dir != "" {
		return dir
	}
	home, _ := os.UserHomeDir() // without one there is no configuration to find
	return filepath.Join(home, ".docker")
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func contextEndpoint(name string) (endpoint, error) {
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	var meta struct {
		Endpoints struct {
			Docker struct {
				Host          string
				SkipTLSVerify bool
			}
		}
	}
	if err := readJSON(filepath.Join(configDir(), "contexts", "meta", id, "meta.json"), &meta); err != nil {
		return endpoint{}, fmt.Errorf("cannot read the Docker context %q: %w\nList the contexts with: docker context ls", name, err)
	}
	file := func(base string) string {
		path := filepath.Join(configDir(), "contexts", "tls", id, "docker", base)
		if _, err := os.Stat(path); err != nil {
			return ""
		}
		return path
	}
	found, foundBy := meta.Endpoints.Docker, "context "+name
	files := tlsconfig.Options{CAFile: file("ca.pem"), CertFile: file("cert.pem"), KeyFile: file("key.pem"), InsecureSkipVerify: found.SkipTLSVerify, ExclusiveRootPools: true}
	if files.CAFile == "" && files.CertFile == "" && !files.InsecureSkipVerify {
		return newEndpoint(found.Host, foundBy)
	}
	config, err := tlsconfig.Client(files)
	if err != nil {
		return endpoint{}, fmt.Errorf("the Docker context %q: %w", name, err)
	}
	return newEndpoint(found.Host, foundBy, client.WithHTTPClient(&http.Client{Transport: &http.Transport{TLSClientConfig: config}, CheckRedirect: client.CheckRedirect}))
}

func newEndpoint(host, foundBy string, tls ...client.Opt) (endpoint, error) {
	if !strings.HasPrefix(host, "ssh://") {
		return endpoint{host, foundBy, append(tls, client.WithHost(host))}, nil
	}
	if u, err := url.Parse(host); err != nil || u.Hostname() == "" || u.Path != "" {
		return endpoint{}, fmt.Errorf("%q (%s) is not of the form ssh://[USER@]HOST[:PORT]", host, foundBy)
	}
	dial := func(context.Context, string, string) (net.Conn, error) { return dialSSH(host) }
	return endpoint{host, foundBy, []client.Opt{client.WithHost("tcp://" + client.DummyHost), client.WithDialContext(dial)}}, nil
}

// dialSSH reaches a remote engine as the docker command does, through the docker command there.
func dialSSH(destination string) (net.Conn, error) {
	ours, theirs := net.Pipe()
	cmd := exec.Command("ssh", "-T", "-o", "ConnectTimeout=15", "--", destination, "docker", "system", "dial-stdio") //nolint:noctx // it lasts as long as the connection
	cmd.Stdout, cmd.Stderr = theirs, os.Stderr
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	// Either end's closing ends the other, and the client sees any failure as a broken connection.
	go func() {
		_, _ = io.Copy(stdin, theirs)
		_ = stdin.Close()
	}()
	go func() {
		_ = cmd.Wait()
		_ = theirs.Close()
	}()
	return ours, nil
}
