#!/usr/bin/env bats
# Editors and copy tools, as they are.
# shellcheck disable=SC2016

load helpers

@test "sed, perl, vim and rsync each add one version, and leave nothing behind" {
    echo a >"$ROW/cf:c"
    assert_silent sed -i s/a/b/ "$ROW/cf:c"
    assert_silent perl -i -pe s/b/c/ "$ROW/cf:c"
    vim -N -u NONE -i NONE --not-a-term -c 's/c/d/' -c wq "$ROW/cf:c" >/dev/null </dev/null
    echo ee >"$WORK/source"
    assert_silent rsync "$WORK/source" "$ROW/cf:c"
    assert_equal "$(cat "$ROW/.versions/cf:c"/* | paste -sd,) $(listing "$ROW")" "a,b,c,d,ee cf:c"
}

# bats test_tags=bulk
@test "tar, cp and rsync take a table out and put it back" {
    put_rows 50
    head -c 300000 /dev/urandom >"$ROW/cf:large"
    : >"$ROW/cf:empty"
    assert_silent tar -C "$TABLE" -cf "$WORK/archive" .
    assert_silent cp -a "$TABLE" "$WORK/copy"
    mkdir "$MNT/default/"{tar,xattrs,rsync}
    assert_silent tar -C "$MNT/default/tar" -xmf "$WORK/archive"
    assert_silent tar -C "$TABLE" --xattrs -cf "$WORK/archive" .
    assert_silent tar -C "$MNT/default/xattrs" --xattrs -xmf "$WORK/archive"
    assert_silent cp -a "$WORK/copy" "$MNT/default/cp"
    assert_silent rsync -aX "$TABLE/" "$MNT/default/rsync/"
    remount
    for copy in tar xattrs cp rsync; do diff -r "$TABLE" "$MNT/default/$copy"; done
}

@test "cp -a and rsync -aX carry a cell's TTL along" {
    echo v >"$ROW/cf:c"
    setfattr -n user.ttl -v 1h "$ROW/cf:c"
    assert_silent cp -a "$ROW/cf:c" "$ROW/cf:cp"
    assert_silent rsync -aX "$ROW/cf:c" "$ROW/cf:rsync"
    for copy in cp rsync; do
        (($(attribute ttl "$ROW/cf:$copy") > 3000))
        assert_equal "$(version_count "$ROW/cf:$copy")" 1
    done
}

@test "mv carries a file in and out" {
    echo v >"$WORK/file"
    assert_silent mv "$WORK/file" "$ROW/cf:c"
    assert_silent mv "$ROW/cf:c" "$WORK/back"
    assert_equal "$(cat "$WORK/back") $(listing "$ROW")" "v "
}

@test "find and grep meet data alone" {
    echo needle >"$ROW/cf:c"
    assert_equal "$(cd "$MNT" && find default | paste -sd' ')" "default default/t default/t/r default/t/r/cf:c"
    assert_equal "$(grep -rl needle "$MNT/default")" "$ROW/cf:c"
    find "$MNT/default" -mindepth 1 -delete
    assert_equal "$(listing "$MNT/default")" ""
}

@test "sync works on a cell and on a directory" {
    echo v >"$ROW/cf:c"
    assert_silent sync "$ROW/cf:c" "$TABLE"
    assert_silent dd if=/dev/zero of="$ROW/cf:c" count=3 oflag=sync status=none
    assert_equal "$(stat -c %s "$ROW/cf:c")" 1536
}
