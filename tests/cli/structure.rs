//! The shape that `docs/architecture.md` describes.

use std::fs;

use crate::examples::files_under;
use crate::support::checkout;

/// A folder imports only from those before it.
const ORDER: [&str; 7] = [
    "command", "input", "message", "delivery", "config", "job", "cli",
];

/// The lines of code under `src` for which `is_fault` holds, given the file's path and the line.
fn faults(is_fault: impl Fn(&str, &str) -> bool) -> Vec<String> {
    let mut found = Vec::new();
    for file in files_under(&checkout("src")) {
        let path = file
            .strip_prefix(checkout("src"))
            .unwrap()
            .to_str()
            .unwrap();
        // The build script is no part of the product, and speaks to cargo by printing.
        if !path.ends_with(".rs") || path == "build.rs" {
            continue;
        }
        let text = fs::read_to_string(&file).unwrap();
        let code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        let faulty = code.filter(|line| is_fault(path, line));
        found.extend(faulty.map(|line| format!("{path}: {}", line.trim())));
    }
    found
}

#[track_caller]
fn assert_none(is_fault: impl Fn(&str, &str) -> bool) {
    let found = faults(is_fault);
    assert!(found.is_empty(), "{found:#?}");
}

fn rank(path: &str) -> Option<usize> {
    ORDER
        .iter()
        .position(|folder| path.starts_with(&format!("{folder}/")))
}

fn has_word(line: &str, word: &str) -> bool {
    line.split(|it: char| !it.is_alphanumeric() && it != '_')
        .any(|it| it == word)
}

#[test]
fn every_folder_has_its_place_in_the_order() {
    assert_none(|path, _| {
        path.contains('/') && rank(path).is_none() && !path.starts_with("testing/")
    });
}

#[test]
fn a_folder_imports_only_from_those_before_it() {
    assert_none(|path, line| {
        let Some(rank) = rank(path) else { return false };
        let out_of_folder =
            "super::".repeat(path.matches('/').count() + usize::from(!path.ends_with("/mod.rs")));
        let imports = |folder: &&str| {
            line.contains(&format!("crate::{folder}"))
                || line.contains(&format!("{out_of_folder}{folder}::"))
        };
        // A grouped import would hide its folders from this test.
        line.contains("crate::{") || ORDER[rank + 1..].iter().any(imports)
    });
}

#[test]
fn records_never_meet_commands() {
    assert_none(|path, line| matches!(rank(path), Some(1..=3)) && line.contains("crate::command"));
}

#[test]
fn only_delivery_names_rdkafka() {
    let names_it = |line: &str| has_word(line, "rdkafka") || has_word(line, "rdkafka_sys");
    assert!(!faults(|_, line| names_it(line)).is_empty());
    assert_none(|path, line| names_it(line) && !path.starts_with("delivery/"));
}

#[test]
fn one_file_holds_all_unsafe_code() {
    assert!(!faults(|_, line| has_word(line, "unsafe")).is_empty());
    assert_none(|path, line| has_word(line, "unsafe") && path != "delivery/ffi.rs");
}

#[test]
fn only_the_binary_prints_or_exits() {
    let calls = [
        "print!",
        "println!",
        "dbg!",
        "stderr()",
        "stdout()",
        "process::exit",
        "process::abort",
        "ExitCode",
    ];
    assert_none(|path, line| {
        // A `Control` writes previews and receipts there until its caller names another place.
        let is_default_output =
            path == "job/control.rs" && line.contains("with_output(io::stdout())");
        let is_binary = path == "main.rs" || path.starts_with("cli/");
        !is_binary && !is_default_output && calls.iter().any(|call| line.contains(call))
    });
}
