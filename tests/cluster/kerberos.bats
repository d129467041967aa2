#!/usr/bin/env bats
# A cluster with a KDC, access control, and all three levels of protection on offer.
load helpers

setup() {
    name_table
    export KRB5CCNAME=FILE:$WORK/tickets KRB5_CLIENT_KTNAME=$WORK/no.keytab
    mount_store
    mkdir "$TABLE" "$ROW"
    echo v >"$ROW/cf:a"
}

mount_guest() { mount_other -o "writable,principal=guest,keytab=$CLUSTER_DIR/guest.keytab"; }

@test "each level of protection carries large values and TTLs" {
    head -c 3000000 /dev/urandom >"$WORK/value"
    for level in authentication integrity privacy; do
        site "hbase.rpc.protection=$level" >"$WORK/site.xml"
        mount_other "${STORE_OPTIONS[@]}" -o "site=$WORK/site.xml"
        cp "$WORK/value" "$OTHER_ROW/cf:$level"
        setfattr -n user.ttl -v 1h "$OTHER_ROW/cf:$level"
        cmp "$WORK/value" "$OTHER_ROW/cf:$level"
        (($(attribute ttl "$ROW/cf:$level") > 3000))
        timeout 60 "$CELLFS" unmount "$OTHER"
    done
    [[ ! -e $WORK/tickets ]]
}

@test "the user's ticket is taken without being asked for, and its absence is named" {
    refused "kinit" "$CELLFS_CLUSTER"
    kinit -kt "$CLUSTER_DIR/admin.keytab" admin
    refused "server_principal=" "$CELLFS_CLUSTER" -o server_principal=nobody/_HOST
    mount_other
    assert_equal "$(cat "$OTHER_ROW/cf:a")" v
}

@test "a mount outlives its first ticket" {
    sed 's/^\[libdefaults\]/&\nticket_lifetime = 2s/' "$KRB5_CONFIG" >"$WORK/krb5.conf"
    KRB5_CONFIG=$WORK/krb5.conf mount_other "${STORE_OPTIONS[@]}"
    KRB5_CONFIG=$WORK/krb5.conf kinit -kt "$CLUSTER_DIR/admin.keytab" admin
    expired() { ! klist -s; }
    wait_until expired
    # So far that mount has spoken only to the master, so these need new connections.
    echo w >"$OTHER_ROW/cf:a"
    ctl "$OTHER_TABLE" flush
    assert_equal "$(values "$OTHER_ROW/cf:a")" "w v"
}

@test "a user does what the cluster grants, and hears of the rest at open" {
    mkdir "$TABLE-secret"
    ctl "$TABLE-secret" "put r, cf:a, v"
    peer "grant $NAME guest R"
    mount_guest
    wait_until grep -qs v "$OTHER_ROW/cf:a"
    assert_equal "$(listing "$OTHER_TABLE") $(cat "$OTHER_TABLE/.scan/where=cf:a=v/count")" "r 1"
    assert_equal "$(cat "$OTHER_TABLE/.scan/rows.csv")" "$(cat "$TABLE/.scan/rows.csv")"
    assert_fails "Permission denied" put "$OTHER_ROW/cf:a" w
    assert_fails "Permission denied" rm "$OTHER_ROW/cf:a"
    assert_fails "Permission denied" cat "$OTHER_TABLE-secret/r/cf:a"
    assert_fails "Permission denied" mkdir "$OTHER_TABLE-new"
}

@test "a server is recognised by its number too, and a registry under the master's principal" {
    local port=$((CLUSTER_PORT + 4))
    timeout 60 "$CELLFS" mount "hbase+rpc://127.0.0.1:$((CLUSTER_PORT + 3))" "$OTHER" "${CREDENTIALS[@]}"
    assert_equal "$(cat "$OTHER_ROW/cf:a")" v
    timeout 60 "$CELLFS" unmount "$OTHER"
    site hbase.unsafe.client.kerberos.hostname.disable.reversedns=true >"$WORK/site.xml"
    refused hbase/127.0.0.1 "hbase+rpc://127.0.0.1:$((CLUSTER_PORT + 3))" "${CREDENTIALS[@]}" -o "site=$WORK/site.xml"

    # This standby has a principal of its own. The active master has the region servers', so it then refuses.
    cluster start master2 -Dhbase.master.kerberos.principal=master/_HOST@CELLFS.TEST \
        "-Dhbase.master.keytab.file=$CLUSTER_DIR/master.keytab"
    until grep -qs "Another master is the active" "$CLUSTER_DIR/logs/master2"; do cluster pid master2 && sleep 0.2; done
    site hbase.master.kerberos.principal=master/_HOST >"$WORK/site.xml"
    run ! "$CELLFS" mount "hbase+rpc://127.0.0.1:$port" "$OTHER" "${CREDENTIALS[@]}" -o "site=$WORK/site.xml"
    cluster kill master2
    assert_contains "$output" "localhost:$((CLUSTER_PORT + 3)): "
}

