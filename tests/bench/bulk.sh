#!/usr/bin/env bash
# bulk.sh [ROWS [RUNS]]: import, sync, export, count and disk use, of cellfs through a mount and of the sqlite3 program
# on a WITHOUT ROWID table. They take turns on the same files, and every result is verified. One table holds customers,
# and the other call records, whose short fields make the cost of each cell count for most.
# shellcheck source=tests/bench/lib.bash
source "$(dirname "$0")/lib.bash"

rows=${1:-1000000}
runs=${2:-5}
declare -A headers=([people]='id,age,city,email,name,spent' [calls]='id,callee,caller,cell,kind,result,seconds')
declare -A sql_columns=(
    [people]='age INT, city TEXT, email TEXT, name TEXT, spent TEXT'
    [calls]='callee TEXT, caller TEXT, cell INT, kind TEXT, result TEXT, seconds INT'
)

# Customers in key order. The generator is spelt out so that every awk makes the same file.
generate_people() {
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

generate_calls() {
    awk -v rows="$rows" '
        function below(bound) { seed = seed * 48271 % 2147483647; return seed % bound }
        BEGIN {
            seed = 1
            split("voice voice sms data", kind)
            split("ok ok ok busy drop", result)
            for (i = 1; i <= rows; i++)
                printf "%08d,555%04d,555%04d,%d,%s,%s,%d\n", i, below(10000), below(10000), below(900),
                    kind[1 + below(4)], result[1 + below(5)], below(1 + below(600))
        }'
}

# verify FILE: the last result is that file, but for a header.
verify() { grep -v '^row,\|^id,' "$work/result" | cmp - "$work/$1" >&2; }

# measure_cellfs TABLE ORDER
measure_cellfs() {
    local table=$work/mnt/default/$1
    rm -rf "$work/data"
    timeout 60 "$cellfs" mount "$work/data" "$work/mnt"
    mkdir "$table"
    timed "cellfs-$1-import-$2" 1000 "$cellfs" import "$table" "$work/$1-$2.csv"
    timed "cellfs-$1-export-cold" 1000 "$cellfs" export "$table" format=csv -
    verify "$1"
    timed "cellfs-$1-export" 1000 "$cellfs" export "$table" format=csv -
    verify "$1"
    # cat asks for the size first. It runs once on each mount, so it cannot be given an output that was kept.
    timed "cellfs-$1-cat" 1000 cat "$table/.scan/rows.csv"
    verify "$1"
    if [[ $1 == people ]]; then
        timed cellfs-count 1000 cat "$table/.scan/where=cf:age>60/count"
        verify count
    fi
    unmount
    record "cellfs-$1-disk-$2" "$(du -sk "$work/data" | awk '{ print $1 / 1024 }')"
    [[ $1 == people ]] || return 0
    timeout 60 "$cellfs" mount "$work/data" "$work/mnt"
    timed "cellfs-sync-$2" 1000 "$cellfs" import "$table" sync "$work/changed-$2.csv"
    timeout 900 "$cellfs" export "$table" format=csv - >"$work/result" 2>"$work/messages"
    verify changed
    unmount
}

# measure_sqlite3 TABLE ORDER
measure_sqlite3() {
    local db=$work/$1.db excluded='excluded.age, excluded.city, excluded.email, excluded.name, excluded.spent'
    rm -f "$db"
    sqlite3 "$db" "CREATE TABLE $1 (id TEXT PRIMARY KEY, ${sql_columns[$1]}) WITHOUT ROWID"
    # It gets as much memory as cellfs has by default.
    timed "sqlite3-$1-import-$2" 1000 sqlite3 "$db" 'PRAGMA cache_size = -262144' ".import --csv --skip 1 '$work/$1-$2.csv' $1"
    timed "sqlite3-$1-export" 1000 sqlite3 -csv -header "$db" "SELECT * FROM $1"
    verify "$1"
    if [[ $1 == people ]]; then
        timed sqlite3-count 1000 sqlite3 "$db" 'SELECT count(*) FROM people WHERE age > 60'
        verify count
    fi
    record "sqlite3-$1-disk-$2" "$(du -sk "$db" | awk '{ print $1 / 1024 }')"
    [[ $1 == people ]] || return 0
    timed "sqlite3-sync-$2" 1000 sqlite3 "$db" 'PRAGMA cache_size = -262144' 'PRAGMA temp_store = MEMORY' \
        "CREATE TEMP TABLE new (id TEXT PRIMARY KEY, ${sql_columns[$1]}) WITHOUT ROWID" BEGIN \
        ".import --csv --skip 1 --schema temp '$work/changed-$2.csv' new" \
        'DELETE FROM people WHERE id NOT IN (SELECT id FROM new)' \
        "INSERT INTO people SELECT * FROM new WHERE true ON CONFLICT (id) DO UPDATE
            SET (age, city, email, name, spent) = ($excluded) WHERE (age, city, email, name, spent) IS NOT ($excluded)" COMMIT
    sqlite3 -csv -header "$db" 'SELECT * FROM people' >"$work/result"
    verify changed
}

# report_exports TABLE DESCRIPTION
report_exports() {
    report "cellfs export of $2, first time" ms sqlite3 "$1-export-cold" "$1-export"
    report "cellfs export of $2, warm" ms sqlite3 "$1-export"
    report "cat of rows.csv of $2, warm" ms sqlite3 "$1-cat" "$1-export"
}

for name in people calls; do
    "generate_$name" >"$work/$name"
    { echo "${headers[$name]}" && cat "$work/$name"; } >"$work/$name-sorted.csv"
done
{ echo "${headers[people]}" && shuf "$work/people"; } >"$work/people-shuffled.csv"
awk -F, '$2 > 60 { count++ } END { print count + 0 }' "$work/people" >"$work/count"
# The customers a day later. One row in a hundred differs: in equal parts it is changed, removed or new.
awk -F, -v OFS=, 'NR % 300 == 0 { $2++ } NR % 300 != 100 { print } NR % 300 == 200 { $1 = $1 "b"; print }' \
    "$work/people" >"$work/changed"
{ echo "${headers[people]}" && cat "$work/changed"; } >"$work/changed-sorted.csv"
{ echo "${headers[people]}" && shuf "$work/changed"; } >"$work/changed-shuffled.csv"
sync "$work"/*

for ((run = 0; run < runs; run++)); do
    for input in people:sorted people:shuffled calls:sorted; do
        measure_cellfs "${input%:*}" "${input#*:}"
        measure_sqlite3 "${input%:*}" "${input#*:}"
    done
done

report "import $rows customers, sorted" ms sqlite3 people-import-sorted
report "import $rows customers, shuffled" ms sqlite3 people-import-shuffled
report "import $rows call records, sorted" ms sqlite3 calls-import-sorted
report "sync $rows customers with 1% changed, sorted" ms sqlite3 sync-sorted
report "sync $rows customers with 1% changed, shuffled" ms sqlite3 sync-shuffled
report_exports people customers
report_exports calls "call records"
report "count with where=, warm" ms sqlite3 count
report "disk for the customers" MiB sqlite3 people-disk-sorted
