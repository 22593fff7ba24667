use std::os::unix::fs::symlink;

use super::*;

fn folder() -> Folder {
    let folder = Folder::with(&[
        ("in/a.txt", "a"),
        ("a.cpy", COPYBOOK),
        ("job.card", "-TP t"),
        ("p.properties", "acks=1"),
    ]);
    let path = |name| folder.0.path().join(name);
    symlink("in/a.txt", path("link")).unwrap();
    symlink("in", path("alias")).unwrap();
    symlink("new", path("dangling")).unwrap();
    fs::hard_link(path("in/a.txt"), path("hard")).unwrap();
    folder
}

#[test]
fn an_input_is_known_under_any_name() {
    let folder = folder();
    for name in [
        "in/a.txt",
        "in/../in/./a.txt",
        "link",
        "hard",
        "alias/a.txt",
    ] {
        let problems = folder.problems(&format!("-IF ~/in/a.txt -RPT ~/{name}"));
        assert_eq!(
            problems,
            [format!("the report file ~/{name} is also an input")]
        );
    }
}

#[test]
fn a_glob_may_not_take_in_an_output_now_or_on_a_rerun() {
    let folder = folder();
    let cases = [
        ("in/*.txt", "hard"),
        ("in/*.txt", "in/new.txt"),
        ("*/*.txt", "alias/new.txt"),
        ("in/**/*.txt", "in/new.txt"),
        ("**/*.txt", "in/new.txt"),
    ];
    for (glob, name) in cases {
        let problems = folder.problems(&format!("-IF ~/{glob} -ACKFILE ~/{name}"));
        assert_eq!(
            problems,
            [format!("the receipt file ~/{name} would be read as input")],
            "{glob}"
        );
    }
    assert_eq!(
        folder.problems("-IF ~/in/*.txt -ACKFILE ~/in/new.json -RPT ~/new.txt"),
        [""; 0]
    );
}

#[test]
fn configuration_is_not_overwritten() {
    let folder = folder();
    let cases = [
        ("@~/job.card", "job.card", "a control card"),
        ("-CPY ~/a.cpy", "a.cpy", "the copybook"),
        (
            "-APF ~/p.properties",
            "p.properties",
            "a configuration file",
        ),
    ];
    for (commands, name, role) in cases {
        let problems = folder.problems(&format!("{commands} -T ~/{name}"));
        assert_eq!(
            problems,
            [format!("the trace file ~/{name} is also {role}")]
        );
    }
}

#[test]
fn two_outputs_never_share_a_file() {
    let folder = folder();
    assert_eq!(
        folder.problems("-RPT ~/new -ACKFILE ~/dangling"),
        ["the receipt file ~/dangling is also the report file"]
    );
    assert_eq!(
        folder.problems("-RPT ~/r.reasons -MAXREJ 1 -REJ ~/r"),
        ["the file of reject reasons ~/r.reasons is also the report file"]
    );
    assert_eq!(problems("-RPT /dev/null -ACKFILE /dev/null"), [""; 0]);
}

#[test]
fn steps_share_receipts_but_not_rejects() {
    let folder = folder();
    let job = folder.job("-IF f -STEP a -ACKFILE ~/in/r -STEP b -ACKFILE ~/alias/r");
    assert_eq!(job.steps[0].receipts, job.steps[1].receipts);
    assert_eq!(
        folder.problems("-IF f -MAXREJ 1 -REJ ~/r -STEP a -TP a -STEP b -TP b"),
        ["the reject file ~/r would serve several steps"]
    );
    assert_eq!(
        folder.problems("-IF f -MAXREJ 1 -STEP a -REJ ~/in/r -STEP b -REJ ~/alias/r"),
        ["the reject file ~/alias/r is also the reject file of another step"]
    );
}

#[test]
fn whole_files_are_rejected_into_a_folder_of_their_own() {
    let folder = folder();
    let problems = |rest: &str| folder.problems(&format!("-RECFM WHOLE -MAXREJ 1 {rest}"));
    assert_eq!(problems("-IF ~/in/* -REJ ~/bad/"), [""; 0]);
    assert_eq!(
        problems("-IF f -REJ ~/in -RPT ~/in/r"),
        ["the report file ~/in/r is inside the reject folder"]
    );
    assert_eq!(
        problems("-IF ~/in/a.txt -REJ ~/alias"),
        ["the reject folder ~/alias holds an input"]
    );
    assert_eq!(
        problems("-IF ~/i*/* -REJ ~/in"),
        ["the reject folder ~/in would be read as input"]
    );
    assert_eq!(
        problems("-IF f -REJ ~/hard"),
        ["the reject folder ~/hard is a file"]
    );
}

#[test]
fn an_output_that_cannot_be_created_is_found_before_the_load() {
    let folder = folder();
    assert_eq!(
        folder.problems("-RPT ~/no/r"),
        ["the report file ~/no/r is in a folder that does not exist"]
    );
    assert_eq!(
        folder.problems("-ACKFILE ~/in"),
        ["the receipt file ~/in is a folder"]
    );
    assert_eq!(
        problems("-MAXREJ 1 -REJ /dev/null"),
        ["the reject file /dev/null is a device or a pipe"]
    );
}
