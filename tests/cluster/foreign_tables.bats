#!/usr/bin/env bats
# Tables that HBase's Java client made, with settings that cellfs would not choose.
load helpers

setup() {
    name_table
    mount_store
}

@test "flushed values of a MOB family are matched, measured and changed like any others" {
    local long
    long=$(printf %0300d 7)
    peer "create $NAME f VERSIONS=3 IS_MOB=true MOB_THRESHOLD=2" "put $NAME other f:a unlike" \
        "put $NAME r f:"{a,log,moved,brief}" x$long"
    ctl "$TABLE" flush
    assert_equal "$(cat "$TABLE/.scan/where=f:a=x${long:0:9}/count") $(cat "$TABLE/.scan/where=f:a=unlike/keys")" "0 other"
    assert_equal "$(cat "$TABLE/.scan/where=f:a>=x/keys")" r
    assert_equal "$(cat "$TABLE/.scan/filter=ValueFilter(=,'binaryprefix:x0')/keys")" r
    assert_equal "$(find "$ROW" -type f -printf '%s\n' | uniq)" 301

    printf ! >>"$ROW/f:log"
    mv "$ROW/f:moved" "$ROW/f:there"
    setfattr -n user.ttl -v 1h "$ROW/f:brief"
    ctl "$TABLE" "check_and_put other, f:a, unlike, changed" flush
    assert_equal "$(cat "$ROW"/f:{log,there,brief} "$TABLE/other/f:a")" "x$long!x${long}x${long}changed"
    (($(attribute ttl "$ROW/f:brief") > 3000))
}

@test "no change loses a version where deleted versions count" {
    peer "create $NAME kept VERSIONS=3 KEEP_DELETED_CELLS=TRUE new VERSIONS=3 NEW_VERSION_BEHAVIOR=true"
    for family in kept new; do
        ctl "$TABLE" "put r, $family:"{ttl,moved}", "{"1, 1000","2, 2000","3, 3000"}
        setfattr -n user.ttl -v 1h "$ROW/$family:ttl"
        mv "$ROW/$family:moved" "$ROW/$family:away"
        mv "$ROW/$family:away" "$ROW/$family:moved"
    done
    ctl "$TABLE" "put r, kept:future, v, 400000000000"{1..3} "deleteall r, kept:future" "put r, kept:future, now"
    ctl "$TABLE" flush major_compact
    for cell in "$ROW"/{kept,new}:{ttl,moved}; do assert_equal "$(values "$cell")" "3 2 1"; done
    assert_equal "$(values "$ROW/kept:future")" now
    assert_fails KEEP_DELETED_CELLS ctl "$TABLE" "put r, kept:future, old, 500"
}

@test "under NEW_VERSION_BEHAVIOR rm removes a cell that lies under an older delete, and an empty qualifier is refused" {
    peer "create $NAME f NEW_VERSION_BEHAVIOR=true" "delete $NAME r" "put $NAME r f:a v at=1000" "put $NAME r f:b v"
    rm "$ROW/f:a"
    assert_fails "not supported" put "$ROW/f:" v
    assert_contains "$(last_error)" NEW_VERSION_BEHAVIOR
    assert_equal "$(peer "scan $NAME")" "r f:b v"
}

@test "a read that would hang a server with NEW_VERSION_BEHAVIOR and a ROWCOL bloom filter is refused" {
    peer "create $NAME f NEW_VERSION_BEHAVIOR=true BLOOMFILTER=ROWCOL" "put $NAME r f:b v"
    assert_fails "not supported" cat "$TABLE/.scan/columns=f:a/rows.csv"
    assert_contains "$(last_error)" ROWCOL
    assert_fails "not supported" mv "$ROW/f:b" "$ROW/f:c"
    ctl "$TABLE" flush
    echo w >"$ROW/f:a"
    assert_equal "$(cat "$ROW"/f:{b,a}) $(cat "$TABLE/.scan/count")" "vw 1"
}

@test "an alter changes nothing but what it names" {
    local before
    peer "create $NAME f hbase.hstore.blockingStoreFiles=50 secret=a\\x00b VERSIONS=2 \
BLOOMFILTER=ROWPREFIX_FIXED_LENGTH RowPrefixBloomFilter.prefix_length=2"
    before=$(peer "settings $NAME f" | sort)
    ctl "$TABLE" "alter {NAME => 'f', VERSIONS => 5, CONFIGURATION => {'hbase.hstore.blockingStoreFiles' => 60}}"
    before=${before/VERSIONS=2/VERSIONS=5}
    assert_equal "$(peer "settings $NAME f" | sort)" "${before/Files=50/Files=60}"
    peer "alter $NAME f hbase.hstore.blockingStoreFiles=200"
    assert_contains "$(cat "$TABLE/.schema")" "'hbase.hstore.blockingStoreFiles' => '200'"

    sed "s/$NAME/x$NAME/" "$TABLE/.schema" >"$MNT/.ctl"
    assert_contains "$(peer "settings x$NAME f")" "configuration RowPrefixBloomFilter.prefix_length=2"
    rmdir "$TABLE"
}

@test "a row is found behind the parent of a split that a merge has overtaken" {
    peer "janitor off"
    ctl "$MNT" "create '$NAME', 'f', SPLITS => ['g']"
    ctl "$TABLE" "put h, f:a, v" "split p"
    ctl "$MNT" "merge_region $(regions 1 | head -n 2 | sed "s/.*/'&'/" | paste -sd,)"
    assert_contains "$(cat "$MNT/hbase/meta/.scan/keys")" "$NAME,g,"
    mount_other -o timeout=10s
    assert_equal "$(cat "$OTHER_TABLE/h/f:a") $(cat "$OTHER_TABLE/.scan/reversed/keys")" "v h"
    peer "janitor on"
}
