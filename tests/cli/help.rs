//! The help, the man page and the completions, through the binary.

use std::process::Command;

use kput::command::{Group, Name};

use crate::support::{Folder, Run, checkout};

#[test]
fn the_help_is_grouped_and_explains_one_command() {
    let folder = Folder::new();
    let help = folder.kput(&["help"]).ends_with(0).stdout;
    for heading in [
        "Producer settings:",
        "Security:",
        "Input:",
        "Message:",
        "Job control:",
    ] {
        assert!(help.contains(heading), "{help}");
    }
    let page = folder.kput(&["help", "-TID"]).ends_with(0).stdout;
    assert!(
        page.contains("Rule:\n  Needs -EI") && page.contains("Example:\n"),
        "{page}"
    );
    folder
        .kput(&["help", "-TIDD"])
        .ends_with(12)
        .says("did you mean -TID");
}

#[test]
fn every_option_in_the_help_is_known_to_the_binary() {
    let folder = Folder::new();
    let help = folder.kput(&["help"]).ends_with(0).stdout;
    let options: Vec<_> = help
        .split_whitespace()
        .filter(|word| word.starts_with("--"))
        .collect();
    assert!(options.contains(&"--columns"));
    folder.kput(&["check", "--nothing"]).says("is no option");
    for option in options {
        let run = folder.kput(&["check", option.trim_end_matches(':')]);
        assert!(!run.stderr.contains("is no option"), "{}", run.stderr);
    }
}

#[test]
fn the_manual_pages_are_printed() {
    let folder = Folder::new();
    assert!(
        folder
            .kput(&["help", "--man"])
            .ends_with(0)
            .stdout
            .starts_with(".TH KPUT 1")
    );
    let reference = std::fs::read_to_string(checkout("docs/commands.md")).unwrap();
    assert!(folder.kput(&["help", "--markdown"]).ends_with(0).stdout == reference);
}

/// Those that name a file would need one of the right kind, so for them parsing has to do.
#[test]
fn the_examples_pass_the_validator() {
    let folder = Folder::new();
    let entries = Name::ALL.iter().map(|name| name.entry());
    let entries =
        entries.filter(|entry| !matches!(entry.group, Group::Security | Group::Unsupported));
    let needs_file = |example: &str| {
        ["-APF", "-CPY", "SF "]
            .iter()
            .any(|name| example.contains(name))
    };
    for entry in entries.filter(|entry| !needs_file(entry.example)) {
        let mut command = folder.command(&["check", entry.example]);
        let run = Run::from(command.env("REGISTRY_PASSWORD", "x").output().unwrap());
        assert_eq!(run.code, Some(0), "{}", run.stderr);
    }
}

#[test]
fn bash_completes_subcommands_names_words_and_files() {
    let folder = Folder::new();
    let script = folder
        .kput(&["help", "--completions", "bash"])
        .ends_with(0)
        .stdout;
    folder.write("kput.bash", script).write("job one.card", "");
    for (words, expected) in [
        ("pre", "preview"),
        ("-tid", "-TID"),
        ("-ct z", "zstd"),
        ("-IF job", "job one.card"),
        ("check @job", "@job one.card"),
        ("help -TRANS", "-TRANSACTIONALID"),
        ("-TP ''", ""),
    ] {
        let line = format!(
            "source kput.bash; COMP_WORDS=(kput {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _kput; printf %s \"${{COMPREPLY[*]}}\""
        );
        let output = Command::new("bash")
            .args(["-c", &line])
            .current_dir(folder.path(""))
            .output();
        assert_eq!(
            Run::from(output.unwrap()).ends_with(0).stdout,
            expected,
            "{words}"
        );
    }
}
