//! The speed targets.

use super::*;
use crate::case::Goal::*;
use crate::case::{Route, Wire};
use crate::data::{Data, PAYMENT_LINES, Packing, Rows};

const LINES: u64 = 3_000_000;
const ROWS: u64 = 500_000;
const RECORDS: u64 = 900_000;

/// The default buffer memory, and as much again.
const MEMORY_BOUND: f64 = 64.0;

pub fn cases() -> Vec<Case> {
    let mut cases = [
        lines(),
        restarts(),
        small_loads(),
        conversions(),
        datasets(),
    ]
    .concat();
    // Last, because the broker is busy with its data for a while afterwards.
    cases.push(
        Case::new("tenfold", PAYMENT_LINES, 10 * LINES, bounded(KEYED))
            .against(
                (kput(KEYED).label("kput, a tenth").reading_a_tenth())
                    .goal(TimeWithin(11.0))
                    .goal(MemoryWithin(1.1)),
            )
            .rounds(3),
    );
    for case in &mut cases {
        case.name.insert_str(0, "headline/");
    }
    cases
}

fn bounded(commands: &str) -> Entrant {
    kput(commands).goal(Mebibytes(MEMORY_BOUND))
}

fn franz_go() -> Entrant {
    Entrant::new(Program::FranzGo, "")
}

fn lines() -> Vec<Case> {
    let case = |name| Case::new(name, PAYMENT_LINES, LINES, bounded(KEYED));
    let half_of_kcat = || kcat(KCAT_KEYED).goal(TimesAsFast(2.0));
    let console = || Entrant::new(Program::ConsoleProducer, "");
    let codec = |name, codec, kcat| {
        (case(name).wire(Wire::Transaction(codec)))
            .against(franz_go().goal(TimesAsFast(1.5)))
            .against(kcat)
            .against(console())
    };
    let receipts = bounded("-KSEP '|' -ACKFILE receipts.out");
    vec![
        codec("lines-lz4", "lz4", half_of_kcat().goal(CpuWithin(0.5))),
        codec("lines-none", "none", half_of_kcat().goal(CpuWithin(0.5))),
        codec(
            "lines-zstd",
            "zstd",
            kcat(KCAT_KEYED).goal(TimesAsFast(1.0)),
        ),
        (case("lines-adapter-string").wire(Wire::AdapterString))
            .against(franz_go().goal(TimesAsFast(1.0)))
            .against(half_of_kcat().goal(CpuWithin(0.5))),
        case("lines-tls").route(Route::Tls).against(half_of_kcat()),
        Case::new("receipts", PAYMENT_LINES, LINES, receipts)
            .against(kput(KEYED).label("kput without").goal(TimeWithin(2.0))),
    ]
}

fn restarts() -> Vec<Case> {
    let case = |name, records, subject| Case::new(name, PAYMENT_LINES, records, subject);
    let without = || kput(KEYED).label("kput without");
    let chunked = || kput(&format!("{RESTART} -CI 100000"));
    let finished = kput(RESTART).after_attempt(PAYMENT_LINES, 0).ending_with(4);
    vec![
        case("load-id", LINES, kput(RESTART)).against(without().goal(TimeWithin(1.1))),
        case("commit-interval", LINES, chunked()).against(without().goal(TimeWithin(1.15))),
        case("already-loaded", LINES, finished).rounds(1),
        case(
            "resume-near-the-end",
            LINES,
            chunked().after_attempt(Data::DAMAGED_LINES, 8),
        )
        .rounds(1),
        case("load-id-small", 10, kput(RESTART))
            .against(without().goal(ExtraMilliseconds(100.0)))
            .rounds(15),
        case(
            "earlier-loads",
            10,
            kput(RESTART).goal(Milliseconds(1000.0)),
        )
        .after_loads(100_000)
        .rounds(3),
    ]
}

fn small_loads() -> Vec<Case> {
    let check = Entrant::new(Program::Kput(Build::Binary, Action::Check), "@hundred.card");
    let one_file = Data(Rows::Lines(1000), Packing::Plain);
    vec![
        Case::new(
            "ten-records",
            PAYMENT_LINES,
            10,
            kput(KEYED).goal(NoStall(500.0)),
        )
        .against(franz_go().goal(TimeWithin(2.0)))
        .against(kcat(KCAT_KEYED).goal(TimesAsFast(2.0)))
        .against(Entrant::new(Program::ConsoleProducer, ""))
        .rounds(100),
        Case::new("put", one_file, 1, kput(""))
            .against(kcat("").goal(TimesAsFast(2.0)))
            .wire(Wire::Put)
            .rounds(25),
        Case::new(
            "check",
            Rows::Csv.into(),
            10,
            check.goal(Milliseconds(10.0)),
        )
        .rounds(25),
    ]
}

fn conversions() -> Vec<Case> {
    let to_avro = |name, rows: Rows, commands, format| {
        Case::new(
            name,
            rows.into(),
            ROWS,
            bounded(&format!("{commands} {AVRO}")),
        )
        .against(Entrant::new(Program::Python, format).goal(TimesAsFast(40.0)))
        .schema("payment.avsc")
    };
    let split = kcat(KCAT_KEYED).label("kcat, key split off");
    vec![
        to_avro("csv-to-avro", Rows::Csv, CSV, "csv"),
        to_avro("json-to-avro", Rows::Json, JSON, "json"),
        Case::new("json-key", Rows::Json.into(), LINES / 2, bounded(JSON))
            .against(split.reading(Rows::KeyedJson.into()).goal(TimesAsFast(1.0))),
    ]
}

fn datasets() -> Vec<Case> {
    let finished = || {
        (kcat(KCAT_KEYED).label("kcat, finished JSON"))
            .reading(Rows::CardJson.into())
            .goal(TimesAsFast(1.0))
    };
    let cards =
        |name, commands: &str| Case::new(name, Rows::Cards.into(), RECORDS, bounded(commands));
    let variable = Data(Rows::Orders, Packing::Blocked);
    vec![
        cards("copybook-to-json", CARDS)
            .against(finished())
            .against(Entrant::new(Program::Python, "card").goal(TimesAsFast(5.0))),
        cards("copybook-to-avro", &format!("{CARDS} {AVRO}"))
            .against(finished())
            .schema("card.avsc"),
        Case::new(
            "copybook-packed",
            Rows::Balances.into(),
            RECORDS,
            bounded(BALANCES),
        ),
        Case::new(
            "copybook-variable",
            variable,
            RECORDS,
            bounded(&format!("{ORDERS} -RECFM VB")),
        ),
    ]
}
