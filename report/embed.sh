#!/bin/sh
# Usage: embed.sh DIRECTORY PATH...
# Prints the C source of gs_assets (report/assets.h) for files named relative to DIRECTORY.
set -eu
cd "$1"
shift

echo '#include "report/assets.h"'
number=0
for path; do
    test -r "$path"
    echo "static const unsigned char file${number}[] = {"
    od -An -v -tu1 "$path" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
    number=$((number + 1))
done

echo 'const gs_asset gs_assets[] = {'
number=0
for path; do
    echo "{\"$path\", (const char *)file$number, sizeof file$number - 1},"
    number=$((number + 1))
done
echo '{0}};'
