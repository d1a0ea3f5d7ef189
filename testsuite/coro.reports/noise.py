"""Prints bytes that are full of near misses of symbolizer markup, and hold none."""
import random
import sys

PIECES = [
    b"{{{", b"}}}", b"{", b":", b"\n", b"\r", b"\0", b"\xff", b"0x1", b" [awaiter]",
    b"{{{bt:x:0x1}}}", b"{{{bt:0:12}}}", b"{{{bt:0:0x1:up}}}", b"{{{data:0x10}}}",
    b"{{{module:0:a:elf:abc}}}", b"{{{mmap:0x1:0x1:load:9:r:0x0}}}", b"{{{symbol}}}",
]

random.seed(14)
sys.stdout.buffer.write(b"".join(random.choices(PIECES, k=50000)))
sys.stdout.buffer.write(random.randbytes(100000) + b"{" * 2000000)
