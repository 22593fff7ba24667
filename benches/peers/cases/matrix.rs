//! Every feature at three sizes, through the command line and the library.
//!
//! A feature's rival is kcat where kcat can do the job. Otherwise it is kput loading as many plain
//! lines of the same length.

use super::*;
use crate::case::{Goal, Route, Wire};
use crate::data::{Data, PAYMENT_LINES, Packing, Rows};

pub const SIZES: [&str; 3] = ["ten", "usual", "large"];

/// The usual input is about this long, and the large one ten times that.
const USUAL_BYTES: u64 = 12_000_000;
const SMALL_FILES: u64 = 3000;

pub fn cases() -> Vec<Case> {
    let features = [
        shapes(),
        codecs(),
        formats(),
        record_formats(),
        charsets(),
        serializers(),
        expressions(),
        sources(),
        job_control(),
        routes(),
    ];
    let matrix = features
        .concat()
        .into_iter()
        .flat_map(|case| sized("matrix", case));
    let pages = other_pages()
        .into_iter()
        .flat_map(|case| sized("pages", case));
    matrix.chain(pages).collect()
}

fn feature(name: &str, data: impl Into<Data>, commands: &str) -> Case {
    feature_of(name, data.into(), kput(commands))
}

fn feature_of(name: &str, data: Data, subject: Entrant) -> Case {
    Case::new(name, data, USUAL_BYTES / data.0.length() as u64, subject)
}

/// Keyed lines, which kcat can load too.
fn lines(name: &str) -> Case {
    feature(name, PAYMENT_LINES, KEYED).against(kcat(KCAT_KEYED))
}

fn sized(group: &str, mut feature: Case) -> [Case; 3] {
    let mut library = feature.entrants[0].clone().label("kput library");
    if let Program::Kput(build, _) = &mut library.program {
        *build = Build::Library;
    }
    feature.entrants.insert(1, library);
    if feature.entrants.len() == 2 {
        let lines = Rows::Lines(feature.data.0.length().next_multiple_of(10));
        let plain = kput(KEYED).label("plain lines").reading(lines.into());
        feature.entrants.push(plain);
    }
    let at = |size: &str, records, rounds| Case {
        name: format!("{group}/{}/{size}", feature.name),
        records,
        rounds,
        ..feature.clone()
    };
    let [ten, usual, large] = SIZES;
    let mut large = at(large, 10 * feature.records, 1);
    for rival in &mut large.entrants {
        if rival.program == Program::Kcat {
            rival.goals.push(Goal::TimesAsFast(1.0));
        }
    }
    [at(ten, 10, 3), at(usual, feature.records, 3), large]
}

fn shapes() -> Vec<Case> {
    let length = |name, bytes| feature(name, Rows::Lines(bytes), KEYED).against(kcat(KCAT_KEYED));
    vec![
        length("length-20b", 20),
        length("length-1kb", 1000),
        length("length-500kb", 500_000),
        feature("unkeyed", PAYMENT_LINES, "").against(kcat("-l")),
        lines("partitions-1").layout(1, 1),
        lines("partitions-200").layout(1, 200),
        feature("topics-50", Rows::Csv, CSV).layout(50, 1),
    ]
}

fn codecs() -> Vec<Case> {
    let case = |codec| lines(&format!("codec-{codec}")).wire(Wire::Transaction(codec));
    ["none", "gzip", "snappy", "lz4", "zstd"].map(case).into()
}

fn formats() -> Vec<Case> {
    vec![
        feature("format-csv", Rows::Csv, CSV),
        feature("format-csv-wide", Rows::WideCsv, CSV),
        feature("format-json-lines", Rows::Json, JSON),
        feature(
            "format-json-array",
            Data(Rows::Json, Packing::JsonArray),
            JSON,
        ),
        feature("format-json-pretty", Rows::PrettyJson, JSON),
        feature(
            "format-json-nested",
            Rows::NestedJson,
            "-FMT json -KEY $customer.account",
        ),
        feature("format-envelope", Rows::Envelopes, "-FMT envelope"),
        feature(
            "format-adapter-header",
            Data(Rows::Headed, Packing::Variable),
            "-HDR 3 -RECFM V",
        ),
        feature("copybook-text", Rows::Cards, CARDS),
        feature("copybook-packed", Rows::Balances, BALANCES),
    ]
}

