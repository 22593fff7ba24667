//! `kput check`, and the faults that end a run before it reaches the network.

use std::fs::File;
use std::net::TcpListener;

use serde_json::Value;

use crate::support::{Folder, Run};

fn settings(folder: &Folder, commands: &[&str]) -> Vec<Value> {
    let run = folder
        .kput(&[&["check", "--json"], commands].concat())
        .ends_with(0);
    let summary: Value = serde_json::from_str(&run.stdout).unwrap();
    summary["settings"].as_array().unwrap().clone()
}

#[track_caller]
fn setting<'a>(settings: &'a [Value], name: &str) -> &'a Value {
    settings
        .iter()
        .find(|setting| setting["name"] == name)
        .unwrap()
}

#[test]
fn each_setting_has_its_origin_and_its_property() {
    let folder = Folder::new();
    folder.write("job.card", "-SRV broker:9092\n-CT gzip -TP old\n");
    let settings = settings(&folder, &["@job.card", "-TP", "new"]);

    let codec = setting(&settings, "-CT");
    assert_eq!(codec["origin"], "job.card:2");
    assert_eq!(codec["property"], "compression.type");
    assert_eq!(codec["property_value"], "gzip");
    let topic = setting(&settings, "-TP");
    assert_eq!(topic["value"], "new");
    assert_eq!(topic["origin"], "command line");
    assert_eq!(topic["reason"], "overrides job.card:2");
}

#[test]
fn a_raised_default_shows_both_values_and_the_reason() {
    let settings = settings(&Folder::new(), &["-TP t -VHM bytes"]);
    let acks = setting(&settings, "-ACK");
    assert_eq!(
        [&acks["value"], &acks["origin"], &acks["property_value"]],
        ["1", "default", "all"]
    );
    assert!(acks["reason"].as_str().unwrap().contains("leader"));
    let format = setting(&settings, "-RECFM");
    assert_eq!(format["value"], "WHOLE");
    assert!(format["reason"].as_str().unwrap().contains("bytearray"));
}

#[test]
fn settings_are_filed_under_their_step_and_case() {
    let commands = "-FMT json -STEP a -IF a -TP a -WHEN $op=D -VAL $null -STEP b -IF b -TP b";
    let settings = settings(&Folder::new(), &[commands]);
    let value = setting(&settings, "-VAL");
    assert_eq!([&value["step"], &value["when"]], ["a", "$op=D"]);
    assert_eq!(settings.iter().filter(|it| it["name"] == "-FMT").count(), 2);

    let table = Folder::new().kput(&["check", commands]).ends_with(0).stdout;
    let places =
        ["\n-STEP a\n", "\n-WHEN $op=D\n", "\n-STEP b\n"].map(|it| table.find(it).unwrap());
    assert!(places.is_sorted(), "{table}");
}

#[test]
fn a_missing_server_or_topic_is_noted_by_check_and_stops_a_load() {
    let folder = Folder::new();
    let run = folder.kput(&["check", "-CT lz4"]).ends_with(0);
    let notices: Vec<_> = run
        .stdout
        .lines()
        .filter(|it| it.starts_with("Notice"))
        .collect();
    assert!(
        notices[0].contains("-SRV") && notices[1].contains("-TP"),
        "{notices:?}"
    );
    assert_eq!(run.stderr, "");
    folder
        .kput(&["-CT lz4"])
        .ends_with(12)
        .says("-SRV")
        .says("-TP is missing");
}

#[test]
fn secrets_are_masked_in_both_forms_and_in_exceptions() {
    let commands =
        "-FMT json -VS avro -SRU https://u:hunter2@registry -SRA u:hunter2 -SET P=hunter2";
    for (rest, code) in [("-TP t", 0), ("--json", 0), ("-SEP ;", 12)] {
        let run = Folder::new()
            .kput(&["check", commands, rest])
            .ends_with(code);
        let output = run.stdout + &run.stderr;
        assert!(!output.contains("hunter2"), "{output}");
        assert!(code == 12 || output.contains("****"), "{output}");
    }
}

