#!/usr/bin/env bats
# Damaged files, as a mount and cellfs check, repair and dump show them.

load helpers

ROWS=400
[[ -z ${CELLFS_LONG:-} ]] || export BATS_TEST_TIMEOUT=1800

# Rows k000001 and up in one uncompressed store file, FILE, with the value "value-N-...".
setup() {
    prepare_paths
    mount_store
    ctl "$MNT" "create 't', {NAME => 'cf', COMPRESSION => 'NONE', BLOCKSIZE => 1024}" "create 'other', {NAME => 'cf'}"
    seq $ROWS | awk '{ printf "put k%06d cf:n value-%d-in-a-store-file\n", $1, $1 }' >"$TABLE/.ctl"
    ctl "$MNT" "flush 't'"
    FILE=$(echo "$DATA"/*.cells)
    ctl "$MNT" "put other r cf:c safe"
}

cellfs() { timeout 60 "$CELLFS" "$@"; }

# flip FILE OFFSET [BIT]
flip() {
    local byte
    byte=$(od -An -tu1 -j "$2" -N 1 "$1")
    printf '%b' "\\$(printf %03o $((byte ^ 1 << ${3:-0})))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# spoil FILE TEXT: damages the place where the text is.
spoil() { flip "$1" "$(grep -aboF -m 1 "$2" "$1" | head -n 1 | cut -d: -f1)"; }

# whole_or_eio EXPECTED COMMAND...
whole_or_eio() {
    local said
    if said=$("${@:2}" 2>&1); then
        assert_equal "$said" "$1"
    else
        assert_contains "$said" "Input/output error"
    fi
}

@test "a damaged block is EIO to every kind of read, and its neighbours stay readable" {
    unmount_store
    spoil "$FILE" value-200-
    mount_store
    for command in "cat $TABLE/k000200/cf:n" "stat $TABLE/k000200" "ls $TABLE" "cat $TABLE/.scan/rows.csv" \
        "cat $TABLE/.scan/reversed/cells.tsv" "cat $TABLE/.scan/count" "cat $TABLE/.scan/start=k000200/limit=1/keys" \
        "mkdir $TABLE/k000200" "rm -r $TABLE/k000200" "mv $TABLE/k000001 $TABLE/k000200"; do
        read -ra words <<<"$command"
        assert_fails "Input/output error" "${words[@]}"
    done
    for command in "get t k000200" "count t" "append t k000200 cf:n x" "major_compact t"; do
        assert_fails "cellfs repair" ctl "$MNT" "$command"
    done
    assert_fails "cellfs repair" cellfs export "$TABLE" "$WORK/out.csv"
    assert_contains "$(last_error)" "${FILE##*/} is damaged"
    assert_equal "$(cat "$TABLE"/k000{100,300}/cf:n)" value-100-in-a-store-filevalue-300-in-a-store-file
    echo new >"$TABLE/k000300/cf:n"
}

@test "wherever a bit flips or the file ends, each cell reads right or as EIO" {
    unmount_store
    cp "$FILE" "$WORK/sound"
    size=$(stat -c %s "$FILE")
    RANDOM=1
    trials=${CELLFS_LONG:+200}
    for ((trial = 0; trial < ${trials:-8}; trial++)); do
        cp "$WORK/sound" "$FILE"
        offset=$((trial % 2 ? RANDOM % size : size - 1 - RANDOM % 2500))
        if ((trial % 4 == 3)); then truncate -s $offset "$FILE"; else flip "$FILE" $offset $((RANDOM % 8)); fi
        assert_fails damaged cellfs check "$DATA"
        mount_store
        mapfile -t cells < <(seq -f "$TABLE/k%06g/cf:n" $ROWS)
        grep -H '' "${cells[@]}" >"$WORK/read" 2>"$WORK/failed" || true
        assert_equal "$(awk -F'[/:-]' '$(NF - 8) != sprintf("k%06d", $(NF - 4)) || !/-in-a-store-file$/' "$WORK/read")" ""
        assert_equal $(($(wc -l <"$WORK/read") + $(grep -c "Input/output error" "$WORK/failed"))) $ROWS
        whole_or_eio $ROWS cat "$TABLE/.scan/count"
        assert_equal "$(<"$MNT/default/other/r/cf:c")" safe
        unmount_store
    done
}

@test "repair names the rows that are lost, and that deleted cells may be back" {
    ctl "$TABLE" "deleteall k000007" "put k000008 cf:n newer" flush
    unmount_store
    files=("$DATA"/*.cells)
    spoil "$FILE" value-200-
    spoil "${files[1]}" newer
    cp "$FILE" "$WORK/damaged"

    run -1 cellfs check "$DATA"
    foretold=$(grep -v '^cellfs:' <<<"$output")
    run -0 cellfs repair "$DATA"
    assert_contains "$output" "$foretold"
    assert_contains "$output" "family cf, rows from 'k000007' through 'k000008'; older versions and deleted cells may"
    [[ $output =~ rows\ after\ \'k0*([0-9]+)\'\ and\ before\ \'k0*([0-9]+)\' ]]
    left=$((ROWS - (BASH_REMATCH[2] - BASH_REMATCH[1] - 1)))
    assert_equal "$(<"$DATA/damaged-1/REPORT")" "$foretold"
    cmp "$WORK/damaged" "$DATA/damaged-1/${FILE##*/}"

    assert_contains "$(cellfs check "$DATA")" "is sound"
    mount_store
    assert_equal "$(<"$TABLE/.scan/count")" $left
    assert_equal "$(<"$TABLE/k000007/cf:n")" value-7-in-a-store-file
    ctl "$MNT" "major_compact t"
}

