mod control;
mod digest;
mod input;
mod mapping;
mod outputs;
mod slips;

use std::fs;

use super::*;
use crate::command::Exception;

const TRANSACTION: &str = "-ACK all -RET 3 -EI -TID t";
const COPYBOOK: &str = "
       01  ACCOUNT.
           05  ACCT-ID     PIC 9(4).
           05  KIND        PIC X.
           05  AMOUNT      PIC S9(5)V99 COMP-3.
           05  NOTE        REDEFINES AMOUNT PIC X(4).
";
const SCHEMA: &str = r#"{"type":"record","name":"R","fields":[{"name":"id","type":"int"}]}"#;

/// A scratch folder, for which `~` stands in commands.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, content) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        Self(folder)
    }

    fn expand(&self, commands: &str) -> String {
        commands.replace('~', self.0.path().to_str().unwrap())
    }

    #[track_caller]
    fn job(&self, commands: &str) -> Job {
        job(&self.expand(commands))
    }

    #[track_caller]
    fn problems(&self, commands: &str) -> Vec<String> {
        let problems = problems(&self.expand(commands));
        let shorten = |problem: &String| problem.replace(&self.expand("~"), "~");
        problems.iter().map(shorten).collect()
    }
}

fn judge(commands: &str, purpose: Purpose) -> Result<Job, Vec<Exception>> {
    validate(command::parse(commands), purpose).map_err(Vec::from_iter)
}

#[track_caller]
fn job(commands: &str) -> Job {
    validate(command::parse(commands), Purpose::Check).unwrap_or_else(|faults| panic!("{faults}"))
}

#[track_caller]
fn step(commands: &str) -> Step {
    job(commands).steps.remove(0)
}

fn problems_for(commands: &str, purpose: Purpose) -> Vec<String> {
    let faults = judge(commands, purpose).err().unwrap_or_default();
    for fault in &faults {
        assert!(fault.fix_text().is_some(), "no fix for {fault}");
    }
    faults.iter().map(|it| it.problem().to_owned()).collect()
}

fn problems(commands: &str) -> Vec<String> {
    problems_for(commands, Purpose::Check)
}

/// The text under the carets of the only fault.
#[track_caller]
fn marked(commands: &str) -> String {
    let faults = judge(commands, Purpose::Check).unwrap_err();
    assert_eq!(faults.len(), 1, "{faults:?}");
    let span = faults[0].span().unwrap();
    span.source().text()[span.range()].to_owned()
}

#[test]
fn a_job_can_move_between_threads() {
    fn moves<T: Send + Sync + Clone>(value: T) -> T {
        value
    }
    assert_eq!(moves(job("-TP t")).label(), "Kafka Producer");
}

#[test]
fn the_faults_of_parser_and_validator_come_together() {
    let problems = problems("-CT rar -KEY $( -MAXREJ 1 -SENC klingon -LID a -IF f");
    assert_eq!(problems.len(), 5, "{problems:?}");
}

#[test]
fn a_command_that_the_parser_dropped_is_not_missed() {
    for commands in [
        "-FMT cvs -SEP ;",
        "-MAXREJ lots -REJ r",
        "-RECFM F -LRECL x",
        "-FTM csv -KEY $id",
    ] {
        assert_eq!(problems(commands).len(), 1, "{commands}");
    }
}

proptest::proptest! {
    #![proptest_config(crate::testing::properties(400))]

    #[test]
    fn any_mix_of_examples_gives_a_job_or_a_fault(
        names in proptest::collection::vec(proptest::sample::select(command::Name::ALL), 0..6),
        purpose in proptest::sample::select(vec![Purpose::Load, Purpose::Check, Purpose::Preview, Purpose::Reset, Purpose::Connect]),
    ) {
        let examples: Vec<_> = names.iter().map(|name| name.entry().example).collect();
        match judge(&examples.join(" "), purpose) {
            Ok(job) => assert!(job.summary().render(30).contains("valid")),
            Err(faults) => assert!(!faults.is_empty()),
        }
    }
}
