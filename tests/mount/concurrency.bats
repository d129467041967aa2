#!/usr/bin/env bats
# Many processes at once. With FSYNC_WAL every change waits, so it takes the way through the workers.
# shellcheck disable=SC2016,SC2317

load helpers

# in_parallel COUNT FUNCTION: runs it with each number up to COUNT, and fails if any does.
in_parallel() {
    local pids=() number pid
    for ((number = 1; number <= $1; number++)); do
        (trap - DEBUG && "$2" "$number") 3>&- &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
}

# both_ways FUNCTION: runs it on an empty ROW, once for each durability.
both_ways() {
    "$1"
    ctl "$TABLE" "alter DURABILITY => 'FSYNC_WAL'" truncate >/dev/null
    mkdir -p "$ROW"
    "$1"
}

@test "appends lose nothing" {
    append() { for i in {1..40}; do echo "$1 $i" >>"$ROW/one:log"; done; }
    check() {
        in_parallel 6 append
        assert_equal "$(sort -u "$ROW/one:log" | wc -l) $(wc -l <"$ROW/one:log")" "240 240"
    }
    both_ways check
}

@test "exactly one exclusive creator wins" {
    create() { for i in {1..20}; do if (set -C && echo "$1" >"$ROW/cf:$i") 2>/dev/null; then echo "$i"; fi; done; }
    check() { assert_equal "$(in_parallel 5 create | sort -n | paste -sd' ')" "$(seq -s' ' 20)"; }
    both_ways check
}

@test "flock keeps a counter whole" {
    count() { for _ in {1..15}; do flock "$ROW/one:lock" sh -c 'read -r n <"$0"; echo $((n + 1)) >"$0"' "$ROW/one:n"; done; }
    check() {
        echo 0 >"$ROW/one:n"
        in_parallel 4 count
        assert_equal "$(cat "$ROW/one:n")" 60
    }
    both_ways check
}

# bats test_tags=bulk
@test "the next command sees an empty version" {
    empty() {
        for _ in {1..30}; do
            echo v >"$ROW/one:$1"
            : >"$ROW/one:$1"
            [[ -e $ROW/one:$1 && -z $(<"$ROW/one:$1") ]]
        done
    }
    check() { in_parallel 16 empty; }
    both_ways check
}

# bats test_tags=bulk
@test "readers see whole values, however they are replaced" {
    play() {
        perl -e '($role, $row) = @ARGV; @values = ("a" x 200000, "b" x 10, "c" x 5000);
            for $i (1..150) {
                $value = $values[$i % 3];
                if ($role == 1) { open F, ">", "$row/one:c" or die $!; print F $value; close F or die $! }
                elsif ($role == 2) { open F, ">", "$row/.new" or die $!; print F $value; close F or die $!;
                                     rename "$row/.new", "$row/one:c" or die $! }
                elsif ($role == 3) { open F, ">", "$row/../.ctl" or die $!; print F "put r one:c $value\n"; close F or die $! }
                else { for (1..4) { open F, "<", "$row/one:c" or die $!; local $/; $seen = <F>;
                                    grep $_ eq $seen, @values or die "torn: ", length $seen } }
            }' "$1" "$ROW"
    }
    check() {
        printf bbbbbbbbbb >"$ROW/one:c"
        in_parallel 5 play
    }
    both_ways check
}

# bats test_tags=directory
@test "names may be made, renamed and deleted through every entrance at once" {
    churn() {
        perl -e '($seed, $table) = @ARGV; srand $seed;
            sub row { "r" . int rand 3 } sub cell { "$table/" . row() . "/cf:" . int rand 3 }
            sub ctl { open my $ctl, ">", "$table/.ctl" or die $!; print $ctl "@_\n"; close $ctl }
            @steps = (sub { mkdir "$table/" . row }, sub { rmdir "$table/" . row }, sub { unlink cell },
                sub { open my $file, ">", cell or return; print $file "v"; close $file }, sub { stat cell },
                sub { open my $file, "<", cell }, sub { rename cell, cell }, sub { opendir my $dir, $table; () = readdir $dir; 1 },
                sub { rename "$table/" . row, "$table/" . row }, sub { ctl "deleteall", row }, sub { ctl "put", row, "cf:0 v" });
            for (1..600) { $steps[rand @steps]->() or $!{ENOENT} or $!{EEXIST} or $!{ENOTEMPTY} or die "seed $seed: $!" }' \
            "$1" "$TABLE"
    }
    check() {
        in_parallel 5 churn
        cached=$(cd "$TABLE" && for cell in r{0..2}/cf:{0..2}; do [[ ! -e $cell ]] || echo "$cell"; done)
        assert_equal "$cached" "$(tail -n +2 "$TABLE/.scan/cells.tsv" | cut -f1,2 | tr '\t' / | uniq)"
    }
    both_ways check
}

# bats test_tags=bulk
@test "every write that returned survives a crash under load" {
    write_until_failure() {
        perl -e '$| = 1; for ($i = 1; open(F, ">", "$ARGV[0]/cf:$ARGV[1]-$i") && syswrite(F, $i) && close F; $i++) {
            print "cf:$ARGV[1]-$i\n" }' "$ROW" "$1" >"$WORK/acknowledged.$1"
    }
    in_parallel 4 write_until_failure 3>&- &
    writers=$!
    wait_until grep -qs -e -200 "$WORK/acknowledged.4"
    kill -9 "$DAEMON_PID"
    wait "$writers"
    mount_store
    cd "$ROW"
    assert_equal "$(cat "$WORK"/acknowledged.* | xargs grep '' | awk -F'[-:]' '$3 == $4' | wc -l)" \
        "$(cat "$WORK"/acknowledged.* | wc -l)"
}
