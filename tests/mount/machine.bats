#!/usr/bin/env bats
# A data directory on a machine that is not ideal: a network filesystem, few descriptors, a wrong clock.

load helpers

# Two views of DATA's parent stand in for two NFS clients. Like NFS, each forwards locks on files and keeps those on
# directories to itself.
share_data() {
    command -v bindfs >/dev/null || skip "bindfs is not installed"
    unmount_store
    mkdir "$WORK/a" "$WORK/b"
    timeout 30 bindfs --enable-lock-forwarding --multithreaded "$DATA" "$WORK/a" 3>&-
    timeout 30 bindfs --enable-lock-forwarding --multithreaded "$DATA" "$WORK/b" 3>&-
}

teardown() {
    local view failed=0
    if [[ -d $WORK/a ]]; then
        ! mountpoint -q "$MNT" || unmount_store || failed=1
        for view in a b; do fusermount3 -uz "$WORK/$view"; done
    fi
    unmount_all && return $failed
}

@test "a store that one machine has mounted is closed to all others" {
    share_data
    DATA=$WORK/a mount_store
    ctl "$TABLE" "put r, cf:c, v"
    assert_fails "another machine" timeout 60 "$CELLFS" mount "$WORK/b" "$WORK/second"
    assert_fails "in use" timeout 60 "$CELLFS" repair "$WORK/b"
    assert_fails "in use" timeout 60 "$CELLFS" check "$WORK/b"
    run ! flock -n "$WORK/a" true # the lock that release 0.1.0 heeds
    unmount_store
    DATA=$WORK/b mount_store
    assert_equal "$(<"$ROW/cf:c")" v
}

@test "a reader on one machine keeps out the writers of another" {
    share_data
    DATA=$WORK/a mount_store -o ro
    assert_fails "in use" timeout 60 "$CELLFS" repair "$WORK/b"
    timeout 60 "$CELLFS" check "$WORK/b"
}

@test "a directory that is refused gets no lock file" {
    mkdir "$WORK/other" "$WORK/perl"
    echo text >"$WORK/other/notes"
    echo lib/Module.pm >"$WORK/perl/MANIFEST"
    for name in other perl; do
        run ! timeout 60 "$CELLFS" mount "$WORK/$name" "$WORK/second"
        run ! timeout 60 "$CELLFS" repair "$WORK/$name"
        run ! timeout 60 "$CELLFS" backup "$MNT" "$WORK/$name"
        is_gone "$WORK/$name/LOCK"
    done
}

@test "a lone copy of the manifest is refused, and can be repaired" {
    unmount_store
    mkdir "$WORK/lone"
    cp "$DATA/MANIFEST.copy" "$WORK/lone/"
    assert_fails "cellfs repair" timeout 60 "$CELLFS" mount "$WORK/lone" "$MNT"
    mount_store
    assert_fails "no backup" timeout 60 "$CELLFS" backup "$MNT" "$WORK/lone"
    unmount_store
    cmp "$DATA/MANIFEST.copy" "$WORK/lone/MANIFEST.copy"
    timeout 60 "$CELLFS" repair "$WORK/lone"
    DATA=$WORK/lone mount_store
    assert_equal "$(listing "$MNT/default")" t
}

@test "more store files than descriptors can be read and written" {
    unmount_store
    (ulimit -n 64 && mount_store)
    for i in {1..80}; do echo "create t$i, cf; put t$i, r, cf:a, v; flush t$i"; done >"$MNT/.ctl"
    assert_equal "$(cat "$MNT"/default/t?*/r/cf:a | wc -c)" 80
    ctl "$TABLE" "put r, cf:c, w" flush major_compact
    timeout 60 "$CELLFS" backup "$MNT" "$WORK/backup"
    assert_equal "$(<"$MNT/.errors")" ""
}

@test "idle store files are closed when descriptors run out" {
    for i in {1..30}; do echo "create t$i, cf; put t$i, r, cf:a, v; flush t$i"; done >"$MNT/.ctl"
    prlimit --pid "$DAEMON_PID" --nofile=32:32
    assert_equal "$(cat "$MNT"/default/t?*/r/cf:a | wc -c)" 30
    ctl "$TABLE" "put r, cf:c, w" flush major_compact
    assert_equal "$(<"$MNT/.errors")" ""
}

@test "TTLs hold when the machine's clock steps either way" {
    ! grep -qa '__[at]san_' "$CELLFS" || skip "faketime cannot be loaded beside a sanitizer"
    set_clock() { echo "$1" >"$WORK/clock.new" && mv "$WORK/clock.new" "$WORK/clock"; }
    unmount_store
    set_clock +0
    LD_PRELOAD=$(faketime -m now printenv LD_PRELOAD) FAKETIME_TIMESTAMP_FILE=$WORK/clock FAKETIME_NO_CACHE=1 \
        FAKETIME_DONT_FAKE_MONOTONIC=1 mount_store
    ctl "$TABLE" "put lasting, cf:c, v, {TTL => '1d'}"
    set_clock +365d
    assert_equal "$(<"$TABLE/.scan/keys")" lasting
    ctl "$TABLE" major_compact
    assert_contains "$(last_error)" "stepped 525600 minutes forward"

    set_clock -1h
    ctl "$TABLE" "put brief, cf:c, v, {TTL => 500}"
    assert_contains "$(last_error)" "60 minutes ahead"
    wait_until is_gone "$TABLE/brief/cf:c"
    assert_equal "$(<"$TABLE/.scan/keys")" lasting
}

@test "the space of deleted large values comes back by itself" {
    put_rows 1000
    head -c 1000000 /dev/urandom >"$WORK/large"
    for i in {1..5}; do cp "$WORK/large" "$TABLE/k000${i}00/cf:large"; done
    ctl "$TABLE" major_compact
    rm "$TABLE"/k000?00/cf:large
    ctl "$TABLE" flush
    is_small() { (($(status_value store_file_bytes) < 100000)); }
    wait_until is_small
}
