#!/usr/bin/env bats
# Ordinary programs must get the same results on a mount as in an ordinary directory. readers.txt lists the ways of
# reading a file, and jobs.sh the jobs that also write. The last tests cover what cellfs(5) promises instead where a
# mount differs on purpose. CELLFS_LONG runs every reader on every large file and under every kind of daemon.
# shellcheck disable=SC2016

if [[ -n ${CELLFS_LONG:-} ]]; then BATS_TEST_TIMEOUT=7200; else : "${BATS_TEST_TIMEOUT:=900}"; fi
load ../mount/helpers
load helpers

@test "every reader gets the same from cells and generated files" {
    fill_table 2000
    seq 20000 >"$ROW/cf:text"
    printf 'no newline' >"$ROW/cf:short"
    : >"$ROW/cf:empty"
    run ! mkdir "$ROW/deeper" # This puts a line into .errors.
    keep_copies "$ROW"/{cf:text,cf:short,cf:empty,.json} "$ROW"/.versions/cf:text/* "$MNT"/{.help,.errors} \
        "$TABLE"/{.schema,.regions} "$TABLE"/.scan/{.help,keys,count,rows.csv,rows.tsv,rows.jsonl,cells.tsv} \
        "$TABLE/.scan/prefix=none/keys"
    compare_readers stream copy answer by-name
}

@test "every reader of CSV gets the same from a scan and from a cell" {
    fill_table 2000
    cp "$WORK/rows.csv" "$TABLE/k000001/one:rows.csv"
    keep_copies "$TABLE/.scan/columns=cf/rows.csv" "$TABLE/k000001/one:rows.csv"
    compare_readers csv
}

@test "every copy of .status is whole" {
    keep_copies "$MNT/.status"
    compare_readers stream copy --ignore-numbers
}

@test "every reader that reads to the end gets all of a stream" {
    fill_table 5000
    keep_copy "$TABLE/.scan/stream/rows.csv" "$WORK/rows.csv"
    compare_readers stream
}

@test "every reader gets one whole version while a writer is at work" {
    start_writer 20000 9000 "$ROW"/{one:v,.json} "$TABLE"/.scan/rows.csv
    compare_readers stream copy answer --rounds "$((LONG ? 100 : 5))"
    stop_writer
}

@test "the other outputs are whole too while a writer is at work" {
    fill_table 500
    ctl "$TABLE" "put r one:v first, 1000" "put other one:v always"
    WRITTEN=$ROW/.versions/one:v/1000 start_writer 20000 9000 \
        "$TABLE"/.scan/{rows.tsv,rows.jsonl,cells.tsv,where=one:v~^a/{keys,count}}
    compare_readers stream copy answer --picked --rounds "$((LONG ? 30 : 2))"
    stop_writer
}

# bats test_tags=large
@test "readers get all of the largest cell and of an output of over 100 MB" {
    fill_table 10500 10000
    keep_copy "$TABLE/.scan/rows.csv" "$WORK/rows.csv"
    compare_readers stream copy answer by-name csv --picked
    head -c "$LARGEST_CELL" "$WORK/rows.csv" >"$ROW/one:v"
    keep_copies "$ROW/one:v"
    compare_readers stream copy answer by-name --picked
}

# bats test_tags=large
@test "readers get one whole version of a large file while a writer is at work" {
    local outputs=() i
    if ((LONG)); then
        for i in {1..13}; do text 8000000 x >"$ROW/one:$i"; done
        outputs=("$ROW/.json" "$TABLE"/.scan/rows.{csv,jsonl})
    fi
    start_writer $((LONG ? LARGEST_CELL : 3000000)) 2000000 "$ROW/one:v" "${outputs[@]}"
    compare_readers stream copy answer --picked --rounds 3
    stop_writer
}

@test "every copier can make a cell and replace it" {
    text 300000 a >"$WORK/long"
    text 100 b >"$WORK/short"
    keep_copy "$ROW/one:v" "$WORK/long"
    keep_copy "$ROW/one:v" "$WORK/short"
    compare_readers stream copy --write
}

@test "every job does the same in a row as in an ordinary directory" {
    compare_jobs
    check_differences
}

@test "the same holds under allow_other" {
    restart_daemon env -- -o allow_other
    compare_briefly
    check_differences
}

@test "the same holds for a root daemon without CAP_SYS_PTRACE" {
    restart_daemon setpriv --bounding-set -sys_ptrace --inh-caps -sys_ptrace --
    compare_briefly
    check_differences
}

# Such a daemon cannot see its callers, so it cannot tell who was killed or whose reply is whose.
@test "the same holds for a daemon in its own pid namespace" {
    restart_daemon unshare --pid --fork --kill-child --
    compare_briefly
    a_value_in_the_making_is_hidden
}

@test "SIGTERM loses no value that echo has written" {
    local round
    for ((round = 0; round < (LONG ? 100 : 8); round++)); do
        bash -c 'for ((i = 1; ; i++)); do echo $i >"$0" || break; echo $i; done' "$ROW/one:n" >"$WORK/written" 2>&- 3>&- &
        wait_until test -s "$WORK/written"
        kill "$DAEMON_PID"
        wait $!
        wait_until has_ended "$DAEMON_PID"
        mount_store
        assert_equal "$(<"$ROW/one:n")" "$(tail -n 1 "$WORK/written")"
        rm "$WORK/written"
    done
}

# bats test_tags=directory
@test "the log of a running service survives a crash of the daemon" {
    bash -c 'echo one; echo two; touch "$0"; exec sleep 60' "$WORK/written" >>"$ROW/cf:log" 3>&- &
    wait_until test -e "$WORK/written"
    crash_and_remount
    kill $!
    assert_equal "$(<"$ROW/cf:log")" $'one\ntwo'
}

@test "appending and adding keep a cell's TTL" {
    ctl "$TABLE" "put r cf:log first" "add r cf:n 1"
    setfattr -n user.ttl -v 1h "$ROW"
    echo second >>"$ROW/cf:log"
    ctl "$TABLE" "add r cf:n 1"
    [[ "$(attribute ttl "$ROW/cf:log") $(attribute ttl "$ROW/cf:n")" == 3[0-9][0-9][0-9]\ 3[0-9][0-9][0-9] ]]
}
