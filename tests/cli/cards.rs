//! Control cards, map-runner forms and their samples, through the binary.

use crate::support::{Folder, Run};

fn topics_and_keys(run: &Run) -> Vec<String> {
    let describe = |line: &serde_json::Value| {
        let topic = line.get("kafka_topic").unwrap_or(&line["topic"]);
        format!("{topic}/{}", line["key"]).replace('"', "")
    };
    run.lines().iter().map(describe).collect()
}

#[test]
fn the_adapters_own_strings_load_unedited() {
    let folder = Folder::new();
    folder.write("out.dat", "one\ntwo\n");
    for string in [
        "-TP test -ACK 1 -LM 1 -RET 0 -KHM bytes -VHM bytes",
        "-TP test2 -ACK all",
        "-TP test -ACK 1 -SYNC -ACKFILE acknowledgementFile.txt -BM 33554432",
        "-TP test -OCS manual -FMIB 1 -FMAB 52428800 -AOR earliest -IL read_committed -KHM bytes-VHM bytes \
         -AJCM simple -DFM fail -OCRC 0 -QTY S -LSN 2",
    ] {
        let run = folder
            .kput(&[
                "-IF1",
                "out.dat",
                "-OAKAFKA1",
                &format!("-SRV embedded {string}"),
            ])
            .ends_with(0);
        let run = run.says("1 read = 1 delivered");
        assert_eq!(
            run.stderr.contains("consumer commands have no effect"),
            string.contains("-OCS")
        );
    }
}

#[test]
fn a_put_of_nothing_is_skipped() {
    let folder = Folder::new();
    for put in [
        r#"PUT("KAFKA","-SRV embedded -TP t")"#,
        r#"PUT("KAFKA","-SRV embedded -TP t","")"#,
    ] {
        assert_eq!(
            folder.kput(&[put, "-ACKFILE - -OR"]).ends_with(0).stdout,
            ""
        );
    }
}

#[test]
fn an_ebcdic_deck_is_read_with_its_encoding() {
    let ebcdic = |c: u8| match c {
        b' ' => 0x40,
        b'-' => 0x60,
        b'0'..=b'9' => 0xF0 + (c - b'0'),
        b'A'..=b'I' => 0xC1 + (c - b'A'),
        b'J'..=b'R' => 0xD1 + (c - b'J'),
        _ => 0xE2 + (c - b'S'),
    };
    let deck = format!("{:72}00000100{:72}00000200", " -TP PAY -", " -KEY K1");
    let folder = Folder::new();
    folder.write("deck", deck.bytes().map(ebcdic).collect::<Vec<_>>());
    let run = folder.kput_with_input(&["preview", "--card-encoding", "IBM037", "@deck"], "x\n");
    assert_eq!(topics_and_keys(&run.ends_with(0)), ["PAY/K1"]);
    folder
        .kput(&["check", "@deck"])
        .ends_with(12)
        .says("--card-encoding IBM037");
}

#[test]
fn the_columns_option_settles_a_doubt() {
    let folder = Folder::new();
    folder.write("card", format!("{:>80}", "-BM 33554432"));
    folder
        .kput(&["check", "@card"])
        .ends_with(12)
        .says("card:1:73");
    folder
        .kput(&["check", "--columns", "80", "@card"])
        .ends_with(0);
}

#[test]
fn a_card_on_standard_input_needs_an_input_file() {
    let folder = Folder::new();
    folder.write("in.txt", "x\n");
    let run = folder.kput_with_input(&["preview", "@-", "-IF", "in.txt"], "-TP t\n-KEY k\n");
    assert_eq!(topics_and_keys(&run.ends_with(0)), ["t/k"]);
    folder
        .kput_with_input(&["@-"], "-SRV embedded -TP t")
        .ends_with(12)
        .says("@- needs -IF");
    folder
        .kput_with_input(&["@-", "@-"], "-SRV embedded")
        .ends_with(12)
        .says("only once");
}

#[test]
fn a_faulty_card_shows_every_fault_and_no_secret() {
    let folder = Folder::new();
    folder.write(
        "job.card",
        "-SRV embedded -TP t -TSP hunter2 -ACK 2\n-KSPP hunter2\n-SET PW=hunter2 -CT %PW%\n",
    );
    let mut command = folder.command(&["@job.card"]);
    let run = Run::from(command.env("RUST_LOG", "trace").output().unwrap()).ends_with(12);
    let run = run
        .says("job.card:1:39")
        .says("job.card:2:1")
        .says("job.card:3:21");
    assert!(!format!("{run:?}").contains("hunter2"), "{}", run.stderr);
}
