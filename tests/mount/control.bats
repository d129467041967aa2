#!/usr/bin/env bats
# .ctl and the files that describe a store, through a mount. What each command means is in the unit tests.

load helpers

# fill N: rows k000001 and up.
fill() { seq "$1" | awk '{ printf "put k%06d cf:n %0100d\n", $1, $1 }' >"$TABLE/.ctl"; }

@test "what a command changes is seen through the files at once" {
    echo old >"$ROW/cf:q"
    for i in {1..20}; do
        printf '%s\n' "put r cf:q $i" "put new$i cf:q 007" >"$TABLE/.ctl"
        assert_equal "$(<"$ROW/cf:q") $(<"$TABLE/new$i/cf:q")" "$i 007"
    done
    echo "deleteall t new1; create_namespace shop; create shop:orders o" >"$MNT/.ctl"
    is_gone "$TABLE/new1"
    [[ -d $MNT/shop/orders ]]
}

@test "a write fails with the errno of its command, and .errors and .ctl give the cause" {
    assert_fails "Invalid argument" put "$MNT/.ctl" "sacn t"
    assert_contains "$(last_error)" "did you mean scan?"
    assert_equal "$(head -n 1 "$MNT/.ctl")" "ERROR: unknown command 'sacn'; did you mean scan? (column 1)"
    assert_fails "No such file" put "$MNT/.ctl" "scan none"
    assert_fails "File exists" put "$MNT/.ctl" "create t f"
    assert_fails "busy" put "$MNT/.ctl" "drop t"
    assert_fails "canceled" put "$TABLE/.ctl" "check_and_put r cf:q old new"
}

@test "a descriptor that only writes runs nothing after a failure" {
    { echo "put r cf:a 1"; echo nonsense || true; echo "put r cf:b 2" || true; } >"$TABLE/.ctl"
    assert_equal "$(listing "$ROW")" cf:a
}

@test "a descriptor that also reads gets its own replies, a line at a time" {
    local fd first second third
    exec {fd}<>"$MNT/.ctl"
    echo list >&"$fd"
    echo "exists other" >"$MNT/.ctl"
    read -r first <&"$fd"
    echo nonsense >&"$fd" || true
    echo "is_enabled t" >&"$fd"
    read -r second <&"$fd"
    read -r third <&"$fd"
    assert_equal "$first, $second, $third" "TABLE, t, 1 row(s)"
    assert_equal "$(cut -c 1-6 <&"$fd" | sed -n '1p;$p')" $'ERROR:\ntrue'
    exec {fd}>&-
}

@test "an unended line runs at close, unless its writer is killed" {
    printf 'put r cf:a 1' >"$TABLE/.ctl"
    assert_equal "$(<"$ROW/cf:a")" 1
    # shellcheck disable=SC2016
    run -137 bash -c 'exec >"$0"; printf "deleteall r "; kill -9 $$' "$TABLE/.ctl"
    assert_equal "$(<"$ROW/cf:a")" 1
}

@test "a line far longer than one write is one command" {
    head -c 3000000 /dev/urandom >"$WORK/value"
    { printf 'put r cf:big "'; od -An -v -tx1 "$WORK/value" | tr -d '\n' | sed 's/ /\\x/g'; echo '"'; } >"$TABLE/.ctl"
    cmp "$WORK/value" "$ROW/cf:big"
}

# bats test_tags=bulk
@test "a long scan is read whole, from its descriptor or as the last reply" {
    fill 50000
    ctl "$TABLE" scan >"$WORK/streamed"
    assert_equal "$(wc -l <"$WORK/streamed") $(tail -n 1 "$WORK/streamed")" "50002 50000 row(s)"
    echo scan >"$TABLE/.ctl"
    cmp "$WORK/streamed" - <"$TABLE/.ctl"
    cmp "$WORK/streamed" - <"$TABLE/.ctl"
}

@test ".schema makes the table again, with the regions that .regions lists" {
    ctl "$TABLE" "alter NAME => cf, TTL => 7d, DURABILITY => FSYNC_WAL" 'split "a\tb"'
    assert_equal "$(cut -f 2,3 "$TABLE/.regions")" $'start\tend\n\ta\\x09b\na\\x09b\t'
    cat "$TABLE/.schema" >"$WORK/schema"
    ctl "$TABLE" disable drop
    cat "$WORK/schema" >"$MNT/.ctl"
    assert_equal "$(<"$TABLE/.schema")" "$(<"$WORK/schema")"
    assert_equal "$(attribute cf.ttl "$TABLE")" 604800
}

@test "SPLITS_FILE is found from the writer's directory" {
    mkdir "$WORK/here"
    cd "$WORK/here"
    printf 'g\np\n' >keys
    echo "create x, f, SPLITS_FILE => 'keys'" >"$MNT/.ctl"
    assert_equal "$(ctl "$MNT" "get_splits x")" $'Total number of splits = 3\ng\np'
    cd "$WORK"
    assert_fails "SPLITS_FILE 'keys': No such file" ctl "$MNT" "create y, f, SPLITS_FILE => 'keys'"
}

@test "SPLITS_FILE may be the keys of a scan in the same mount" {
    fill 3
    timeout 20 "$CELLFS" shell "$MNT" -c "create x, f, SPLITS_FILE => '$TABLE/.scan/keys'"
    assert_contains "$(ctl "$MNT" "get_splits x")" "= 4"
}

@test "a read-only mount answers questions and refuses changes" {
    echo v >"$ROW/cf:q"
    remount -o ro
    assert_contains "$(ctl "$MNT" "get t r")" 'value=v\x0A'
    assert_fails "Read-only" put "$TABLE/.ctl" "deleteall r"
    assert_equal "$(status_value read_only)" true
}

@test "the examples of .help run, and fit a screen" {
    (($(wc -l <"$MNT/.help") <= 24 && $(wc -L <"$MNT/.help") <= 80))
    printf 'row,age\nanna,30\n' >"$WORK/people.csv"
    sed -n 's/^  //p' "$MNT/.help" >"$WORK/examples"
    cd "$MNT"
    HOME=$WORK PATH=${CELLFS%/*}:$PATH bash -e "$WORK/examples" </dev/null
    assert_equal "$(<default/users/alice/cf:visits) $(<default/users/anna/cf:age)" "1 30"
}

@test "one alter cannot both delete a family and add it again" {
    put "$ROW/one:q" v
    assert_fails "second one" ctl "$TABLE" "alter {NAME => 'one', METHOD => 'delete'}, 'one'"
    assert_equal "$(cat "$ROW/one:q")" v
}
