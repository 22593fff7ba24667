//! A bar chart of the headline cases in which kput meets a peer.

use std::fmt::Write;

use super::{median, ratio, time};
use crate::case::Program;
use crate::runner::Outcome;

const WIDTH: f64 = 760.0;
const MARGIN: f64 = 16.0;
const BARS_LEFT: f64 = 270.0;
const LONGEST_BAR: f64 = 360.0;
const ROW: f64 = 19.0;

const STYLE: &str = "text{font:13px sans-serif;fill:#1f2328}.case{font-weight:bold}\
                     .kput{fill:#0969da}.peer{fill:#afb8c1}";

/// `None` if there is no such case.
pub fn chart(outcomes: &[Outcome]) -> Option<String> {
    let is_shown = |outcome: &&Outcome| {
        let mut programs = outcome.results.iter().map(|(entrant, _)| entrant.program);
        outcome.case.name.starts_with("headline/")
            && programs.any(|program| !matches!(program, Program::Kput(..)))
    };
    let mut shown = outcomes.iter().filter(is_shown).peekable();
    shown.peek()?;
    let (mut body, mut y) = (String::new(), MARGIN + ROW / 2.0);
    let caption = "Median wall time; shorter is better. Each case has its own scale.";
    writeln!(body, r#"<text x="{MARGIN}" y="{y}">{caption}</text>"#).unwrap();
    for outcome in shown {
        y = draw_case(outcome, y + 1.6 * ROW, &mut body);
    }
    let height = (y + MARGIN).ceil();
    Some(format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img">
<title>kput and its peers</title>
<style>{STYLE}</style>
<rect width="100%" height="100%" fill="#fff"/>
{body}</svg>
"##
    ))
}

/// Returns the base line of its last row.
fn draw_case(outcome: &Outcome, mut y: f64, svg: &mut String) -> f64 {
    let name = outcome.case.name.trim_start_matches("headline/");
    let title = format!("{name} (records: {})", outcome.records);
    writeln!(
        svg,
        r#"<text class="case" x="{MARGIN}" y="{y:.0}">{title}</text>"#
    )
    .unwrap();
    let results = outcome.results.iter();
    let walls: Vec<_> = results.map(|(_, runs)| median(runs).wall_seconds).collect();
    let longest = walls.iter().copied().fold(0.0, f64::max);
    for (place, ((entrant, _), &wall)) in outcome.results.iter().zip(&walls).enumerate() {
        y += ROW;
        let (class, figure) = match place {
            0 => ("kput", time(wall)),
            _ => (
                "peer",
                format!("{}, {}", time(wall), ratio(wall / walls[0])),
            ),
        };
        let (label, length) = (entrant.label, (LONGEST_BAR * wall / longest).max(1.0));
        let (label_x, figure_x, top) = (BARS_LEFT - 6.0, BARS_LEFT + length + 6.0, y - 12.0);
        writeln!(
            svg,
            r#"<text x="{label_x}" y="{y:.0}" text-anchor="end">{label}</text>
<rect class="{class}" x="{BARS_LEFT}" y="{top:.0}" width="{length:.1}" height="14"/>
<text x="{figure_x:.1}" y="{y:.0}">{figure}</text>"#
        )
        .unwrap();
    }
    y
}
