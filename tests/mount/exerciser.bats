#!/usr/bin/env bats
# A cell behaves as an ordinary file does under random opens, reads, writes, appends and truncations.
# shellcheck disable=SC2034

if [[ -n ${CELLFS_LONG:-} ]]; then OPERATIONS=300000 BATS_TEST_TIMEOUT=7200; else OPERATIONS=2000; fi

load helpers

exercise() { python3 "$BATS_TEST_DIRNAME/exerciser.py" "${CELLFS_SEED:-1}" "$1" "$2" "$ROW/cf:c" "$WORK/plain"; }

@test "small values" {
    exercise $OPERATIONS 20000
    crash_and_remount
    cmp "$ROW/cf:c" "$WORK/plain"
}

# bats test_tags=directory
@test "values that take the way through the workers, and through a temporary file" {
    ctl "$TABLE" "alter {NAME => 'cf', VERSIONS => 1}"
    exercise $((OPERATIONS / 40)) 10000000
    crash_and_remount
    cmp "$ROW/cf:c" "$WORK/plain"
}
