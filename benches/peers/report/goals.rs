//! Whether the subject of a case met a goal.

use super::{MEBIBYTE, median};
use crate::case::Goal;
use crate::child::Usage;

pub fn verdict(goal: Goal, subject_runs: &[Usage], rival: &Usage) -> String {
    let own = median(subject_runs);
    let wall = own.wall_seconds;
    let most = |figure: fn(&Usage) -> f64| subject_runs.iter().map(figure).fold(f64::MIN, f64::max);
    let (text, is_met) = match goal {
        Goal::TimesAsFast(times) => (
            format!("{times}× as fast"),
            wall * times <= rival.wall_seconds,
        ),
        Goal::TimeWithin(times) => (
            format!("within {times}× the time"),
            wall <= times * rival.wall_seconds,
        ),
        Goal::CpuWithin(times) => (
            format!("within {times}× the CPU"),
            own.cpu_seconds <= times * rival.cpu_seconds,
        ),
        Goal::MemoryWithin(times) => (
            format!("within {times}× the memory"),
            own.peak_bytes <= times * rival.peak_bytes,
        ),
        Goal::ExtraMilliseconds(extra) => (
            format!("at most {extra} ms more"),
            (wall - rival.wall_seconds) * 1000.0 <= extra,
        ),
        Goal::Milliseconds(limit) => (format!("under {limit} ms"), wall * 1000.0 < limit),
        Goal::Mebibytes(limit) => (
            format!("at most {limit} MiB in every run"),
            most(|run| run.peak_bytes) <= limit * MEBIBYTE,
        ),
        Goal::NoStall(limit) => {
            let (slowest, fastest) = (most(|run| run.wall_seconds), -most(|run| -run.wall_seconds));
            let lost = (slowest - fastest) * 1000.0;
            (
                format!("no run loses {limit} ms (worst {lost:.0})"),
                lost < limit,
            )
        }
    };
    format!("{text}: {}", if is_met { "met" } else { "MISSED" })
}
