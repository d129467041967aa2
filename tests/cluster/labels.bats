#!/usr/bin/env bats
# A cluster with visibility labels. MNT is the mount of a user who has the label `secret`, and OTHER that of a user
# who lacks it.
load helpers

setup() {
    name_table
    peer "authorize insider secret" "create $NAME cf VERSIONS=5" "put $NAME r cf:a hidden label=secret" \
        "put $NAME r cf:open v"
    HADOOP_USER_NAME=insider mount_store
    HADOOP_USER_NAME=outsider mount_other "${STORE_OPTIONS[@]}"
    wait_until test -e "$ROW/cf:a"
}

is_untouched() {
    assert_equal "$(peer "scan $NAME" | paste -sd,)" "r cf:a hidden,r cf:open v"
    assert_equal "$(listing "$OTHER_ROW")" cf:open
}

@test "a labelled cell can be read, and every change that would lose the label is refused at once" {
    append() { echo more >>"$1"; }
    assert_equal "$(cat "$ROW/cf:a")" hidden
    assert_fails "not permitted" append "$ROW/cf:a"
    assert_contains "$(last_error)" "visibility label"
    assert_fails "not permitted" put "$ROW/cf:a" new
    assert_fails "not permitted" mv "$ROW/cf:a" "$ROW/cf:b"
    assert_fails "not permitted" mv "$ROW/cf:open" "$ROW/cf:a"
    assert_fails "not permitted" setfattr -n user.ttl -v 1h "$ROW/cf:a"
    assert_fails "not permitted" rm "$ROW/cf:a"
    assert_fails "visibility label" ctl "$TABLE" "deleteall r"
    assert_fails "visibility label" ctl "$TABLE" "put r, cf:a, new" "put s, cf:a, new"
    printf 'row,cf:a\nq,new\nr,new\n' >"$WORK/rows.csv"
    assert_fails "visibility label" "$CELLFS" import "$TABLE" "$WORK/rows.csv"
    printf 'row,cf:a\nq,new\n' >"$WORK/rows.csv"
    assert_fails "visibility label" "$CELLFS" import "$TABLE" sync "$WORK/rows.csv"
    is_untouched
}

@test "a user without the label cannot overwrite the cell, nor drop its table as empty" {
    assert_fails "Permission denied" put "$OTHER_ROW/cf:a" new
    assert_contains "$(tail -n 1 "$OTHER/.errors")" "visibility label"
    is_untouched
    rm "$OTHER_ROW/cf:open"
    rmdir "$OTHER_ROW" || is_gone "$OTHER_ROW"
    assert_fails "not permitted" rmdir "$OTHER_TABLE"
    assert_equal "$(cat "$ROW/cf:a")" hidden
}

@test "a hidden cell or version does not hide the rest of its row" {
    peer "put $NAME r cf:open newer label=secret"
    assert_equal "$(listing "$OTHER_TABLE") $(cat "$OTHER_TABLE/.scan/where=cf:open=v/keys")" "r r"
}

@test "a cell without a label is changed as anywhere, and rm leaves no version of it" {
    ctl "$OTHER_TABLE" "put r, cf:b, "{"1, 1000","2, 2000","3, 3000"} "delete r, cf:b, 2000"
    echo 4 >>"$OTHER_ROW/cf:b"
    assert_equal "$(values "$OTHER_ROW/cf:b")" "34 3 1"
    rm "$OTHER_ROW/cf:b"
    is_untouched
}
