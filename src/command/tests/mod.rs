//! Tests of the language through its entry points.

mod cards;

mod excerpts;
mod grammar;
mod help;
mod map_runner;
mod properties;
mod scopes;
mod strings;

use std::ffi::OsString;
use std::fs;

use super::*;

const VARIABLES: [(&str, &str); 5] = [
    ("DAY", "0131"),
    ("STORE_PASSWORD", "from-env"),
    ("KEY_PASSWORD", "a\"b"),
    ("REGISTRY_PASSWORD", "from-env"),
    ("DD_PAYIN", "/data/pay.dat"),
];

fn environment(name: &str) -> Option<OsString> {
    let (_, value) = VARIABLES.iter().find(|(known, _)| *known == name)?;
    Some(value.into())
}

fn arguments_with(arguments: &[&str], options: &Options) -> Script {
    let arguments: Vec<OsString> = arguments.iter().map(Into::into).collect();
    parse_in(&arguments, options, &environment)
}

fn arguments(arguments: &[&str]) -> Script {
    arguments_with(arguments, &Options::default())
}

fn string(text: &str) -> Script {
    arguments(&[text])
}

struct Cards(tempfile::TempDir);

impl Cards {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Writes a card, and gives the argument that reads it.
    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        format!("@{}", path.display())
    }
}

fn card_and(content: impl AsRef<[u8]>, more: &str) -> Script {
    arguments(&[&Cards::new().write("job.card", content), more])
}

fn card(content: impl AsRef<[u8]>) -> Script {
    card_and(content, "")
}

fn listed(commands: &[Command]) -> Vec<String> {
    let describe = |command: &Command| match &command.value {
        Value::Flag => command.name.to_string(),
        Value::Text => format!("{} <{}>", command.name, command.text()),
        Value::Number(number) => format!("{} {number}", command.name),
        Value::Choice(word) => format!("{} {word}", command.name),
        Value::Path(path) => format!("{} <{}>", command.name, path.display()),
        other => format!("{} {other:?}", command.name),
    };
    commands.iter().map(describe).collect()
}

impl Script {
    fn report(&self) -> String {
        Exceptions::from(self.exceptions.clone()).to_string()
    }

    /// The job's commands, then each step's after its name, then each case's after its `-WHEN`.
    #[track_caller]
    fn outline(&self) -> String {
        assert!(self.exceptions.is_empty(), "{}", self.report());
        let mut words = listed(&self.job);
        for step in &self.steps {
            words.extend(step.name.iter().map(|name| format!("[{name}]")));
            words.extend(listed(&step.commands));
            for case in &step.cases {
                words.push(format!("({})", case.when.text()));
                words.extend(listed(&case.commands));
            }
        }
        words.join(" ")
    }

    /// Asserts that there is exactly one exception, and that it says `text`.
    #[track_caller]
    fn fails_with(&self, text: &str) {
        let report = self.report();
        assert!(
            self.exceptions.len() == 1 && report.contains(text),
            "no {text:?} alone in:\n{report}"
        );
    }
}
