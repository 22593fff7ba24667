//! The kput command.

fn main() {}
