#!/usr/bin/env bats
# cellfs backup, and what it refuses.
# shellcheck disable=SC2016

load helpers

back_up() { timeout 60 "$CELLFS" backup "$MNT" "${1:-$WORK/backup}"; }

# in_backup COMMAND...: runs it while the backup is mounted on COPY.
in_backup() {
    COPY=$WORK/copy
    timeout 60 "$CELLFS" mount "$WORK/backup" "$COPY" && "$@" && timeout 60 "$CELLFS" unmount "$COPY"
}

copy_is_true() {
    local versions=default/t/.scan/versions=10/cells.tsv
    diff "$COPY/$versions" "$MNT/$versions" && (($(wc -l <"$COPY/$versions") > 1))
}

# fill DIRECTORY TEXT: one more store file, whose size does not depend on the text's letters.
fill() { ctl "$1" "put 't', 'r', 'cf:c', '$2', 5" "flush 't'" >/dev/null; }

@test "a backup has what is in files, in memory and in snapshots" {
    put_rows 3000
    ctl "$MNT" "flush 't'" "split 't', 'k001500'" "snapshot 't', 's'" "deleteall 't', 'k000007'"
    echo fresh >"$ROW/cf:c"
    back_up "$WORK/new/parent/backup"
    mv "$WORK/new/parent/backup" "$WORK"
    in_backup copy_is_true
    in_backup eval 'ctl "$COPY" "clone_snapshot s u" && assert_equal "$(<"$COPY/default/u/.scan/count")" 3000'
}

@test "a second backup copies only what is new, and drops what is gone" {
    put_rows 3000
    ctl "$MNT" "flush 't'"
    assert_contains "$(back_up)" "copied 1 file"
    assert_contains "$(back_up)" "copied 0 file"
    echo fresh >"$ROW/cf:c"
    [[ $(back_up) == *"copied 1 file"*"kept 1 "* ]]
    in_backup copy_is_true
    ctl "$MNT" "major_compact 't'"
    back_up
    assert_equal "$(find "$WORK/backup" -name '*.cells' | wc -l)" 1
    in_backup copy_is_true
}

@test "a second backup keeps each of several files with the same content" {
    for table in a b c d e; do ctl "$MNT" "create $table cf" "put $table r cf:c same, 5" "flush $table"; done
    assert_contains "$(back_up)" "copied 5 file"
    [[ $(back_up) == *"copied 0 file"*"kept 5 "* ]]
    in_backup eval 'assert_equal "$(cat "$COPY"/default/[a-e]/r/cf:c)" samesamesamesamesame'
}

@test "a backup that was written to is never replaced" {
    back_up
    in_backup eval 'ctl "$COPY" "put t r cf:logged mine"'
    assert_fails "written to" back_up
    in_backup eval 'assert_equal "$(cat "$COPY/default/t/r/cf:logged")" mine'
}

@test "a store restored from an older backup is not confused with its other future" {
    back_up
    cp -a "$WORK/backup" "$WORK/restored"
    fill "$MNT" first
    back_up
    unmount_store
    DATA=$WORK/restored mount_store
    fill "$MNT" other
    back_up
    in_backup copy_is_true
}

@test "a backup that has lost a file or its manifest is made whole" {
    fill "$MNT" value
    back_up
    rm "$WORK"/backup/*.cells
    back_up
    in_backup copy_is_true
    rm "$WORK/backup/MANIFEST"
    back_up
    in_backup copy_is_true
}

@test "a read-only mount is backed up, its log included, and stays untouched" {
    echo v >"$ROW/cf:c"
    remount -o ro
    before=$(cksum "$DATA"/*)
    back_up
    assert_equal "$(cksum "$DATA"/*)" "$before"
    in_backup copy_is_true
}

@test "a backup taken among writes holds one moment" {
    ctl "$MNT" "create 'u', {NAME => 'cf'}"
    seq 1000000 | awk '{ printf "put t r cf:n %d\nput u r cf:n %d\n", $1, $1 }
        $1 % 5000 == 0 { print "flush u" }' >"$MNT/.ctl" &
    writer=$!
    wait_until test -e "$MNT/default/u/r/cf:n"
    in_step() { (($(<"$COPY/default/t/r/cf:n") - $(<"$COPY/default/u/r/cf:n") >> 1 == 0)); }
    for _ in 1 2 3; do
        back_up
        in_backup in_step
    done
    kill $writer || true
    wait $writer || true
}

@test "a damaged store does not replace a sound backup" {
    fill "$MNT" first
    back_up
    before=$(cksum "$WORK"/backup/*)
    fill "$MNT" second
    files=("$DATA"/*.cells)
    printf X | dd of="${files[1]}" bs=1 seek=12 conv=notrunc status=none
    assert_fails "cellfs repair" back_up
    assert_equal "$(cksum "$WORK"/backup/*)" "$before"
}

@test "a directory that is something else is refused untouched" {
    mkdir "$WORK/documents"
    echo precious >"$WORK/documents/file"
    assert_fails "is no backup" back_up "$WORK/documents"
    assert_equal "$(listing "$WORK/documents")" file
    assert_fails "Not a directory" back_up "$WORK/documents/file"
    assert_fails "lies in the store" back_up "$DATA"
    assert_fails "lies in the store" back_up "$MNT/default/copy"
    assert_fails ExportSnapshot back_up hbase://localhost
    assert_fails "give its mount point" "$CELLFS" backup "$DATA" "$WORK/backup"

    back_up
    in_backup assert_fails "in use" back_up
    unmount_store
    original=$DATA
    DATA=$WORK/backup mount_store
    assert_fails "holds a store" back_up "$original"
    unmount_store
    DATA=$WORK/other mount_store
    assert_fails "another store" back_up
}

@test "a link in the directory leads the daemon to no other file" {
    mkdir "$WORK/backup"
    echo precious >"$WORK/victim"
    ln -s "$WORK/victim" "$WORK/backup/MANIFEST.new"
    assert_fails "symbolic links" back_up
    assert_equal "$(<"$WORK/victim")" precious
}

@test "no other user makes the daemon write a backup, not even the files' owner" {
    ((EUID == 0)) || skip "only root can act as other users"
    chmod a+x "$BATS_RUN_TMPDIR"
    remount -o allow_other,uid=61001
    cp "$CELLFS" "$WORK/cellfs"
    assert_fails "only root" setpriv --reuid 61001 --regid 61001 --clear-groups \
        "$WORK/cellfs" backup "$MNT" "$WORK/backup"
    is_gone "$WORK/backup"
}

@test "a backup that is copied over its store is refused, since the log would redo what came after" {
    echo good >"$ROW/cf:c"
    back_up
    echo bad >"$ROW/cf:c"
    unmount_store
    cp -a "$WORK/backup/." "$DATA"
    assert_fails "empty directory" mount_store
    assert_fails "empty directory" "$CELLFS" check "$DATA"
}

@test "a backup's manifest does not make the store's own files look needless" {
    echo old >"$ROW/cf:c"
    back_up
    ctl "$MNT" "put t r cf:c new" "flush t" "put t r cf:d precious" "flush t"
    unmount_store
    rm -f "$DATA"/*.log
    local file=("$DATA"/*.cells)
    cp "$WORK"/backup/MANIFEST* "$DATA"
    assert_fails "cellfs repair" mount_store
    "$CELLFS" repair "$DATA" || true
    assert_contains "$("$CELLFS" dump "$DATA/damaged-1/${file[-1]##*/}")" precious
}
