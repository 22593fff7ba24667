//! Times kput beside its peers on a real broker: `cargo bench --bench peers -- --help`.
//!
//! `cargo test --bench peers` runs the same cases once, at a tiny size, to show that they work.

#[path = "../../tests/rig/mod.rs"]
mod rig;

mod case;
mod cases;
mod child;
mod data;
mod options;
mod programs;
mod report;
mod runner;
mod stage;

use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::{env, fs, thread};

use case::Route;
use data::Inputs;
use options::{Options, USAGE};
use stage::Stage;

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let Some(code) = child::run(&arguments) {
        return code;
    }
    match Options::parse(arguments) {
        Ok(options) if options.asks_for_help => println!("{USAGE}"),
        Ok(options) => return run(&options),
        Err(problem) => {
            eprintln!("{problem}\n\n{USAGE}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn run(options: &Options) -> ExitCode {
    let mut cases = cases::all();
    cases.retain(|case| options.selects(&case.name));
    if cases.is_empty() {
        eprintln!("no case matches; `--list /` shows them all");
        return ExitCode::FAILURE;
    }
    if options.lists {
        cases.iter().for_each(|case| println!("{}", case.name));
        return ExitCode::SUCCESS;
    }

    let stage = Stage::new(options);
    if options.serves {
        println!("{}", stage.client(Route::Direct).servers());
        loop {
            thread::park();
        }
    }
    let mut inputs = Inputs::new(stage.folder(), options.seed);
    let (mut outcomes, mut failures) = (Vec::new(), Vec::new());
    for case in &cases {
        // One broken case must not cost the figures of the others.
        let attempt = AssertUnwindSafe(|| runner::run(case, options, &stage, &mut inputs));
        match panic::catch_unwind(attempt) {
            Ok(outcome) => {
                println!("{}", report::progress(&outcome));
                outcomes.push(outcome);
            }
            Err(_) => failures.push(case.name.as_str()),
        }
        inputs.remove_stale();
    }

    println!("{}", report::ranking(&outcomes));
    fs::create_dir_all(&options.output).unwrap();
    let markdown = report::markdown(&outcomes, &failures, options);
    fs::write(options.output.join("results.md"), markdown).unwrap();
    if let Some(chart) = report::chart(&outcomes) {
        fs::write(options.output.join("chart.svg"), chart).unwrap();
    }
    println!("The results are in {}", options.output.display());
    if failures.is_empty() {
        ExitCode::SUCCESS
    } else {
        eprintln!("failed: {}", failures.join(", "));
        ExitCode::FAILURE
    }
}
