#!/usr/bin/env bash
# Runs agent-loop from this checkout, installing and building first if need be. The current folder stays the workspace.
set -eu

if ! command -v node >/dev/null; then
  echo "agent.sh needs Node.js 20.19 or newer: https://nodejs.org" >&2
  exit 2
fi

self=${BASH_SOURCE[0]}
[ -L "$self" ] && self=$(readlink -f "$self")
root=$(CDPATH='' cd "$(dirname "$self")" && pwd)
# Written when every other file of a build is in place.
stamp=$root/dist/NOTICES.txt

stale() {
  [ ! -f "$stamp" ] ||
    [ -n "$(cd "$root" && find src package.json package-lock.json tsup.config.ts -newer "$stamp" -print -quit)" ]
}

build() {
  cd "$root"
  # Parallel jobs on a fresh clone take turns. The lock goes with the process, so it cannot go stale.
  if command -v flock >/dev/null; then flock 9; fi
  stale || return 0
  if [ ! -x node_modules/.bin/tsup ] || [ package-lock.json -nt node_modules/.package-lock.json ]; then
    echo "agent.sh: installing dependencies"
    npm ci --include=dev --ignore-scripts --loglevel=error || return
  fi
  node_modules/.bin/tsup --silent --no-dts
}

if stale && ! (build) 9<"$root/package.json" </dev/null >&2; then
  echo "agent.sh: could not install or build in $root" >&2
  exit 2
fi

if [ -f "$root/.env" ]; then
  exec node --require "$root/scripts/load-env.cjs" -- "$root/dist/cli.cjs" "$@"
fi
exec node -- "$root/dist/cli.cjs" "$@"
