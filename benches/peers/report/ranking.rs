//! The features of the matrix, furthest from their rival first.

use std::collections::BTreeMap;

use super::{median, memory, ratio, table, time};
use crate::case::{Build, Program};
use crate::cases::SIZES;
use crate::child::Usage;
use crate::runner::Outcome;

const COLUMNS: [&str; 9] = [
    "Feature",
    "Rival",
    "Ten records",
    "Usual",
    "Large",
    "CPU ÷ rival",
    "Library ÷ binary",
    "Large ÷ usual",
    "Memory: usual, large",
];

/// One feature at one size.
struct Cell {
    binary: Usage,
    library: Option<Usage>,
    rival: Option<(&'static str, Usage)>,
}

impl Cell {
    fn new(outcome: &Outcome) -> Self {
        let mut cell = Self {
            binary: median(&outcome.results[0].1),
            library: None,
            rival: None,
        };
        for (entrant, runs) in &outcome.results[1..] {
            match entrant.program {
                Program::Kput(Build::Library, _) => cell.library = Some(median(runs)),
                _ => cell.rival = cell.rival.or(Some((entrant.label, median(runs)))),
            }
        }
        cell
    }

    fn distance(&self) -> Option<f64> {
        Some(self.binary.wall_seconds / self.rival?.1.wall_seconds)
    }

    fn describe(&self) -> String {
        let distance = self
            .distance()
            .map(|distance| format!(", {}", ratio(distance)));
        time(self.binary.wall_seconds) + &distance.unwrap_or_default()
    }
}

type Cells = [Option<Cell>; SIZES.len()];

/// Empty if no case of the matrix ran.
pub fn ranking(outcomes: &[Outcome]) -> String {
    let mut features = BTreeMap::<&str, Cells>::new();
    for outcome in outcomes {
        if let [_, feature, size] = outcome.case.name.split('/').collect::<Vec<_>>()[..]
            && let Some(place) = SIZES.iter().position(|&each| each == size)
        {
            features.entry(feature).or_default()[place] = Some(Cell::new(outcome));
        }
    }
    if features.is_empty() {
        return String::new();
    }
    let distance = |cells| largest(cells).distance().unwrap_or(0.0);
    let mut order: Vec<_> = features.iter().collect();
    order.sort_by(|a, b| distance(b.1).total_cmp(&distance(a.1)));
    let rows = order.into_iter().map(|(name, cells)| row(name, cells));
    format!(
        "## Features\n\nEach size shows kput's wall time, and that time divided by the rival's. \
         The order and the other ratios are those of the largest size.\n\n{}",
        table(&COLUMNS, rows)
    )
}

fn largest(cells: &Cells) -> &Cell {
    cells.iter().flatten().next_back().unwrap()
}

fn row(name: &str, cells: &Cells) -> [String; COLUMNS.len()] {
    let Cell {
        binary,
        library,
        rival,
    } = largest(cells);
    let [ten, usual, large] = cells
        .each_ref()
        .map(|cell| cell.as_ref().map(Cell::describe));
    let growth = match cells {
        [_, Some(usual), Some(large)] => Some((usual.binary, large.binary)),
        _ => None,
    };
    [
        Some(name.to_owned()),
        rival.map(|(label, _)| label.to_owned()),
        ten,
        usual,
        large,
        rival.map(|(_, rival)| ratio(binary.cpu_seconds / rival.cpu_seconds)),
        library.map(|library| ratio(library.wall_seconds / binary.wall_seconds)),
        growth.map(|(usual, large)| ratio(large.wall_seconds / usual.wall_seconds)),
        growth.map(|(usual, large)| {
            format!("{}, {}", memory(usual.peak_bytes), memory(large.peak_bytes))
        }),
    ]
    .map(Option::unwrap_or_default)
}
