#!/usr/bin/env bash
# commands.sh [ROWS]: lines a second for the commands that scripts repeat, through .ctl and through the shell.
set -euo pipefail

rows=${1:-1000000}
: "${CELLFS:=$(dirname "$0")/../../build/tools/cellfs}"
work=$(mktemp -d)
mnt=$work/mnt
trap 'timeout 60 "$CELLFS" unmount "$mnt" && rm -rf "$work"' EXIT
timeout 60 "$CELLFS" mount "$work/data" "$mnt"

shell() { timeout 600 "$CELLFS" shell "$mnt" "$@"; }
to_ctl() { timeout 600 cat "$1" >"$mnt/.ctl"; }

# lines FORMAT: the format once for each row, with the row's number, in a scattered order.
lines() {
    awk -v rows="$rows" -v format="$1\n" \
        'BEGIN { for (i = 0; i < rows; i++) printf format, i * 7919 % rows, i }' >"$work/script"
}

# measure NAME COMMAND...
measure() {
    local start=${EPOCHREALTIME/[.,]/}
    "${@:2}" >/dev/null
    printf '%-24s %10d a second\n' "$1" $((rows * 1000000 / (${EPOCHREALTIME/[.,]/} - start)))
}

shell -c "create 'a', 'f'; create 'b', 'f'" >/dev/null
lines "put 'a', 'row%09d', 'f:q', 'value %d'"
measure "put through .ctl" to_ctl "$work/script"
lines "put 'b', 'row%09d', 'f:q', 'value %d'"
measure "put through the shell" shell "$work/script"
measure "scan, in rows" shell -c "scan 'b'"
measure "count, in rows" shell -c "count 'b'"
lines "get 'b', 'row%09d'"
measure "get" shell "$work/script"
lines "add 'b', 'row%09d', 'f:n'"
measure "add" shell "$work/script"
lines "deleteall 'b', 'row%09d'"
measure "deleteall" shell "$work/script"
