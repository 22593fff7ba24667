//! Takes the subcommand and the `--options` out of the arguments. The rest is the command language.

use std::ffi::OsString;

use kput::command::{Columns, Exception, Exceptions, Kind, Name, Options};
use kput::config;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subcommand {
    Load,
    Check,
    Preview,
    Status,
    Reset,
    Layout,
    Help,
    Version,
}

const SUBCOMMANDS: [(&str, Subcommand); 7] = [
    ("load", Subcommand::Load),
    ("check", Subcommand::Check),
    ("preview", Subcommand::Preview),
    ("status", Subcommand::Status),
    ("reset", Subcommand::Reset),
    ("layout", Subcommand::Layout),
    ("help", Subcommand::Help),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    Help,
    Version,
    Json,
    Avro,
    Nullable,
    Forget,
    Man,
    Markdown,
    Completions,
    Columns,
    CardEncoding,
}

struct Spelling {
    switch: Switch,
    name: &'static str,
    /// An example of its value, if it takes one.
    value: Option<&'static str>,
    /// The subcommands that take it. Empty for all.
    subcommands: &'static [&'static str],
}

const WITH_CARDS: &[&str] = &["load", "check", "preview", "status", "reset"];

const fn spelling(
    switch: Switch,
    name: &'static str,
    value: Option<&'static str>,
    subcommands: &'static [&'static str],
) -> Spelling {
    Spelling {
        switch,
        name,
        value,
        subcommands,
    }
}

#[rustfmt::skip]
static SPELLINGS: [Spelling; 13] = [
    spelling(Switch::Help, "--help", None, &[]),
    spelling(Switch::Help, "-h", None, &[]),
    spelling(Switch::Version, "--version", None, &[]),
    spelling(Switch::Version, "-V", None, &[]),
    spelling(Switch::Json, "--json", None, &["check", "status", "layout"]),
    spelling(Switch::Avro, "--avro", None, &["layout"]),
    spelling(Switch::Nullable, "--nullable", None, &["layout"]),
    spelling(Switch::Forget, "--forget", None, &["reset"]),
    spelling(Switch::Man, "--man", None, &["help"]),
    spelling(Switch::Markdown, "--markdown", None, &["help"]),
    spelling(Switch::Completions, "--completions", Some("bash"), &["help"]),
    spelling(Switch::Columns, "--columns", Some("72"), WITH_CARDS),
    spelling(Switch::CardEncoding, "--card-encoding", Some("IBM037"), WITH_CARDS),
];

/// Each of these chooses the form of the output.
const FORMS: [Switch; 5] = [
    Switch::Json,
    Switch::Avro,
    Switch::Man,
    Switch::Markdown,
    Switch::Completions,
];

pub struct Invocation {
    pub subcommand: Subcommand,
    /// All that is neither the subcommand nor an option.
    pub words: Vec<OsString>,
    switches: Vec<(&'static Spelling, String)>,
}

pub fn parse(arguments: Vec<OsString>) -> Result<Invocation, Exceptions> {
    let mut arguments = arguments.into_iter().peekable();
    let named = SUBCOMMANDS
        .into_iter()
        .find(|(name, _)| arguments.next_if(|first| first == name).is_some());
    let (name, subcommand) = named.unwrap_or(SUBCOMMANDS[0]);
    let mut invocation = Invocation {
        subcommand,
        words: Vec::new(),
        switches: Vec::new(),
    };
    let mut faults = Vec::new();
    let mut is_value = false;
    while let Some(argument) = arguments.next() {
        let text = argument.to_str().unwrap_or_default();
        let (option, attached) = text
            .split_once('=')
            .map_or((text, None), |(option, value)| (option, Some(value)));
        let spelling = SPELLINGS
            .iter()
            .find(|it| it.name == option && (it.value.is_some() || attached.is_none()));
        // Like a command's name, a long option is never a value: the shell may have eaten that.
        match spelling.filter(|it| !is_value || it.name.starts_with("--")) {
            None if !is_value && looks_like_option(option) => faults.push(unknown(option)),
            None => {
                is_value = !is_value && subcommand != Subcommand::Help && awaits_text(text);
                invocation.words.push(argument);
            }
            Some(spelling) => {
                let value = match (spelling.value, attached) {
                    (Some(_), None) => arguments
                        .next()
                        .unwrap_or_default()
                        .to_string_lossy()
                        .into_owned(),
                    _ => attached.unwrap_or_default().to_owned(),
                };
                faults.extend(invocation.judge(spelling, &value, name).err());
                if is_value && spelling.switch != Switch::Help {
                    let problem = format!("{option} stands where a value is awaited");
                    faults.push(
                        Exception::new(problem).fix("write the value of the command before it"),
                    );
                }
                is_value = false;
                invocation.switches.push((spelling, value));
            }
        }
    }

    if invocation.has(Switch::Help) {
        return Ok(invocation.into_help(name));
    }
    if invocation.has(Switch::Version) {
        invocation.subcommand = Subcommand::Version;
    }
    if invocation.has(Switch::Nullable) && !invocation.has(Switch::Avro) {
        faults.push(Exception::new("--nullable has no effect").fix("add --avro, or remove it"));
    }
    if subcommand == Subcommand::Help
        && !invocation.words.is_empty()
        && let Some((form, _)) = invocation
            .switches
            .iter()
            .find(|(it, _)| FORMS.contains(&it.switch))
    {
        let problem = format!("{} covers all commands", form.name);
        faults.push(Exception::new(problem).fix("remove either the option or the topic"));
    }
    if faults.is_empty() {
        Ok(invocation)
    } else {
        Err(faults.into())
    }
}

/// Whether the next argument is a free-text value, which may look like anything.
fn awaits_text(argument: &str) -> bool {
    let name = Name::find(argument).filter(|_| argument.starts_with('-'));
    name.is_some_and(|name| matches!(name.entry().kind, Kind::Text | Kind::Delimiter))
}

fn looks_like_option(text: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic()) && !name.contains(' ')
    };
    text.strip_prefix("--").is_some_and(is_name)
}

