#!/usr/bin/env bats
# Scripts that were written for HBase's shell, and the slips that people make in them.

load helpers

shell() { timeout "$BATS_TEST_TIMEOUT" "$CELLFS" shell "$@"; }
script() { printf '%s\n' "$@" | shell "$MNT"; }
tables() { shell "$MNT" -c list | sed '1d;$d' | paste -sd' '; }

@test "a number after a bare value is refused, and both hints work" {
    assert_fails "put all of the value in quotes" shell "$TABLE" -c "put r cf:s HTTP 500"
    assert_fails "put a comma before it" shell "$TABLE" -c "check_and_put r, cf:s, nil, HTTP 500"
    shell "$TABLE" -c "put r cf:s 'HTTP 500'; put r cf:t HTTP, 500; put r cf:u 'v' 7; put r cf:v v 100000000000"
    assert_equal "$(cat "$ROW/cf:s") $(attribute timestamp "$ROW/cf:t") $(attribute timestamp "$ROW/cf:u")" "HTTP 500 500 7"
}

@test "seconds that would arrive expired are refused, and the hint works" {
    ctl "$TABLE" "alter NAME => 'one', TTL => '1h'"
    local now
    now=$(date +%s)
    assert_fails "write ${now}000" script "put t r cf:kept v, $now" "put t r one:a v, $now" "put t r cf:late v"
    assert_fails "write ${now}000" script "put t r cf:b v, {TIMESTAMP => $now, TTL => '1h'}"
    script "put t r one:a v, ${now}000"
    assert_equal "$(listing "$ROW")" "cf:kept one:a"
}

@test "a Ruby call among quoted strings is refused, and other words with dots are text" {
    local call
    for call in Time.now.to_i Date.today i.to_s java.lang.System.currentTimeMillis; do
        assert_fails "$call calls a method, or lacks its quotes" script "put 't', 'r', 'cf:a', $call"
    done
    assert_fails "calls a method" script "scan 't', {STARTROW => Time.now.to_s, LIMIT => 1}"
    script "put 't', 'r', 'cf:a', 'Date.today'" "put t r cf:b README.md" "put 't', 'r', 'cf:c', example.org" \
        "put 't', 'r', 'cf:d', Ann.lee@example.org" "put 't', 'r', 'cf:e', 1.5"
    assert_equal "$(tail -n 1 "$TABLE/.scan/rows.csv")" r,Date.today,README.md,example.org,Ann.lee@example.org,1.5
}

@test "the commands on all tables act only after a yes" {
    script "create x1 f" "create x2 f"
    run -0 script "disable_all 'x.*'" n "is_enabled x1"
    assert_equal "$output" $'x1\nx2\n\nDisable the above 2 tables (y/n)?\ntrue'
    assert_fails "no answer" script "disable_all 'x.*'"
    assert_fails "no answer" script "disable_all 'x.*'" "put t my cf:y y"
    assert_fails "expected y or n" ctl "$MNT" "disable_all 'x.*'" "put t my cf:y y"
    assert_fails "must end its line" script "disable_all 'x.*'; list"
    assert_equal "$(script "is_enabled x1")" true

    echo y | shell "$MNT" -c "disable_all 'x.*'"
    assert_contains "$(script "enable_all 'x2'" $'Yes\r')" "1 tables successfully enabled"
    assert_fails "1 tables not dropped: Table x2 is enabled" script "drop_all 'x.*'" y
    assert_equal "$(tables)" "t x2"
    script "disable_all 'x.*'" y "drop_all 'x.*'" y "drop_all 'x.*'" y "drop_all 'x.*'" "put t r cf:a 1"
    assert_equal "$(tables) $(cat "$ROW/cf:a")" "t 1"
}

@test "a table that is made after the question is not dropped by its answer" {
    local fd
    script "create x1 f" "disable x1"
    exec {fd}>"$MNT/.ctl"
    echo "drop_all 'x.*'" >&"$fd"
    script "create x2 f" "disable x2"
    echo y >&"$fd"
    exec {fd}>&-
    assert_equal "$(tables)" "t x2"
}

@test "exit gives its status, and --keep-going outlives errors" {
    run -3 script "put t r cf:a 1" "exit 3" "put t r cf:never 1"
    run -0 shell -n "$MNT" -c "exit 0; exit 4"
    assert_fails "at most 255" script "exit 256"
    printf '%s\n' "disable 'none'" "put t r cf:b 2" "put t r no:c 3" "put t r," "cf:d 4" "put 'open" "put t r cf:e 5" \
        "exit 0" "put t r cf:never 1" >"$WORK/script"
    run -1 shell "$MNT" --keep-going "$WORK/script"
    assert_equal "$(grep -c ^ERROR <<<"$output") $(listing "$ROW")" "3 cf:a cf:b cf:d cf:e"
    assert_contains "$output" "(line 6,"
    run -0 shell "$MNT" --keep-going -c list
}

@test "nil stands for the whole row in deleteall" {
    script "put t r cf:a old, 100" "put t r one:b old, 100" "put t r cf:c new" "deleteall 't', 'r', nil, 150"
    assert_equal "$(listing "$ROW")" cf:c
}

@test "a namespace's properties are set and unset, and last" {
    script "create_namespace 'shop', {'a' => '1', 'b' => '2'}" \
        "alter_namespace 'shop', {METHOD => 'set', 'b' => '3', 'c' => '4'}, {METHOD => 'unset', NAME => 'a'}"
    assert_fails "expected {METHOD" script "alter_namespace 'shop', {METHOD => 'set', 'd' => '5'}, {'e' => '6'}"
    assert_fails "Unknown namespace" script "alter_namespace 'none', {METHOD => 'set', 'd' => '5'}"
    remount
    assert_contains "$(script "describe_namespace 'shop'")" "{NAME => 'shop', b => '3', c => '4'}"
}

@test "METADATA takes a label that is named like a setting" {
    script "put t r cf:a old, 100" \
        "alter_async 't', {NAME => 'cf', METADATA => {'ttl' => '1'}}, METADATA => {'readonly' => 'true'}"
    assert_equal "$(script "alter_status 't'")" $'1/1 regions updated.\nDone.'
    remount
    sed "s/'t'/'u'/" "$TABLE/.schema" | shell "$MNT"
    assert_contains "$(cat "$MNT/default/u/.schema")" "'ttl' => '1'"
    put "$ROW/cf:b" new
    assert_equal "$(cat "$ROW/cf:a") $(attribute cf.ttl "$TABLE")" "old forever"
    script "alter 't', METHOD => 'table_att_unset', NAME => 'readonly'"
    [[ $(cat "$TABLE/.schema") != *readonly* ]]
}

@test "whoami names the user, and table_help's examples work" {
    assert_equal "$(script whoami)" "$(id -un) (auth:SIMPLE)"
    script "create users info"
    script table_help | sed -n "s|^  ||; s|MNT|$MNT|p" | tac | sed "s|^cellfs|$CELLFS|" >"$WORK/examples"
    assert_contains "$(bash -e "$WORK/examples")" "value=30"
}

# bats test_tags=directory
@test "a data directory refuses a new ENCRYPTION setting" {
    assert_fails "does not encrypt" script "create 'x', {NAME => 'f', ENCRYPTION => 'AES'}"
    assert_fails "does not encrypt" script "alter 't', {NAME => 'cf', METADATA => {'ENCRYPTION' => 'AES'}}"
    assert_fails "Invalid argument" setfattr -n user.cf.encryption -v AES "$TABLE"
    assert_equal "$(tables) $(grep -c ENCRYPTION "$TABLE/.schema")" "t 0"
}
