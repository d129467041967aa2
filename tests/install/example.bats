#!/usr/bin/env bats
# The example of libcellfs, on whichever kind of store the helpers give.
# shellcheck disable=SC2046,SC2086

load helpers

@test "the example builds against the installed library, and a mount shows what it wrote" {
    $COMPILE -std=c99 -Wall -Wextra -Wpedantic -Werror -o "$WORK/example" \
        "$ROOT/share/doc/cellfs/examples/example.c" $(pkg-config --cflags --libs cellfs)
    run -0 env LD_LIBRARY_PATH="$DESTDIR$LIBDIR" timeout 120 "$WORK/example" "$DATA"
    assert_equal "$output" "alice lives in Oslo
this is visit 1
bob has an age already
alice is 34
chen is 41
3 people in all"
    mount_store
    assert_equal "$(cat "$MNT/default/example/bob/info:age")" 27
    assert_equal "$(listing "$MNT/default/example/alice")" "info:age info:visits"
}
