//! Keeps a rehearsal out of the files of the real load.

use std::path::PathBuf;

use crate::config::control::Control;
use crate::config::findings::Findings;
use crate::config::job::{Execution, Output, Step, with_suffix};

const SUFFIX: &str = ".rehearsal";

/// Receipts for records that were never kept, or a report of success, must not pass for real ones.
pub fn divert(control: &mut Control, steps: &mut [Step], findings: &mut Findings) {
    let mut paths: Vec<&mut PathBuf> = Vec::new();
    for step in steps {
        if step.execution != Execution::Disabled {
            paths.extend(
                step.receipts
                    .iter_mut()
                    .filter_map(|it| stored(&mut it.output)),
            );
            paths.extend(step.rejects.iter_mut().map(|it| &mut it.path));
        }
    }
    paths.extend(control.report.as_mut().and_then(stored));
    for path in paths {
        let diverted = with_suffix(path, SUFFIX);
        findings.notice(format!(
            "this rehearsal writes {} in place of {}",
            diverted.display(),
            path.display()
        ));
        *path = diverted;
    }
}

fn stored(output: &mut Output) -> Option<&mut PathBuf> {
    match (output.is_device(), output) {
        (false, Output::File(path)) => Some(path),
        _ => None,
    }
}