@test "a user with a grant on one table finds it, without administering its namespace" {
    local space=n${NAME/-/_}
    ctl "$MNT" "create_namespace '$space'" "create '$space:orders', 'cf'" "create '$space:pay', 'cf'"
    peer "grant $space:orders guest RW"
    mount_guest
    assert_contains "$(listing "$OTHER")" "$space"
    wait_until test -d "$OTHER/$space/orders"
    assert_equal "$(listing "$OTHER/$space")" orders
    mkdir "$OTHER/$space/orders/r"
    wait_until put "$OTHER/$space/orders/r/cf:a" v 2>/dev/null
    assert_equal "$(cat "$MNT/$space/orders/r/cf:a")" v
}

@test "a grant on a family or a column allows just that, and what cannot be known is refused" {
    ctl "$TABLE" "alter 'one', 'other'" "put r, one:mine, old, 2000" "put r, one:theirs, v" "put r, other:a, v" \
        "put r, cf:a, w"
    peer "grant $NAME guest RW one mine" "grant $NAME guest RW cf"
    mount_guest
    wait_until put "$OTHER_ROW/cf:b" v 2>/dev/null
    assert_equal "$(listing "$OTHER_ROW")" "cf:a cf:b one:mine"
    printf ' and new' >>"$OTHER_ROW/one:mine"
    assert_equal "$(cat "$ROW/one:mine")" "old and new"
    assert_fails "Permission denied" put "$OTHER_ROW/one:theirs" w
    assert_fails "a grant hides" ctl "$OTHER_TABLE" "deleteall r"

    ctl "$OTHER_TABLE" "put dated, cf:a, v, 1000"
    ctl "$TABLE" "deleteall dated" "put dated, cf:a, v"
    assert_fails "a grant on single columns" ctl "$OTHER_TABLE" "put dated, one:mine, v, 1000"
    rm "$OTHER_ROW/one:mine"
    assert_fails "Permission denied" mv "$OTHER_ROW/cf:a" "$OTHER_ROW/one:mine"
    assert_equal "$(listing "$ROW") $(values "$ROW/cf:a")" "cf:a cf:b one:theirs other:a w v"
}

@test "a grant on one cell outlasts an append, a new TTL and a move" {
    # Only with this setting does HBase look at the grants on cells.
    peer "alter $NAME hbase.security.access.early_out=false" "put $NAME r cf:shared one reader=guest"
    mount_guest
    assert_equal "$(cat "$OTHER_ROW/cf:shared")" one
    printf +two >>"$ROW/cf:shared"
    setfattr -n user.ttl -v 1h "$ROW/cf:shared"
    mv "$ROW/cf:shared" "$ROW/cf:moved"
    assert_equal "$(listing "$OTHER_ROW") $(cat "$OTHER_ROW/cf:moved")" "cf:moved one+two"
}

@test "a long scan asks for no more than the columns that it names" {
    local named all
    { echo row,cf:a,cf:b,cf:c,cf:d && seq -f k%05g,1,2,3,4 10000; } >"$TABLE/.import/rows.csv"
    named=$(received_by cat "$TABLE/.scan/columns=cf:a,cf:b,cf:c/rows.jsonl")
    all=$(received_by cat "$TABLE/.scan/rows.jsonl")
    ((named * 100 < all * 85))
}

@test "a user who cannot see the schema keeps the data model all the same" {
    ctl "$TABLE" "alter {NAME => 'one'}, {NAME => 'two', VERSIONS => 2}"
    peer "grant $NAME guest RW"
    mount_guest
    wait_until put "$OTHER_ROW/cf:a" 1 2>/dev/null
    assert_fails "Permission denied" cat "$OTHER_TABLE/.schema"
    echo 2 >>"$OTHER_ROW/cf:a"
    assert_equal "$(values "$ROW/cf:a")" "12 1 v"

    ctl "$OTHER_TABLE" "put r, one:put, 1" "put r, one:imported, 1" "put r, cf:kept, 1" "put r, two:a, 1" "put r, two:b, 1"
    ctl "$OTHER_TABLE" "put r, "{one:put,cf:kept,two:a,two:b}", 2, {TTL => 6000}" "put r, two:a, 3"
    printf 'row,two:b\nr,3\n' >"$OTHER_TABLE/.import/rows.csv"
    printf 'row,imported\nr,2\n' >"$WORK/rows.csv"
    "$CELLFS" import "$OTHER_TABLE" family=one ttl=1s "$WORK/rows.csv"
    wait_until holds "$ROW/cf:kept" 1
    wait_until holds "$ROW/two:b" 3
    wait_until is_gone "$ROW/one:imported"
    is_gone "$ROW/one:put"
    holds "$ROW/two:a" 3

    echo '{"cf:json":"v"}' >"$OTHER_ROW/.json"
    holds "$ROW/cf:json" v
    assert_fails "family=" "$CELLFS" import "$OTHER_TABLE" "$WORK/rows.csv"
    printf 'row,cf:a,none:a\ns,v,\nt,v,v\n' >"$WORK/rows.csv"
    assert_fails none "$CELLFS" import "$OTHER_TABLE" "$WORK/rows.csv"
    printf 'row\tcolumn\ttimestamp\tvalue\texpires\ns\tone:a\t2\tv\t\ns\tone:a\t1\tv\t\n' >"$WORK/dump.tsv"
    assert_fails "C or A" "$CELLFS" import "$OTHER_TABLE" "$WORK/dump.tsv"
    assert_equal "$(listing "$TABLE")" r
}
