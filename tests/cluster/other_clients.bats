#!/usr/bin/env bats
# HBase's Java client, and HappyBase through HBase's gateway, on tables that they made with their defaults.
load helpers

setup() {
    name_table
    mount_store
}

# happybase PYTHON: runs it with `connection` and `table`.
happybase() {
    "$BATS_TEST_DIRNAME/../interop/python.sh" -c "import happybase
connection = happybase.Connection('127.0.0.1', $((CLUSTER_PORT + 9)))
table = connection.table('$NAME')
$1"
}

@test "the Java client and the mount read each other's writes" {
    peer "create $NAME f" "put $NAME r f:text hello" "put $NAME a\\x2F\\x00 f:\\xFF \\x00\\xFF" \
        "put $NAME r f:brief soon 600000" "incr $NAME r f:n 5" "put $NAME gone f:a old" "delete $NAME gone"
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
