#!/usr/bin/env bats
# Keys, times and syncs of imports, and the files that other programs write.

load helpers

# import_text NAME TEXT [TERM...]: imports TEXT, in printf's notation, as the file NAME, and prints the message.
import_text() {
    printf %b "$2" >"$WORK/$1"
    "$CELLFS" import "$TABLE" family=cf "${@:3}" "$WORK/$1" 2>&1
}

rows() { paste -sd' ' "$TABLE/.scan/rows.csv"; }
history_of() { awk 1 "$(dirname "$1")/.versions/$(basename "$1")"/* | paste -sd" "; }

@test "lines that conflict are refused, and each remedy in the message works" {
    local log='pkg,day,state\ngit,2025-01-01T00:00Z,new\nvim,2025-01-01T00:00Z,new\ngit,2025-01-02T00:00Z,old\n' remedy
    run -1 import_text log.csv "$log"
    assert_contains "$output" "line 4: the key git repeats, with another cf:day than on line 2; the key comes from pkg"
    for remedy in key= autokey timestamp= repeats=last; do assert_contains "$output" "$remedy"; done
    assert_equal "$(cat "$TABLE/.scan/count")" 0

    assert_equal "$(import_text log.csv "$log" timestamp=day)" \
        "imported 2 rows, keyed by pkg; 1 line merged with another of the same key"
    assert_equal "$(history_of "$TABLE/git/cf:state") $(attribute timestamp "$TABLE/git/cf:state")" "new old 1735776000000"
    assert_equal "$(listing "$TABLE/git")" cf:state
    assert_equal "$(import_text log.csv "$log" key=pkg,state)" "imported 3 rows, keyed by pkg,state"
    assert_equal "$(listing "$TABLE/git_old")" "cf:day cf:pkg cf:state"
    assert_equal "$(import_text log.csv "$log" autokey)" "imported 3 rows, keyed by autokey"
    assert_contains "$(import_text log.csv "$log" repeats=last)" "imported 2 rows"
    assert_equal "$(cat "$TABLE/git/cf:day")" 2025-01-02T00:00Z
}

@test "autokey sorts lines in their order, after those of an import whose clock was ahead" {
    seq -f 'n%g' 0 11 >"$WORK/lines.csv"
    assert_fails "store it with autokey" "$CELLFS" import "$TABLE" family=cf "$WORK/lines.csv"
    "$CELLFS" import "$TABLE" family=cf autokey "$WORK/lines.csv"
    mkdir "$TABLE/9000000000000-ffffffff-000000000001"
    printf ahead >"$TABLE/9000000000000-ffffffff-000000000001/cf:n0"
    import_text more.jsonl '{"n0":"last"}' autokey
    assert_equal "$(jq -r '."cf:n0"' "$TABLE/.scan/rows.jsonl" | paste -sd' ')" "$(seq -s' ' -f 'n%g' 11) ahead last"
}

@test "ImportTsv's fields give the key and the time, and too many versions are refused" {
    import_text in.tsv 'Ann\tu1\t1000\nAnna\tu1\t2000\n' header=cf:name,HBASE_ROW_KEY,HBASE_TS_KEY
    assert_equal "$(listing "$TABLE/u1/.versions/cf:name" | wc -w) $(attribute timestamp "$TABLE/u1/cf:name")" "2 2000"
    assert_fails "one:name of row u2 has more versions than the 1 that its family keeps" \
        import_text in.tsv 'Bo\tu2\t1000\nBob\tu2\t2000\n' header=one:name,HBASE_ROW_KEY,HBASE_TS_KEY
    assert_equal "$(cat "$TABLE/.scan/keys")" u1
}

@test "a sync makes the table equal the file, and writes only what differs" {
    import_text hosts.csv 'host,ip,owner\na,1,ann\nb,2,bo\nc,3,cy\ne,5,ed\n'
    echo 1 >"$TABLE/a/cf:ip"
    echo kept >"$TABLE/e/one:note"
    echo gone >"$TABLE/c/one:note"
    ctl "$TABLE" "put 'b', 'cf:ip', 'ahead', 4000000000000"
    local night='host,ip,owner\ne,,\nd,4,di\nb,20,\na,1,ann\n'
    assert_equal "$(import_text hosts.csv "$night" sync)" \
        "synced 3 rows, keyed by host: 1 added, 2 changed, 1 removed; 1 line stored nothing"
    assert_equal "$(rows)" "row,cf:ip,cf:owner,one:note a,1,ann, b,20,, d,4,di, e,,,kept"
    assert_equal "$(version_count "$TABLE/a/cf:ip") $(version_count "$TABLE/a/cf:owner")" "2 1"

    cp "$TABLE/.scan/cells.tsv" "$WORK/before.tsv"
    assert_contains "$(import_text hosts.csv "$night" sync)" "0 added, 0 changed, 0 removed"
    assert_fails "the file has no rows" import_text hosts.csv 'host,ip,owner\n' sync
    assert_fails "line 3: it has 1 field" import_text hosts.csv 'host,ip,owner\na,1,ann\nb' sync
    cmp "$TABLE/.scan/cells.tsv" "$WORK/before.tsv"

    assert_contains "$(import_text hosts.csv 'host,ip,owner\nc,3,cy\n' sync)" "1 added, 0 changed, 4 removed"
    assert_equal "$(rows)" "row,cf:ip,cf:owner c,3,cy"
}

@test "a sync renews each kind of TTL" {
    ctl "$MNT" "alter 't', {NAME => 'one', TTL => 86400}"
    local old=$(($(date +%s) * 1000 - 3600000)) file='id,own,plain,one:family\nr,v,v,v\n'
    ctl "$TABLE" "put 'r', 'one:family', 'v', $old" "put 'r', 'cf:plain', 'v', $old" \
        "put 'r', 'cf:own', 'v', $old, {TTL => 7200000}"
    assert_contains "$(import_text in.csv "$file" sync)" "0 added, 0 changed, 0 removed"
    (($(attribute ttl "$ROW/cf:own") > 7000 && $(attribute ttl "$ROW/one:family") > 86000))
    assert_equal "$(attribute timestamp "$ROW/cf:plain")" "$old"
    import_text in.csv "$file" sync ttl=10m
    (($(attribute ttl "$ROW/cf:plain") <= 600 && $(attribute ttl "$ROW/cf:own") <= 600))
}

@test "values that cells with ttl= replaced do not come back" {
    ctl "$TABLE" "put 'r', 'cf:a', 'old', 1000" "put 'r', 'one:a', 'old', 1000" "put 's', 'cf:a', 'old', 1000" \
        "put 'r', 'cf:other', 'stays'"
    import_text in.csv 'id,a,one:a\nr,new,new\n' ttl=2s
    import_text in.csv "id,at,a\ns,$(date +%s)000,new\n" ttl=2s timestamp=at
    only_other_is_left() { [[ $(rows) == "row,cf:other r,stays" ]]; }
    wait_until only_other_is_left
}

@test "an import with ttl= finds the values that it replaces, however far apart they lie" {
    { echo row,a && seq -f k%06g,old 30000; } >"$TABLE/.import/family=cf/all.csv"
    { echo row,a && seq -f k%06g,new 1 997 30000 && seq -f k%06g,new 29950 30000; } >"$TABLE/.import/family=cf/ttl=1h/some.csv"
    assert_equal "$(cut -f 4 "$TABLE/.scan/cells.tsv" | sort | uniq -c | xargs)" "82 new 29918 old 1 value"
}

@test "ttl= keeps the older versions that expire first" {
    import_text in.csv 'id,a\nr,forever\n'
    import_text in.csv 'id,a\nr,monday\n' ttl=1h
    import_text in.csv 'id,a\nr,tuesday\n' ttl=2h
    assert_equal "$(history_of "$ROW/cf:a")" "monday tuesday"
}

@test "gzip files load by their name, also joined, and a damaged one changes nothing" {
    { echo id,n && seq 50000 | sed 's/.*/k&,&/'; } | gzip >"$WORK/in.CSV.GZ"
    head -c -4 "$WORK/in.CSV.GZ" >"$WORK/cut.csv.gz"
    { head -c -8 "$WORK/in.CSV.GZ" && printf '12345678'; } >"$WORK/bad.csv.gz"
    assert_fails "cut short" "$CELLFS" import "$TABLE" family=cf "$WORK/cut.csv.gz"
    assert_fails "damaged" "$CELLFS" import "$TABLE" family=cf "$WORK/bad.csv.gz"
    assert_fails "not compressed with gzip" import_text plain.csv.gz 'id,n\na,1\n'
    assert_fails "add .gz to its name or to format=" \
        "$CELLFS" import "$TABLE" family=cf format=csv encoding=binary - <"$WORK/in.CSV.GZ"
    assert_equal "$(cat "$TABLE/.scan/count")" 0

    echo last,0 | gzip >>"$WORK/in.CSV.GZ"
    cp "$WORK/in.CSV.GZ" "$TABLE/.import/family=cf/"
    assert_equal "$(cat "$TABLE/.scan/count")" 50001
    assert_contains "$("$CELLFS" import "$TABLE" family=cf format=csv.gz sync - <"$WORK/in.CSV.GZ" 2>&1)" \
        "synced 50001 rows, keyed by id: 0 added, 0 changed, 0 removed"
}

