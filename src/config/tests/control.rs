use std::time::Duration;

use super::*;
use crate::config::totals;
use crate::input::Source;

fn in_transaction(commands: &str) -> Vec<String> {
    problems(&format!("{TRANSACTION} {commands}"))
}

#[test]
fn a_load_id_needs_a_transaction_and_files() {
    assert_eq!(problems("-LID a -IF f"), ["-LID needs -TID"]);
    assert_eq!(
        in_transaction("-LID a"),
        ["-LID needs files, and the input is a pipe"]
    );
    assert_eq!(
        in_transaction("-LID a -IF /dev/null"),
        ["-LID needs files, and the input is a pipe"]
    );
    assert_eq!(in_transaction("-LID '' -IF f"), ["-LID is empty"]);
    let job = job(&format!("{TRANSACTION} -LID a -IF f"));
    assert_eq!(
        (
            job.restart.unwrap().load_id.as_str(),
            job.checkpoint_topic.as_str()
        ),
        ("a", "kput-checkpoints")
    );
}

#[test]
fn with_a_load_id_receipts_go_where_a_rerun_can_complete_them() {
    let problems = |rest: &str| in_transaction(&format!("-LID a -IF f -ACKFILE {rest}"));
    for fleeting in ["-", "/dev/stdout"] {
        assert_eq!(
            problems(fleeting),
            ["with -LID, receipts need an ordinary file"]
        );
    }
    for sound in ["receipts", "/dev/null", "- -SRV embedded"] {
        assert_eq!(problems(sound), [""; 0]);
    }
}

#[test]
fn chunks_need_a_transaction_and_on_files_a_load_id() {
    assert_eq!(problems("-CI 100"), ["-CI needs -TID"]);
    assert_eq!(in_transaction("-CI 100 -IF f"), ["-CI on files needs -LID"]);
    let interval = |commands| job(&format!("{TRANSACTION} {commands}")).commit_interval;
    assert_eq!(
        interval("-CI 5s"),
        Some(CommitInterval::Time(Duration::from_secs(5)))
    );
    assert_eq!(
        interval("-CI 100 -LID a -IF f"),
        Some(CommitInterval::Records(100))
    );
}

#[test]
fn checkpoints_have_a_legal_topic_of_their_own() {
    assert_eq!(
        in_transaction("-LID a -IF f -CKT a/b"),
        ["-CKT: this is no legal topic"]
    );
    assert_eq!(
        in_transaction("-LID a -IF f -CKT t -TP t"),
        ["t would hold both messages and checkpoints"]
    );
}

#[test]
fn a_pipe_cannot_be_checked_in_a_first_pass() {
    let is_noted = |commands: &str| job(commands).notices.iter().any(|it| it.contains("pipe"));
    assert!(is_noted("-CHECK count=1"));
    assert!(is_noted(&format!("{TRANSACTION} -CHECK count=1 -CI 5s")));
    assert!(!is_noted(&format!("{TRANSACTION} -CHECK count=1")));
    assert_eq!(
        problems("-EXEC validate"),
        ["-EXEC validate needs files, and the input is a pipe"]
    );
    assert_eq!(problems_for("-CHECK count=1", Purpose::Preview), [""; 0]);
}

#[test]
fn a_disabled_step_disables_those_after_it() {
    let job = job("-IF f -STEP a -EXEC validate -STEP b -EXEC disabled -STEP c -EXEC execute");
    let executions: Vec<_> = job.steps.iter().map(|step| step.execution).collect();
    assert_eq!(
        executions,
        [
            Execution::Validate,
            Execution::Disabled,
            Execution::Disabled
        ]
    );
}

#[test]
fn rejects_need_a_file() {
    assert_eq!(problems("-MAXREJ 1"), ["-MAXREJ needs -REJ"]);
    assert_eq!(
        problems("-MAXREJ 1 -REJ -"),
        ["rejects cannot go to standard output"]
    );
    assert_eq!(step("-MAXREJ 0 -REJ r").rejects, None);
    let rejects = step("-RECFM WHOLE -MAXREJ 3 -REJ bad/").rejects.unwrap();
    assert_eq!(
        (rejects.limit, rejects.reasons_path()),
        (3, "bad.reasons".into())
    );
}

#[test]
fn map_runner_forms_carry_retry_rollback_and_data() {
    let card = job("-IF1 f -OAKAFKA1R3:5B '-TP t'");
    let reconnect = card.producer.reconnect;
    assert_eq!((reconnect.times, reconnect.pause.as_secs()), (3, 5));
    assert!(card.steps[0].rollback_needs_transaction && !card.steps[0].empty_is_fine);
    assert!(!step(&format!("-OAKAFKA1B '-TP t {TRANSACTION}'")).rollback_needs_transaction);

    let put = step(r#"PUT("KAFKA","-TP t","hello")"#);
    assert_eq!(put.input.sources, [Source::Literal(b"hello".to_vec())]);
    assert!(put.empty_is_fine);
}

#[test]
fn status_and_reset_need_only_the_cluster_and_the_id() {
    for purpose in [Purpose::Status, Purpose::Reset] {
        assert_eq!(problems_for("-SRV b:9092", purpose), ["-TID is missing"]);
        assert!(
            judge("-SRV b:9092 -TID t -LID a -CPY gone.cpy", purpose)
                .unwrap()
                .steps
                .is_empty()
        );
    }
}

#[test]
fn a_connection_takes_no_commands_for_files() {
    assert_eq!(problems_for("-SRV b:9092", Purpose::Connect), [""; 0]);
    assert_eq!(
        problems_for("-SRV b:9092 -IF f", Purpose::Connect),
        ["-IF has no effect on messages from memory"]
    );
}

#[test]
fn control_totals_are_read_exactly() {
    let read = |text| {
        let total = totals::parse(text).unwrap();
        let measure = match total.measure {
            Measure::Count { plus } => format!("count{plus:+}"),
            Measure::Sum(amount) => amount.path.to_string(),
        };
        match total.expected {
            Expected::Number(number) => format!("{measure} {number}"),
            Expected::Field(amount) => format!("{measure} {}", amount.path),
        }
    };
    assert_eq!(read("count=220"), "count+0 220");
    assert_eq!(read(" COUNT + 2 = 1,000 "), "count+2 1000");
    assert_eq!(read("count-1=$TRAILER-COUNT"), "count-1 $TRAILER-COUNT");
    assert_eq!(
        read("Sum( $a.b )=-12345678901234567890.10"),
        "$a.b -12345678901234567890.10"
    );
    for text in [
        "count",
        "count=",
        "count=1.5",
        "count=-1",
        "count=1,5",
        "sum(a)=1",
        "sum($a)=1,50",
        "avg($a)=1",
        "sum(JSON.parse($a))=1",
        "sum(Number.parse($a, \";\"))=1",
    ] {
        assert!(totals::parse(text).is_err(), "{text}");
    }
    assert_eq!(
        problems("-FMT csv -IF f -CHECK count=$n"),
        ["a total that is read from a field needs -OMIT"]
    );
}

proptest::proptest! {
    #![proptest_config(crate::testing::properties(500))]

    #[test]
    fn the_fault_of_a_total_lies_inside_its_text(text in r"(count|sum\(\$)?[-+=$(){}., 0-9aé]{0,12}") {
        if let Err(error) = totals::parse(&text) {
            assert!(text.is_char_boundary(error.offset));
        }
    }
}