fn record_formats() -> Vec<Case> {
    let orders = |format: &str, packing| {
        let (name, data) = (format.to_lowercase(), Data(Rows::Orders, packing));
        feature(
            &format!("records-{name}"),
            data,
            &format!("{ORDERS} -RECFM {format}"),
        )
    };
    let delimited = Data(PAYMENT_LINES.0, Packing::Delimited(";;"));
    vec![
        feature(
            "records-fb-bytes",
            Rows::Cards,
            "-RECFM FB -LRECL 350 -VS bytearray",
        ),
        feature(
            "records-fb-columns",
            Rows::Cards,
            "-LRECL 350 -SENC IBM037 -KEY $(263,16)",
        ),
        orders("V", Packing::Variable),
        orders("VB", Packing::Blocked),
        orders("VBS", Packing::Spanned),
        orders("CPY", Packing::Plain),
        feature("records-delimiter", delimited, "-KSEP '|' -DLM ';;'").against(kcat("-l -K| -D;;")),
    ]
}

fn source_charset(name: &str, rows: Rows) -> Case {
    let commands = format!("-SENC {name} -KEY $(1,10)");
    feature(&format!("from-{}", name.to_lowercase()), rows, &commands)
}

fn charsets() -> Vec<Case> {
    let target = |name: &str| {
        let commands = format!("{KEYED} -TENC {name}");
        feature(
            &format!("to-{}", name.to_lowercase()),
            PAYMENT_LINES,
            &commands,
        )
    };
    vec![
        source_charset("IBM037", Rows::EbcdicText),
        source_charset("IBM1141", Rows::EbcdicText),
        source_charset("ISO-8859-1", Rows::LatinText),
        source_charset("windows-1252", Rows::LatinText),
        source_charset("UTF-16LE", Rows::Utf16Text),
        target("IBM1047"),
        target("ISO-8859-15"),
        target("UTF-16BE"),
    ]
}

/// They differ from those of the matrix only in their tables.
fn other_pages() -> Vec<Case> {
    let numbers = [273, 277, 278, 280, 284, 285, 297, 500, 871, 875, 1047, 1140];
    let numbers = numbers.into_iter().chain(1142..=1149);
    let ebcdic = numbers.map(|page| source_charset(&format!("IBM{page}"), Rows::EbcdicText));
    let names = [
        "ISO-8859-2",
        "ISO-8859-5",
        "ISO-8859-15",
        "windows-1250",
        "windows-1251",
    ];
    ebcdic
        .chain(names.map(|name| source_charset(name, Rows::LatinText)))
        .collect()
}

fn serializers() -> Vec<Case> {
    let number = |serializer: &str, column: &str| {
        let commands = format!("-FMT csv -VAL ${column} -VS {serializer}");
        feature(&format!("serializer-{serializer}"), Rows::Cells, &commands)
    };
    let avro = |name, rows: Rows, commands: &str, schema| {
        feature(name, rows, &format!("{commands} {AVRO}")).schema(schema)
    };
    vec![
        feature(
            "serializer-bytearray",
            PAYMENT_LINES,
            "-KSEP '|' -KS bytearray -VS bytearray",
        )
        .against(kcat(KCAT_KEYED)),
        feature("serializer-json", Rows::Json, &format!("{JSON} -VS json")),
        feature(
            "serializer-json_sr",
            Rows::Json,
            &format!("{JSON} -VS json_sr %SCHEMA%"),
        )
        .schema("payment.json"),
        avro("serializer-avro-csv", Rows::Csv, CSV, "payment.avsc"),
        avro("serializer-avro-json", Rows::Json, JSON, "payment.avsc"),
        avro(
            "serializer-avro-nested",
            Rows::NestedJson,
            "-FMT json -KEY $id",
            "order.avsc",
        ),
        avro("serializer-avro-copybook", Rows::Cards, CARDS, "card.avsc"),
        number("int16", "count"),
        number("int32", "count"),
        number("int64", "id"),
        number("float32", "rate"),
        number("float64", "rate"),
        number("biginteger", "id"),
        number("bigdecimal", "rate"),
    ]
}

