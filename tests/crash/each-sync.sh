#!/usr/bin/env bash
# Shows that the crash tests can fail, and that no sync is needless: without any one, a test must fail.
#
# usage: each-sync.sh files            lists the sources that sync
#        each-sync.sh rewrite FILE     prints one of them with syncs that can be left out
#        each-sync.sh test PROGRAM...  leaves out each in turn; the programs are built from those rewritten
set -euo pipefail
engine=$(cd "$(dirname "$0")/../../engine" && pwd)

syncs='descriptor_sync|disk_sync_[a-z]+|wal_sync'
call="^ .*\\b($syncs)\\("

rewrite() {
    echo '#include "tests/crash/droppable.h"'
    echo "#line 1 \"$1\""
    grep -n '' "$1" | sed -E -e "s/^([0-9]+):( .*)\\b($syncs)\\(/\\2DROPPABLE(\"${1##*/}:\\1\", \\3, /" -e t -e 's/^[0-9]+://'
}

# A crash is no finding.
first_to_fail() {
    for program; do
        local status=0
        "$program" >/dev/null 2>&1 || status=$?
        ((status == 0)) && continue
        basename "$program"
        return $((status > 100))
    done
    return 1
}

leave_out_each() {
    local sites site catcher number=0 status=0
    unset CELLFS_LONG
    export CELLFS_CUTS=1 # the fixed histories do the catching
    mapfile -t sites < <(grep -rnE --include='*.c' "$call" "$engine" | cut -d: -f1,2 | sed 's|.*/||' | sort -V)
    echo "1..${#sites[@]}"
    for site in "${sites[@]}"; do
        if catcher=$(CELLFS_DROP=$site first_to_fail "$@"); then
            echo "ok $((++number)) $catcher misses the sync at $site"
        else
            echo "not ok $((++number)) no test misses the sync at $site"
            status=1
        fi
    done
    ((number > 0)) && return $status
}

case $1 in
files) grep -rlE --include='*.c' "$call" "$engine" | sort ;;
rewrite) rewrite "$2" ;;
test) leave_out_each "${@:2}" ;;
esac
