package compose

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// project writes files to a folder, and works there.
func project(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// everything returns the notes and the files, or the error.
func everything(t *testing.T, o Options) string {
	t.Helper()
	o.Files = []string{"compose.yaml"}
	stack, err := Read(t.Context(), o)
	var drafts []Draft
	if err == nil {
		drafts, err = stack.Drafts()
	}
	if err != nil {
		return "error: " + err.Error()
	}
	text := strings.Join(stack.Notes, "\n") + "\n"
	for _, d := range drafts {
		text += string(d.File)
	}
	return text
}

func holds(t *testing.T, text string, want bool, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) != want {
			t.Errorf("holding %q must be %t:\n%.2500s", part, want, text)
		}
	}
}

func TestTheCopyHasNothingOfTheHosts(t *testing.T) {
	project(t, map[string]string{"conf/a.conf": "listed", "conf/sub/b.conf": "nested", "other.conf": "unlisted", "private": "linked", "compose.yaml": `
name: shop
services:
  Web.1:
    build: .
    container_name: front
    privileged: true
    pid: host
    network_mode: host
    cap_add: [SYS_ADMIN]
    devices: [/dev/fuse]
    labels: {io.thymus.lab: x}
    volumes: ["/var/run/docker.sock:/var/run/docker.sock", "./conf:/etc/web/", "./other.conf:/other", "/proc:/proc/host", "theirs:/data"]
    depends_on: {migrate: {condition: service_completed_successfully}}
  migrate: {image: tool, ports: ["80:80"], volumes: ["theirs:/data"]}
  debug: {image: tool, profiles: [debug]}
volumes:
  theirs: {external: true}
`})
	if err := os.Symlink("../private", "conf/link"); err != nil {
		t.Fatal(err)
	}
	text := everything(t, Options{Copy: []string{"conf"}})
	holds(t, text, true, "Web.1: left out cap_add, devices, labels, network_mode, pid, privileged", "migrate: left out ports", "left out the mount at /var/run/docker.sock",
		"left out the mount at /other; if it is configuration, give --copy", "debug is left out", "link is no plain file", "/data is a new, empty one",
		"/etc/web/a.conf: listed", "/etc/web/sub/b.conf: nested", "id: shop.web-1.paused", "state: finished", "- Web.1\n    - front", "pull: false")
	holds(t, text, false, "unlisted", "linked", "migrate.stopped")
	holds(t, everything(t, Options{Copy: []string{"private"}}), true, "error: --copy private: no service mounts it")
	holds(t, everything(t, Options{Without: []string{"migrate"}}), false, "error", "migrate:")
}

