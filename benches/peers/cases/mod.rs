//! The table of cases.

mod headline;
mod matrix;

use crate::case::{Action, Build, Case, Entrant, Program};

pub use matrix::SIZES;

const KEYED: &str = "-KSEP '|'";
const KCAT_KEYED: &str = "-l -K|";

const CSV: &str = "-FMT csv -KEY $account";
const JSON: &str = "-FMT json -KEY $account";
const CARDS: &str = "-CPY card.cpy -KEY $CARD-NUMBER";
const BALANCES: &str = "-CPY balance.cpy -KEY $ACCOUNT";
const ORDERS: &str = "-CPY order.cpy -KEY $ACCOUNT";
const AVRO: &str = "-VS avro %SCHEMA%";
const RESTART: &str = "-KSEP '|' -LID %LOAD% -CKT %CHECKPOINTS%";

pub fn all() -> Vec<Case> {
    [headline::cases(), matrix::cases()].concat()
}

fn kput(commands: &str) -> Entrant {
    Entrant::new(Program::Kput(Build::Binary, Action::Load), commands)
}

fn kcat(arguments: &str) -> Entrant {
    Entrant::new(Program::Kcat, arguments)
}
