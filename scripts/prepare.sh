#!/usr/bin/env bash
# Builds dist/. A global install from git leaves out the build tools, so they are fetched first.
set -eu
[ -x node_modules/.bin/tsup ] || npm ci --global=false --prefix . --ignore-scripts --include=dev --dry-run=false >&2
node_modules/.bin/tsup --silent >&2
