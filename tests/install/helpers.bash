# shellcheck shell=bash disable=SC2034
# Installs the build in BUILD below DESTDIR, once for each test file. ROOT is the prefix there.

load ../mount/helpers

DESTDIR=$BATS_FILE_TMPDIR/root
ROOT=$DESTDIR$PREFIX
CELLFS=$ROOT/bin/cellfs
export PKG_CONFIG_PATH=$DESTDIR$LIBDIR/pkgconfig PKG_CONFIG_SYSROOT_DIR=$DESTDIR

# Through a view of the build, so as to spare the log by which a real installation is removed.
setup_file() {
    local view=$BATS_FILE_TMPDIR/build
    mkdir "$view"
    ln -s "$BUILD"/* "$view"
    rm "$view/meson-logs"
    mkdir "$view/meson-logs"
    meson install -C "$view" --no-rebuild --quiet --destdir "$DESTDIR"
}

setup() { prepare_paths; }
