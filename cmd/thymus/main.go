// Command thymus trains, qualifies and runs AI incident responders.
package main

import (
	"os"

	"github.com/thymus-ops/thymus/internal/cli"
)

func main() { os.Exit(cli.Main()) }
