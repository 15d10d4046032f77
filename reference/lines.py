"""Writes any bytes as lines of readable text, and reads them back.

`| text` stands for the text and a newline. `" text` stands for exactly the bytes that its escapes spell.
cli/replay/lines.rs is the same in Rust, and the two must agree to the byte.
"""

import re
from collections.abc import Iterator

# Controls, characters that editors take for a line break or hide, and the bytes that are not UTF-8.
_HIDDEN = "\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\ufeff\udc80-\udcff"
_NOT_PLAIN = re.compile(f"[{_HIDDEN}]|[ \t]\\Z")
_ESCAPED = re.compile(f"[{_HIDDEN}\t\\\\]| \\Z")
_NAMES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": r"\\"}
_BYTES = {name.encode(): char.encode() for char, name in _NAMES.items()}


def escape(data: bytes) -> str:
    """Spells bytes on one line."""

    def spell(found: re.Match[str]) -> str:
        return _NAMES.get(found[0]) or "".join(f"\\x{byte:02x}" for byte in found[0].encode(errors="surrogateescape"))

    return _ESCAPED.sub(spell, data.decode(errors="surrogateescape"))


def unescape(text: str) -> bytes:
    """The inverse of `escape`."""
    return re.sub(
        rb"\\x..|\\[nrt\\]", lambda found: _BYTES.get(found[0]) or bytes([int(found[0][2:], 16)]), text.encode()
    )


def split(data: bytes) -> Iterator[bytes]:
    """Cuts after each newline."""
    return (found[0] for found in re.finditer(rb"[^\n]*\n|[^\n]+", data))


def encode(line: bytes) -> str:
    """Writes one line of data as one line of text."""
    text = line.removesuffix(b"\n").decode(errors="surrogateescape")
    if not line.endswith(b"\n") or _NOT_PLAIN.search(text):
        return f'" {escape(line)}'
    return f"| {text}" if text else "|"


def decode(text: str) -> bytes:
    """The inverse of `encode`."""
    return unescape(text[2:]) if text.startswith('"') else text[2:].encode() + b"\n"
