module github.com/thymus-ops/thymus

go 1.26

require (
	github.com/go-faster/jx v1.2.0
	gonum.org/v1/gonum v0.17.0
)

require (
	github.com/go-faster/errors v0.7.1 // indirect
	github.com/segmentio/asm v1.2.1 // indirect
	golang.org/x/sys v0.26.0 // indirect
)