@test "damage in the synced log refuses the mount, and a repair keeps the later writes" {
    cell=$MNT/default/other/r/cf:notes
    echo first >"$cell"
    echo middle >>"$cell"
    echo last >>"$cell"
    ctl "$MNT" "put other r cf:later kept"
    sync "$MNT"
    kill -9 "$DAEMON_PID"
    cellfs unmount "$MNT"
    spoil "$DATA"/*.log middle
    assert_fails "cellfs repair" mount_store

    run -0 cellfs repair "$DATA"
    assert_contains "$output" "lost: 1 change(s)"
    assert_contains "$output" "row 'r', qualifier 'notes': later appends"
    run -1 cellfs dump "$DATA"/damaged-1/*.log
    assert_contains "$output" 'last\x0A'
    mount_store
    assert_equal "$(<"$cell")" first
    assert_equal "$(<"$MNT/default/other/r/cf:later")" kept
}

@test "a log that has vanished since the unmount refuses the mount" {
    unmount_store
    rm "$DATA"/*.log
    assert_fails "cellfs repair" mount_store
}

@test "a lost manifest comes back from its copy" {
    unmount_store
    rm "$DATA/MANIFEST"
    assert_fails "cellfs repair" mount_store
    assert_contains "$(cellfs repair "$DATA")" "nothing is lost"
    mount_store
    assert_equal "$(cat "$TABLE/.scan/count" "$MNT/default/other/r/cf:c" | paste -sd' ')" "$ROWS safe"
}

@test "a row that was deleted and written again is sound" {
    ctl "$TABLE" "deleteall k000007" "put k000007 cf:again v" flush
    unmount_store
    assert_contains "$(cellfs check "$DATA")" "is sound"
}

@test "a compaction that meets damage says so in .errors" {
    unmount_store
    spoil "$FILE" value-200-
    mount_store
    for file in {1..4}; do
        seq $ROWS | awk -v file="$file" '{ printf "put k%06d cf:%d value-in-a-later-file\n", $1, file }' >"$TABLE/.ctl"
        ctl "$TABLE" flush
    done
    wait_until grep -q "compaction: t: .*${FILE##*/} is damaged" "$MNT/.errors"
}

@test "with both manifests lost, a repair keeps what is sound in a damaged file" {
    unmount_store
    rm "$DATA"/MANIFEST*
    spoil "$FILE" value-200-
    cellfs repair "$DATA"
    mount_store
    assert_equal "$(cat "$MNT"/*/*/k000{100,300}/cf:n)" value-100-in-a-store-filevalue-300-in-a-store-file
}

@test "dump prints each kind of file, also while it is mounted" {
    ctl "$MNT" "put other 'a b' cf:q \"tab\\there\" 5" "deleteall other r"
    assert_equal "$(cellfs dump "$DATA"/*.log | grep -v '^#' | cut -f4-6,9 | tail -n 2 | paste -sd'|')" \
        $'put\ta b\tq\ttab\\x09here|delete-row\tr\t\t'
    assert_equal "$(cellfs dump "$FILE" | awk -F'\t' '$1 == "put" && $6 == "value-" ++n "-in-a-store-file"' | wc -l)" $ROWS
    assert_contains "$(cellfs dump "$DATA/MANIFEST")" "rows from 'k000001' through 'k000400'"
    spoil "$FILE" value-200-
    run -1 cellfs dump "$FILE"
    assert_contains "$output" value-400-
}

@test "dump prints snapshots and large values, and says which of those is unreadable" {
    { echo start && seq 200000; } | tr '\n' ' ' >"$WORK/large"
    mkdir "$TABLE/r"
    cp "$WORK/large" "$TABLE/r/cf:large"
    ctl "$MNT" "snapshot t monday"
    assert_contains "$(cellfs dump "$DATA/MANIFEST")" $'\nsnapshot\tmonday\tdefault:t'
    file=$(grep -laF "start 1 2 3" "$DATA"/*.cells)
    cellfs dump "$file" | awk -F'\t' '$3 == "large" { printf "%s", $6 }' | cmp - "$WORK/large"
    spoil "$file" " 150000 "
    run -1 cellfs dump "$file"
    assert_contains "$output" $'unreadable\tr\tlarge\t'
}

@test "the offline tools refuse what is not theirs, and touch nothing" {
    mkdir "$WORK/project"
    echo README >"$WORK/project/MANIFEST"
    for tool in check repair; do
        assert_fails "unmount it first" cellfs $tool "$DATA"
        assert_fails "give its data directory $DATA" cellfs $tool "$MNT"
        assert_fails "no cellfs data directory" cellfs $tool "$WORK/project"
        assert_fails "No such file" cellfs $tool "$WORK/missing"
        assert_fails HBCK2 cellfs $tool hbase://localhost
        run -2 cellfs $tool
    done
    assert_equal "$(listing "$WORK/project") $(<"$WORK/project/MANIFEST")" "MANIFEST README"
    is_gone "$WORK/missing"
    assert_fails "hbase hfile" cellfs dump hbase://localhost
    assert_fails "is not named as" cellfs dump "$DATA"
    assert_fails "No such file" cellfs dump "$WORK/MANIFEST"
}

@test "root does not repair a user's store into files that the user cannot read" {
    ((EUID == 0)) || skip "only root can give files away"
    unmount_store
    chown -R 61001 "$DATA"
    assert_fails "run this as that user" cellfs repair "$DATA"
    cellfs check "$DATA"
}