fn unknown(option: &str) -> Exception {
    let distance = |it: &&Spelling| strsim::osa_distance(it.name, option);
    let nearest = SPELLINGS
        .iter()
        .min_by_key(distance)
        .filter(|it| distance(it) <= 2);
    let fix = match (Name::find(&option[1..]), nearest) {
        (Some(command), _) => format!("commands have one dash: write {command}"),
        (None, Some(nearest)) => format!("write {}", nearest.name),
        (None, None) => "`kput help` lists the options and the commands".to_owned(),
    };
    Exception::new(format!("{option} is no option of kput")).fix(fix)
}

impl Invocation {
    pub fn has(&self, switch: Switch) -> bool {
        self.value(switch).is_some()
    }

    pub fn value(&self, switch: Switch) -> Option<&str> {
        let given = self.switches.iter().find(|(it, _)| it.switch == switch);
        given.map(|(_, value)| value.as_str())
    }

    pub fn card_options(&self) -> Result<Options, Exception> {
        let columns = match self.value(Switch::Columns) {
            None => Columns::Detect,
            Some("72") => Columns::Numbered,
            Some("80") => Columns::Whole,
            Some(_) => {
                let fix = "write 72 to drop columns 73 to 80 of a card, or 80 to keep them";
                return Err(Exception::new("--columns is 72 or 80").fix(fix));
            }
        };
        let card_decoder = self
            .value(Switch::CardEncoding)
            .map(config::card_decoder)
            .transpose()?;
        Ok(Options {
            columns,
            card_decoder,
        })
    }

    /// `--help` explains the one command beside it, or else the subcommand.
    fn into_help(self, subcommand: &str) -> Self {
        let words = match self.words.as_slice() {
            _ if self.subcommand == Subcommand::Help => self.words,
            [word] if word.to_str().and_then(Name::find).is_some() => self.words,
            _ => vec![subcommand.into()],
        };
        Self {
            subcommand: Subcommand::Help,
            words,
            switches: Vec::new(),
        }
    }

    fn judge(&self, spelling: &Spelling, value: &str, subcommand: &str) -> Result<(), Exception> {
        let name = spelling.name;
        if !spelling.subcommands.is_empty() && !spelling.subcommands.contains(&subcommand) {
            let mut fix = format!("it goes with {}", spelling.subcommands.join(", "));
            if (spelling.switch, self.subcommand) == (Switch::Json, Subcommand::Load) {
                fix += "; -RPT - prints the report of a load as JSON";
            }
            return Err(Exception::new(format!("{name} has no effect on {subcommand}")).fix(fix));
        }
        if let Some(example) = spelling.value.filter(|_| value.is_empty()) {
            return Err(Exception::new(format!("{name} needs a value"))
                .fix(format!("write one after it, as in {name} {example}")));
        }
        let contradicts =
            |(other, known): &&(&Spelling, String)| match other.switch == spelling.switch {
                true => known != value,
                false => FORMS.contains(&other.switch) && FORMS.contains(&spelling.switch),
            };
        match self.switches.iter().find(contradicts) {
            Some((other, _)) => Err(Exception::new(format!(
                "{name} contradicts the {} before it",
                other.name
            ))
            .fix("remove one of them")),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_help_lists_exactly_the_long_options() {
        let help = kput::command::help::overview(200);
        let words = help.split(|it: char| it != '-' && !it.is_ascii_alphabetic());
        let listed: BTreeSet<_> = words.filter(|word| looks_like_option(word)).collect();
        let names = SPELLINGS.iter().map(|spelling| spelling.name);
        assert_eq!(
            listed,
            names.filter(|name| looks_like_option(name)).collect()
        );
    }
}
