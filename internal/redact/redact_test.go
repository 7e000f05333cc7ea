package redact

import (
	"slices"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/docker"
)

func TestShapes(t *testing.T) {
	for text, want := range map[string]string{
		`postgres://u:x@db/app`: `postgres://u:#@db/app`, `redis://:p@ss@cache:6379`: `redis://:#@cache:6379`, `https://ghp_0123456789abcdef@host/`: `https://#@host/`,
		`password="a b" next`: `password=# next`, `GITHUB_TOKEN=x; run`: `GITHUB_TOKEN=#; run`, `{"api_key": "k", "n": 1}`: `{"api_key": #, "n": 1}`,
		`redis-server --requirepass hunter2 --port 1`: `redis-server --requirepass # --port 1`, `Authorization: Bearer abc.def.ghi`: `Authorization: Bearer #`,
		"-----BEGIN RSA PRIVATE KEY-----\nAAAA\n-----END RSA": "-----BEGIN RSA PRIVATE KEY-----#-----END RSA", "-----BEGIN PRIVATE KEY-----\ncut sho": "-----BEGIN PRIVATE KEY-----#",
		// These hold no secret.
		`http://db-${run_token}:8080/`: "", `PASSWORD=$DB_PASSWORD`: "", `password authentication failed for user "app"`: "", `tokens: 5, passed: 3`: "", `git@host:repo`: "",
	} {
		if want == "" {
			want = text
		}
		if got := (Masker{}).Mask(text); got != strings.ReplaceAll(want, "#", Mark) {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestKnownSecretsAreMaskedInAnyWords(t *testing.T) {
	m := For([]docker.Container{{Name: "orders-db-0123456789ab"}, {
		Env: []string{
			"DB_PASSWORD=first secret", "STRIPE_KEY=second", "URL=mysql://app:thi%21rd@db/", "INNOCENT=4fourth4fourth4fourth", "TLS_KEY=fifth\nsixth",
			"DB_HOST=orders-db-0123456789ab", "PATH=/usr/local/go1.26/bin", "MODE=production", "USE_TOKEN=1", "SECRET_KEY_BASE=tenth", "DB_PASSWORD_FILE=/run/db",
		},
		Command: []string{"serve", "--password", "seventh one"}, Labels: map[string]string{"app.token": "eighth"},
		Healthcheck: &docker.Healthcheck{Exec: "check --api-key=ninth"},
	}})
	for _, secret := range []string{"first secret", "first+secret", "second", "thi%21rd", "thi!rd", "4fourth4fourth4fourth", "sixth", "seventh one", "eighth", "ninth", "tenth"} {
		if got := m.Mask("<" + secret + ">"); got != "<"+Mark+">" {
			t.Errorf("%s: got %s", secret, got)
		}
	}
	if plain := "1 /run/db production orders-db-0123456789ab /usr/local/go1.26/bin"; m.Mask(plain) != plain {
		t.Error(m.Mask(plain))
	}
}

func FuzzMask(f *testing.F) {
	f.Add("ss://a:", "@b password=")
	f.Fuzz(func(t *testing.T, before, after string) {
		for _, pattern := range append(slices.Clone(shapes), secretPart) {
			if pattern.MatchString(before+after) && !mayHoldSecret(before+after) {
				t.Errorf("the hints miss what %s finds", pattern)
			}
		}
		const secret = "Zq7-canary-Xw9"
		if got := For([]docker.Container{{Env: []string{"TOKEN=" + secret, "A_KEY=" + before}}}).Mask(before + secret + after); strings.Contains(got, secret) {
			t.Errorf("%q", got)
		}
	})
}

func TestEscapesInJSONHideNoSecret(t *testing.T) {
	m := For([]docker.Container{{Env: []string{`DB_PASSWORD=hünter"2`}}})
	if got := m.JSON([]byte(`{"a": ["is h\u00fcnter\"2"], "b": "password=\"x\"", "n": 1.0}`)); string(got) != `{"a": ["is [masked]"], "b": "password=\"x\"", "n": 1.0}` {
		t.Errorf("%s", got)
	}
}

func TestPasswordsInWellKnownCommands(t *testing.T) {
	for _, command := range []string{"curl -sf -u admin:hunter2 http://db", "mysqladmin ping -h db -phunter2", "redis-cli -h db -a hunter2 ping", "sshpass -p hunter2 ssh db"} {
		words := strings.Fields(command)
		if got := strings.Join(For([]docker.Container{{Command: words}}).Arguments(words), " "); got != strings.Replace(command, "hunter2", Mark, 1) {
			t.Error(got)
		}
	}
	const innocent = "mysql -p db; mkdir -p/tmp; gosu -u 1000:1000"
	if got := (Masker{}).Mask(innocent); got != innocent {
		t.Error(got)
	}
}
