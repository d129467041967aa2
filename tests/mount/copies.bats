#!/usr/bin/env bats
# Tables on their way out: `cellfs copy`, compressed exports, and keys as arguments.

load helpers

cellfs() { timeout "$BATS_TEST_TIMEOUT" "$CELLFS" "$@"; }

# A table's schema without its name.
definition() { cut -d, -f2- "$1/.schema"; }

assert_same_table() {
    assert_equal "$(definition "$2")" "$(definition "$1")"
    diff <(cat "$1/.scan/cells.tsv") <(cat "$2/.scan/cells.tsv")
}

fill_table() {
    ctl "$TABLE" "put r cf:c old, 1000" 'put r cf:c "new\n"' 'put "\x00/\xFF" "one:\t" "=\xFE"' "put r cf:empty ''" \
        "put r cf:brief v, {TTL => '1h'}" "alter {NAME => 'one', TTL => '1d'}, METADATA => {'owner' => \"it's us\"}"
}

@test "a copy has the schema, regions, versions and expiries of its source" {
    ctl "$MNT" "disable 't'" "drop 't'" "create 't', {NAME => 'cf', VERSIONS => 10}, 'one', SPLITS => ['g', '\\xFF']"
    fill_table
    run -0 cellfs copy "$TABLE" "$MNT/default/twin/"
    assert_equal "$output" "copied 2 rows"
    assert_same_table "$TABLE" "$MNT/default/twin"
    assert_equal "$(version_count "$MNT/default/twin/r/cf:c") $(attribute one.ttl "$MNT/default/twin")" "2 86400"
}

@test "a read-only table goes to a data directory and back" {
    fill_table
    ctl "$TABLE" "alter READONLY => true"
    cellfs mount "$WORK/other-data" "$WORK/other"
    assert_fails "make the namespace first" cellfs copy "$TABLE" "$WORK/other/shop/t"
    mkdir "$WORK/other/shop"
    cellfs copy "$TABLE" "$WORK/other/shop/t"
    (cd "$MNT/default" && cellfs copy "$WORK/other/shop/t" back)
    assert_same_table "$TABLE" "$MNT/default/back"
    assert_fails "Read-only" put "$MNT/default/back/r/cf:c" v
}

@test "an empty table is copied, and a wrong place is refused" {
    run -0 cellfs copy "$TABLE" "$MNT/default/empty"
    assert_equal "$output" "copied 0 rows"
    assert_fails "exists already" cellfs copy "$TABLE" "$MNT/default/empty"
    assert_fails "no place for a table" cellfs copy "$TABLE" "$WORK/t"
    assert_fails "no place for a table" cellfs copy "$TABLE" "$ROW/t"
    assert_fails "not a table's directory" cellfs copy "$WORK" "$MNT/default/new"
    run -1 cellfs copy "$TABLE" "$MNT/default/a b"
    run -2 cellfs copy "$TABLE"
    assert_equal "$(listing "$MNT/default")" "empty t"
}

# The source's daemon is stopped in the middle of the copy, so the signal cannot come too late.
@test "an interrupted copy leaves no table" {
    cellfs mount "$WORK/other-data" "$WORK/other"
    mkdir "$WORK/other/default/big"
    seq -f "k%06g,$(printf %0400d 0)" 200000 | cellfs import "$WORK/other/default/big" header=row,v format=csv -
    local source copier status=0
    source=$(MNT=$WORK/other status_value pid)
    "$CELLFS" copy "$WORK/other/default/big" "$MNT/default/part" &
    copier=$!
    until [[ -d $MNT/default/part ]]; do kill -0 $copier; done
    kill -STOP "$source"
    kill -TERM $copier
    kill -CONT "$source"
    wait $copier || status=$?
    assert_equal "$status $(listing "$MNT/default")" "143 t"
}

@test "export compresses when the name or the format ends in .gz" {
    seq -f k%06g,1 100000 | cellfs import "$TABLE" header=row,cf:n format=csv -
    cellfs export "$TABLE" "$WORK/a.csv.gz"
    cellfs export "$TABLE" "$WORK/cells.tsv.GZ"
    cellfs export "$TABLE" format=keys "$WORK/keys.gz"
    cellfs export "$TABLE" format=jsonl.gz - >"$WORK/piped"
    local pair
    for pair in a.csv.gz:rows.csv cells.tsv.GZ:cells.tsv keys.gz:keys piped:rows.jsonl; do
        gzip -t <"$WORK/${pair%:*}"
        cmp <(gzip -d <"$WORK/${pair%:*}") <(cat "$TABLE/.scan/${pair#*:}")
    done
    run -2 cellfs export "$TABLE" "$WORK/a.gz"
    assert_fails "No space left" cellfs export "$TABLE" format=csv.gz /dev/full
}

@test "unescape --quote makes arguments of the keys of a query" {
    local key
    for key in '.a/b' 'x\x00\xFF\n' '\#{1}; truncate' "it's \\\"" '\\x41' nil; do
        ctl "$TABLE" "put \"$key\" cf:old yes"
    done
    ctl "$TABLE" "put A cf:old no"
    cellfs unescape --quote <"$TABLE/.scan/where=cf:old=yes/keys" | sed 's/^/deleteall /' >"$TABLE/.ctl"
    assert_equal "$(cat "$TABLE/.scan/keys")" A
}
