#!/usr/bin/env bats
# Scans, imports, a row's .json, and `cellfs import` and `export`, as ordinary tools meet them.

load helpers

# numbered COUNT: a CSV file of that many rows.
numbered() {
    echo row,cf:n,cf:text
    seq "$1" | awk '{ printf "k%07d,%d,some text to fill the line %d\n", $1, $1, $1 }'
}

@test "an output reads the same through cat, cp, head, tail, wc and read" {
    numbered 100000 >"$WORK/in.csv"
    cp "$WORK/in.csv" "$TABLE/.import/"
    local output=$TABLE/.scan/rows.csv first second
    cmp "$output" "$WORK/in.csv"
    cp "$output" "$WORK/copy"
    cmp "$WORK/copy" "$WORK/in.csv"
    assert_equal "$(wc -l <"$output") $(wc -c <"$output")" "100001 $(stat -c %s "$WORK/in.csv")"
    assert_equal "$(tail -n 2 "$output")" "$(tail -n 2 "$WORK/in.csv")"
    assert_equal "$(tail -c 20 "$output")" "$(tail -c 20 "$WORK/in.csv")"
    tac "$TABLE/.scan/stream/rows.csv" | tac | cmp - "$WORK/in.csv"
    { head -n 5000 && cat; } <"$output" | cmp - "$WORK/in.csv"
    { read -r first && read -r second; } <"$output"
    assert_equal "$first $second" "row,cf:n,cf:text k0000001,1,some text to fill the line 1"
    assert_equal "$(stat -c %s "$output" "$TABLE/.scan/stream/rows.csv" | paste -sd,)" "$(stat -c %s "$WORK/in.csv"),0"
}

# bats test_tags=directory
@test "an open output keeps its moment" {
    echo old >"$ROW/cf:a"
    exec 7<"$TABLE/.scan/rows.jsonl" 8<"$TABLE/.scan/count"
    echo new >"$ROW/cf:a"
    ctl "$TABLE" "put other, cf:a, 1"
    assert_equal "$(cat <&7) $(cat <&8)" '{"row":"r","cf:a":"old"} 1'
    exec 7<&- 8<&-
}

@test "a scan's directory lists only its help, at any depth" {
    assert_equal "$(listing "$TABLE/.scan") $(listing "$TABLE/.scan/prefix=k/limit=1")" ".help .help"
    assert_contains "$(cat "$TABLE/.scan/.help")" "keys count rows.csv rows.tsv rows.jsonl cells.tsv"
}

@test "rows/ links to the matching rows and no others" {
    numbered 30 >"$TABLE/.import/in.csv"
    local rows=$TABLE/.scan/where=cf:n\>20/offset=1/limit=2/rows
    assert_equal "$(listing "$rows")" "k0000022 k0000023"
    assert_equal "$(cat "$rows"/*/cf:n)" 2223
    [[ -L $rows/k0000022 ]]
    is_gone "$rows/k0000021" "$rows/k0000024"
    rm "$TABLE/k0000021/cf:n"
    [[ -L $rows/k0000024 && -L $rows/k0000023 ]]
    is_gone "$rows/k0000022"
}

@test "a large row reads as JSON, whatever its key" {
    local row=$TABLE/'a\x2Fb\x5Cx41'
    mkdir "$row"
    head -c 3000000 /dev/zero | tr '\0' v >"$row/cf:a"
    printf z >"$row/cf:b"
    printf '%s%s","cf:b":"z"}\n' '{"row":"a/b\\x5Cx41","cf:a":"' "$(<"$row/cf:a")" | cmp - "$row/.json"
}

@test "a bad term is EINVAL with its cause, and another name is ENOENT" {
    assert_fails "Invalid argument" cat "$TABLE/.scan/limt=1/keys"
    assert_contains "$(last_error)" "did you mean limit?"
    assert_fails "Invalid argument" cat "$TABLE/.scan/versions=2/keys"
    assert_fails "Invalid argument" cat "$TABLE/.scan/columns=nope/keys"
    assert_fails "Invalid argument" cat "$TABLE/.scan/where=nope:a=1/count"
    assert_fails "No such file" cat "$TABLE/.scan/rows.xml"
    assert_fails "Invalid argument" ls "$TABLE/.scan/columns=nope/rows/"
}

