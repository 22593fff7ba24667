use super::*;

fn notices(commands: &str) -> String {
    job(commands).notices.join("\n")
}

#[test]
fn an_expression_that_the_shell_has_emptied_is_refused() {
    for [name, value] in [
        ["-KEY", ""],
        ["-VAL", ""],
        ["-KEY", "-ID"],
        ["-VAL", ".id"],
        ["-FLD", "id="],
        ["-KEY", "order-"],
        ["-TP", "orders."],
    ] {
        let script = command::parse_arguments(["-FMT json", name, value], &Default::default());
        let faults = validate(script, Purpose::Check).unwrap_err().to_string();
        assert!(faults.contains("eaten a $"), "{faults}");
        assert_eq!(problems(&format!("-FMT json {name} '{value}'")), [""; 0]);
    }
}

#[test]
fn the_name_of_a_field_is_text_only_in_quotes() {
    let problems = |rest: &str| problems(&format!("-FMT csv -COLS id,name {rest}"));
    assert_eq!(
        problems("-KEY id"),
        ["-KEY gives every record the text id, not the field"]
    );
    assert_eq!(
        problems("-FLD who=name"),
        ["-FLD gives every record the text name, not the field"]
    );
    for slip in [
        "-KEY id,name",
        "-KEY order-{id}",
        "-VAL NULL",
        "-KEY @recno",
    ] {
        assert!(
            problems(slip)[0].contains("every record the text"),
            "{slip}"
        );
    }
    assert_eq!(problems("-VAL 'null' -KEY @home"), [""; 0]);
    assert_eq!(problems("-KEY 'id' -FLD who=nobody"), [""; 0]);
    assert!(notices("-FMT json -VAL payload").contains("-VAL '$payload'"));
}

#[test]
fn a_condition_that_can_never_apply_is_refused() {
    assert_eq!(
        problems("-OMIT $(1,1)=H,TRL"),
        ["$(1,1) never equals a value of length 3"]
    );
    assert_eq!(
        problems("-CPY samples/accounts/account.cpy -OMIT $ACCT-ID=END"),
        [r#"$ACCT-ID is a number, so it never equals "END""#]
    );
    assert_eq!(
        problems("-WHEN $(1,1)=D -KEY k -WHEN $(1,1)=D -VAL $null"),
        ["no record reaches this -WHEN"]
    );
}

#[test]
fn the_usual_serializers_of_a_properties_file_change_no_job() {
    let line = |class| format!("value.serializer=org.apache.kafka.common.serialization.{class}");
    let (text, bytes) = (line("StringSerializer"), line("ByteArraySerializer"));
    let folder = Folder::with(&[("text", &text), ("bytes", &bytes)]);
    let serializer = |commands| {
        folder.job(commands).steps[0]
            .mapping
            .base
            .value_serializer
            .name()
    };
    assert_eq!(serializer("-APF ~/text -VS int64"), "int64");
    assert_eq!(serializer("-APF ~/bytes -IF f -RECFM TEXT"), "bytearray");
    assert_eq!(serializer("-APF ~/bytes -IF f -VHM bytes"), "bytearray");
    assert_eq!(
        folder.problems("-APF ~/bytes -IF f"),
        ["with this serializer, a message could be a line or a whole file"]
    );
    for converted in ["-FMT csv", "-RECFM TEXT -SENC IBM037"] {
        assert_eq!(
            folder.problems(&format!("-APF ~/bytes -IF f {converted}")),
            ["this serializer would send the input unconverted"]
        );
    }
    assert_eq!(serializer("-APF ~/bytes -FMT csv -FLD *"), "bytearray");
}

#[test]
fn a_backslash_is_not_taken_for_an_escape() {
    assert_eq!(
        problems(r"-DLM \n"),
        ["-DLM: a backslash is an ordinary character"]
    );
    assert!(notices(r"-KSEP \t").contains("-KSEP tab"));
}

#[test]
fn csv_or_json_that_is_read_as_lines_gets_a_notice() {
    assert!(notices("-IF a.CSV.gz").contains("-FMT csv"));
    for commands in [
        "-IF a.csv -FMT text",
        "-IF a.jsonl",
        "-IF a.json -RECFM WHOLE",
    ] {
        assert!(!notices(commands).contains("-FMT"), "{commands}");
    }
}
