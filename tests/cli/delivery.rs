//! Error classes, hangs and output files, on librdkafka's mock cluster. The mock shows aborted
//! records and never fences, so the promises about transactions are in the real-Kafka suite.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use rdkafka::mocking::MockCluster;
use rdkafka::producer::DefaultProducerContext;
use rdkafka::types::{RDKafkaApiKey as Api, RDKafkaRespErr as Error};
use serde_json::{Value, json};

use crate::support::{Folder, Run, json_lines};

const TRANSACTION: &str = "-ACK all -RET 3 -EI -TID tx1";

type Mock = MockCluster<'static, DefaultProducerContext>;

pub fn mock() -> Mock {
    let mock = MockCluster::new(1).unwrap();
    mock.create_topic("t", 3, 1).unwrap();
    mock
}

fn folder_with_lines(count: usize) -> Folder {
    let folder = Folder::new();
    let lines: String = (1..=count)
        .map(|number| format!("k{number}|v{number}\n"))
        .collect();
    folder.write("in.txt", lines);
    folder
}

fn load(folder: &Folder, servers: &str, commands: &str) -> Run {
    folder.kput(&[&format!(
        "-SRV {servers} -TP t -KSEP '|' -IF in.txt -RPT report.json {commands}"
    )])
}

fn deliver(folder: &Folder, commands: &str) -> Run {
    folder.kput(&[
        "-SRV",
        &mock().bootstrap_servers(),
        "-TP t -RPT report.json",
        commands,
    ])
}

/// The mock cluster cannot keep checkpoints, and replaces timestamps.
fn rehearse(folder: &Folder, commands: &str) -> Run {
    folder.kput(&["-SRV embedded -TP t", commands]).ends_with(0)
}

fn report(folder: &Folder) -> Value {
    serde_json::from_str(&folder.read("report.json")).unwrap()
}

/// Delivered, rejected, omitted, in doubt and not sent, which must add up to the records read.
fn counts(folder: &Folder) -> [u64; 5] {
    let records = &report(folder)["records"];
    let counts = ["delivered", "rejected", "omitted", "in_doubt", "not_sent"]
        .map(|name| records[name].as_u64().unwrap());
    assert_eq!(records["read"], counts.iter().sum::<u64>());
    counts
}