@test "a bad line fails cp and changes nothing" {
    { numbered 50000 && echo 'last,"open'; } >"$WORK/bad.csv"
    assert_fails "Invalid argument" cp "$WORK/bad.csv" "$TABLE/.import/"
    assert_contains "$(last_error)" "line 50002: a quote is never closed"
    assert_equal "$(cat "$TABLE/.scan/count")" 0
}

@test "an import is unseen until it ends, and others go on meanwhile" {
    mkfifo "$WORK/pipe"
    "$CELLFS" import "$TABLE" format=csv - <"$WORK/pipe" 3>&- &
    local importer=$!
    exec 7>"$WORK/pipe"
    numbered 50000 >&7
    echo meanwhile >"$ROW/cf:a"
    assert_equal "$(cat "$TABLE/.scan/keys")" r
    exec 7>&-
    wait "$importer"
    assert_equal "$(cat "$TABLE/.scan/count")" 50001
}

@test "a killed import changes nothing" {
    mkfifo "$WORK/pipe"
    "$CELLFS" import "$TABLE" format=csv - <"$WORK/pipe" 3>&- &
    local importer=$!
    exec 7>"$WORK/pipe"
    numbered 50000 >&7
    kill -9 "$importer"
    wait "$importer" || true
    exec 7>&-
    remount
    assert_equal "$(cat "$TABLE/.scan/count")" 0
}

@test "an import survives a crash, with its TTL" {
    numbered 3 >"$TABLE/.import/ttl=1h/in.csv"
    crash_and_remount
    assert_equal "$(cat "$TABLE/k0000003/cf:n")" 3
    (($(attribute ttl "$TABLE/k0000003/cf:n") > 3000))
}

# bats test_tags=directory
@test "cells that an import finds expired are noted" {
    printf 'row\tcolumn\ttimestamp\tvalue\texpires\na\tcf:v\t1\tgone\t2\n' >"$TABLE/.import/cells.tsv"
    assert_contains "$(last_error)" "1 cell had already expired"
}

@test "one row's .json copies onto another, and a bad object changes nothing" {
    echo '{"cf:a": "x", "one:b": {"base64": "/w=="}}' >"$ROW/.json"
    mkdir "$TABLE/s"
    cp "$ROW/.json" "$TABLE/s/.json"
    assert_fails "Invalid argument" put "$TABLE/s/.json" '{"cf:a": "y", "nope:b": 1}'
    assert_equal "$(cat "$TABLE/s/.json")" '{"row":"s","cf:a":"x","one:b":{"base64":"/w=="}}'
}

@test "cellfs import and export carry a table over, and count its rows" {
    numbered 20000 >"$WORK/in.csv"
    mkdir "$MNT/default/u"
    assert_equal "$("$CELLFS" import "$TABLE" "$WORK/in.csv" 2>&1)" "imported 20000 rows, keyed by row"
    "$CELLFS" export "$TABLE" format=cells - | "$CELLFS" import "$MNT/default/u" format=tsv -
    assert_equal "$("$CELLFS" export "$MNT/default/u" "$WORK/out.csv" 2>&1)" "exported 20000 rows"
    cmp "$WORK/in.csv" "$WORK/out.csv"
    assert_equal "$("$CELLFS" export "$TABLE" 'where=cf:text~ 7$|a/b' format=keys - 2>/dev/null)" k0000007
}

@test "cellfs import and export print the cause of a refusal" {
    printf 'id,a\n1,2,3\n' >"$WORK/bad.csv"
    assert_fails "bad.csv: line 2: it has 3 fields" "$CELLFS" import "$TABLE" family=cf "$WORK/bad.csv"
    assert_fails "nope" "$CELLFS" import "$TABLE" family=nope "$WORK/bad.csv"
    assert_fails "did you mean family?" "$CELLFS" import "$TABLE" famly=cf "$WORK/bad.csv"
    assert_fails "make the table first" "$CELLFS" import "$MNT/default/missing" "$WORK/bad.csv"
    assert_fails "needs format=" "$CELLFS" import "$TABLE" -
    assert_fails "Is a directory" "$CELLFS" import "$TABLE" format=csv "$WORK"
    assert_fails "not a table's directory" "$CELLFS" import "$MNT/default" "$WORK/bad.csv"
    assert_fails "versions= is for cells.tsv" "$CELLFS" export "$TABLE" 'prefix=a/b' versions=2 "$WORK/out.csv"
    assert_fails "No space left" "$CELLFS" export "$TABLE" format=csv /dev/full
    assert_fails "none.csv: No such file" "$CELLFS" import "$TABLE" "$WORK/none.csv"
    assert_fails "No such file" "$CELLFS" export "$TABLE" "$WORK/none/out.csv"
    assert_fails "Is a directory" "$CELLFS" export "$TABLE" format=csv "$WORK"
    assert_fails "expected a FILE that ends in" "$CELLFS" export "$TABLE" "$WORK/out.xlsx"
    printf 'id,cf:a\n1,"open' >"$WORK/open.csv"
    assert_fails "open.csv: line 2: a quote is never closed" "$CELLFS" import "$TABLE" "$WORK/open.csv"
}

