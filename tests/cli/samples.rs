//! What each job in `samples/` delivers.

use std::fs;

use serde_json::{Value, json};

use crate::examples::bash;
use crate::support::{Folder, Run, checkout};

/// Receipts with their messages, which show what arrived.
const SHOW: &str = "-ACKFILE - -OR";

fn kput(commands: &[&str]) -> Run {
    let mut command = Folder::new().command(commands);
    command
        .current_dir(checkout(""))
        .env("DD_PAYIN", "samples/cards/payments.txt");
    Run::from(command.output().unwrap()).ends_with(0)
}

fn rehearse(commands: &str) -> Run {
    kput(&[commands, "-SRV embedded", SHOW])
}

/// One member of each message, in the order of the input.
fn each(member: &str, run: &Run) -> Value {
    run.lines()
        .iter()
        .map(|line| line[member].clone())
        .collect()
}

fn text_of(path: &str) -> String {
    fs::read_to_string(checkout(path)).unwrap()
}

#[test]
fn the_list_names_every_sample() {
    let list = text_of("samples/README.md");
    for entry in fs::read_dir(checkout("samples")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(
            name == "README.md" || list.contains(&format!("]({name}")),
            "{name}"
        );
    }
}

#[test]
fn the_card_and_the_jcl_load_the_same_messages() {
    for card in [
        "@samples/cards/payments.card",
        "@samples/cards/payments.jcl",
    ] {
        let run = rehearse(card);
        assert_eq!(each("kafka_topic", &run), json!(vec!["payments"; 3]));
        assert_eq!(
            each("key", &run),
            json!(["ACC-1001", "ACC-1002", "ACC-1001"])
        );
    }
}

#[test]
fn orders_and_lines_fill_two_topics_in_one_transaction() {
    let run = rehearse("@samples/two-topics/orders.card -SET DAY=2024-01-31").says("1 transaction");
    let topics = [
        "orders",
        "orders",
        "order-lines",
        "order-lines",
        "order-lines",
    ];
    assert_eq!(each("kafka_topic", &run), json!(topics));
    assert_eq!(
        each("key", &run),
        json!(["501", "502", "501", "501", "502"])
    );
}

#[test]
fn the_daytime_load_commits_in_chunks() {
    let run = rehearse("@samples/daytime/load.card -SET DAY=2024-01-31");
    assert_eq!(run.says("3 transactions").lines().len(), 10);
}

#[test]
fn the_map_runner_script_sends_each_document_as_one_message() {
    let script = format!("unset SERVER; sh samples/map-runner/send.sh {SHOW}");
    let run = bash(&script, &checkout("")).ends_with(0);
    let invoice = text_of("samples/map-runner/invoice.xml");
    assert_eq!(
        each("kafka_topic", &run),
        json!(["invoices", "archive", "audit"])
    );
    assert_eq!(
        each("value", &run),
        json!([invoice, invoice, "invoice 4711 sent"])
    );
}

#[test]
fn a_delete_in_the_change_file_is_a_tombstone() {
    let run = rehearse("@samples/changes/load.card");
    assert_eq!(each("key", &run), json!(["1001", "1002", "1001", "1002"]));
    let messages = run.lines();
    assert_eq!(
        messages[2]["value"],
        r#"{"id":1001,"name":"Alpine Cycles GmbH","balance":1310.50}"#
    );
    assert_eq!(messages[3]["value"], json!(null));
    assert_eq!(messages[3]["timestamp"], 1_799_077_500_000_i64);
}

#[test]
fn each_document_is_keyed_by_its_name() {
    let run = rehearse("@samples/documents/load.card");
    assert_eq!(each("key", &run), json!(["A-1001", "A-1002"]));
    let message = &run.lines()[1];
    assert_eq!(
        message["value"],
        text_of("samples/documents/orders/A-1002.xml")
    );
    assert_eq!(message["headers"]["file"], "A-1002.xml");
}

#[test]
fn dead_letters_keep_keys_times_and_repeated_headers() {
    let run = rehearse("@samples/dead-letters/replay.card");
    assert_eq!(each("key", &run), json!(["A-1001", "A-1002", null]));
    assert_eq!(each("value", &run), json!([r#"{"total":19.90}"#, null, ""]));
    let message = &run.lines()[0];
    assert_eq!(message["timestamp"], 1_799_056_800_000_i64);
    assert_eq!(
        message["headers"].to_string(),
        r#"{"error":["timeout","timeout again"],"trace":null,"replayed-from":"orders.dlq/0/0"}"#
    );
}
