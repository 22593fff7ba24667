//! Records to messages: expressions, cases, headers, envelopes and the adapter's header.

use serde_json::{Value, json};

use crate::support::{Folder, Run};

fn preview(commands: &str, input: impl AsRef<[u8]>) -> Run {
    Folder::new().kput_with_input(&["preview", commands], input)
}

/// One member of each message.
#[track_caller]
fn each(member: &str, commands: &str, input: impl AsRef<[u8]>) -> Value {
    column(&preview(commands, input).ends_with(0).lines(), member)
}

fn column(messages: &[Value], member: &str) -> Value {
    messages
        .iter()
        .map(|message| message[member].clone())
        .collect()
}

fn headers(pairs: &[(&str, Value)]) -> Value {
    pairs
        .iter()
        .map(|(key, value)| json!({"key": key, "value": value}))
        .collect()
}

#[test]
fn a_preview_line_has_every_part_in_order() {
    let run = preview("-TP t:2 -KSEP | -MH h=1 -TS 5", "k|a|b\n").ends_with(0);
    let line = r#"{"topic":"t","partition":2,"key":"k","value":"a|b","headers":[{"key":"h","value":"1"}],"timestamp":5}"#;
    assert_eq!(run.stdout, format!("{line}\n"));
    let bare = json!({"topic": null, "partition": null, "key": null, "value": "x", "headers": [], "timestamp": null});
    assert_eq!(preview("-FMT text", "x").ends_with(0).lines(), [bare]);
}

#[test]
fn a_line_without_its_key_separator_is_bad_unless_the_key_is_optional() {
    preview("-KSEP |", "a|1\nb\n")
        .ends_with(8)
        .says("record 2")
        .says("-KEY '$key?'");
    assert_eq!(
        each("key", "-KSEP | -KEY $key?", "a|1\nb\n|\n"),
        json!(["a", null, ""])
    );
    assert_eq!(each("key", "-KSEP tab", "stab\t1\n"), json!(["stab"]));
    assert_eq!(
        each("value", "-KSEP :: -NULL NULL", "a::NULL\nb::\n"),
        json!([null, ""])
    );
}

#[test]
fn text_must_be_in_its_charset_but_bytes_go_untouched() {
    preview("-KSEP |", b"a|1\nb|\xe9\n")
        .ends_with(8)
        .says("record 2")
        .says("-SENC");
    assert_eq!(
        each("value", "-KSEP | -VS bytearray", b"b|\xe9\n"),
        json!([{"base64": "6Q=="}])
    );
    preview("-LRECL 1", "é").ends_with(8).says("-SENC");

    let ebcdic = "-LRECL 3 -SENC IBM037 -KEY $(1,1) -VAL $(2,2) -VS bytearray";
    let messages = preview(ebcdic, b"\xc1\xc2\xc3").ends_with(0).lines();
    assert_eq!(
        (&messages[0]["key"], &messages[0]["value"]),
        (&json!("A"), &json!({"base64": "wsM="}))
    );
    let cell = "-FMT csv -SENC windows-1252 -VAL $a -VS bytearray";
    assert_eq!(
        each("value", cell, b"a,b\n\xe9,1\n"),
        json!([{"base64": "6Q=="}])
    );
}

#[test]
fn null_and_empty_stay_distinct_in_key_value_and_header() {
    let commands = "-FMT json -KEY $f? -VAL $f? -MH h=$f?";
    let messages = preview(commands, "{\"f\":null}\n{\"f\":\"\"}\n{}\n")
        .ends_with(0)
        .lines();
    for (message, expected) in messages.iter().zip([json!(null), json!(""), json!(null)]) {
        let parts = [
            &message["key"],
            &message["value"],
            &message["headers"][0]["value"],
        ];
        assert_eq!(parts, [&expected; 3]);
    }
    assert_eq!(messages.len(), 3);
}