@test "a failed export keeps the earlier file" {
    mkdir "$WORK/out"
    echo earlier >"$WORK/out/rows.csv"
    printf 'a%.0s' {1..60} >"$ROW/cf:a"
    echo '!' >>"$ROW/cf:a"
    assert_fails "regular expression" "$CELLFS" export "$TABLE" 'where=cf:a~^(a|aa)+$' "$WORK/out/rows.csv"
    ln -s out/rows.csv "$WORK/link.csv"
    assert_fails "regular expression" "$CELLFS" export "$TABLE" 'where=cf:a~^(a|aa)+$' "$WORK/link.csv"
    assert_equal "$(listing "$WORK/out") $(cat "$WORK/out/rows.csv")" "rows.csv earlier"
}

# bats test_tags=directory
@test "an export that a signal ends keeps the earlier file, and leaves no draft" {
    mkdir "$WORK/out"
    echo earlier >"$WORK/out/rows.csv"
    # The expression backtracks in every row, so the export would last long.
    seq 20000 | awk '{ print "put", $1, "cf:a aaaaaaaaaaaaaaaaaaaaaaaaaa!" }' >"$TABLE/.ctl"
    (trap '' HUP && exec "$CELLFS" export "$TABLE" 'where=cf:a~^(a|aa)+$' "$WORK/out/rows.csv") 3>&- &
    local exporter=$! ended=0
    catches_sigterm() { ((0x$(awk '$1 == "SigCgt:" { print $2 }' "/proc/$exporter/status") >> 14 & 1)); }
    wait_until compgen -G "$WORK/out/.cellfs-*"
    wait_until catches_sigterm
    kill -HUP "$exporter" # ignored, as under nohup
    kill -TERM "$exporter"
    wait "$exporter" || ended=$?
    assert_equal "$(kill -l "$ended") $(listing "$WORK/out") $(cat "$WORK/out/rows.csv")" "TERM rows.csv earlier"
}

@test "an export keeps a file's owner, mode and links to it, whatever its name" {
    put_rows 2
    file=$WORK/$(printf '%0255d' 0)
    echo earlier >"$file"
    chmod 640 "$file"
    ((EUID != 0)) || chown 12345:23456 "$file"
    access=$(stat -c '%u %g %a' "$file")
    ln -s "$file" "$WORK/link"
    "$CELLFS" export "$TABLE" format=count "$WORK/link"
    assert_equal "$(stat -c '%u %g %a' "$file") $(cat "$file")" "$access 2"
    { "$CELLFS" export "$TABLE" format=count /dev/stdout && echo after; } >>"$WORK/log"
    assert_equal "$(paste -sd' ' "$WORK/log")" "2 after"
    for _ in 1 2; do "$CELLFS" export "$TABLE" prefix=k format=count "$ROW/cf:total"; done
    assert_equal "$(listing "$ROW") $(version_count "$ROW/cf:total")" "cf:total 2"
}

@test "a terminal gets a progress bar" {
    numbered 1000 >"$WORK/in.csv"
    assert_contains "$(script -qec "'$CELLFS' import '$TABLE' '$WORK/in.csv'" /dev/null)" "#] 100%  1000 rows"
    assert_contains "$(script -qec "'$CELLFS' export '$TABLE' '$WORK/out.csv'" /dev/null)" " MiB"
    # Not while the rows go to it too.
    assert_equal "$(script -qec "'$CELLFS' export '$TABLE' format=count -" /dev/null | grep -c MiB)" 0
}