@test "the jq command that a refusal suggests gives the rows" {
    local file program
    for file in '{"ok":true,"errors":[{"a":1}],"my data":[{"id":"a","v":1},{"id":"b","v":2}]}' \
        '{"data":[{"id":"a","v":1},{"id":"b","v":2}]}' '{"a":{"v":1},"b":{"v":2}}'; do
        run -1 import_text in.json "$file"
        program=${output#*jq \'}
        assert_contains "$(jq "${program%%\'*}" "$WORK/in.json" | "$CELLFS" import "$TABLE" family=cf format=json - 2>&1)" \
            "imported 2 rows"
        assert_equal "$(rows)" "row,cf:v a,1 b,2"
    done
}

@test "encodings are taken as Python spells them" {
    local encoding
    for encoding in latin-1 utf-8-sig utf_8 utf-16-le utf-16 utf_32 iso8859_15 mac_roman cp1252 gb18030 euc_jp; do
        python3 -c 'import sys; sys.stdout.buffer.write(f"id,v\n{sys.argv[1]},Zoë\n".encode(sys.argv[1]))' "$encoding" \
            >"$WORK/in.csv"
        "$CELLFS" import "$TABLE" family=cf "encoding=$encoding" "$WORK/in.csv"
        assert_equal "$(cat "$TABLE/$encoding/cf:v")" Zoë
    done
}
