//! The figures as text and Markdown.

mod chart;
mod goals;
mod ranking;

use std::fmt::Write;
use std::{fs, thread};

pub use chart::chart;
pub use ranking::ranking;

use crate::child::Usage;
use crate::options::Options;
use crate::runner::Outcome;

const MEBIBYTE: f64 = (1 << 20) as f64;

const COLUMNS: [&str; 10] = [
    "Case",
    "Program",
    "Runs",
    "Wall",
    "÷ kput",
    "CPU",
    "÷ kput",
    "Peak memory",
    "÷ kput",
    "Goal for kput",
];

/// One case, for the terminal.
pub fn progress(outcome: &Outcome) -> String {
    let mut text = format!("{}, {} records\n", outcome.case.name, outcome.records);
    for [
        _,
        label,
        runs,
        wall,
        slower,
        cpu,
        busier,
        memory,
        larger,
        goals,
    ] in rows(outcome)
    {
        let line = format!(
            "  {label:<22.22} {runs:>3} runs  wall {wall:>8} {slower:>6}  \
             CPU {cpu:>8} {busier:>6}  memory {memory:>8} {larger:>6}  {goals}"
        );
        writeln!(text, "{}", line.trim_end()).unwrap();
    }
    text
}

pub fn markdown(outcomes: &[Outcome], failures: &[&str], options: &Options) -> String {
    let mut text = format!(
        "# Benchmark\n\nMedians of interleaved runs, with clients and brokers on the same {}. \
         Seed {}, size factor {}. CPU and memory are the client's.\n\n",
        hardware(),
        options.seed,
        options.size
    );
    if options.is_smoke_test {
        text += "This was a smoke test of a debug build, so the figures mean nothing.\n\n";
    }
    if !failures.is_empty() {
        writeln!(text, "These cases failed: {}.\n", failures.join(", ")).unwrap();
    }
    text += &ranking(outcomes);
    text += "## Every case\n\n";
    text + &table(&COLUMNS, outcomes.iter().flat_map(rows))
}

fn rows(outcome: &Outcome) -> Vec<[String; COLUMNS.len()]> {
    let subject_runs = &outcome.results[0].1;
    let subject = median(subject_runs);
    let mut rows = Vec::new();
    for (entrant, runs) in &outcome.results {
        let (own, is_subject) = (median(runs), rows.is_empty());
        let versus = |figure: fn(&Usage) -> f64| match is_subject {
            true => String::new(),
            false => ratio(figure(&own) / figure(&subject)),
        };
        let verdict = |&goal| goals::verdict(goal, subject_runs, &own);
        rows.push([
            match is_subject {
                true => format!("{} ({} records)", outcome.case.name, outcome.records),
                false => String::new(),
            },
            entrant.label.to_owned(),
            runs.len().to_string(),
            time(own.wall_seconds),
            versus(|usage| usage.wall_seconds),
            time(own.cpu_seconds),
            versus(|usage| usage.cpu_seconds),
            memory(own.peak_bytes),
            versus(|usage| usage.peak_bytes),
            entrant
                .goals
                .iter()
                .map(verdict)
                .collect::<Vec<_>>()
                .join("; "),
        ]);
    }
    rows
}

/// The median of each figure by itself.
fn median(runs: &[Usage]) -> Usage {
    let of = |figure: fn(&Usage) -> f64| {
        let mut figures: Vec<_> = runs.iter().map(figure).collect();
        figures.sort_by(f64::total_cmp);
        figures[figures.len() / 2].midpoint(figures[(figures.len() - 1) / 2])
    };
    Usage {
        wall_seconds: of(|usage| usage.wall_seconds),
        cpu_seconds: of(|usage| usage.cpu_seconds),
        peak_bytes: of(|usage| usage.peak_bytes),
    }
}

/// A Markdown table, padded so that it reads as plain text too.
fn table<const N: usize>(head: &[&str; N], body: impl Iterator<Item = [String; N]>) -> String {
    let mut rows = vec![head.map(String::from)];
    rows.extend(body);
    let widths: [usize; N] = std::array::from_fn(|column| {
        let lengths = rows.iter().map(|row| row[column].chars().count());
        lengths.max().unwrap()
    });
    rows.insert(1, widths.map(|width| "-".repeat(width)));
    let mut text = String::new();
    for row in rows {
        for (cell, width) in row.iter().zip(widths) {
            write!(text, "| {cell:width$} ").unwrap();
        }
        text += "|\n";
    }
    text + "\n"
}

fn time(seconds: f64) -> String {
    match seconds {
        ..0.1 => format!("{:.1} ms", seconds * 1000.0),
        ..1.0 => format!("{:.0} ms", seconds * 1000.0),
        _ => format!("{seconds:.2} s"),
    }
}

fn memory(bytes: f64) -> String {
    format!("{:.0} MiB", bytes / MEBIBYTE)
}

fn ratio(ratio: f64) -> String {
    format!("{ratio:.*}×", if ratio < 10.0 { 2 } else { 1 })
}

fn hardware() -> String {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = processors
        .lines()
        .find(|line| line.starts_with("model name"));
    match model.and_then(|line| line.split_once(": ")) {
        Some((_, model)) => format!("{cores} cores ({model})"),
        None => format!("{cores} cores"),
    }
}
