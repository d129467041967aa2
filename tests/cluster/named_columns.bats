#!/usr/bin/env bats
# A long scan of named columns asks for whole families while these hold little else. No result shows it.
load helpers

# cells FIRST LAST COLUMNS [BYTES]: lines of a dump, for the rows with those numbers.
cells() {
    awk -v first="$1" -v last="$2" -v columns="$3" -v bytes="${4:-0}" 'BEGIN {
        for (padding = "."; length(padding) < bytes;) padding = padding padding
        padding = substr(padding, 1, bytes)
        count = split(columns, names, " ")
        for (i = first; i <= last; i++)
            for (j = 1; j <= count; j++) printf "k%06d\t%s\t7\t%d%s%s\t\n", i, names[j], i, names[j], padding
    }'
}

wide_row() { seq -f "k$(printf %06d "$1")	cf:w%06g	7	$(printf %0200d 0)	" 40000; }

# fill: imports its input, and leaves the cells of cf:a, cf:b, cf:c and `one` in `wanted`.
fill() {
    { printf 'row\tcolumn\ttimestamp\tvalue\texpires\n' && LC_ALL=C sort -s -k 1,2; } >"$WORK/dump.tsv"
    "$CELLFS" import "$TABLE" "$WORK/dump.tsv"
    awk '$2 ~ /^(column|cf:[abc]|one:.*)$/' "$WORK/dump.tsv" >"$WORK/wanted"
}

COLUMNS_TERM=columns=cf:c,one,cf:a,cf:absent,cf:b,cf:a

# scan_costs [TERM]: checks the scan's result, and prints how many KiB came from the cluster.
scan_costs() { received_by cmp "$WORK/wanted" "$TABLE/.scan/$COLUMNS_TERM/${1:-.}/cells.tsv"; }

# surplus_is LEAST MOST: in KiB, beyond a scan that keeps to the named columns, as one with a filter does.
surplus_is() {
    local free bound
    free=$(scan_costs)
    bound=$(scan_costs "filter=RowFilter(>=,'binary:k')")
    echo "$free KiB against $bound"
    ((free - bound >= $1 && free - bound <= $2))
}

@test "columns beside a few others are read by family, and only they are shown" {
    { cells 1 9000 "cf:a cf:b cf:c one:x" && cells 1 4000 cf: && cells 4001 9010 cf:aa; } | fill
    for _ in memstore file; do
        surplus_is 200 500
        ctl "$TABLE" flush
    done
}

@test "columns beside many or large others are never read by family" {
    { cells 1 2500 "cf:a cf:b" && cells 1 2500 cf:large 2000; } | fill
    surplus_is 0 50
    ctl "$TABLE" truncate
    cells 1 2500 "cf:a cf:b $(echo cf:x{1..20})" | fill
    surplus_is 0 150
}

@test "large values further on cost one reply" {
    { cells 1 3000 "cf:a cf:b cf:c" && cells 2000 2040 cf:b2 300000; } | fill
    surplus_is 250 3000
}

@test "a wide row further on costs little, and comes whole" {
    { cells 1 3000 "cf:a cf:b one:x" && wide_row 2000; } | fill
    surplus_is 100 3000
}

@test "a row that is wide in the named columns comes whole, before and after the change" {
    { cells 1 3000 "cf:a cf:b cf:bb cf:c" && for row in 1100 2500; do cells $row $row "$(echo one:{1..9})" 1000000; done; } | fill
    scan_costs
}

@test "a region is read at one moment, however it is asked for" {
    { cells 1 20000 cf:a 1000 && cells 19000 19000 cf:large 3000000; } | fill
    exec {scan}<"$TABLE/.scan/$COLUMNS_TERM/cells.tsv"
    dd bs=1k count=1 iflag=fullblock status=none <&"$scan" >"$WORK/read"
    ctl "$TABLE" "put k018000, cf:a, new" "deleteall k019500" "put k019600, cf:b, new" flush
    cat <&"$scan" >>"$WORK/read"
    exec {scan}<&-
    cmp "$WORK/wanted" "$WORK/read"
}
