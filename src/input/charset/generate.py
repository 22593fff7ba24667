#!/usr/bin/env python3
"""Prints ebcdic.rs from the converters of ICU. Needs `uconv` (Debian: icu-devtools)."""

import subprocess

PAGES = [37, 273, 277, 278, 280, 284, 285, 297, 500, 871, 875, 1047, *range(1140, 1150)]
UNASSIGNED = 0xFFFD


def decode(page: int, data: bytes) -> list[int]:
    """The characters of those bytes that have one."""
    command = ["uconv", "-f", f"ibm-{page}", "-t", "utf-8", "--from-callback", "skip"]
    result = subprocess.run(command, input=data, capture_output=True, check=True)
    return [ord(character) for character in result.stdout.decode()]


def table(page: int) -> list[int]:
    """The characters of all bytes, asked for one by one only if some have none."""
    points = decode(page, bytes(range(256)))
    if len(points) == 256:
        return points
    return [(decode(page, bytes([byte])) or [UNASSIGNED])[0] for byte in range(256)]


def main() -> None:
    """Writes the Rust source to standard output."""
    print("//! EBCDIC code pages, written by `generate.py` from the mapping tables of ICU.")
    print("//!")
    print("//! Copyright © Unicode, Inc. and others. `LICENSE-UNICODE` holds the terms of use.")
    print()
    print("/// Each page's name and the character of each byte, or U+FFFD where it has none.")
    print("#[rustfmt::skip]")
    print(f"pub const PAGES: [(&str, [u16; 256]); {len(PAGES)}] = [")
    for page in PAGES:
        points = table(page)
        print(f'    ("IBM{page:03}", [')
        for row in range(0, 256, 16):
            print("        " + " ".join(f"0x{point:02X}," for point in points[row : row + 16]))
        print("    ]),")
    print("];")


if __name__ == "__main__":
    main()
