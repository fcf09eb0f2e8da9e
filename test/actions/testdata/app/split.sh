#!/bin/sh
tr ' ' '\n' | sed "s/^/$PREFIX/"
