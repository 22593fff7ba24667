use std::collections::HashSet;

use super::*;

fn digest(commands: &str) -> u128 {
    step(commands).mapping_digest
}

/// Checkpoints hold this value: if it changes, unfinished loads can no longer resume.
#[test]
fn the_digest_is_the_same_in_every_release() {
    let commands =
        "-TP t:1 -FMT csv -SEP ; -NULL '' -KEY $id -KS int64 -MH a=$b -WHEN $op=D -FLD x=$y";
    assert_eq!(
        format!("{:032x}", digest(commands)),
        "732e4bbfa63b185784c4e177dd290812"
    );
}

#[test]
fn spelling_paths_and_tuning_do_not_count() {
    assert_eq!(
        digest("-TP t -LRECL 80 -SENC IBM037 -VHM bytes -NULL a -NULL b -IF one"),
        digest(
            "-null b -null a -VS BYTEARRAY -recfm fb -lrecl 80 -senc ibm037 -topic t -IF two -SKIP 0 -CT lz4 -MAXREJ 1 -REJ r"
        ),
    );
}

#[test]
fn all_that_shapes_a_message_counts() {
    let variants = [
        "",
        "-TP t",
        "-TP u",
        "-TP t:1",
        "-KEY a",
        "-VAL a",
        "-FLD a=b",
        "-MH a=b",
        "-MH a:json=b",
        "-TS 1700000000000",
        "-KSEP a",
        "-DLM a",
        "-SKIP 1",
        "-NULL a",
        "-OMIT $=a",
        "-FMT json",
        "-FMT csv",
        "-FMT csv -COLS a",
        "-LRECL 1",
        "-RECFM V",
        "-RECFM V -RDW int32",
        "-HDR 1",
        "-SENC IBM037",
        "-TENC IBM037",
        "-VS json",
        "-WHEN $=a -KEY a",
        "-WHEN $=b -KEY a",
    ];
    assert_eq!(HashSet::from(variants.map(digest)).len(), variants.len());
}

#[test]
fn a_copybook_counts_by_its_text() {
    let folder = Folder::with(&[
        ("a.cpy", COPYBOOK),
        ("moved.cpy", &COPYBOOK.replace('\n', "  \r\n")),
        ("changed.cpy", &COPYBOOK.replace("9(5)V99", "9(4)V999")),
    ]);
    let of = |name| digest(&folder.expand(&format!("-CPY ~/{name}")));
    assert_eq!(of("a.cpy"), of("moved.cpy"));
    assert_ne!(of("a.cpy"), of("changed.cpy"));
}