func TestSecretsAreReplacedWhereverTheyStand(t *testing.T) {
	t.Setenv("FROM_SHELL", "CANARY-shell-1")
	project(t, map[string]string{
		".env": "\ufeffDB_PW=CANARYa\r\nINNOCENT='CANARY#b/2@'\r\nLONG=CANARYcorrecthorse\r\nUNUSED_TOKEN=CANARYc\r\nTAG=16.2-alpine\r\nODD=CANARYd\r\nMODEL=large-v3-turbo\r\n",
		"app.env": "STRIPE_KEY=CANARY_e\nLANG=en_US.UTF-8\nAWS_SECRET_ACCESS_KEY=/CANARYj\nKEY=CANARYk\nSLACK_WEBHOOK_URL=https://h/CANARYl\n" +
			"DSN=postgres://u:CANARY/m@db/x\nFEED=https://h/?a=1&key=CANARYn\nTOKEN_EXPIRY=3600\nDJANGO_SETTINGS_MODULE=config.settings\nALLOWED_HOSTS=localhost,127.0.0.1\n",
		"gone.env": "GONE_PASSWORD=CANARYo\n", "token": "CANARY in a file\n",
		"app.conf": "requirepass CANARYf\nuser = CANARYc\nalso CANARY in a file\nproxy_pass http://db;\ntoken: true\nport ${db.port}\nALTER ROLE x PASSWORD 'CANARYg';\n" +
			"secret_key_base: CANARYp\n\"encryption_key\": \"CANARYq\"\nServer=db;Pwd=CANARYr;\n<password>CANARYs</password>\nadd_header X-Api-Key CANARYt;\n" +
			"user app on >CANARYu ~*\nshared CANARYo\nssl_certificate_key /etc/key.pem;\npassword_encryption = md5\nproxy_set_header Host $host;\n" +
			"\"password\" => \"CANARYv\",\nrequirepass \"one CANARYw\"\npassword: two CANARYx # old\ndefine('DB_PASSWORD', 'CANARYy');\n" +
			"<property name=\"password\" value=\"CANARYz\"/>\nAuthorization \"Basic CANARYaa==\";\nsecret: |\n  CANARYab\ndb:5432:*:app:CANARYac\n",
		"compose.yaml": `
services:
  db:
    image: postgres:${TAG}
    environment: {POSTGRES_PASSWORD: postgres, POSTGRES_USER: postgres, ALLOW_EMPTY_PASSWORD: "yes"}
    command: [postgres, --password, postgres]
  app:
    image: app
    env_file: app.env
    environment:
      URL: postgres://postgres:postgres@db/x
      ENCODED: redis://:CANARY%23b%2F2%40@db
      INLINE: amqp://guest:CANARYh@db
      ODD: ${ODD}
      SENTRY: https://CANARY08ad@sentry/1
      MYSQL: app:CANARYae@tcp(db:3306)/x
      NET: Server=db;Uid=a;Pwd=CANARYaf;
      FLASK_APP: app:create_app
      WORD: correct
      ODD_PW: "first;CANARYai"
      ODD_DSN: "Server=db;Pwd=first;CANARYai"
      LAZY_PW: lazy_pw
      LAZY_DSN: http://x?password=lazy_pw
      MODEL: ${MODEL}
    command: [serve, "${DB_PW}", "${INNOCENT}", "x${LONG}x", "${FROM_SHELL}", CANARYh, CANARYf, --masterauth, correct CANARYag, "${TAG}", redis-cli, -a, CANARYah]
    healthcheck: {test: "curl -u me:CANARYi db"}
    volumes: [./app.conf:/app.conf]
    secrets: [token]
  gone: {image: gone, env_file: gone.env}
secrets:
  token: {file: ./token}
`})
	text := everything(t, Options{Copy: []string{"app.conf"}, Secret: []string{"ODD"}, Keep: []string{"MODEL"}, Without: []string{"gone"}})
	holds(t, text, false, "CANARY", "error")
	holds(t, text, true, "image: postgres:16.2-alpine", "POSTGRES_USER: postgres", "- postgres\n    - --password\n    - ${secret.postgres_password}",
		"postgres://postgres:${secret.postgres_password}@db/x", "redis://:${secret.innocent}@db", "/run/secrets/token: ${secret.token}", "also ${secret.token}",
		"proxy_pass http://db;", "token: true", "${db.port}", "LANG: en_US.UTF-8", "MODEL: large-v3-turbo",
		`"password" => "${secret.`, "@tcp(db:3306)/x", "Server=db;Uid=a;Pwd=${secret.net};", "} # old", "Pwd=${secret.odd_pw}\n", "x?password=${secret.lazy_pw}\n",
		"/etc/key.pem;", "= md5", "Host $host;", "copied as they are: ALLOWED_HOSTS, ALLOW_EMPTY_PASSWORD, DJANGO_SETTINGS_MODULE, FLASK_APP, LANG, MODEL, POSTGRES_USER, TAG, TOKEN_EXPIRY, WORD;")
	holds(t, everything(t, Options{Secret: []string{"ODDD"}}), true, `no variable "ODDD"`)
}

func TestAnErrorQuotesNoSecret(t *testing.T) {
	const plain = "services: {a: {image: a}}"
	for i, files := range []map[string]string{
		{".env": "PASSWORD='CANARY", "compose.yaml": plain},
		{".env": "PASSWORD@CANARY", "compose.yaml": plain},
		{".env": "PASSWORD=CANARY${", "compose.yaml": plain},
		{".env": "PASSWORD=CANARY", "compose.yaml": "services: {a: {image: a, ports: ['${PASSWORD}']}}"},
		{"compose.yaml": "services: {a: {image: a, environment: {PASSWORD: *CANARY}}}"},
		{"a.env": `PASSWORD="CANARY`, "compose.yaml": "services: {a: {image: a, env_file: a.env}}"},
		{"compose.yaml": "services: {a: {image: a, environment: {PASSWORD: 'CANARY${'}}}"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			project(t, files)
			text := everything(t, Options{})
			holds(t, text, true, "error: ")
			holds(t, text, false, "CANARY")
		})
	}
}

func TestVariablesWithCRAloneAreRefusedWithTheCause(t *testing.T) {
	for _, file := range []string{".env", "a.env"} {
		files := map[string]string{"a.env": "", "compose.yaml": "services: {a: {image: a, env_file: a.env}}"}
		files[file] = "LANG=en\rPASSWORD=CANARY\r"
		project(t, files)
		text := everything(t, Options{})
		holds(t, text, true, file+" ends lines with CR alone")
		holds(t, text, false, "CANARY")
	}
}