fn expressions() -> Vec<Case> {
    let csv = |name, commands: &str| feature(name, Rows::Csv, &format!("{CSV} {commands}"));
    let cells = |name, commands: &str| feature(name, Rows::Cells, &format!("-FMT csv {commands}"));
    vec![
        csv("function-json-stringify", "-VAL JSON.stringify($)"),
        cells("function-json-parse", "-VAL JSON.parse($document)"),
        cells(
            "function-base64-decode",
            "-VAL Base64.decode($blob) -VS bytearray",
        ),
        cells(
            "function-number-parse",
            r#"-VAL 'Number.parse($betrag, ",")'"#,
        ),
        cells(
            "function-date-parse",
            r#"-TS 'Date.parse($day, "dd.MM.yyyy HH:mm:ss")'"#,
        ),
        feature(
            "template",
            Rows::Csv,
            "-FMT csv -KEY ${branch}/${account}/${@recno}",
        ),
        csv("chosen-fields", "-FLD number=$id -FLD total=$amount -FLD *"),
        csv("when", "-WHEN $currency=CHF,JPY -VAL $null"),
        csv("omit", "-OMIT $currency=XXX -NULL ''"),
        csv("timestamp", "-TS $booked"),
        cells("partition-from-field", "-PN $shard"),
        feature(
            "headers-fixed",
            PAYMENT_LINES,
            "-KSEP '|' -MH source=ledger -MH kind=payment",
        )
        .against(kcat("-l -K| -Hsource=ledger -Hkind=payment")),
        csv(
            "headers-from-fields",
            "-MH currency=$currency -MH id:int64=$id -MH file=$@file",
        ),
    ]
}

fn sources() -> Vec<Case> {
    let packed = |name, packing| feature(name, Data(PAYMENT_LINES.0, packing), KEYED);
    let documents = Data(Rows::Lines(4000), Packing::Files(1));
    let lines_each = USUAL_BYTES / PAYMENT_LINES.0.length() as u64 / SMALL_FILES;
    vec![
        feature_of("pipe", PAYMENT_LINES, kput(KEYED).reading_a_pipe())
            .against(kcat("-K|").reading_a_pipe()),
        packed("input-gzip", Packing::Gzip),
        packed("input-zstd", Packing::Zstd),
        packed("files-of-lines", Packing::Files(lines_each)),
        Case::new("files-whole", documents, SMALL_FILES, kput("-RECFM WHOLE")).against(kcat("")),
    ]
}

fn job_control() -> Vec<Case> {
    let keyed = |name, commands: &str| feature(name, PAYMENT_LINES, &format!("{KEYED} {commands}"));
    let rejects = kput(&format!("{CSV} -MAXREJ max -REJ rejects.out")).ending_with(4);
    let totals = format!("{CSV} -CHECK count=%RECORDS% -CHECK sum($amount)=%SUM%");
    let finished = kput(RESTART).after_attempt(PAYMENT_LINES, 0).ending_with(4);
    let preview = |commands| Entrant::new(Program::Kput(Build::Binary, Action::Preview), commands);
    vec![
        keyed("receipts", "-ACKFILE receipts.out"),
        keyed("receipts-with-records", "-ACKFILE receipts.out -OR"),
        feature_of("rejects", Rows::FaultyCsv.into(), rejects),
        feature("totals", Rows::Csv, &totals),
        feature("restart", PAYMENT_LINES, RESTART),
        feature(
            "restart-in-chunks",
            PAYMENT_LINES,
            &format!("{RESTART} -CI 100000"),
        ),
        feature_of("restart-already-loaded", PAYMENT_LINES, finished),
        feature_of("preview", PAYMENT_LINES, preview(KEYED)),
        feature("validate", Rows::Csv, &format!("{CSV} -EXEC validate")),
    ]
}

fn routes() -> Vec<Case> {
    vec![
        lines("tls").route(Route::Tls),
        lines("round-trip-20ms").route(Route::Distant),
        lines("three-brokers").route(Route::ThreeBrokers),
    ]
}
