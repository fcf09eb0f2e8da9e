#!/bin/sh
# usage: write.sh FILE LINE...
set -eu
file=$1
shift
printf '%s\n' "$@" >"$file"
