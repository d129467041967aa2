#!/usr/bin/env bats
# Two mounts of one cluster. The clock of the other is five minutes off.
load helpers

# Sanitizers want to be loaded first, which the library that shifts the clock does not let them.
mount_shifted() {
    ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 DONT_FAKE_MONOTONIC=1 FAKETIME=$1 \
        LD_PRELOAD=$(echo /usr/lib/*/faketime/libfaketimeMT.so.1) mount_other -o writable
}

# on_both FUNCTION: runs it twice on each mount at once, with the row and a number.
on_both() {
    local jobs=() job
    "$1" "$ROW" 1 & jobs+=($!)
    "$1" "$ROW" 2 & jobs+=($!)
    "$1" "$OTHER_ROW" 3 & jobs+=($!)
    "$1" "$OTHER_ROW" 4 & jobs+=($!)
    for job in "${jobs[@]}"; do wait "$job"; done
}

@test "each sees the other's writes and deletes at once, stamped by the cluster's clock" {
    for shift in +5m -5m; do
        mount_shifted $shift
        echo keep >"$ROW/cf:keep"
        for i in {1..20}; do
            echo "a$i" >"$ROW/one:x"
            assert_equal "$(cat "$OTHER_ROW/one:x")" "a$i"
            rm "$OTHER_ROW/one:x"
            [[ ! -e $ROW/one:x ]]
            echo "b$i" >"$OTHER_ROW/one:x"
            assert_equal "$(cat "$ROW/one:x")" "b$i"
        done
        before=$(date +%s%3N)
        echo v >"$OTHER_ROW/cf:time$shift"
        stamp=$(attribute timestamp "$ROW/cf:time$shift")
        ((stamp > before - 1000 && stamp <= $(date +%s%3N)))
        timeout 60 "$CELLFS" unmount "$OTHER"
    done
}

@test "appends and counts are exact" {
    mount_shifted +5m
    echo v >"$ROW/cf:keep"
    append_and_count() {
        for i in {1..60}; do
            echo "$2-$i" >>"$1/one:log"
            printf 'add r, one:sum\nincr r, one:binary\n' >"$1/../.ctl"
        done
    }
    on_both append_and_count
    assert_equal "$(sort "$ROW/one:log")" "$(printf '%s\n' {1..4}-{1..60} | sort)"
    assert_equal "$(cat "$OTHER_ROW/one:sum") $(attribute counter "$ROW/one:binary")" "240 240"
}

@test "series of puts that race for the same cells lose no version" {
    mount_shifted +5m
    echo v >"$ROW/cf:keep"
    put_series() { seq 200 | awk -v writer="$2" '{ printf "put k%03d cf:a %d\n", $1, writer }' >"$1/../.ctl"; }
    on_both put_series
    assert_equal "$(grep ^k "$TABLE/.scan/cells.tsv" | cut -f 1,4 | sort)" "$(printf '%s\n' k{001..200}$'\t'{1..4})"
}

@test "of those who create a cell exclusively, exactly one wins" {
    mount_shifted -5m
    echo v >"$ROW/cf:keep"
    take_locks() {
        set -C
        for i in {1..60}; do
            if { echo "$2" >"$1/cf:lock$i"; } 2>/dev/null; then echo "$i $2" >>"$WORK/winners"; fi
        done
    }
    on_both take_locks
    assert_equal "$(sort -n "$WORK/winners")" "$(for i in {1..60}; do echo "$i $(values "$ROW/cf:lock$i")"; done)"
}

@test "a lock that is taken and released at full speed is never hidden from its holder" {
    mount_shifted +5m
    echo v >"$ROW/cf:keep"
    contend() {
        trap - DEBUG
        for _ in {1..400}; do
            echo "check_and_put r, one:lock, nil, $2" 2>/dev/null >"$1/../.ctl" || continue
            echo "$2" >>"$WORK/taken"
            echo "check_and_delete r, one:lock, $2" >"$1/../.ctl" || echo "$2" >>"$WORK/lost"
        done
    }
    on_both contend
    [[ -s $WORK/taken && ! -e $WORK/lost ]]
}

@test "of cells with one timestamp that race for a name, none is lost" {
    mount_shifted +5m
    seq 60 | awk '{ for (i = 1; i <= 4; i++) printf "put r cf:j%d-%d %d, 1000\n", $1, i, i }' >"$TABLE/.ctl"
    move() { mv -n "$1/cf:j$round-$2" "$1/cf:slot$round" || true; }
    for round in {1..60}; do on_both move; done
    assert_equal "$(cat "$ROW"/cf:* | fold -w 1 | sort | uniq -c | xargs)" "60 1 60 2 60 3 60 4"
}

@test "cache= serves what was read, until it runs out or this mount changes it" {
    echo old >"$ROW/cf:a"
    mount_other -o writable,cache=1s
    assert_equal "$(stat -c %s "$OTHER_ROW/cf:a")" 4
    echo longer >"$ROW/cf:a"
    has_size() { [[ $(stat -c %s "$OTHER_ROW/cf:a") == "$1" ]]; }
    wait_until has_size 7
    ctl "$OTHER_TABLE" "put r, cf:a, x"
    has_size 1
}
