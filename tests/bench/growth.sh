#!/usr/bin/env bash
# growth.sh [PATTERN]: work that has no peer, through a mount, at a tenth of its size and then at its size. Only the
# jobs whose names match run. In place of a peer's figure stands ten times that of the small size, so a ratio near 1
# or above means that the cost grows no faster than the job. Ends with the daemon's highest resident memory.
# shellcheck disable=SC2016,SC2119,SC2120,SC2317 source=tests/bench/lib.bash
source "$(dirname "$0")/lib.bash"

table=$work/mnt/default/t
export table

mount_store() { timeout 60 "$cellfs" mount "$work/data" "$work/mnt"; }
ctl() { timeout 900 cat >"$work/mnt/.ctl"; }

# step WORK COMMAND...: times it at the present size.
step() {
    grep -qxF "$job $1" "$work/steps" || echo "$job $1" >>"$work/steps"
    timed "$(cksum <<<"$job $1" | cut -d' ' -f1)-$size" 1000 "${@:2}"
}
script_step() { step "$1" bash -ec "$2" _ "$size"; }
ctl_step() { cat >"$work/script" && step "$1" cp "$work/script" "$work/mnt/.ctl"; }

expect() { [[ $1 == "$2" ]] || { echo "$job at $size: got '$1', not '$2'" >&2 && exit 1; }; }
expect_lines() { expect "$(wc -l <"$work/result")" "$1"; }
expect_result() { expect "$(<"$work/result")" "$1"; }

# each FORMAT: a line for each number below the size, in a scattered order. The format may use the number twice.
each() { awk -v size="$size" -v format="$1\n" 'BEGIN { for (i = 0; i < size; i++) printf format, i * 7919 % size, i * 7919 % size }'; }

# load_people [ROWS]
load_people() {
    awk -v size="${1:-$size}" 'BEGIN {
        print "row,cf:age,cf:city,cf:mail,cf:name,cf:note"
        for (i = 0; i < size; i++) printf "r%08d,%d,city %d,p%d@example.org,name %d,%d\n", i, i % 100, i % 311, i, i, i * 7919 % size
    }' >"$work/people.csv"
    mkdir "$table"
    step "import" cp "$work/people.csv" "$table/.import/"
}

# ---- The jobs. Each is given `size` and an empty store. ----

job_commands() {
    echo "create 't', 'f'; create 'u', 'f'" | ctl
    each "put 't', 'row%09d', 'f:q', 'value %d'" | ctl_step "put lines through .ctl"
    each "put 'u', 'row%09d', 'f:q', 'value %d'" >"$work/script"
    step "put lines through the shell" "$cellfs" shell "$work/mnt" "$work/script"
    step "scan in the shell" "$cellfs" shell "$work/mnt" -c "scan 'u'"
    expect_lines $((size + 2))
    each "deleteall 't', 'row%09d'" | tail -n +2 | ctl_step "deleteall of all rows but one"
    step "listing what is left" ls -U "$table"
    expect_lines 1
}

job_outputs() {
    load_people
    local output
    for output in keys rows.csv rows.tsv rows.jsonl cells.tsv reversed/rows.csv; do
        step "$output" cat "$table/.scan/$output"
    done
    expect_lines $((size + 1))
    echo "snapshot t s" | ctl_step "snapshot"
    echo "clone_snapshot s c" | ctl_step "clone_snapshot"
}

job_filters() {
    load_people
    local filter
    for filter in 'KeyOnlyFilter()' 'FirstKeyOnlyFilter()' "PrefixFilter('r0000')" "InclusiveStopFilter('s')" \
        "PageFilter(100000000)" "RowFilter(=,'regexstring:7.*7')" "FamilyFilter(=,'binary:cf')" \
        "QualifierFilter(>,'binary:m')" "ValueFilter(=,'substring:CITY 7')" "ColumnPrefixFilter('n')" \
        "MultipleColumnPrefixFilter('a','no')" "ColumnRangeFilter('c',true,'n',false)" 'ColumnCountGetFilter(2)' \
        'ColumnPaginationFilter(2,1)' 'TimestampsFilter(1)' "ColumnValueFilter('cf','age',=,'binary:7')" \
        "SingleColumnValueFilter('cf','age',=,'binary:7')" "SingleColumnValueExcludeFilter('cf','age',=,'binary:7')" \
        "DependentColumnFilter('cf','age')"; do
        step "${filter%%(*}" cat "$table/.scan/filter=$filter/count"
    done
    expect_result "$size"
}

job_find() {
    load_people $((size / 5))
    script_step "find" 'find "$table" -type f | wc -l'
    expect_result "$size"
}

job_links() {
    load_people
    script_step "cat through the links of rows/ under limit=" 'cd "$table/.scan/limit=$1/rows" && cat ./*/cf:age | wc -c'
    expect_result $((size * 19 / 10))
}

job_wide_row() {
    mkdir "$table"
    each "put t r cf:q%09d %d" | ctl_step "put lines"
    step "ls" ls -U "$table/r"
    expect_lines "$size"
    echo "flush t" | ctl
    step ".json" cat "$table/r/.json"
    step "count with where=" cat "$table/.scan/where=cf:q000000007=7/count"
    expect_result 1
    step "mv" mv "$table/r" "$table/s"
}

