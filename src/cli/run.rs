//! The subcommands that run a job.

use std::io::{self, IsTerminal};

use indicatif::ProgressBar;
use kput::command::Exception;
use kput::config::{Job, Refusal};
use kput::job::{self, Control, Failure, Report, ReturnCode};
use log::Level;

use super::progress::{self, JobOutput};
use super::signals::Signals;
use super::{console, logging};

pub fn load(job: &Job) -> Result<ReturnCode, Exception> {
    let screen = Screen::prepare(job)?;
    Ok(block_on(async {
        let signals = Signals::catch()?;
        let report = tokio::select! {
            report = screen.watch(job::load(job, &screen.control)) => report,
            never = signals.watch(&screen.control) => match never {},
        };
        Ok(conclude(&report))
    }))
}

/// A preview has nothing to abort, so it does not wait for its job after a signal.
pub fn preview(job: &Job) -> Result<ReturnCode, Exception> {
    let screen = Screen::prepare(job)?;
    Ok(block_on(async {
        let mut signals = Signals::catch()?;
        let run = async {
            tokio::select! {
                report = job::preview(job, &screen.control) => Ok(report),
                name = signals.next() => Err(name),
            }
        };
        Ok(match screen.watch(run).await {
            _ if screen.output.is_closed() => ReturnCode::Success,
            Ok(report) => conclude(&report),
            Err(signal) => {
                console::tell(format_args!("kput: stopped by {signal}"));
                ReturnCode::TryAgain
            }
        })
    }))
}

pub fn status(job: &Job, as_json: bool) -> Result<ReturnCode, Exception> {
    logging::start(job.label(), job.trace())?;
    Ok(block_on(async {
        Ok(match job::status(job).await {
            Ok(status) if as_json => console::answer_json(&status),
            Ok(status) => console::answer(status),
            Err(failure) => fail(&failure),
        })
    }))
}

pub fn reset(job: &Job, forget: bool) -> Result<ReturnCode, Exception> {
    logging::start(job.label(), job.trace())?;
    Ok(block_on(async {
        let done = job::reset(job, forget).await.map(console::tell);
        Ok(done.map_or_else(|failure| fail(&failure), |()| ReturnCode::Success))
    }))
}

/// Standard error gets the exceptions in any case, so it is no further fault if this fails.
pub fn record_refusal(refusal: &Refusal) {
    let _ = logging::start(refusal.label(), refusal.trace());
    let report = job::report_refusal(refusal, &Control::new());
    log::error!(target: logging::REPORT, "{report}");
}

/// `work` may fail only before it has sent anything.
fn block_on(work: impl Future<Output = io::Result<ReturnCode>>) -> ReturnCode {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let code = runtime.and_then(|runtime| {
        let code = runtime.block_on(work);
        // A thread may still be waiting on a pipe that never ends.
        runtime.shutdown_background();
        code
    });
    code.unwrap_or_else(|error| {
        console::tell(format_args!("kput: cannot start: {error}"));
        ReturnCode::TryAgain
    })
}

struct Screen {
    bar: Option<ProgressBar>,
    output: JobOutput,
    control: Control,
}

impl Screen {
    fn prepare(job: &Job) -> Result<Self, Exception> {
        let shows_logs = logging::start(job.label(), job.trace())?;
        let is_typed = job.reads_standard_input() && io::stdin().is_terminal();
        if is_typed {
            console::tell(
                "Reading records from the keyboard, since no -IF names a file. Ctrl-D ends them.",
            );
        }
        let bar =
            (console::stderr_is_screen() && !shows_logs && !is_typed).then(ProgressBar::hidden);
        let output = JobOutput::beside(bar.as_ref());
        Ok(Self {
            control: Control::with_output(output.clone()),
            bar,
            output,
        })
    }

    async fn watch<T>(&self, run: impl Future<Output = T>) -> T {
        let outcome = tokio::select! {
            outcome = run => outcome,
            never = progress::show(self.bar.as_ref(), &self.control) => match never {},
        };
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
        outcome
    }
}

fn conclude(report: &Report) -> ReturnCode {
    let level = match report.code() {
        ReturnCode::Success => Level::Info,
        ReturnCode::Warning => Level::Warn,
        _ => Level::Error,
    };
    log::log!(target: logging::REPORT, level, "{report}");
    let text = report.to_string();
    // Exceptions lead the report, and are drawn anew for this terminal.
    let drawn = report.failure().and_then(|failure| {
        Some((
            failure.exceptions()?,
            text.strip_prefix(&format!("{failure}\n"))?,
        ))
    });
    match drawn {
        Some((exceptions, rest)) => {
            console::tell_exceptions(exceptions);
            console::tell(rest);
        }
        None => console::tell(text),
    }
    report.code()
}

fn fail(failure: &Failure) -> ReturnCode {
    log::error!(target: logging::REPORT, "{failure}");
    match failure.exceptions() {
        Some(exceptions) => console::tell_exceptions(exceptions),
        None => console::tell(failure),
    }
    failure.code()
}