#[test]
fn json_is_sent_as_it_stands_or_else_compact() {
    let line = r#"{"id": 12345678901234567890.10, "name": "\u00e9"}"#;
    let messages = preview("-FMT json -KEY $id -MH n=$name", line)
        .ends_with(0)
        .lines();
    assert_eq!(messages[0]["key"], "12345678901234567890.10");
    assert_eq!(messages[0]["value"], line);
    assert_eq!(messages[0]["headers"][0]["value"], "é");
    let pretty = "[\r\n  {\r\n    \"a\": [1.0, 2]\r\n  }\r\n]\r\n";
    assert_eq!(
        each("value", "-FMT json", pretty),
        json!([r#"{"a":[1.0,2]}"#])
    );
}

#[test]
fn a_bad_record_gives_its_file_number_and_field_but_no_content() {
    let folder = Folder::new();
    folder.write("in.json", "{\"id\":1}\n{\"pin\":\"s3cr3t\"}\n");
    let run = folder.kput(&["-SRV embedded -TP t -IF in.json -FMT json -KEY $id"]);
    let run = run
        .ends_with(8)
        .says("in.json")
        .says("record 2")
        .says("field id")
        .says("$id?");
    assert!(!run.stderr.contains("s3cr3t"));
    preview("-FMT json -KEY $id", r#"{"id":1,"id":2}"#)
        .ends_with(8)
        .says("twice");
    preview("-FMT json", "[".repeat(300) + &"]".repeat(300))
        .ends_with(8)
        .says("deep");
}

#[test]
fn faults_in_the_mapping_are_exceptions_and_come_all_at_once() {
    let run = preview("-FMT csv -KEY $idd -MH h=${nope}/${nix}", "id,x\n1,2\n").ends_with(12);
    assert_eq!(run.says("idd").says("nope").says("nix").stdout, "");
    let cases = [
        ("-KEY $id", "-FMT"),
        ("-TP orders.$region", "${name}"),
        ("-TP a/b", "legal topic"),
        ("-TP t:x", "partition"),
        ("-PN -1", "partition"),
        ("-TS 20240131", "Date.parse"),
        ("-MH n:int33=1", "int32"),
        ("-KEY $@lid", "-LID"),
        ("-FLD a=1 -FLD a=2", "twice"),
        ("-FLD *", "-FMT"),
    ];
    for (commands, hint) in cases {
        preview(commands, "x\n").ends_with(12).says(hint);
    }
}

#[test]
fn fields_are_chosen_renamed_and_converted() {
    let commands = r#"-FMT csv -FLD 'amount=Number.parse($Betrag, ",")' -FLD * -FLD tags=JSON.parse($tags) -FLD url=/x/${id}"#;
    let input = "id;Betrag;tags\n007;1.234,50;[1]\n8;;[]\n";
    let expected = json!([
        r#"{"amount":1234.50,"id":"007","tags":[1],"url":"/x/007"}"#,
        r#"{"amount":null,"id":"8","tags":[],"url":"/x/8"}"#,
    ]);
    assert_eq!(each("value", commands, input), expected);
    let nested = each(
        "value",
        "-FMT json -FLD n=$a -FLD x=$c.x -FLD *",
        r#"{"a":1,"n":2,"c":{"x":3}}"#,
    );
    assert_eq!(nested, json!([r#"{"n":1,"x":3,"c":{"x":3}}"#]));
}

#[test]
fn a_field_that_is_replaced_in_another_spelling_is_not_among_the_rest() {
    let commands = "-FMT csv -FLD card-no=hidden -FLD *";
    let values = each("value", commands, "id,CARD_NO\n1,4111\n");
    assert_eq!(values, json!([r#"{"card-no":"hidden","id":"1"}"#]));
}

#[test]
fn a_copybook_number_keeps_its_picture_only_in_text() {
    let folder = Folder::new();
    let items = [
        "01 R.",
        "05 ACCT-ID PIC 9(4).",
        "05 DAY-OF PIC 9(8).",
        "05 NOTE PIC X(3).",
    ];
    folder.write(
        "r.cpy",
        items.map(|item| format!("       {item}\n")).concat(),
    );
    let commands = r#"-CPY r.cpy -SENC ISO-8859-1 -KEY a${ACCT-ID} -FLD id=$ACCT-ID -FLD *
        -TS Date.parse($DAY-OF,"yyyyMMdd") -WHEN $ACCT-ID=08 -VAL $null"#;
    let run = folder.kput_with_input(&["preview", commands], "000719700102ab 000819700103   ");
    let messages = run.ends_with(0).lines();
    assert_eq!(column(&messages, "key"), json!(["a0007", "a0008"]));
    assert_eq!(
        column(&messages, "value"),
        json!([r#"{"id":7,"DAY_OF":19700102,"NOTE":"ab"}"#, null])
    );
    assert_eq!(
        column(&messages, "timestamp"),
        json!([86_400_000, 172_800_000])
    );
}

#[test]
fn the_first_matching_case_replaces_commands_and_order_is_kept() {
    let commands =
        "-FMT csv -TP a -KEY $id -VAL $op -WHEN $op=D -VAL $null -WHEN $op!=I -TP b -KEY k${id}";
    let messages = preview(commands, "op,id\nD,1\nI,2\nU,3\n")
        .ends_with(0)
        .lines();
    assert_eq!(column(&messages, "topic"), json!(["a", "a", "b"]));
    assert_eq!(column(&messages, "key"), json!(["1", "2", "k3"]));
    assert_eq!(column(&messages, "value"), json!([null, "I", "U"]));
}

#[test]
fn omitted_records_need_not_fit_the_format() {
    assert_eq!(
        each(
            "key",
            "-FMT csv -KEY $b -OMIT $a=END",
            "a,b,c\n1,2,3\nEND\n"
        ),
        json!(["2"])
    );
    assert_eq!(
        each("value", "-OMIT $(1,3)=HDR,TRL", "HDR1\nx\nTRL\n"),
        json!(["x"])
    );
    assert_eq!(
        each("value", "-FMT json -OMIT $end?=true", "{}\n{\"end\":true}"),
        json!(["{}"])
    );
}

#[test]
fn a_record_that_only_its_spelling_keeps_from_a_condition_is_bad() {
    let cases = [
        ("-OMIT $id=Total", "TOTAL", "letter case"),
        ("-OMIT $id=Total", "Total:", "a colon"),
        ("-OMIT $id=Übertrag", " ÜBERTRAG ", "letter case"),
        ("-OMIT $id!=x,d", "D", "letter case"),
        ("-WHEN $id=D -VAL $null", "d", "letter case"),
        ("-OMIT $(1,3)=END", "End", "letter case"),
        ("-OMIT $id=09", "9", "as a number"),
        ("-OMIT $id=Sum*", "Summe", "wildcard"),
    ];
    for (commands, cell, cause) in cases {
        let commands = format!("-FMT csv -COLS id,n {commands}");
        let run = preview(&commands, format!("x,1\n{cell},1\n"));
        run.ends_with(8).says("record 2").says(cause);
    }
    assert_eq!(each("value", "-OMIT $(1,1)=T", "two\nT\n"), json!(["two"]));
}

#[test]
fn an_optional_member_in_nearly_its_spelling_is_not_taken_for_missing() {
    let record = r#"{"ID":1,"payload":{"payee_id":2,"credits":3}}"#;
    for commands in ["-VAL $paylod?", "-KEY $id?", "-KEY $payload.payeeId?"] {
        let run = preview(&format!("-FMT json {commands}"), record);
        run.ends_with(12).says("but has a member");
    }
    let others = [
        r#"$"id"?"#,
        "$id? -VAL $ID",
        "$payload.payer_id?",
        "$payload.credit?",
    ];
    for key in others {
        let keys = each("key", &format!("-FMT json -KEY {key}"), record);
        assert_eq!(keys, json!([null]));
    }
    let run = preview("-FMT json -KEY $id", record);
    run.ends_with(8).says(r#"one spelt "ID""#);
}

#[test]
fn a_mask_that_misses_its_field_sends_nothing() {
    let record = r#"{"PIN":1,"card":{"number":4111}}"#;
    for mask in ["pin=hidden", "card.number=$null"] {
        let run = preview(&format!("-FMT json -FLD {mask} -FLD *"), record);
        assert_eq!(run.ends_with(8).says("replaces nothing").stdout, "");
    }
    let run = preview("-FMT csv -FLD cardNo=x -FLD *", "id,Card No\n1,4111\n");
    run.ends_with(12).says("replaces nothing");
    let folder = Folder::new();
    folder.write("r.cpy", "01 R. 05 ID PIC X. 05 CARD. 10 CARD-NO PIC X.");
    let masked = |mask| {
        let commands = format!("-CPY r.cpy -SENC latin1 -FLD {mask} -FLD *");
        folder.kput_with_input(&["preview", &commands], "14")
    };
    masked("CARD-NO=x").ends_with(12).says("replaces nothing");
    masked("CARD.CARD-NO=x").ends_with(12);
    masked("source.id=x").ends_with(0);
    let messages = masked("CARD=x").ends_with(0).lines();
    assert_eq!(messages[0]["value"], r#"{"CARD":"x","ID":"1"}"#);
}

#[test]
fn a_text_that_is_read_as_null_still_matches_a_condition() {
    let commands = "-FMT csv -NULL N/A -OMIT $id=N/A -VAL $name";
    assert_eq!(
        each("value", commands, "id,name\n1,Ann\nN/A,Bo\n"),
        json!(["Ann"])
    );
}

#[test]
fn a_copybook_field_equals_its_padded_text() {
    let folder = Folder::new();
    let copybook = "01 R. 05 T PIC X(2). 05 A PIC X. 05 N REDEFINES A PIC 9.";
    folder.write("r.cpy", copybook).write("r.dat", "  0N 1A 2");
    let commands =
        r#"-IF r.dat -CPY r.cpy -SENC latin1 -OMIT '$T=" "' -VIEW 'N WHEN $T="N "' -VIEW A"#;
    let messages = folder.kput(&["preview", commands]).ends_with(0).lines();
    let expected = json!([r#"{"T":"N","N":1}"#, r#"{"T":"A","A":"2"}"#]);
    assert_eq!(column(&messages, "value"), expected);
}

#[test]
fn the_name_of_a_json_member_is_text_only_in_quotes() {
    let input = r#"{"day":"Monday"} {"id":7} "#.replace(' ', "\n");
    let run = preview("-FMT json -KEY id", &input).ends_with(12);
    assert_eq!(run.says("write $id").stdout, "");
    assert_eq!(
        each("key", "-FMT json -KEY 'id'", &input),
        json!(["id", "id"])
    );
    assert_eq!(
        each("key", "-FMT json -KEY all", &input),
        json!(["all", "all"])
    );
}

#[test]
fn a_misspelt_amount_does_not_add_up_to_zero() {
    let sum = |field| {
        preview(
            &format!("-FMT json -CHECK sum({field})=0"),
            r#"{"amount":5}"#,
        )
    };
    sum("$amuont").ends_with(8).says("no such field");
    sum("$fee?").ends_with(0);
}

#[test]
fn topic_and_partition_come_from_fields() {
    let commands = "-FMT csv -TP orders.${region} -PN $p";
    let messages = preview(commands, "region,p\neu,1\nus,\n")
        .ends_with(0)
        .lines();
    assert_eq!(
        column(&messages, "topic"),
        json!(["orders.eu", "orders.us"])
    );
    assert_eq!(column(&messages, "partition"), json!([1, null]));
    preview(commands, "region,p\ne u,1\n")
        .ends_with(8)
        .says("legal topic");
    preview(commands, "region,p\neu,-1\n")
        .ends_with(8)
        .says("field p");
    preview("-FMT json -TP $t", r#"{"t":null}"#)
        .ends_with(8)
        .says("topic is null");
}

#[test]
fn timestamps_are_milliseconds_iso_8601_or_blank() {
    let sound = [
        json!(1_706_702_400_001_i64),
        json!("2024-01-31T13:00:00.002900+01:00"),
        json!("2024-02-01"),
        json!(" "),
        json!(null),
    ];
    let input: String = sound
        .map(|time| format!("{}\n", json!({ "t": time })))
        .concat();
    let expected = json!([
        1_706_702_400_001_i64,
        1_706_702_400_002_i64,
        1_706_745_600_000_i64,
        null,
        null
    ]);
    assert_eq!(each("timestamp", "-FMT json -TS $t", input), expected);

    let bad = [
        ("-5", "negative"),
        ("\"1969-12-31T00:00:00Z\"", "negative"),
        ("0", "cannot be sent"),
        ("20240131", "yyyyMMdd"),
        ("2024031", "looks like a date"),
        ("240131", "looks like a date"),
        ("45322", "spreadsheet"),
        ("\"9999-12-31\"", "-NULL"),
        ("202401311200", "looks like a date"),
        ("20240131120000", "yyyyMMdd"),
        ("1706702400", "epoch seconds"),
        ("1706702400000000", "microseconds"),
        ("1706702400.5", "whole epoch milliseconds"),
        ("\"31.01.2024\"", "Date.parse"),
    ];
    for (time, reason) in bad {
        preview("-FMT json -TS $t", format!("{{\"t\":{time}}}"))
            .ends_with(8)
            .says("field t")
            .says(reason);
    }
}

#[test]
fn a_replayed_timestamp_is_kept_whatever_it_looks_like() {
    let envelope = r#"{"key":null,"value":"v","headers":[],"timestamp":1706702400}"#;
    assert_eq!(
        each("timestamp", "-FMT envelope", envelope),
        json!([1_706_702_400])
    );
}

#[test]
fn timestamps_may_go_back_only_on_request() {
    let load = |order| {
        let commands = ["-SRV embedded -TP t:0 -TS $", "-TSO", order];
        Folder::new().kput_with_input(&commands, "9\n5\n")
    };
    load("strict")
        .ends_with(8)
        .says("record 2")
        .says("-TSO any");
    load("any").ends_with(0);
}

#[test]
fn headers_repeat_spread_lists_and_have_their_own_serializers() {
    let commands = "-FMT json -MH a=1 -MH tag=$tags -MH none=$none -MH x-${k}:int16=$n -MH a=2 -MH urn:id:string=$k";
    let found = each(
        "headers",
        commands,
        r#"{"tags":["p",null],"none":[],"k":"z","n":258}"#,
    );
    let expected = [
        ("a", json!("1")),
        ("tag", json!("p")),
        ("tag", json!(null)),
        ("x-z", json!({"base64": "AQI="})),
        ("a", json!("2")),
        ("urn:id", json!("z")),
    ];
    assert_eq!(found[0], headers(&expected));
}

#[test]
fn the_target_charset_holds_for_key_value_and_headers() {
    let commands = "-KSEP | -MH h=é -TENC ISO-8859-1";
    let message = &preview(commands, "é|é\n").ends_with(0).lines()[0];
    let parts = [
        &message["key"],
        &message["value"],
        &message["headers"][0]["value"],
    ];
    assert_eq!(parts, [&json!({"base64": "6Q=="}); 3]);
    preview(commands, "a|€\n").ends_with(8).says("ISO-8859-1");
}

#[test]
fn a_preview_replays_as_itself() {
    let commands = "-FMT json -TP t -PN 1 -KEY $n -KS int32 -VAL $v -TS $n -MH a=$v -MH a:bytes=Base64.decode($b)";
    let input = "{\"n\":1,\"v\":\"é\\n\",\"b\":\"/w==\"}\n{\"n\":2,\"v\":null,\"b\":\"\"}\n";
    let lines = preview(commands, input).ends_with(0).stdout;
    assert_eq!(
        preview("-FMT envelope -TP $topic -PN $partition", &lines)
            .ends_with(0)
            .stdout,
        lines
    );

    let message = &preview("-FMT envelope -KEY k -MH b=1", &lines)
        .ends_with(0)
        .lines()[0];
    let expected = json!({"topic": null, "partition": null, "key": "k", "value": "é\n", "headers": headers(&[("b", json!("1"))]), "timestamp": 1});
    assert_eq!(*message, expected);
}

fn sized(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as i32).to_be_bytes(), bytes].concat()
}

fn with_adapter_header(topic: &str) -> Vec<u8> {
    let fields = [
        3_i32.to_be_bytes().to_vec(),
        sized(b"k"),
        sized(topic.as_bytes()),
        1_i32.to_be_bytes().to_vec(),
        [77_i64, 5000].map(i64::to_be_bytes).concat(),
        sized(&[sized(b"h"), sized(b"\xff")].concat()),
    ];
    [sized(&fields.concat()), b"one\ntwo".to_vec()].concat()
}

#[test]
fn the_adapter_header_gives_a_message_its_parts() {
    let expected = json!({"topic": "own", "partition": 1, "key": "k", "value": "one\ntwo", "headers": headers(&[("h", json!({"base64": "/w=="}))]), "timestamp": 5000});
    assert_eq!(
        preview("-HDR 3 -TP t", with_adapter_header("own"))
            .ends_with(0)
            .lines(),
        [expected]
    );
    assert_eq!(
        each("topic", "-HDR 3 -TP t", with_adapter_header("")),
        json!(["t"])
    );
    preview("-HDR 2", with_adapter_header("own"))
        .ends_with(8)
        .says("-HDR 3");
    preview("-HDR 1", "plain text")
        .ends_with(8)
        .says("adapter header");

    let load = |topic| {
        Folder::new().kput_with_input(
            &["-SRV embedded -HDR 3 -ACKFILE -"],
            with_adapter_header(topic),
        )
    };
    assert_eq!(load("own").ends_with(0).lines()[0]["kafka_topic"], "own");
    load("").ends_with(12).says("-TP");
}
