#!/usr/bin/env bash
# Runs the tests of tests/mount on the cluster of with-cluster.sh. Those tagged `directory` check what only a data
# directory promises. Those tagged `bulk` write many rows one by one, and run only under CELLFS_LONG.
set -euo pipefail
cd "$(dirname "$0")/../mount"

tags='!directory,!bulk'
[[ -z ${CELLFS_LONG:-} ]] || tags='!directory'
CELLFS_TEST_STORE=$PWD/../cluster/store.bash BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-1800} exec bats --tap "$@" \
    --filter-tags "$tags" {access,appending,attributes,concurrency,control,copies,directories,entries}.bats \
    {imports,locks,query,scripts,shell,tools,unfinished,writing}.bats \
    ${BUILD:+../install/example.bats}
