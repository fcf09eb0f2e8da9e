#!/bin/sh
# Keeps a result that is unfinished or empty away from the shop's database.
if [ ! -e "$1/_SUCCESS" ]; then
    echo "$1 has no _SUCCESS" >&2
    exit 1
fi
rows=$(cat "$1"/* | wc -l)
if [ "$rows" -eq 0 ]; then
    echo "$1 is empty" >&2
    exit 1
fi
echo "rows=$((rows))"
