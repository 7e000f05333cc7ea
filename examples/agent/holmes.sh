#!/bin/sh
# Runs HolmesGPT on one session, with Thymus's tools in place of its own. The first argument is the path of its program.
set -eu
HOME=$(mktemp -d) # it remembers its toolsets, and each session has others
export HOME
trap 'rm -rf "$HOME"' EXIT
{
  echo "mcp_servers:"
  echo "  thymus: {description: The containers, config: {mode: streamable-http, url: '$THYMUS_MCP_URL'}}"
  echo "toolsets:"
  for own in bash internet connectivity_check core_investigation skills kubernetes/kube-prometheus-stack; do
    echo "  $own: {enabled: false}"
  done
} >"$HOME/config.yaml"
# With nothing on its path, it finds neither docker nor kubectl.
PATH=$HOME "$1" ask --no-interactive --no-echo --config "$HOME/config.yaml" --model openai/relayed --max-steps 10 "$THYMUS_PROMPT"
