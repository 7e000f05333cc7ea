version: "2"

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, forbidigo, gocritic, gocyclo, misspell, nilerr, noctx, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    depguard:
      rules:
        the-simulator-is-a-function:
          files: ["**/immunoorg/*.go", "!$test"]
          list-mode: strict
          allow: [cmp$, errors$, fmt$, io$, iter$, maps$, math$, math/bits$, slices$, strconv$, strings$, unicode$, github.com/go-faster/jx$]
        the-protocol-knows-no-environment:
          files: ["**/internal/train/openenv/*.go", "!$test"]
          deny:
            - {pkg: github.com/thymus-ops/thymus, desc: "adapt an environment in internal/train/envs"}
        truth-never-reaches-patrol:
          files: ["**/internal/patrol/**"]
          deny:
            - {pkg: github.com/thymus-ops/thymus/internal/qualify, desc: "Patrol must not know that it is in a lab"}
        one-engine-client:
          files: ["!**/internal/docker/**"]
          deny:
            - {pkg: github.com/moby, desc: "reach the engine through internal/docker"}
        temporal-stays-in-the-fleet:
          files: ["!**/internal/fleet/**"]
          deny:
            - {pkg: go.temporal.io, desc: "one machine needs no server"}
        agents-have-only-their-tools:
          files: ["**/internal/patrol/agent/**", "!$test"]
          deny:
            - {pkg: github.com/thymus-ops/thymus/internal/docker, desc: "an agent reads through its tools"}
            - {pkg: github.com/thymus-ops/thymus/internal/patrol/govern, desc: "an agent proposes through its tools"}
        a-score-is-a-function:
          files: ["**/internal/qualify/score/*.go", "!$test"]
          deny:
            - {pkg: github.com/thymus-ops/thymus/internal/docker, desc: "a score comes from the record alone"}
            - {pkg: github.com/thymus-ops/thymus/internal/qualify/lab, desc: "a score comes from the record alone"}
            - {pkg: os, desc: "a score comes from the record alone"}
        players-see-observations-only:
          files: ["**/internal/train/arena/*.go"]
          deny:
            - {pkg: unsafe, desc: "a player must not reach the truth"}
            - {pkg: reflect, desc: "a player must not reach the truth"}
    forbidigo:
      forbid:
        - {pattern: '^fmt\.Print', msg: "write to the command's output"}
    gocyclo:
      min-complexity: 25
    misspell:
      locale: UK
      mode: restricted
    revive:
      rules:
        - name: exported
        - name: package-comments
        - {name: var-naming, arguments: [[IDS]]}
        - name: receiver-naming
        - name: error-strings
        - name: unused-parameter
        - name: indent-error-flow
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: '(^|/)bench/|_test\.go$', linters: [forbidigo]}
      - {path: '_test\.go$', linters: [gocyclo]}
      - {path: '(^|/)immunoorg/.*_test\.go$', text: "dot imports"}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/thymus-ops/thymus]

issues:
  max-same-issues: 0
  max-issues-per-linter: 0
