# shellcheck shell=bash disable=SC2317
# Shell clients that check their own work, for tests that load a mount. Each is named KIND-NUMBER.
#
# A client takes numbered steps on keys of its own, and there are only so many keys. `KIND_step N` takes step N,
# and `KIND_holds N` says whether the store is exactly as that step left it. The number of the last step that
# was acknowledged is kept outside the mount. So a client that starts again must find the state of that step or,
# if the next was under way, of the next. A replacement that was written but not closed may lie in its .unsaved file.

SLOTS=8 IMPORT_ROWS=150 MOST_REGIONS=12
: "${CELLFS_SEED:=1}"

# ---- Clients that change cells ----

# Sets `value` to what step N writes: a line of up to 16 KB that can be told from a part of itself.
value_of() { printf -v value '%d %0*d' "$1" $(($1 * 7919 % 16000)) "$1"; }

# cell_is PATH TEXT
cell_is() {
    local content
    IFS= read -rd '' content <"$1" || true
    [[ $content == "$2" ]]
}

# One client's cells are all in its row, so that it needs no mkdir after a crash.
writer_step() { value_of "$1" && echo "$value" >"$row/cf:$(($1 % SLOTS))"; }
writer_holds() {
    local n
    for ((n = $1; n > $1 - SLOTS && n > 0; n--)); do
        value_of $n
        cell_is "$row/cf:$((n % SLOTS))" "$value"$'\n' || return
    done
}

# The slow kinds keep the file open after their write, so that most kills come between the write and the close.
slow_writer_step() { value_of "$1" && { echo "$value" && pause 0.02; } >"$row/cf:$(($1 % SLOTS))"; }
slow_writer_holds() { writer_holds "$1"; }

mover_step() { value_of "$1" && echo "$value" >"$row/.new" && mv "$row/.new" "$row/cf:$(($1 % SLOTS))"; }
mover_holds() { writer_holds "$1"; }

appender_step() { if (($1 % 50 == 1)); then echo "$1" >"$row/one:log"; else echo "$1" >>"$row/one:log"; fi; }
appender_holds() {
    local n log=
    for ((n = $1 - ($1 - 1) % 50; n <= $1; n++)); do log+=$n$'\n'; done
    cell_is "$row/one:log" "$log"
}

# Every other pause outlasts the 100 ms after which an append is published.
slow_appender_step() {
    if (($1 % 50 == 1)); then appender_step "$1"; else { echo "$1" && pause "0.$(($1 % 2))2"; } >>"$row/one:log"; fi
}
slow_appender_holds() { appender_holds "$1"; }

counter_step() { echo "add $name one:n 1" >"$TABLE/.ctl"; }
counter_holds() { read -r value <"$row/one:n" || true && [[ $value == "$1" ]]; }

# Sets `csv` to the file that step N imports.
csv_of() {
    printf -v csv "$name-%03d,$1,x$1\n" "${import_rows[@]}"
    csv=$'row,cf:a,one:b\n'$csv
}
importer_step() { csv_of "$1" && printf %s "$csv" >"$TABLE/.import/$name.csv"; }
importer_holds() { csv_of "$1" && cell_is "$TABLE/.scan/prefix=$name-/rows.csv" "$csv"; }

# Odd steps fill a row at once, and even ones delete it.
deleter_step() {
    if (($1 % 2)); then
        printf 'row,cf:a,one:b\n%s,%d,%d\n' "$name-$(($1 % 64))" "$1" "$1" >"$TABLE/.import/$name.csv"
    else
        echo "deleteall $name-$((($1 - 1) % 64))" >"$TABLE/.ctl"
    fi
}
deleter_holds() {
    local json=
    (($1 % 2 == 0)) || json="{\"row\":\"$name-$(($1 % 64))\",\"cf:a\":\"$1\",\"one:b\":\"$1\"}"$'\n'
    cell_is "$TABLE/.scan/prefix=$name-/rows.jsonl" "$json"
}

expirer_step() {
    printf '%s\n' "put $name cf:brief $1, {TTL => 20}" "put $name one:lasting $1, {TTL => '1h'}" >"$TABLE/.ctl"
}
expirer_holds() { pause 0.03 && [[ ! -e $row/cf:brief ]] && cell_is "$row/one:lasting" "$1"; }

# ---- Clients that read what others are changing ----

reader_step() {
    local seen
    read -r seen <"$TABLE/writer-1/cf:$((RANDOM % SLOTS))" && value_of "${seen%% *}" && [[ $seen == "$value" ]]
}

