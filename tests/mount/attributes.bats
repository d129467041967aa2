#!/usr/bin/env bats
# Versions and TTLs, through attributes and ROW/.versions.

load helpers

@test "versions are written, read and deleted by timestamp" {
    touch "$ROW/cf:c"
    now=$(attribute timestamp "$ROW/cf:c")
    setfattr -n user.version.5 -v five "$ROW/cf:c"
    printf seven >"$ROW/.versions/cf:c/7"
    printf SEVEN >"$ROW/.versions/cf:c/7"
    assert_equal "$(attribute versions "$ROW/cf:c" | paste -sd' ')" "$now 7 5"
    assert_equal "$(listing "$ROW/.versions") $(listing "$ROW/.versions/cf:c")" "cf:c $now 7 5"
    assert_equal "$(attribute version.7 "$ROW/cf:c") $(cat "$ROW/.versions/cf:c/5")" "SEVEN five"
    rm "$ROW/.versions/cf:c/$now"
    assert_equal "$(stat -c '%s %.3Y' "$ROW/cf:c")" "5 0.007"
    setfattr -x user.version.7 "$ROW/cf:c"
    assert_fails "No such attribute" setfattr -x user.version.7 "$ROW/cf:c"
    assert_fails "Invalid argument" put "$ROW/.versions/cf:c/007" v
    assert_fails "Invalid argument" setfattr -n user.version.soon -v v "$ROW/cf:c"
    assert_fails "No such file" ls "$ROW/.versions/plain"
    rm "$ROW/.versions/cf:c/5"
    [[ -d $ROW ]]
    is_gone "$ROW/cf:c" "$ROW/.versions/cf:c"
}

@test "a listing of attributes holds only what is safe to replay" {
    echo v >"$ROW/cf:c"
    names() { getfattr --absolute-names "$1" | grep ^user | paste -sd' '; }
    assert_equal "$(names "$ROW/cf:c") $(names "$TABLE")" "user.timestamp user.version_count user.families"
    setfattr -n user.ttl -v 15m "$ROW/cf:c"
    assert_equal "$(names "$ROW/cf:c")" "user.timestamp user.ttl user.version_count"
    setfattr -n user.timestamp -v 1 "$ROW/cf:c"
    setfattr -x user.families "$TABLE"
    assert_fails "not permitted" setfattr -n user.key -v k "$ROW/cf:c"
    assert_fails "not supported" setfattr -n user.colour -v red "$ROW/cf:c"
    assert_fails "not supported" setfattr -n user.cf.colour -v red "$TABLE"
}

@test "a TTL is set, shown, and taken off" {
    echo v >"$ROW/cf:c"
    setfattr -n user.ttl -v 12h "$ROW"
    (($(attribute ttl "$ROW/cf:c") > 43100 && $(attribute ttl "$ROW/cf:c") <= 43200))
    setfattr -n user.cf.ttl -v 1000 "$TABLE"
    (($(attribute ttl "$ROW/cf:c") <= 1001))
    setfattr -n user.cf.ttl -v forever "$TABLE"
    setfattr -x user.ttl "$ROW/cf:c"
    assert_equal "$(attribute ttl "$ROW/cf:c")" forever
    for wrong in 0 -5 soon; do assert_fails "Invalid argument" setfattr -n user.ttl -v "$wrong" "$ROW/cf:c"; done
}

@test "attributes outside the user's namespace are not supported" {
    assert_fails "not supported" getfattr -n security.selinux "$ROW"
    assert_fails "not supported" getfattr -n system.posix_acl_access "$ROW"
}

# A scan asks the store and passes no cache of the kernel, so it tells the moment at which a TTL has ended.
scan_gives() { [[ $(cat "$TABLE/.scan/$1") == "$2" ]]; }

@test "an expired cell and its row leave the kernel's caches at once" {
    ctl "$TABLE" "put gone cf:c v" "put half cf:c old"
    ls -lR "$TABLE" >/dev/null
    setfattr -n user.ttl -v 2 "$TABLE/gone/cf:c"
    ctl "$TABLE" "put half, cf:c, newer, {TTL => 2000}"
    run ls -lR "$TABLE" # This fills the caches. On a slow machine it may meet the expiry, and fail.
    wait_until scan_gives rows.csv $'row,cf:c\nhalf,old'
    is_gone "$TABLE/gone/cf:c" "$TABLE/gone"
    assert_equal "$(stat -c %s "$TABLE/half/cf:c") $(listing "$TABLE")" "3 half r"
}

@test "a long TTL that is cut short, or counts from long ago, also ends in the kernel's caches" {
    ctl "$TABLE" "put cut cf:c v" "put old cf:c v, 1"
    setfattr -n user.ttl -v 1d "$TABLE/cut"
    ls -lR "$TABLE" >/dev/null
    exec 5<"$TABLE/cut/cf:c" 6<"$TABLE/old/cf:c"
    setfattr -n user.ttl -v 100ms "$TABLE/cut"
    ctl "$TABLE" "put old, cf:c, v, 1, {TTL => '1d'}"
    wait_until scan_gives count 0
    is_gone "$TABLE/cut/cf:c" "$TABLE/cut" "$TABLE/old/cf:c" "$TABLE/old"
    exec 5<&- 6<&-
}

@test "a cell that is not yet published has no attributes" {
    run -1 python3 -c 'import os, sys
fd = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT)
print(os.listxattr(fd), flush=True)
os.getxattr(fd, "user.ttl")' "$ROW/cf:c"
    assert_equal "${lines[0]}" "[]"
    assert_contains "$output" "No data available"
}

@test "a counter shows in decimal" {
    ctl "$TABLE" "incr r cf:n -3"
    assert_equal "$(attribute counter "$ROW/cf:n")" -3
    echo text >"$ROW/cf:c"
    assert_fails "Invalid argument" attribute counter "$ROW/cf:c"
}

@test "a family's settings are attributes of its table" {
    ctl "$TABLE" "alter NAME => 'a.b'"
    setfattr -n user.a.b.bloomfilter -v rowcol "$TABLE"
    assert_equal "$(attribute a.b.bloomfilter "$TABLE") $(attribute families "$TABLE" | paste -sd' ')" "ROWCOL a.b cf one"
    assert_fails "Invalid argument" setfattr -n user.one.min_versions -v 5 "$TABLE"
    assert_fails "No such attribute" attribute none.versions "$TABLE"
    assert_fails "not supported" setfattr -n user.none.versions -v 5 "$TABLE"
    assert_contains "$(last_error)" "no family none"
    assert_fails "not permitted" setfattr -x user.cf.versions "$TABLE"
    assert_contains "$(last_error)" "changed, but not removed"
}

@test "a version too large for an attribute points to its file" {
    head -c 70000 /dev/zero >"$ROW/cf:c"
    assert_fails "too long" attribute "version.$(attribute timestamp "$ROW/cf:c")" "$ROW/cf:c"
    assert_contains "$(last_error)" .versions
}

@test "a cell that expires while it is open is not found by name" {
    put "$ROW/cf:q" v
    stat "$ROW/cf:q" >/dev/null
    setfattr -n user.ttl -v 2 "$ROW/cf:q"
    exec 4<"$ROW/cf:q"
    wait_until is_gone "$ROW/cf:q"
    exec 4<&-
}
