//! The process: arguments, signals, printing and the return code.

mod arguments;
mod console;
mod logging;
mod progress;
mod run;
mod signals;

use std::ffi::OsString;
use std::io;

use kput::Layout;
use kput::command::{self, Exception, Exceptions, Subcommand, Switch, help};
use kput::config::{self, Job, Purpose, Refusal};
use kput::job::ReturnCode;

use arguments::Invocation;
use console::{answer, answer_json};

const USAGE: &str = "\
kput loads files into Kafka.

  kput -SRV HOST:PORT -TP TOPIC -IF FILE
  kput @CARD          load as a card says
  kput check ...      show each setting
  kput preview ...    show the messages
  kput help [NAME]    explain the commands

To try it without a cluster:

  echo hello | kput -SRV embedded -TP t";

pub fn run(arguments: Vec<OsString>) -> ReturnCode {
    // A scheduler that lost its arguments must not hear that all went well.
    if arguments.is_empty() {
        console::tell(USAGE);
        return ReturnCode::Configuration;
    }
    arguments::parse(arguments)
        .and_then(dispatch)
        .unwrap_or_else(|exceptions| {
            console::tell_exceptions(&exceptions);
            ReturnCode::Configuration
        })
}

fn dispatch(invocation: Invocation) -> Result<ReturnCode, Exceptions> {
    let as_json = invocation.has(Switch::JSON);
    Ok(match invocation.subcommand {
        _ if invocation.has(Switch::VERSION) => answer(concat!("kput ", env!("CARGO_PKG_VERSION"))),
        Subcommand::Help => answer(help_text(&invocation)?),
        Subcommand::Layout => layout(&invocation)?,
        Subcommand::Check => {
            let job = validate(&invocation, Purpose::Check)?;
            match as_json {
                true => answer_json(job.summary()),
                false => answer(job.summary().render(console::width(io::stdout()))),
            }
        }
        Subcommand::Load => run::load(&validate(&invocation, Purpose::Load)?)?,
        Subcommand::Preview => run::preview(&validate(&invocation, Purpose::Preview)?)?,
        Subcommand::Status => run::status(&validate(&invocation, Purpose::Status)?, as_json)?,
        Subcommand::Reset => {
            let job = validate(&invocation, Purpose::Reset)?;
            run::reset(&job, invocation.has(Switch::FORGET))?
        }
    })
}

fn validate(invocation: &Invocation, purpose: Purpose) -> Result<Job, Exceptions> {
    let script = command::parse_arguments(&invocation.words, &invocation.card_options()?);
    config::examine(script, purpose)
        .inspect_err(run::record_refusal)
        .map_err(Refusal::into_exceptions)
}

fn help_text(invocation: &Invocation) -> Result<String, Exception> {
    let width = console::width(io::stdout());
    if let Some(shell) = invocation.value(Switch::COMPLETIONS) {
        help::completions(shell)
    } else if invocation.has(Switch::MAN) {
        Ok(help::man_page())
    } else if invocation.has(Switch::MARKDOWN) {
        Ok(help::markdown())
    } else if invocation.words.iter().all(|word| word == "load") {
        Ok(help::overview(width))
    } else {
        let topics = invocation
            .words
            .iter()
            .map(|word| help::topic(&word.to_string_lossy(), width));
        Ok(topics.collect::<Result<Vec<_>, _>>()?.join("\n"))
    }
}

fn layout(invocation: &Invocation) -> Result<ReturnCode, Exceptions> {
    let name = match invocation.words.as_slice() {
        [name] => name,
        [command, name]
            if command.to_str().and_then(command::Name::find) == Some(command::Name::Copybook) =>
        {
            name
        }
        _ => {
            let fix = "write kput layout COPYBOOK";
            return Err(Exception::new("layout takes the name of one copybook")
                .fix(fix)
                .into());
        }
    };
    let copybook = config::read_copybook(name)?;
    let layout = Layout::new(&copybook);
    Ok(if invocation.has(Switch::AVRO) {
        answer_json(&layout.avro_schema(invocation.has(Switch::NULLABLE)))
    } else if invocation.has(Switch::JSON) {
        answer_json(&layout.json())
    } else {
        answer(console::fitted(io::stdout(), |width| layout.render(width)))
    })
}