scanner_step() {
    local seen generation name=importer-1
    IFS= read -rd '' seen <"$TABLE/.scan/prefix=$name-/rows.csv" || true
    generation=${seen: -20}
    generation=${generation##*x}
    csv_of "${generation%$'\n'}" && [[ $seen == "$csv" ]]
}

lister_step() {
    local listed=("$TABLE"/importer-1-*) expected
    printf -v expected 'importer-1-%03d ' "${import_rows[@]}"
    [[ "${listed[*]#"$TABLE"/} " == "$expected" ]]
}

# ---- Clients that move data between files and regions ----

flusher_step() {
    local commands=(flush flush flush flush compact major_compact)
    echo "${commands[RANDOM % ${#commands[@]}]}" >"$TABLE/.ctl"
}

splitter_step() {
    local regions key at
    mapfile -t -s 1 regions <"$TABLE/.regions" || return
    if ((${#regions[@]} >= MOST_REGIONS)); then
        at=$((RANDOM % (${#regions[@]} - 1)))
        echo "merge_region '${regions[at]%%$'\t'*}', '${regions[at + 1]%%$'\t'*}'" >"$MNT/.ctl"
    else
        key=${CLIENTS[RANDOM % ${#CLIENTS[@]}]}-0$((RANDOM % 10))
        [[ ${regions[*]} == *$'\t'$key$'\t'* ]] || echo "split $key" >"$TABLE/.ctl"
    fi
}

# ---- Running them ----

pause() { read -rt "$1" <>"$WORK/silence" || true; }

# Sets `acknowledged` to the last such step of the client NAME.
read_record() { read -r acknowledged <"$WORK/records/$1"; }
record() { printf '%12d\n' "$1" 1<>"$WORK/records/$name"; }

holds() { ! declare -F "${kind}_holds" >/dev/null || "${kind}_holds" "$1"; }

# The notice is given just before the daemon is killed.
give_notice() { : >"$WORK/notice"; }
has_notice() { [[ -e $WORK/notice ]]; }

# A shell ignores a failed close, and an import runs only at the close. So an import counts as acknowledged only if
# it returned before the notice. Any other step counts once it has returned.
may_be_dropped() { [[ $kind == importer || $kind == deleter ]] && has_notice; }

# A value that was written but not closed before a kill is kept in a scratch file. This copies it to its cell, as a
# user would, and fails if there is none.
restore_unsaved() {
    local file
    for file in "$row"/.unsaved.*:*; do
        cp "$file" "$row/${file##*/.unsaved.}" || return
    done
    echo "$name" >>"$WORK/restored"
}

fail_client() {
    echo "$name: $1" >>"$WORK/faults"
    exit 1
}

# client NAME STEPS PAUSE: checks what it finds, and takes that many steps or stops at the notice. With a pause
# it also checks each step; without, it does nothing else, so that a kill finds it writing.
client() {
    local name=$1 kind=${1%-*} row=$TABLE/$1 acknowledged n value csv
    trap - DEBUG ERR
    set +eET
    exec 2>>"$WORK/said/$name" 3>&-
    read_record "$name"
    RANDOM=$((CELLFS_SEED * 7919 + acknowledged * 31 + ${name##*-}))
    n=$acknowledged
    if ((n > 0)) && ! holds "$n"; then
        holds $((++n)) || { restore_unsaved && holds $((--n)); } || has_notice ||
            fail_client "step $acknowledged was acknowledged, and its state is lost"
        has_notice || record "$n"
    fi
    rm -f "$row"/.unsaved.*
    echo >>"$WORK/checked"
    while ((n++ < acknowledged + $2)) && ! has_notice; do
        "${kind}_step" "$n" || { has_notice && break; } || fail_client "step $n failed"
        may_be_dropped && break
        record "$n"
        [[ $3 != 0 ]] || continue
        holds "$n" || has_notice || fail_client "step $n does not show"
        pause "$3"
    done
    exit 0
}

# start_clients STEPS PAUSE
start_clients() {
    local name
    rm -f "$WORK/notice" "$WORK/checked" "$WORK"/said/*
    CLIENT_PIDS=()
    for name in "${CLIENTS[@]}"; do
        client "$name" "$@" &
        CLIENT_PIDS+=($!)
    done
}

show_faults() {
    [[ -e $WORK/faults ]] || return 0
    cat "$WORK/faults"
    tail -n 3 "$WORK"/said/*
    timeout 5 tail "$MNT/.errors"
    return 1
}

await_clients() {
    local pid status=0
    for pid in "${CLIENT_PIDS[@]}"; do wait "$pid" || status=1; done
    CLIENT_PIDS=()
    show_faults && return $status
}

# For teardown. A client that hangs is released by the daemon's end.
abandon_clients() {
    ((${#CLIENT_PIDS[@]} > 0)) || return 0
    give_notice
    kill -9 "$DAEMON_PID" || true
    wait "${CLIENT_PIDS[@]}" || true
}

# prepare_clients KIND:COUNT...: makes TABLE, sets CLIENTS, and lets each take its first steps.
prepare_clients() {
    local group number name
    echo "CELLFS_SEED=$CELLFS_SEED"
    ctl "$MNT" "create 't', {NAME => 'cf', VERSIONS => 3}, 'one', MEMSTORE_FLUSHSIZE => 1048576"
    mkdir "$WORK/records" "$WORK/said"
    mkfifo "$WORK/silence"
    mapfile -t import_rows < <(seq "$IMPORT_ROWS")
    CLIENTS=()
    for group; do
        for ((number = 1; number <= ${group#*:}; number++)); do CLIENTS+=("${group%:*}-$number"); done
    done
    for name in "${CLIENTS[@]}"; do
        echo "put $name one:name $name" >"$TABLE/.ctl"
        record 0
    done
    for name in writer-1 importer-1; do (client $name $SLOTS 0) || show_faults; done
    start_clients 1 0
    await_clients
}

total_steps() { cat "$WORK"/records/* | awk '{ sum += $1 } END { print sum }'; }

setup() {
    prepare_paths
    mount_store -o memory=16M
}

teardown() {
    abandon_clients
    unmount_all
}
