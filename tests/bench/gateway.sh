#!/usr/bin/env bash
# The Thrift gateway's speed on one connection. Prints: work, unit, median, the word "target", the target.
# CELLFS names the program, in a build directory that has the tests; ROWS and ROUNDS set the size.
set -euo pipefail

: "${CELLFS:=$(dirname "$0")/../../build/tools/cellfs}" "${ROWS:=100000}" "${ROUNDS:=5}" "${PORT:=19090}"
load=$(dirname "$CELLFS")/../tests/bench/thrift_load
work=$(mktemp -d)

finish() {
    if mountpoint -q "$work/mnt"; then timeout 60 "$CELLFS" unmount "$work/mnt"; fi
    rm -rf --one-file-system "$work"
}
trap finish EXIT

# measure WORK TITLE UNIT TARGET
measure() {
    local round rates=()
    for ((round = 0; round < ROUNDS; round++)); do
        rates+=("$(timeout 600 "$load" "$PORT" "$1" "$ROWS")")
    done
    printf '%s\t%s\t%s\ttarget\t%s\n' "$2" "$3" \
        "$(printf '%s\n' "${rates[@]}" | sort -n | sed -n "$(((ROUNDS + 1) / 2))p")" "$4"
}

timeout 60 "$CELLFS" mount "$work/data" "$work/mnt" -o "thrift=$PORT"
timeout 60 "$CELLFS" shell "$work/mnt" -c "create 'load', 'f'" >/dev/null

measure batch-put "thrift batched put" cells/s 1000000
measure batch-get "thrift batched get" cells/s 1000000
measure scan "thrift scan" cells/s 1000000
measure get "thrift single get" calls/s 30000
measure put "thrift single put" calls/s 30000
