//! Takes the subcommand and the `--options` out of the arguments. The rest is the command language.

use std::ffi::OsString;

use kput::command::{Columns, Exception, Exceptions, Kind, Name, Options, Subcommand, Switch};
use kput::config;

/// Each of these chooses the form of the output.
const FORMS: [&Switch; 5] = [
    Switch::JSON,
    Switch::AVRO,
    Switch::MAN,
    Switch::MARKDOWN,
    Switch::COMPLETIONS,
];

pub struct Invocation {
    pub subcommand: Subcommand,
    /// All that is neither the subcommand nor an option.
    pub words: Vec<OsString>,
    switches: Vec<(&'static Switch, String)>,
}

pub fn parse(arguments: Vec<OsString>) -> Result<Invocation, Exceptions> {
    let mut arguments = arguments.into_iter().peekable();
    let subcommand = Subcommand::ALL
        .into_iter()
        .find(|each| arguments.next_if(|first| first == each.name()).is_some())
        .unwrap_or(Subcommand::Load);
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
        let long = match option {
            "-h" => Switch::HELP.name,
            "-V" => Switch::VERSION.name,
            _ => option,
        };
        let switch = Switch::ALL
            .iter()
            .copied()
            .find(|it| it.name == long && (!it.choices.is_empty() || attached.is_none()));
        // Like a command's name, a long option is never a value: the shell may have eaten that.
        match switch.filter(|_| !is_value || option.starts_with("--")) {
            Some(topic)
                if subcommand == Subcommand::Help && !topic.subcommands.contains(&subcommand) =>
            {
                invocation.words.push(argument)
            }
            None if !is_value && looks_like_option(option) => faults.push(unknown(option)),
            None => {
                is_value = !is_value && subcommand != Subcommand::Help && awaits_text(text);
                invocation.words.push(argument);
            }
            Some(switch) => {
                let value = match (switch.choices, attached) {
                    ([_, ..], None) => arguments
                        .next()
                        .unwrap_or_default()
                        .to_string_lossy()
                        .into_owned(),
                    _ => attached.unwrap_or_default().to_owned(),
                };
                faults.extend(invocation.judge(switch, &value).err());
                if is_value && switch != Switch::HELP {
                    let problem = format!("{option} stands where a value is awaited");
                    faults.push(
                        Exception::new(problem).fix("write the value of the command before it"),
                    );
                }
                is_value = false;
                invocation.switches.push((switch, value));
            }
        }
    }

    if invocation.has(Switch::HELP) {
        return Ok(invocation.into_help());
    }
    if invocation.has(Switch::NULLABLE) && !invocation.has(Switch::AVRO) {
        faults.push(Exception::new("--nullable has no effect").fix("add --avro, or remove it"));
    }
    if subcommand == Subcommand::Help
        && !invocation.words.is_empty()
        && let Some((form, _)) = invocation
            .switches
            .iter()
            .find(|(it, _)| FORMS.contains(it))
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
    let distance = |it: &&&Switch| strsim::osa_distance(it.name, option);
    let nearest = Switch::ALL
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
    pub fn has(&self, switch: &Switch) -> bool {
        self.value(switch).is_some()
    }

    pub fn value(&self, switch: &Switch) -> Option<&str> {
        let given = self.switches.iter().find(|(it, _)| *it == switch);
        given.map(|(_, value)| value.as_str())
    }

    pub fn card_options(&self) -> Result<Options, Exception> {
        let columns = match self.value(Switch::COLUMNS) {
            None => Columns::Detect,
            Some("72") => Columns::Numbered,
            Some("80") => Columns::Whole,
            Some(_) => {
                let fix = "write 72 to drop columns 73 to 80 of a card, or 80 to keep them";
                return Err(Exception::new("--columns is 72 or 80").fix(fix));
            }
        };
        let card_decoder = self
            .value(Switch::CARD_ENCODING)
            .map(config::card_decoder)
            .transpose()?;
        Ok(Options {
            columns,
            card_decoder,
        })
    }

    /// `--help` explains the one command beside it, or else the subcommand.
    fn into_help(self) -> Self {
        let words = match self.words.as_slice() {
            _ if self.subcommand == Subcommand::Help => self.words,
            [word] if word.to_str().and_then(Name::find).is_some() => self.words,
            _ => vec![self.subcommand.name().into()],
        };
        Self {
            subcommand: Subcommand::Help,
            words,
            switches: Vec::new(),
        }
    }

    fn judge(&self, switch: &Switch, value: &str) -> Result<(), Exception> {
        let (name, subcommand) = (switch.name, self.subcommand.name());
        if !switch.subcommands.contains(&self.subcommand) {
            let takers: Vec<_> = switch.subcommands.iter().map(|it| it.name()).collect();
            let mut fix = format!("it goes with {}", takers.join(", "));
            if (switch, self.subcommand) == (Switch::JSON, Subcommand::Load) {
                fix += "; -RPT - prints the report of a load as JSON";
            }
            return Err(Exception::new(format!("{name} has no effect on {subcommand}")).fix(fix));
        }
        if let Some(example) = switch.choices.first().filter(|_| value.is_empty()) {
            return Err(Exception::new(format!("{name} needs a value"))
                .fix(format!("write one after it, as in {name} {example}")));
        }
        let contradicts = |(other, known): &&(&Switch, String)| match *other == switch {
            true => known != value,
            false => FORMS.contains(other) && FORMS.contains(&switch),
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
