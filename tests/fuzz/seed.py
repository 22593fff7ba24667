"""Fills corpus/ with first inputs and dictionaries, made of the samples, tests and grammars."""

import gzip
import hashlib
import json
import re
import shlex
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

CORPUS = Path(__file__).resolve().parent / "corpus"
ROOT = CORPUS.parents[2]
DIVIDER = b"\n====\n"
RUST_STRING = re.compile(r'r#"(.*?)"#|\'"\'|"((?:[^"\\]|\\.)*)"', re.DOTALL)
RECORDS = {
    "json": b'{"id":7,"a":{"b":[1,-2.5e3,null,true]},"t":"2024-02-29T10:11:12.5+01:00",'
    b'"x":"\\u00e9"}\n{"id":"8","a":"aGk=","t":1700000000000,"x":{"k":"{}"}}\n',
    "csv": b'id,a,t,x\n7,"1,5",29.02.2024 10:11,"[1,""b""]"\n,aGk=,2024-02-29,-0.10\n',
    "text": b"7|20240229 12.50\nsecond line\n",
}
AVRO_TYPES = [
    *["int", "long", "float", "double", "string", "bytes", "boolean"],
    ["null", "long", "string"],
    {"type": "array", "items": "double"},
    {"type": "map", "values": ["null", "string"]},
    {"type": "enum", "name": "E", "symbols": ["A", "B"]},
    {"type": "int", "logicalType": "date"},
    {"type": "int", "logicalType": "time-millis"},
    {"type": "long", "logicalType": "timestamp-micros"},
    {"type": "long", "logicalType": "local-timestamp-millis"},
    {"type": "string", "logicalType": "uuid"},
    {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
    {"type": "fixed", "name": "F", "size": 4, "logicalType": "decimal", "precision": 5},
]
FIELDS = [
    *["X(4)", "N(2)", "S9(3)V9", "S9(5) COMP-3", "9(4) COMP", "S9(9) COMP-5", "PP99", "9(3)PP"],
    *["S9(3) SIGN LEADING SEPARATE", "$$,$$9.99CR", "-ZZ9.9", "**9", "+9.9E+99", "S9(20)"],
]


def paths(*patterns: str) -> list[Path]:
    return sorted(path for pattern in patterns for path in ROOT.glob(pattern) if path.is_file())


def files(*patterns: str) -> list[bytes]:
    return [path.read_bytes() for path in paths(*patterns)]


def strings(*patterns: str) -> Iterator[bytes]:
    """The string literals of Rust files."""
    for path in paths(*patterns):
        for raw, plain in RUST_STRING.findall(path.read_text()):
            joined = re.sub(r"\\\n\s*", "", plain)
            yield (raw or joined.replace("\\n", "\n").replace('\\"', '"')).encode()


def commands() -> Iterator[bytes]:
    examples = re.findall(rb"Example: `(.*)`", (ROOT / "docs/commands.md").read_bytes())
    tests = strings("src/command/tests/*", "src/config/**/tests*", "src/config/tests/*")
    named = DIVIDER.join([b"", *files("benches/peers/assets/order.*")])
    for text in [*examples, *(it for it in tests if it.startswith((b"-", b"PUT")))]:
        text = re.sub(rb"\w+\.cpy", b"b", re.sub(rb"\w+\.avsc", b"a", text))
        tail = named if b"-CPY" in text or b"SF " in text else b""
        yield b"\1" + text + tail
        yield b"\x60-SRV\0h:1\0-TP t\0" + text.replace(b" ", b"\0") + tail


def cards() -> Iterator[bytes]:
    tests = [it for it in strings("src/command/tests/*", "tests/cli/cards.rs") if b"\n" in it]
    for card in [*files("samples/**/*.card", "samples/**/*.jcl"), *tests]:
        card = re.sub(rb"@\w+\.card", b"@b", card)
        lines = [f"{it:72}{n:07}0" for n, it in enumerate(card.decode().splitlines())]
        yield b"\0" + DIVIDER.join([card, b"-SRV h:1\n@c", b"-ACK all"])
        yield b"\1" + "\n".join(lines[:4]).encode()
        yield b"\3" + "".join(lines[:3]).encode("cp037", "replace")


def expressions() -> Iterator[bytes]:
    for card in paths("samples/**/*.card"):
        text = re.sub(r"(?m)^\*.*", "", card.read_text())
        pairs = re.findall(r"(-[A-Z]+) +('.*?'|\S+)", text)
        values = {name: shlex.split(value)[0] for name, value in pairs}
        lines = "\n".join(f"{name} {shlex.split(value)[0]}" for name, value in pairs)
        named = [b"".join(files(values.get(name, "none"))) for name in ["-VSF", "-IF"]]
        yield DIVIDER.join([re.sub(r"-VSF .*", "-VSF a", lines).encode(), *named])
    tests = strings("src/message/expression/tests.rs", "tests/cli/mapping.rs")
    found = [it for it in tests if b"$" in it and b"\n" not in it and len(it) < 80]
    for expression, (name, records) in product(found, RECORDS.items()):
        yield DIVIDER.join([b"-FMT %b\n-VAL %b" % (name.encode(), expression), b"", records])
    for pattern, date in [
        ("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2024-02-29T10:11:12.500+01:00"),
        ("EEE, d MMM yy h:mm a Z", "Thu, 29 Feb 24 1:05 PM -0800"),
        ("yyyyDDD", "2024060"),
    ]:
        call = f'-TS Date.parse($, "{pattern}", "Europe/Berlin")'
        yield DIVIDER.join([call.encode(), b"", date.encode()])
    for kind, field, name in product(AVRO_TYPES, ["id", "t", "x"], ["json", "csv"]):
        schema = {"type": "record", "name": "R", "fields": [{"name": field, "type": kind}]}
        lines = f"-FMT {name}\n-VS avro\n-VSF a\n-FLD {field}=${field}"
        yield DIVIDER.join([lines.encode(), json.dumps(schema).encode(), RECORDS[name]])
    for name in ["json", "bytearray", "int16", "float32", "biginteger", "bigdecimal"]:
        lines = f"-FMT json\n-KEY $id\n-KS {name}\n-MH h:{name}=$t\n-WHEN $id=7\n-PN $id"
        yield DIVIDER.join([lines.encode(), b"", RECORDS["json"]])


def copybooks() -> Iterator[bytes]:
    tests = strings("src/input/**/tests.rs", "src/input/**/tests/*", "tests/cli/copybook*")
    books = [
        *files("benches/peers/assets/*.cpy", "samples/**/*.cpy"),
        *(it for it in tests if b" PIC " in it),
    ]
    books += [f"01 R.\n 05 A PIC {it}.\n".encode() for it in FIELDS]
    books += [
        (
            b"01 R.\n 05 A PIC 9.\n  88 ONE VALUE 1 THRU 2.\n 05 B PIC X(4).\n"
            b" 05 C REDEFINES B COMP-1.\n 05 D OCCURS 2.\n  10 E PIC 9 COMP SYNC.\n"
            b"  10 F PIC X OCCURS 0 TO 3 DEPENDING ON A.\n 66 G RENAMES A THRU B.\n01 S PIC X.\n"
        )
    ]
    for book, lines in product(
        books,
        [
            b"-RECFM TEXT\n-CPO float=hex\n-KEY $A",
            b"-RECFM CPY\n-CPO float=ieee\n-VS avro\n-VSF b",
            b"-CPO odo=padded\n-CPO float=hex\n-VIEW C WHEN $A=1\n-VIEW B",
        ],
    ):
        yield DIVIDER.join([book, lines, b"\xf1" * 24])


def descriptors() -> Iterator[bytes]:
    def described(content: bytes, flags: int = 0) -> bytes:
        return struct.pack(">HBx", len(content) + 4, flags) + content

    spanned = described(b"ab", 1) + described(b"cd", 3) + described(b"e", 2) + described(b"f")
    contents = [*files("samples/input/*", "samples/dead-letters/*.jsonl"), *RECORDS.values()]
    contents += [spanned, described(spanned), described(described(b"a") * 3) * 2]
    contents += [gzip.compress(b"a\nb\n"), "a,b\n1,2\n".encode("utf-16"), b"\xf2AB\xf0"]
    for content, framing, kind in product(contents, range(12), [0, 2, 4, 5]):
        yield bytes([framing, 0, kind, 0, 0]) + content
    for style, word in enumerate([b"\0\2\0\0", b"\6\0\0\0", b"\2\0\0\0", b"\0\0\0\2"], 1):
        yield bytes([1, style, 0, 0, 0]) + (word + b"ab") * 3
    header = struct.pack(">i1s", 1, b"k")
    later = [b"", struct.pack(">i1siqq", 1, b"t", 0, 0, 1), struct.pack(">i", 10) + header * 2]
    for version, added in enumerate(later, 1):
        header += added
        record = struct.pack(">ii", len(header) + 4, version) + header + b"value"
        yield bytes([6, 0, 5 + version, 0, 0]) + record


def key_stores() -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        for line in [
            (
                "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=a"
                " -passout pass:changeit -keyout key -out certificate"
            ),
            "openssl ec -in key -passin pass:changeit -out plain",
            "openssl ec -in plain -aes128 -passout pass:changeit -out traditional",
            (
                "openssl pkcs12 -export -iter 1 -in certificate -inkey plain"
                " -passout pass:changeit -out p12"
            ),
            (
                "keytool -importkeystore -srckeystore p12 -srcstorepass changeit"
                " -destkeystore jks -deststoretype JKS -deststorepass changeit"
            ),
        ]:
            subprocess.run(line.split(), cwd=folder, check=True, capture_output=True)
        made = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    pems = [made["certificate"] + made[key] for key in ["key", "plain", "traditional"]]
    for choice, store in product(b"\0\1\2", [made["jks"], made["p12"], *pems]):
        yield bytes([choice]) + store
    tests = list(strings("src/config/producer/**/*.rs", "tests/cli/producer.rs"))
    for text in [*files("samples/properties/*"), *(it for it in tests if b"=" in it)]:
        yield (b"\4" if b"KafkaClient" in text else b"\3") + text
    entry = b"\0\1\0\1R\0\6loader" + struct.pack(">iiBHH2s", 1, 0, 1, 17, 2, b"ke")
    yield b"\5\5\2" + (struct.pack(">i", len(entry)) + entry) * 2


def terminals(*grammars: str) -> set[bytes]:
    text = b"".join(files(*(f"grammar/{name}.ebnf" for name in grammars)))
    return set(re.findall(rb'"([^"\s]+)"', text))


def words(*patterns: str) -> set[bytes]:
    return {it for it in strings(*patterns) if re.fullmatch(rb"[!-~]{2,60}", it)}


def main() -> None:
    names = set(re.findall(rb"### (-\w+)", (ROOT / "docs/commands.md").read_bytes()))
    language = terminals("commands", "cards", "expressions") | {b" %b " % it for it in names}
    lines = {b"\n%b " % it for it in names} | words("src/command/table/entries.rs")
    properties = words("src/config/producer/**/*.rs")
    dictionaries = {
        commands: language | properties | words("src/command/table/entries.rs"),
        cards: language | {b"\n//SYSIN DD *\n", b"\n@b\n", b"00000100\n", b" " * 32},
        expressions: terminals("expressions") | lines | words("src/message/**/*.rs"),
        copybooks: {b" %b " % it for it in terminals("copybook")}
        | {it for it in lines if it.startswith(b"\n")}
        | {b"odo=shifted", b"nul=space", b"blanks=pad", b"binary=full", b"short=pad", b".\n 05 "},
        descriptors: {b"\r\n", b"\xef\xbb\xbf", b"\xff\xfe", b"\x28\xb5\x2f\xfd", b"sep=;\n"},
        key_stores: properties,
    }
    for target, dictionary in dictionaries.items():
        folder = CORPUS / target.__name__
        folder.mkdir(parents=True, exist_ok=True)
        for seed in target():
            (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
        entries = sorted(dictionary | {DIVIDER, "é".encode(), "𐐀".encode(), b"4294967296"})
        escaped = ("".join(f"\\x{byte:02x}" for byte in entry) for entry in entries)
        folder.with_suffix(".dict").write_text("".join(f'"{entry}"\n' for entry in escaped))


if __name__ == "__main__":
    main()
