#!/usr/bin/env bats
# HBase's Java client, and HappyBase through HBase's gateway, on tables that they made with their defaults.
load helpers

setup() {
    name_table
    mount_store
}

# happybase PYTHON [PORT]: runs it with `connection` and `table`, by default on HBase's gateway.
happybase() {
    cluster pid thrift >/dev/null || cluster start thrift >/dev/null
    "$BATS_TEST_DIRNAME/../interop/python.sh" -c "import happybase
connection = happybase.Connection('127.0.0.1', ${2:-$((CLUSTER_PORT + 9))})
table = connection.table('$NAME')
$1"
}

@test "the Java client and the mount read each other's writes" {
    peer "create $NAME f" "put $NAME r f:text hello" "put $NAME a\\x2F\\x00 f:\\xFF \\x00\\xFF" \
        "put $NAME r f:brief soon ttl=600000" "incr $NAME r f:n 5" "put $NAME gone f:a old" "delete $NAME gone"
    assert_equal "$(listing "$TABLE")" 'a\x2F\x00 r'
    assert_equal "$(cat "$ROW/f:text") $(attribute counter "$ROW/f:n")" "hello 5"
    cmp "$TABLE/a\\x2F\\x00/f:\\xFF" <(printf '\0\377')
    (($(attribute ttl "$ROW/f:brief") > 500))
    assert_contains "$(cat "$TABLE/.schema")" "COMPRESSION => 'NONE'"

    printf ' you' >>"$ROW/f:text"
    rm "$ROW/f:brief"
    ctl "$TABLE" "incr r, f:n, 2" "put gone, f:a, new" "put r, f:ours, first"
    assert_equal "$(peer "incr $NAME r f:n 1" "append $NAME r f:text !" "put $NAME r f:ours second" "scan $NAME")" \
        'a/\x00 f:\xFF \x00\xFF
gone f:a new
r f:n \x00\x00\x00\x00\x00\x00\x00\x08
r f:ours second
r f:text hello you!'
}

@test "HappyBase and the mount read each other's writes" {
    happybase "connection.create_table('$NAME', {'f': {}})
table.put(b'r', {b'f:a': b'one'}, timestamp=10)
table.put(b'r', {b'f:a': b'two'})"
    assert_equal "$(values "$ROW/f:a")" "two one"
    printf three >"$ROW/f:a"
    printf 'row,f:b\ns,imported\n' >"$TABLE/.import/rows.csv"
    assert_equal "$(happybase "print(table.cells(b'r', b'f:a'), table.row(b's'))")" \
        "[b'three', b'two', b'one'] {b'f:b': b'imported'}"
}

@test "the mount's own gateway and status page serve a cluster" {
    local thrift=$((CLUSTER_PORT + 27)) web=$((CLUSTER_PORT + 28))
    mount_other -o "writable,thrift=$thrift,web=$web"
    assert_equal "$(happybase "connection.create_table('$NAME', {'f': {}})
with table.batch() as batch:
    for n in range(500):
        batch.put(b'k%03d' % n, {b'f:a': b'%d' % n, b'f:b': b'x'})
    batch.delete(b'k007', [b'f:b'])
table.delete(b'k000')
print(table.counter_inc(b'r', b'f:n', 5), table.row(b'k007'), connection.is_table_enabled('$NAME'),
      [key for key, _ in table.scan(filter=b\"ValueFilter(=, 'binary:42')\")],
      [key for key, _ in table.scan(row_start=b'k002', reverse=True)])" $thrift)" \
        "5 {b'f:a': b'7'} True [b'k042'] [b'k002', b'k001']"
    assert_equal "$(happybase "print(sum(1 for _ in table.scan()), table.counter_get(b'r', b'f:n'))")" "500 5"
    page() { curl -fsS --noproxy '*' "http://127.0.0.1:$web/$1"; }
    assert_contains "$(page status.json)" "localhost:$((CLUSTER_PORT + 6))"
    assert_contains "$(page tables.json)" "$(tail -n 1 "$TABLE/.regions" | cut -f 1)"
    assert_contains "$(page metrics)" "live_servers 2"
}