#[test]
fn all_faults_come_at_once_and_before_any_connection() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let server = listener.local_addr().unwrap().to_string();
    let folder = Folder::new();

    let run = folder
        .kput(&[
            "-SRV",
            &server,
            "-TP t -CT rar -LID a -KEY $id -REG -T -IF f",
        ])
        .ends_with(12);
    assert_eq!(
        run.stderr.matches("configuration exception").count(),
        4,
        "{}",
        run.stderr
    );
    assert_eq!(run.stderr.matches("fix:").count(), 4, "{}", run.stderr);
    assert_eq!(run.stdout, "");
    std::fs::remove_file(folder.path("m4kafka.mtr")).unwrap();

    let sound = format!("-TP t -IF gone -FMT json -VS avro -SRU http://{server} -T -RPT r");
    folder
        .kput(&["check", "-SRV", &server, &sound])
        .ends_with(0);
    assert!(listener.accept().is_err());
    assert_eq!(folder.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn a_redirected_file_is_not_both_input_and_output() {
    let folder = Folder::new();
    folder.write("data", "precious\n");
    let mut command = folder.command(&["-SRV embedded -TP t -RPT data"]);
    let output = command
        .stdin(File::open(folder.path("data")).unwrap())
        .output()
        .unwrap();
    Run::from(output)
        .ends_with(12)
        .says("is also standard input");

    let appended = File::options()
        .append(true)
        .open(folder.path("data"))
        .unwrap();
    let mut command = folder.command(&["-SRV embedded -TP t -IF data -ACKFILE -"]);
    Run::from(command.stdout(appended).output().unwrap())
        .ends_with(12)
        .says("is also an input");
    assert_eq!(folder.read("data"), "precious\n");
}

#[test]
fn a_glob_in_the_working_directory_does_not_take_in_an_output() {
    for glob in ["*.txt", "./*.txt", "**/*.txt"] {
        let run = Folder::new().kput(&["check", "-IF", glob, "-MAXREJ 1 -REJ bad.txt"]);
        run.ends_with(12).says("bad.txt would be read as input");
    }
}

#[test]
fn a_card_on_standard_input_leaves_none_for_the_data() {
    let run = Folder::new().kput_with_input(&["check", "@-"], "-TP t -IF -");
    run.ends_with(12).says("standard input");
}

#[test]
fn a_card_on_standard_input_needs_no_input_file_where_no_data_is_read() {
    for subcommand in ["check", "status", "reset"] {
        let card = "-SRV embedded -TP t -ACK all -RET 3 -EI -TID job";
        let run = Folder::new().kput_with_input(&[subcommand, "@-"], card);
        run.ends_with(0);
    }
}

#[test]
fn an_unknown_column_is_located_once_the_header_is_read() {
    let folder = Folder::new();
    folder
        .write("a.csv", "id,name\n1,x\n")
        .write("job.card", "-FMT csv -IF a.csv\n-KEY $nmae\n");
    folder.kput(&["check", "@job.card"]).ends_with(0);
    folder
        .kput(&["preview", "@job.card"])
        .ends_with(12)
        .says("job.card:2:6");
}

#[test]
fn a_file_that_the_commands_reach_twice_is_refused() {
    let folder = Folder::new();
    folder.write("in/a", "1\n");
    std::fs::hard_link(folder.path("in/a"), folder.path("in/b")).unwrap();
    folder
        .kput(&["preview", "-IF in/*"])
        .ends_with(0)
        .says("2 records");
    folder
        .kput(&["preview", "-IF in/a -IF ./in/a"])
        .ends_with(12)
        .says("a second time");
    std::os::unix::fs::symlink("b", folder.path("in/latest")).unwrap();
    folder
        .kput(&["preview", "-IF in/*"])
        .ends_with(12)
        .says("in/b a second time, as in/latest");
}

#[test]
fn a_column_without_its_dollar_is_found_in_the_header() {
    let run = Folder::new().kput_with_input(&["preview", "-FMT csv -KEY id"], "id,name\n1,a\n");
    assert_eq!(run.ends_with(12).says("write $id").stdout, "");
}

#[test]
fn a_file_without_its_command_gets_that_advice() {
    let folder = Folder::new();
    folder
        .write("data", "")
        .kput(&["-TP", "t", "data"])
        .ends_with(12)
        .says("write -IF FILE");
}
