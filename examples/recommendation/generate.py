#!/usr/bin/env python3
"""Prints a made-up behaviour log for one day: customer,item,kind,time. The same arguments give the same log."""

import argparse
import itertools
import random

KINDS = ["pv"] * 16 + ["car"] * 2 + ["fav", "buy"]
AISLE = 25


def rows(day, count, seed):
    chance = random.Random(seed).random  # The one method whose sequence Python keeps from release to release.

    def below(limit):
        return int(chance() * limit)

    aisles = max(2, count // 5000)
    for customer in itertools.count(1):
        # A customer mostly keeps to one aisle, whose first items are the popular ones.
        aisle = below(aisles)
        for _ in range(1 + below(19)):
            item = 1 + AISLE * (aisle if chance() < 0.9 else below(aisles)) + int(AISLE * chance() ** 2)
            kind = KINDS[below(len(KINDS))]
            time = f"{below(24):02}:{below(60):02}:{below(60):02}"
            row = f"{customer},{item},{kind},{day} {time}"
            yield row
            if chance() < 0.02:
                yield [
                    row,  # sent twice
                    f",{item},{kind},{day} {time}",  # not logged in
                    f"{customer},{item},share,{day} {time}",
                    f"{customer},{item},{kind},1970-01-01 {time}",
                    f"{customer},{item}",  # cut short
                ][below(5)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--day", default="2024-03-01")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    for line in itertools.islice(rows(args.day, args.rows, args.seed), args.rows):
        print(line)