job_versions() {
    echo "create 't', {NAME => 'cf', VERSIONS => $size}" | ctl
    mkdir "$table/r"
    script_step "echo" 'for ((i = 0; i < $1; i++)); do echo "$i" >"$table/r/cf:q"; done'
    script_step "cat of each" 'cat "$table/r/.versions/cf:q/"*'
    expect_lines "$size"
    each "put 't', 'r', 'cf:brief', %d, {TTL => 3600000}" | ctl_step "put lines with a TTL"
}

job_appends() {
    mkdir -p "$table/r"
    script_step "echo >>" 'for ((i = 0; i < $1; i++)); do echo "line $i of a log" >>"$table/r/cf:q"; done'
    expect "$(wc -l <"$table/r/cf:q")" "$size"
}

job_attributes() {
    mkdir "$table"
    each "put t r%d cf:q %d" | ctl
    script_step "setfattr user.ttl" 'find "$table" -type f -exec setfattr -n user.ttl -v 1d {} +'
    script_step "getfattr -d" 'getfattr --absolute-names -dR "$table" | grep -c ^user.ttl'
    expect_result "$size"
}

job_value_bytes() {
    mkdir -p "$table/r"
    head -c "$size" /dev/urandom >"$work/value"
    step "cp in" cp "$work/value" "$table/r/cf:q"
    echo "major_compact t" | ctl_step "major_compact"
    step "cmp" cmp "$work/value" "$table/r/cf:q"
}

job_large_values() {
    local row
    head -c "$size" /dev/urandom >"$work/value"
    mkdir -p "$table"/{a,b,c,d} "$table-copy"
    for row in a b c d; do cp "$work/value" "$table/$row/cf:q"; done
    echo "flush t" | ctl
    step "cells.tsv" cat "$table/.scan/cells.tsv"
    mv "$work/result" "$work/cells.tsv"
    step "import of that" cp "$work/cells.tsv" "$table-copy/.import/"
    cmp "$work/value" "$table-copy/d/cf:q"
}

job_tables() {
    each "create 't%d', 'f'" | ctl_step "create"
    each "put 't%d', 'r', 'f:q', %d" | ctl_step "a put in each"
    script_step "cat of each" 'cat "${table}"*/r/f:q'
    unmount
    step "mount" "$cellfs" mount "$work/data" "$work/mnt"
}

job_regions() {
    echo "create 't', 'cf', {NUMREGIONS => $size, SPLITALGO => 'DecimalStringSplit'}" | ctl_step "create"
    awk -v rows=$((size * 100)) 'BEGIN { for (i = 0; i < rows; i++) {
        printf "put t %08d cf:q %d\n", i * 7919 % rows * (100000000 / rows), i; if (i % (rows / 4) == 0) print "flush t" } }' |
        ctl_step "100 puts a region, with 4 flushes"
    echo "major_compact t" | ctl_step "major_compact"
    step "count" cat "$table/.scan/count"
    expect_result $((size * 100))
}

job_busy_reads() {
    load_people
    local reads='for ((i = 0; i < 2000; i++)); do printf -v key r%08d $((i * 7919 % $1)); read -r v <"$table/$key/cf:age" || [[ $v ]]; done'
    script_step "2,000 reads when idle" "$reads"
    cp "$work/people.csv" "$table/.import/" &
    script_step "2,000 reads during an import" "${reads/7919/7907}"
    wait $!
    echo "major_compact t" | ctl &
    script_step "2,000 reads during a major compaction" "${reads/7919/7901}"
    wait $!
}

# ---- Running them ----

# run_job NAME SIZE UNIT
run_job() {
    job=$1
    [[ $job =~ $pattern ]] || return 0
    : >"$work/steps"
    for size in $(($2 / 10)) "$2"; do
        rm -rf "$work/data"
        mount_store
        "job_$job"
        record "memory-$job-$size" "$(daemon_memory VmHWM)"
        unmount
    done
    local line name
    while read -r line; do
        name=$(cksum <<<"$line" | cut -d' ' -f1)
        printf '%s %s: %s\tms\t%s\tten times a tenth\t%s\n' "$2" "$3" "${line#* }" \
            "$(median "$name-$2")" "$(awk '{ printf "%.0f", 10 * $1 }' "$work/$name-$(($2 / 10)).figures")"
    done <"$work/steps"
    printf '%s %s: peak resident memory\tMiB\t%s\tlimit\t320\n' "$2" "$3" "$(median "memory-$job-$2")"
}

pattern=${1:-.}
run_job commands 1000000 rows
run_job outputs 1000000 "rows of 5 columns"
run_job filters 1000000 "rows counted"
run_job find 10000000 cells
run_job links 20000 rows
run_job wide_row 1000000 "columns in a row"
run_job versions 10000 "versions of a cell"
run_job appends 20000 "appends to a cell"
run_job attributes 50000 cells
run_job value_bytes $((64 << 20)) "bytes in a value"
run_job large_values $((64 << 20)) "bytes in each of 4 values"
run_job tables 1000 tables
run_job regions 5000 regions
run_job busy_reads 2000000 rows
