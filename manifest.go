// Package thymus holds the files that OpenEnv's tools expect at the root of the repository, so that
// the binary can serve them.
package thymus

import _ "embed"

// Manifest is openenv.yaml.
//
//go:embed openenv.yaml
var Manifest []byte
