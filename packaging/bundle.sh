#!/bin/sh
# Usage: bundle.sh ROOT COMPILER
# Makes an installed tree relocatable: copies the libraries that it needs, other than the C library,
# to lib/gapscope, points each binary at them, and adds their licences.
set -eu
root=$1
compiler=$2
private=$root/lib/gapscope
licences=$root/share/doc/gapscope/licences

fail() {
    echo "make bundle: $*" >&2
    exit 1
}

# The file's libraries, as the loader finds them here.
libraries_of() {
    ldd "$1" | sed -n 's/^.* => \(\/.*\) (0x[0-9a-f]*)$/\1/p' |
        grep -Ev '/(libc|libm|libdl|librt|libpthread|ld-linux[^/]*)\.so[^/]*$' || true
}

# With a merged /usr, the package database may know a file by either name.
add_debian_licence() {
    package=$(dpkg-query -S "$1" "${1#/usr}" 2>/dev/null | sed 's/[:,].*//; q')
    [ -f "/usr/share/doc/$package/copyright" ] || return 1
    {
        dpkg-query -W -f 'From the source package ${source:Package} ${source:Version}.\n\n' "$package"
        cat "/usr/share/doc/$package/copyright"
    } >"$licences/$package"
    grep -o '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$licences/$package" |
        while read -r text; do
            [ ! -f "$text" ] || cp "$text" "$licences"
        done
}

add_rpm_licence() {
    rpm -q --licensefiles -f "$1" 2>/dev/null | grep '^/' | xargs -r cat >"$licences/${1##*/}"
    [ -s "$licences/${1##*/}" ]
}

add_licence() {
    file=$(readlink -f "$1")
    add_debian_licence "$file" || add_rpm_licence "$file" ||
        echo "make bundle: no licence was found for $file; add it before you pass the bundle on." >&2
}

add_library() {
    [ ! -e "$private/${1##*/}" ] || return 0
    install -m 755 "$1" "$private"
    add_licence "$1"
}

# The path of a library that the compiler can find, or nothing.
locate() {
    $compiler -print-file-name="$1" | grep '^/' || true
}

command -v patchelf >/dev/null || fail "patchelf is missing. Install it, or run ./bootstrap."
[ -f "$root/lib/libgapscope.so" ] ||
    echo "make bundle: this build has no recorder, so the bundle holds the analyzer alone." >&2
mkdir -p "$private" "$licences"

# The recorder links these archives.
for archive in libsqlite3.a libyaml.a libsupc++.a; do
    path=$(locate "$archive")
    [ -z "$path" ] || add_licence "$path"
done

binaries=$(find "$root/bin" "$root/lib" -type f \( -name gapscope -o -name '*.so*' \))
echo "$binaries" | while read -r binary; do libraries_of "$binary"; done | sort -u |
    while read -r library; do add_library "$library"; done

# shellcheck disable=SC2016 # $ORIGIN is the loader's
find "$root/bin" "$root/lib" -type f \( -name gapscope -o -name '*.so*' \) |
    while read -r binary; do
        [ -z "$(libraries_of "$binary")" ] ||
            patchelf --set-rpath '$ORIGIN/'"$(realpath --relative-to="${binary%/*}" "$private")" "$binary"
    done
