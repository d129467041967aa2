#!/usr/bin/env bash
# make-deb.sh DIR: builds the Debian packages, and leaves them in DIR. It installs what it needs for that.
set -euo pipefail

if (($# != 1)) || [[ $1 == -* ]]; then
    echo "usage: tools/make-deb.sh DIR" >&2
    exit 2
fi
mkdir -p "$1"
target=$(realpath "$1")
root=$(cd "$(dirname "$0")/.." && pwd -P)
"$root/tools/packages.sh" build deb

# debhelper wants debian/ at the top of the source, and writes beside it and above it.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/cellfs"
cd "$work/cellfs"
cp -r "$root"/{docs,engine,fs,tests,tools,tools/packaging/debian,meson.build,meson_options.txt,README.md,CHANGELOG.md,LICENSE} .

cat >debian/changelog <<END
cellfs ($(sed -n "s/^  version: '\(.*\)',$/\1/p" meson.build)-1) unstable; urgency=medium

  * See the upstream changelog.

 -- $(sed -n 's/^Maintainer: //p' debian/control)  $(date -R -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END

if ! DEB_BUILD_OPTIONS="noautodbgsym ${DEB_BUILD_OPTIONS:-}" dpkg-buildpackage -b -uc >"$work/log" 2>&1; then
    cat "$work/log" >&2
    exit 1
fi
for package in "$work"/*.deb; do
    mv "$package" "$target"
    echo "$target/${package##*/}"
done
