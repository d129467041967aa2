#!/usr/bin/env bash
# bulk.sh [ROWS [RUNS]]: import, export, count and disk use, of cellfs through a mount and of the sqlite3 program
# on a WITHOUT ROWID table. They take turns on the same files, and every result is verified.
# shellcheck source=tests/bench/lib.bash
source "$(dirname "$0")/lib.bash"

rows=${1:-1000000}
runs=${2:-5}
table=$work/mnt/default/people
columns=age,city,email,name,spent

# Customers in key order. The generator is spelt out so that every awk makes the same file.
generate() {
    awk -v rows="$rows" '
        function below(bound) { seed = seed * 48271 % 2147483647; return seed % bound }
        function word(syllables, text) {
            while (syllables--) text = text syllable[1 + below(syllable_count)]
            return text
        }
        function capital(text) { return toupper(substr(text, 1, 1)) substr(text, 2) }
        # Some names are far more common than others.
        function skewed(count) { return below(1 + below(count)) }
        BEGIN {
            seed = 1
            syllable_count = split("an be ca do el fi go ha is jo ka li ma no ol pe ra si ta ur vi wen son berg", syllable)
            split("example.com example.org example.net mail.example", domain)
            for (i = 0; i < 500; i++) first[i] = word(2)
            for (i = 0; i < 5000; i++) last[i] = word(3)
            for (i = 0; i < 300; i++) city[i] = capital(word(3))
            for (i = 1; i <= rows; i++) {
                given = first[skewed(500)]; family = last[skewed(5000)]
                printf "c%09d,%d,%s,%s.%s@%s,%s_%s,%d.%02d\n", i, 18 + below(70), city[skewed(300)], given, family,
                    domain[1 + skewed(4)], capital(given), capital(family), skewed(5000), below(100)
            }
        }'
}

# verify FILE: the last result is that file, but for a header.
verify() { grep -v '^row,\|^id,' "$work/result" | cmp - "$work/$1" >&2; }

measure_cellfs() {
    rm -rf "$work/data"
    timeout 60 "$cellfs" mount "$work/data" "$work/mnt"
    mkdir "$table"
    timed "cellfs-import-$1" 1000 "$cellfs" import "$table" "$work/$1.csv"
    timed "cellfs-export-cold" 1000 cat "$table/.scan/rows.csv"
    verify rows
    timed cellfs-export 1000 cat "$table/.scan/rows.csv"
    verify rows
    timed cellfs-count 1000 cat "$table/.scan/where=cf:age>60/count"
    verify count
    unmount
    record "cellfs-disk-$1" "$(du -sk "$work/data" | awk '{ print $1 / 1024 }')"
}

measure_sqlite3() {
    local db=$work/people.db
    rm -f "$db"
    sqlite3 "$db" 'CREATE TABLE people (id TEXT PRIMARY KEY, age INT, city TEXT, email TEXT, name TEXT, spent TEXT) WITHOUT ROWID'
    # It gets as much memory as cellfs has by default.
    timed "sqlite3-import-$1" 1000 sqlite3 "$db" 'PRAGMA cache_size = -262144' ".import --csv --skip 1 '$work/$1.csv' people"
    timed sqlite3-export 1000 sqlite3 -csv -header "$db" 'SELECT * FROM people'
    verify rows
    timed sqlite3-count 1000 sqlite3 "$db" 'SELECT count(*) FROM people WHERE age > 60'
    verify count
    record "sqlite3-disk-$1" "$(du -sk "$db" | awk '{ print $1 / 1024 }')"
}

generate >"$work/rows"
awk -F, '$2 > 60 { count++ } END { print count + 0 }' "$work/rows" >"$work/count"
{ echo "id,$columns" && cat "$work/rows"; } >"$work/sorted.csv"
{ echo "id,$columns" && shuf "$work/rows"; } >"$work/shuffled.csv"
sync "$work"/*

for ((run = 0; run < runs; run++)); do
    for order in sorted shuffled; do
        measure_cellfs "$order"
        measure_sqlite3 "$order"
    done
done

report "import $rows rows, sorted" ms sqlite3 import-sorted
report "import $rows rows, shuffled" ms sqlite3 import-shuffled
report "export as CSV, first time" ms sqlite3 export-cold export
report "export as CSV, warm" ms sqlite3 export
report "count with where=, warm" ms sqlite3 count
report "disk for the table" MiB sqlite3 disk-sorted
