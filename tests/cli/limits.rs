//! The limits of `docs/limits.md`: under a memory cap, each works and one more is refused.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::serializers::mock::{Identity, Mock};
use crate::support::{Folder, Run};

const MIB: usize = 1 << 20;
const MEMORY_CAP: usize = 512 * MIB;
const AVRO: &str = "preview -IF in -FMT json -VS avro -VSF s";

/// The limit, the words that name it, and what writes a job of a size and gives its commands.
type Limit = (usize, &'static str, fn(&Folder, usize) -> String);

fn run_capped(folder: &Folder, job: &str) -> Run {
    let script = format!("ulimit -d {} && exec \"$@\"", MEMORY_CAP >> 10);
    let mut command = Command::new("sh");
    command.args(["-c", &script, "sh", env!("CARGO_BIN_EXE_kput")]);
    command
        .args(job.splitn(2, ' '))
        .current_dir(folder.path(""));
    command.env_remove("RUST_LOG").stdout(Stdio::null());
    command.output().unwrap().into()
}

fn hold(code: i32, limits: &[Limit]) {
    for &(limit, words, job) in limits {
        let [at, past] = [limit, limit + 1].map(|size| {
            let folder = Folder::new();
            run_capped(&folder, &job(&folder, size))
        });
        assert_eq!(at.code, Some(0), "at {words}: {}", at.stderr);
        assert_eq!(past.code, Some(code), "past {words}: {}", past.stderr);
        past.says(words);
    }
}

fn with_file(folder: &Folder, name: &str, content: impl AsRef<[u8]>, job: &str) -> String {
    folder.write(name, content);
    job.into()
}

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn nested(open: &str, depth: usize, core: &str, close: &str) -> String {
    [&open.repeat(depth), core, &close.repeat(depth)].concat()
}

fn padded(text: &str, size: usize) -> String {
    text.to_owned() + &" ".repeat(size - text.len())
}

#[test]
fn short_records_may_become_large_messages() {
    let folder = Folder::new();
    folder.write("in", "a\n".repeat(10_000));
    let template = "x".repeat(60_000);
    let job = format!("-SRV embedded -TP t -IF in -FMT csv -COLS a -VAL '${{a}}{template}'");
    let run = run_capped(&folder, &job);
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    run.says("10,000 records");
}

#[test]
fn records_and_messages() {
    hold(
        8,
        &[
            // The batch and the record take the rest.
            (MIB - 78, "limit of 1048576", |folder, size| {
                with_file(folder, "in", "a".repeat(size), "-SRV embedded -TP t -IF in")
            }),
            (8 * MIB, "limit of 8388608", |folder, size| {
                with_file(folder, "in", "a".repeat(size), "preview -IF in -VAL x")
            }),
            (65_536, "65536 cells", |folder, size| {
                let row = each(size, |column| format!(",c{column}"));
                with_file(
                    folder,
                    "in",
                    format!("{}\n{}", &row[1..], "1,".repeat(size - 1) + "1"),
                    "preview -IF in -FMT csv -VAL $c0",
                )
            }),
            (200, "200 levels", |folder, size| {
                let record = nested(r#"{"a":"#, size, "1", "}");
                with_file(folder, "in", record, "preview -IF in -FMT json -VAL $a")
            }),
            (10_000, "exceed 10000", |folder, size| {
                with_file(
                    folder,
                    "in",
                    "9".repeat(size),
                    "preview -IF in -VS biginteger",
                )
            }),
            (10_000, "exceed 10000", |folder, size| {
                with_file(
                    folder,
                    "in",
                    format!("1e{size}"),
                    "preview -IF in -VS bigdecimal",
                )
            }),
            (27, "128 MiB", |folder, window_log| {
                let header = [0x28, 0xb5, 0x2f, 0xfd, 0, (window_log as u8 - 10) << 3];
                with_file(
                    folder,
                    "in.zst",
                    [&header[..], b"\x09\0\0a"].concat(),
                    "preview -IF in.zst",
                )
            }),
            // In tens of entries.
            (99_999, "1000000 fields", |folder, size| {
                layout(
                    folder.write("in", "a".repeat(size * 10)),
                    &format!("05 F PIC X OCCURS {}", size * 10),
                );
                "preview -IF in -CPY c -AP max.request.size=5000000".into()
            }),
            (249, "1 to 249", |folder, size| {
                let job = "-SRV embedded -IF in -FMT csv -TP $topic";
                with_file(folder, "in", format!("topic\n{}", "t".repeat(size)), job)
            }),
        ],
    );
}

#[test]
fn commands_and_cards() {
    hold(
        12,
        &[
            (4 * MIB, "4 MiB", |folder, size| {
                with_file(folder, "c", padded("*", size), "check @c")
            }),
            (4096, "4096 cards", |folder, size| {
                with_file(
                    folder.write("empty", "\n"),
                    "c",
                    "@empty\n".repeat(size - 1),
                    "check @c",
                )
            }),
            (32, "32 deep", |folder, size| {
                for card in 1..size {
                    folder.write(&format!("c{card}"), format!("@c{}", card + 1));
                }
                with_file(folder, &format!("c{size}"), "\n", "check @c1")
            }),
            (16, "16 MiB", |folder, size| {
                let card = format!("-SET A={}\n-VAL {}", "a".repeat(MIB), "%A%".repeat(size));
                with_file(folder, "c", card, "check @c")
            }),
            // In copies of a command of 1 MiB, whose text counts twice.
            (31, "64 MiB", |folder, size| {
                let steps = each(size, |step| format!("-STEP s{step} -TP t -IF c\n"));
                with_file(
                    folder,
                    "c",
                    format!("-VAL {}\n{steps}", "a".repeat(MIB)),
                    "check @c",
                )
            }),
            (32_767, "32767 bytes", |folder, size| {
                let id = "a".repeat(size);
                let job =
                    format!("-SRV embedded -TP t -IF in -ACK all -RET 1 -EI -TID {id} -CID {id}");
                with_file(folder, "in", "a", &job)
            }),
            (16, "16 deep", |folder, size| {
                let pattern = nested("[-", size, "", "]");
                let job = format!(
                    r#"preview -IF in -FMT csv -VAL 'Date.parse($day, "yyyyMMdd{pattern}")'"#
                );
                with_file(folder, "in", "day\n20240131", &job)
            }),
            (10_000, "10000 topics", |folder, size| {
                let rows = format!("topic\n{}", each(size, |topic| format!("t{topic}\n")));
                with_file(folder, "in", rows, "preview -IF in -FMT csv -TP $topic")
            }),
        ],
    );
}

#[test]
fn properties_and_stores() {
    hold(
        12,
        &[
            (4 * MIB, "4194304 bytes", |folder, size| {
                with_file(folder, "p", padded("#", size), "check -APF p")
            }),
            (10_000, "10000 properties", |folder, size| {
                with_file(
                    folder,
                    "p",
                    each(size, |name| format!("group.{name}=a\n")),
                    "check -APF p",
                )
            }),
            (1000, "1000 options", |folder, size| {
                let options = each(size - 2, |name| format!(" o{name}=\"a\""));
                let module = format!("a.PlainLoginModule required username=a password=b{options};");
                let job = "check -SP SASL_SSL -SM PLAIN -LCFL j";
                with_file(folder, "j", format!("KafkaClient {{ {module} }};"), job)
            }),
            (2000, "2000 certificates", |folder, size| {
                let pem = Identity::for_address("127.0.0.1")
                    .certificate
                    .to_pem()
                    .unwrap();
                with_file(
                    folder,
                    "store",
                    pem.repeat(size),
                    "check -SP SSL -TSL store",
                )
            }),
        ],
    );
}

fn layout(folder: &Folder, entries: &str) -> String {
    let lines = entries
        .lines()
        .map(|entry| format!("           {entry}.\n"));
    let copybook = format!("       01 R.\n{}", lines.collect::<String>());
    with_file(folder, "c", copybook, "layout c")
}

#[test]
fn copybooks() {
    hold(
        12,
        &[
            (8 * MIB, "8 MiB", |folder, size| {
                with_file(
                    folder,
                    "c",
                    padded("       01 R PIC X.\n      *", size),
                    "layout c",
                )
            }),
            (38, "38 digits", |folder, size| {
                layout(folder, &format!("05 F PIC 9({size})"))
            }),
            (255, "255 characters", |folder, size| {
                layout(folder, &format!("05 F PIC Z9B({size})"))
            }),
            (32 * MIB, "33554432 bytes", |folder, size| {
                layout(folder, &format!("05 F PIC X OCCURS {size}"))
            }),
            (16, "16 deep", |folder, size| {
                let tables = each(size, |depth| format!("{} G{depth} OCCURS 1\n", depth + 10));
                layout(folder, &(tables + "40 F PIC X"))
            }),
            (2000, "2000 DEPENDING ON", |folder, size| {
                let tables = each(size, |it| {
                    format!("05 F{it} PIC X OCCURS 0 TO 1 DEPENDING ON N\n")
                });
                layout(folder, &format!("05 N PIC 9\n{tables}"))
            }),
            (1000, "1000 items", |folder, size| {
                layout(folder, &each(size, |it| format!("05 G{it}\n10 F PIC X\n")))
            }),
        ],
    );
}

fn with_schema(folder: &Folder, schema: impl ToString, record: &str) -> String {
    with_file(folder.write("in", record), "s", schema.to_string(), AVRO)
}

fn record(name: &str, field: Value) -> Value {
    json!({ "type": "record", "name": name, "fields": [field] })
}

#[test]
fn avro_schemas() {
    hold(
        12,
        &[
            (8 * MIB, "8 MiB", |folder, size| {
                with_schema(folder, padded(r#""int"//"#, size), "1")
            }),
            (350_000, "350000 commas", |folder, size| {
                let list = "0,".repeat(size - 3);
                with_schema(folder, format!(r#"{{"type":"int","x":[{list}0]}}"#), "1")
            }),
            (127, "127 levels", |folder, size| {
                let schema = nested(r#"{"type":"array","items":"#, size, r#""int""#, "}");
                with_schema(folder, schema, "[[]]")
            }),
            (16 * MIB, "16777216 bytes", |folder, size| {
                let fixed = json!({ "type": "fixed", "name": "F", "size": size });
                with_schema(folder, json!([fixed, "int"]), "1")
            }),
            (4 * MIB - 1, "4 MiB", |folder, size| {
                let field = json!({ "name": "a", "type": "string", "default": "a".repeat(size) });
                with_schema(folder, record("R", field), r#"{"a":""}"#)
            }),
            // In thousands, inside 40 records.
            (24, "1000000 JSON values", |folder, size| {
                let mut schema =
                    json!({ "type": "fixed", "name": "F", "size": 1, "x": vec![0; size * 1000] });
                for depth in 0..40 {
                    schema = record(&format!("R{depth}"), json!({ "name": "a", "type": schema }));
                }
                with_schema(folder, json!([schema, "int"]), "1")
            }),
        ],
    );
}

#[cfg(feature = "json-schema")]
#[test]
fn json_schemas() {
    hold(
        8,
        &[(127, "127 levels", |folder, size| {
            let value = nested(r#"{"a":"#, size, "1", "}");
            with_schema(folder, "{}", &value).replace("avro", "json_sr")
        })],
    );
}

fn asking(folder: &Folder, registry: &Mock) -> String {
    let job = format!("preview -IF in -TP t -VS avro -SRU {}", registry.url);
    with_file(folder, "in", "1", &job)
}

fn with_latest(reply: impl ToString) -> Mock {
    let registry = Mock::start();
    registry.reply("GET /subjects/t-value/versions/latest", 200, reply);
    registry
}

#[test]
fn the_registry() {
    const INT: &str = r#"{"id":1,"schema":"\"int\""}"#;
    hold(
        12,
        &[
            (16 * MIB, "16777216 bytes", |folder, size| {
                asking(folder, &with_latest(padded(INT, size)))
            }),
            (MIB, "1048576 bytes", |folder, size| {
                folder.write("token", padded("abc", size));
                asking(folder, &with_latest(INT))
                    + " -AP bearer.auth.credentials.source=OAUTHBEARER"
                    + " -AP bearer.auth.issuer.endpoint.url=file:token"
            }),
            (1000, "1000 references", |folder, size| {
                let reference =
                    |version| json!({ "name": "n", "subject": "s", "version": version });
                let all: Value = (1..=size).map(reference).collect();
                let registry =
                    with_latest(json!({ "id": 1, "schema": r#""int""#, "references": all }));
                for version in 1..=size {
                    registry.reply(
                        &format!("GET /subjects/s/versions/{version}?deleted=true"),
                        200,
                        INT,
                    );
                }
                asking(folder, &registry)
            }),
            (100, "not registered", |folder, size| {
                let (registry, path) = (Mock::start(), "GET /subjects/t-value/versions");
                registry.reply(path, 200, (1..=size).collect::<Value>());
                registry.reply(&format!("{path}/1"), 200, INT);
                asking(folder.write("s", r#""int""#), &registry) + " -VSF s"
            }),
        ],
    );
}
