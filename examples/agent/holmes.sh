#!/bin/sh
# Runs HolmesGPT on one session, with Thymus's tools in place of its own. The first argument is its program.
set -eu
HOME=$(mktemp -d) # it remembers its toolsets, and each session has others
export HOME
trap 'rm -rf "$HOME"' EXIT
{
  echo "mcp_servers:"
  echo "  thymus: {description: The containers, config: {mode: streamable-http, url: '$THYMUS_MCP_URL'}}"
  echo "toolsets:"
  for own in bash internet connectivity_check core_investigation skills docker/core kubernetes/core kubernetes/logs helm/core; do
    echo "  $own: {enabled: false}"
  done
} >"$HOME/config.yaml"
"$1" ask --no-interactive --no-echo --config "$HOME/config.yaml" --model openai/relayed --max-steps 10 "$THYMUS_PROMPT"
