#!/usr/bin/env python3
"""A mapper that speaks the binary protocol of Hadoop Pipes, and so needs no C++ library."""
import base64
import hmac
import os
import socket

START, CONF, TYPES, RUN_MAP, ITEM, CLOSE, CHALLENGE = 0, 1, 2, 3, 4, 8, 10
OUTPUT, DONE, ANSWER = 50, 54, 57

link = socket.create_connection(("localhost", int(os.environ["mapreduce.pipes.command.port"]))).makefile("rwb")


def number():
    first = int.from_bytes(link.read(1), "big", signed=True)
    return first if first >= -112 else int.from_bytes(link.read(-112 - first), "big")


def text():
    return link.read(number())


def send(code, *texts):
    link.write(bytes([code]) + b"".join(bytes([len(t)]) + t for t in texts))
    link.flush()


while (code := number()) != CLOSE:
    if code == CHALLENGE:
        digest, _ = text(), text()
        with open(os.environ["hadoop.pipes.shared.secret.location"], "rb") as secret:
            send(ANSWER, base64.b64encode(hmac.digest(secret.read(), digest, "sha1")))
    elif code == START:
        number()
    elif code == CONF:
        for _ in range(number()):
            text()
    elif code == TYPES:
        text(), text()
    elif code == RUN_MAP:
        text(), number(), number()
    elif code == ITEM:
        text()
        send(OUTPUT, text().upper(), b"piped")
    else:
        raise SystemExit(f"unexpected message {code}")
send(DONE)
