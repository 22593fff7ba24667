//! A copybook's text to its entries, as grammar/copybook.ebnf describes them.

mod clause;
mod entry;
mod source;
#[cfg(test)]
mod tests;
mod token;

pub use clause::{Clause, OccursClause, QualifiedName, SignClause, Usage};
pub use entry::{Entries, Entry, parse};