fn names_in(folder: &Folder) -> Vec<String> {
    let entries = std::fs::read_dir(folder.path("")).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn a_rehearsal_adds_up_and_says_that_nothing_was_kept() {
    let folder = Folder::new();
    folder.write("in.txt", "a|1\n\nb|2\r\nc|3");
    let run = load(&folder, "embedded", TRANSACTION)
        .ends_with(0)
        .says("nothing was kept");
    assert_eq!(run.stdout, "");
    run.says("4 read = 3 delivered + 0 rejected + 1 omitted + 0 in doubt + 0 not sent");
}

#[test]
fn a_rehearsal_leaves_the_files_of_the_real_load_alone() {
    let (folder, names) = (Folder::new(), ["acks", "bad", "bad.reasons", "report.json"]);
    folder.write("in.txt", "a|1\nb\n");
    let commands = format!("{TRANSACTION} -ACKFILE acks -MAXREJ 1 -REJ bad");
    load(&folder, &mock().bootstrap_servers(), &commands).ends_with(4);
    let real = names.map(|name| folder.read(name));

    load(&folder, "embedded", &commands)
        .ends_with(4)
        .says("acks.rehearsal");

    assert_eq!(names.map(|name| folder.read(name)), real);
    assert_eq!(folder.read("acks.rehearsal").lines().count(), 1);
    assert_eq!(folder.read("bad.rehearsal"), "b\n");
    assert!(
        folder
            .read("report.json.rehearsal")
            .contains(r#""rehearsal": true"#)
    );
}

#[test]
fn an_earlier_report_never_speaks_for_a_run_that_was_refused_or_killed() {
    let (mock, folder) = (mock(), folder_with_lines(1));
    load(&folder, &mock.bootstrap_servers(), "").ends_with(0);
    load(&folder, &mock.bootstrap_servers(), "-CT rar").ends_with(12);
    assert_eq!(report(&folder)["code"], 12);

    let mut command = folder.command(&[
        "-SRV",
        &mock.bootstrap_servers(),
        "-TP t -RPT report.json -ACKFILE -",
    ]);
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(b"a\n").unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(folder.read("report.json"), "");

    folder.write("report.json", "no report");
    load(&folder, &mock.bootstrap_servers(), "-CT rar").ends_with(12);
    assert_eq!(folder.read("report.json"), "no report");
}

#[test]
fn every_codec_and_guarantee_delivers() {
    let folder = folder_with_lines(3000);
    for commands in [
        "-CT gzip",
        "-CT snappy -ACK 1",
        "-CT lz4 -BS 500 -RET 0",
        "-CT zstd -ACK 0",
        "-ACK 1 -RET 2 -BM 20000",
    ] {
        load(&folder, &mock().bootstrap_servers(), commands).ends_with(0);
        assert_eq!(counts(&folder), [3000, 0, 0, 0, 0], "{commands}");
    }
}

#[test]
fn empty_input_is_a_warning() {
    load(
        &folder_with_lines(0),
        &mock().bootstrap_servers(),
        TRANSACTION,
    )
    .ends_with(4)
    .says("empty");
}

#[test]
fn a_stopped_broker_is_an_outage_that_invites_a_rerun() {
    // The near end of a connection keeps its port and refuses callers. The mock's `broker_down`
    // binds its port again, and aborts if another test is starting a process at that moment.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connection = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let stopped = connection.local_addr().unwrap().to_string();
    load(&folder_with_lines(3), &stopped, "-PTO 500")
        .ends_with(16)
        .says("timeout")
        .says("Connection refused")
        .says("stands in Kafka: nothing");
}

#[test]
fn a_refused_batch_fails_the_load_and_names_the_right() {
    let (mock, folder) = (mock(), folder_with_lines(3));
    mock.request_errors(
        Api::Produce,
        &[Error::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED; 9],
    );
    load(&folder, &mock.bootstrap_servers(), "")
        .ends_with(12)
        .says("grant Write");
    assert_eq!(counts(&folder), [0, 0, 0, 0, 3]);
}

#[test]
fn a_failure_after_some_records_stand_forbids_a_rerun() {
    let (mock, folder) = (mock(), folder_with_lines(3));
    let errors = [
        Error::RD_KAFKA_RESP_ERR_NO_ERROR,
        Error::RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS,
    ];
    mock.request_errors(Api::Produce, &errors);
    load(
        &folder,
        &mock.bootstrap_servers(),
        "-RET 0 -SYNC -ACKFILE acks",
    )
    .ends_with(20)
    .says("stands in Kafka: 1 record");
    assert_eq!(counts(&folder), [1, 0, 0, 0, 2]);
    assert_eq!(json_lines(&folder.read("acks")).len(), 1);
}

#[test]
fn a_passing_fault_is_replayed_three_times_and_no_more() {
    for (faults, code, replays) in [(3, 0, 3), (4, 16, 3)] {
        let (mock, folder) = (mock(), folder_with_lines(1));
        mock.request_errors(
            Api::Produce,
            &vec![Error::RD_KAFKA_RESP_ERR_UNKNOWN; faults],
        );
        load(
            &folder,
            &mock.bootstrap_servers(),
            &format!("{TRANSACTION} -ACKFILE acks"),
        )
        .ends_with(code);
        assert_eq!(report(&folder)["replays"], replays);
        assert_eq!(folder.path("acks").exists(), code == 0);
        assert_eq!(counts(&folder)[0], u64::from(code == 0));
    }
}

#[test]
fn a_cluster_without_idempotence_gets_ordered_plain_delivery_unless_it_was_asked_for() {
    let (mock, folder) = (mock(), folder_with_lines(30_000));
    mock.request_errors(
        Api::InitProducerId,
        &[Error::RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED; 9],
    );
    load(&folder, &mock.bootstrap_servers(), "-ACKFILE acks")
        .ends_with(0)
        .says("refuses idempotent writes");
    assert_eq!(counts(&folder), [30_000, 0, 0, 0, 0]);
    assert_eq!(folder.read("acks").lines().count(), 30_000);
    let refused = load(&folder, &mock.bootstrap_servers(), "-ACK all -RET 3 -EI").ends_with(12);
    refused.says("upgrade").says("IdempotentWrite");
}

#[test]
fn order_holds_when_a_batch_is_retried_without_idempotence() {
    let (mock, folder) = (mock(), folder_with_lines(200));
    mock.request_errors(
        Api::Produce,
        &[Error::RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION],
    );
    load(
        &folder,
        &mock.bootstrap_servers(),
        "-ACK 1 -RET 0 -PN 0 -BS 300 -ACKFILE acks",
    )
    .ends_with(0);
    let offsets: Vec<_> = json_lines(&folder.read("acks"))
        .iter()
        .map(|line| line["kafka_offset"].clone())
        .collect();
    assert_eq!(
        offsets,
        (0..200)
            .map(|offset| json!(offset.to_string()))
            .collect::<Vec<_>>()
    );
}

#[test]
fn an_oversize_record_gives_its_number_its_size_the_limit_and_the_setting() {
    let folder = Folder::new();
    folder.write("in.txt", format!("a|1\nb|{}\n", "x".repeat(2_000_000)));
    let run = load(&folder, &mock().bootstrap_servers(), TRANSACTION).ends_with(8);
    run.says("record 2")
        .says("2000001 bytes")
        .says("1048576")
        .says("max.request.size");
    load(
        &folder,
        &mock().bootstrap_servers(),
        "-BM 1500000 -AP max.request.size=3000000",
    )
    .ends_with(8)
    .says("-BM");
    load(
        &folder,
        &mock().bootstrap_servers(),
        "-AP max.request.size=3000000",
    )
    .ends_with(0);
}

#[test]
fn receipts_are_appended_in_input_order_and_kept_private() {
    let folder = folder_with_lines(50_000);
    // As `touch` leaves it: open to all.
    folder.write("acks", "");
    for commands in [TRANSACTION, "", TRANSACTION] {
        load(
            &folder,
            &mock().bootstrap_servers(),
            &format!("{commands} -ACKFILE acks"),
        )
        .ends_with(0);
    }
    let receipts = json_lines(&folder.read("acks"));
    assert_eq!(receipts.len(), 150_000);
    for (index, receipt) in receipts.iter().enumerate() {
        let number = index % 50_000 + 1;
        assert_eq!(receipt["original"], format!("k{number}|v{number}"));
    }
    assert_eq!(
        folder.path("acks").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert_eq!(names_in(&folder), ["acks", "in.txt", "report.json"]);
}

#[test]
fn output_records_add_the_message_to_its_receipt() {
    let folder = Folder::new();
    folder.write("in.csv", "id,kind\n1,skip\n7,a\n");
    let commands = "-IF in.csv -FMT csv -OMIT $kind=skip -KEY $id -VAL $null -MH h=$kind -MH h=x -TS 1700000000000 -PN 2 -ACKFILE - -OR";
    let expected = json!({
        "kafka_offset": "0", "kafka_partition": "2", "kafka_topic": "t", "original": {"id": "7", "kind": "a"},
        "key": "7", "value": null, "headers": {"h": ["a", "x"]}, "timestamp": 1_700_000_000_000_i64,
    });
    assert_eq!(
        rehearse(&folder, &format!("{TRANSACTION} {commands}")).lines(),
        [expected]
    );
}

#[test]
fn an_output_that_cannot_be_written_is_found_before_anything_is_sent() {
    let folder = folder_with_lines(3);
    for commands in ["-ACKFILE nowhere/acks", "-MAXREJ 1 -REJ nowhere/rejects"] {
        load(&folder, &mock().bootstrap_servers(), commands)
            .ends_with(12)
            .says("nowhere");
    }
}

#[test]
fn a_failure_after_the_commit_does_not_invite_a_rerun() {
    let commands = format!("{TRANSACTION} -ACKFILE /dev/full");
    load(
        &folder_with_lines(3),
        &mock().bootstrap_servers(),
        &commands,
    )
    .ends_with(4)
    .says("the load is committed");
}

fn folder_with_one_bad_row() -> Folder {
    let folder = Folder::new();
    let row = |number| {
        if number == 101 {
            "101;\"x\ny\"\r\n".to_owned()
        } else {
            format!("{number};{number}\r\n")
        }
    };
    folder.write(
        "in.csv",
        format!("id;amount\r\n{}", (1..=1000).map(row).collect::<String>()),
    );
    folder
}

#[test]
fn one_bad_record_fails_the_load_by_default() {
    let folder = folder_with_one_bad_row();
    for commands in [TRANSACTION, ""] {
        let run = deliver(
            &folder,
            &format!("{commands} -IF in.csv -FMT csv -VAL $amount -VS int32"),
        );
        run.ends_with(8)
            .says("in.csv, record 101 (line 102)")
            .says("amount")
            .says("stands in Kafka: nothing");
    }
}

#[test]
fn neighbours_with_one_fault_take_one_line() {
    let input = format!("{}1\nx\n", "x\n".repeat(50));
    let run = Folder::new().kput_with_input(&["preview", "-VS int32"], input);
    let run = run
        .ends_with(8)
        .says("record 1 to record 50: ")
        .says("record 52: ")
        .says("51 bad records");
    assert!(run.stderr.lines().count() < 8, "{}", run.stderr);
}

#[test]
fn a_permitted_reject_keeps_its_bytes_and_its_header() {
    let folder = folder_with_one_bad_row();
    let commands =
        format!("{TRANSACTION} -IF in.csv -FMT csv -VAL $amount -VS int32 -MAXREJ 1 -REJ bad.csv");
    deliver(&folder, &commands)
        .ends_with(4)
        .says("1 record rejected");
    assert_eq!(counts(&folder), [999, 1, 0, 0, 0]);
    assert_eq!(folder.read("bad.csv"), "id;amount\r\n101;\"x\ny\"\r\n");
    assert!(
        folder
            .read("bad.csv.reasons")
            .starts_with("in.csv, record 101 (line 102): ")
    );

    deliver(&folder, &commands)
        .ends_with(4)
        .says("held rejects already");
    assert_eq!(
        folder.read("bad.csv"),
        "id;amount\r\n101;\"x\ny\"\r\n101;\"x\ny\"\r\n"
    );
}

#[test]
fn rejects_under_another_header_get_a_file_of_their_own() {
    let folder = Folder::new();
    folder
        .write("a.csv", "id,n\nx,1\n")
        .write("b.csv", "n,id\n2,y\n")
        .write("c.csv", "id,n\nz,3\n");
    deliver(
        &folder,
        &format!("{TRANSACTION} -IF *.csv -FMT csv -KEY $id -KS int32 -MAXREJ max -REJ bad"),
    )
    .ends_with(4);
    assert_eq!(
        [folder.read("bad"), folder.read("bad.2")],
        ["id,n\nx,1\nz,3\n", "n,id\n2,y\n"]
    );
}

#[test]
fn whole_files_are_rejected_into_a_folder() {
    let folder = Folder::new();
    folder
        .write("a/1.json", "{")
        .write("b/1.json", "[")
        .write("b/2.json", "{}");
    deliver(
        &folder,
        &format!("{TRANSACTION} -IF */*.json -RECFM WHOLE -VS json -MAXREJ 2 -REJ bad"),
    )
    .ends_with(4);
    assert_eq!(
        [folder.read("bad/1.json"), folder.read("bad/2-1.json")],
        ["{", "["]
    );
}

#[test]
fn too_many_rejects_leave_no_reject_file_in_a_transaction() {
    let folder = Folder::new();
    folder.write("in.txt", "1\nx\ny\n");
    let run = deliver(
        &folder,
        &format!("{TRANSACTION} -IF in.txt -VS int32 -MAXREJ 1 -REJ bad"),
    );
    run.ends_with(8)
        .says("record 2")
        .says("record 3")
        .says("-MAXREJ allows 1");
    assert_eq!(names_in(&folder), ["in.txt", "report.json"]);
}

#[test]
fn a_pipe_keeps_the_records_before_a_bad_one() {
    let folder = Folder::new();
    folder
        .kput_with_input(
            &[
                "-SRV",
                &mock().bootstrap_servers(),
                "-TP t -VS int32 -RPT report.json",
            ],
            "1\n2\nx\n4\n",
        )
        .ends_with(8);
    assert_eq!(counts(&folder), [2, 0, 0, 0, 2]);
}

#[test]
fn a_timestamp_that_goes_back_in_its_partition_is_a_bad_record() {
    let folder = Folder::new();
    folder.write(
        "in.csv",
        "p,at\n0,1700000002000\n1,1700000001000\n0,1700000001000\n",
    );
    let commands = "-IF in.csv -FMT csv -PN $p -TS $at";
    deliver(&folder, commands)
        .ends_with(8)
        .says("record 3")
        .says("-TSO any");
    deliver(&folder, &format!("{commands} -TSO any")).ends_with(0);
}

#[test]
fn control_totals_are_exact_and_judged_before_anything_stands() {
    let folder = Folder::new();
    folder.write(
        "in.csv",
        "kind,count,amount\nD,,0.10\nD,,0.2\nD,,-1\nT,5,-0.70\n",
    );
    let input = "-IF in.csv -FMT csv -OMIT $kind=T";
    for guarantee in [TRANSACTION, ""] {
        let right = "-CHECK count=3 -CHECK count+2=$count -CHECK sum($amount)=$amount -CHECK sum($amount)=-0.7";
        deliver(&folder, &format!("{guarantee} {input} {right}")).ends_with(0);
        for (wrong, cause) in [
            ("count=4", "give 3"),
            ("count=$count", "5 is expected"),
            ("sum($amount)=-0.7000000000000000001", "-0.70"),
            ("count=$kind", "missing"),
        ] {
            deliver(&folder, &format!("{guarantee} {input} -CHECK {wrong}"))
                .ends_with(8)
                .says(cause);
            assert_eq!(counts(&folder), [0, 0, 1, 0, 3]);
        }
    }
    folder.write("in.csv", "kind,count\nT,1\nD,\nT,1\n");
    deliver(&folder, &format!("{input} -CHECK count=$count"))
        .ends_with(8)
        .says("repeated");
}

#[test]
fn validation_finds_every_bad_record_before_anything_is_sent() {
    let folder = Folder::new();
    folder.write("in.txt", format!("x\n{}y\n", "1\n".repeat(300_000)));
    deliver(&folder, "-IF in.txt -VS int32 -EXEC validate")
        .ends_with(8)
        .says("record 1:")
        .says("record 300002:");
    assert_eq!(counts(&folder)[0], 0);
    folder.write("in.txt", "1\n".repeat(20));
    assert_eq!(
        deliver(&folder, "-IF in.txt -EXEC validate")
            .ends_with(0)
            .lines()
            .len(),
        5
    );
    assert_eq!(counts(&folder)[0], 20);
}

#[test]
fn a_commit_interval_counts_records_across_steps() {
    let folder = folder_with_lines(250);
    let steps = "-LID day1 -CI 100 -STEP a -IF in.txt -STEP b -IF in.txt -TP u";
    // The sixth marks the load as done.
    rehearse(&folder, &format!("{TRANSACTION} {steps}"))
        .says("500 read = 500 delivered")
        .says("6 transactions");
}

#[test]
fn a_rate_that_outlasts_the_transaction_is_an_exception() {
    load(
        &folder_with_lines(1000),
        &mock().bootstrap_servers(),
        &format!("{TRANSACTION} -RATE 1"),
    )
    .ends_with(12)
    .says("outlasts");
}

#[test]
fn a_time_finer_than_a_millisecond_gets_a_notice() {
    let folder = Folder::new();
    folder.write("in.txt", "2027-01-02T03:04:05.678901Z\n");
    let run = rehearse(&folder, "-IF in.txt -TS $ -ACKFILE - -OR");
    assert_eq!(
        run.says("finer than a millisecond").lines()[0]["timestamp"],
        1_798_859_045_678_i64
    );
}

/// Near the point where compressing gains nothing, a request fills its buffer to the last byte.
#[test]
fn batches_that_barely_compress_are_delivered() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    let line = |number: usize| {
        let noise: String = (0..150).map(|_| random.char('b'..='z')).collect();
        noise + &"a".repeat(number / 3) + "\n"
    };
    folder.write("in.txt", (0..180).map(line).collect::<String>());
    for codec in ["lz4", "snappy", "zstd", "gzip"] {
        deliver(&folder, &format!("-IF in.txt -SYNC -CT {codec}"))
            .ends_with(0)
            .says("180 records delivered");
    }
}
