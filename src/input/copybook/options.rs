//! What a copybook does not say about its data.

use super::error::{Culprit, PlanError};

/// The values of -CPO.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CopybookOptions {
    pub(super) float: Option<FloatFormat>,
    pub(super) tables: Option<TableStorage>,
    pub(super) low_values: LowValues,
    pub(super) pad_numbers: bool,
    pub(super) binary_exceeds_picture: bool,
    pub(super) native_is_little_endian: bool,
    pub(super) pad_short_records: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FloatFormat {
    Hexadecimal,
    Ieee,
}

/// Whether the unused entries of a variable table take up room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TableStorage {
    Padded,
    Shifted,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum LowValues {
    #[default]
    Keep,
    Space,
    Reject,
}

const CHOICES: [(&str, &[&str]); 7] = [
    ("float", &["hex", "ieee"]),
    ("odo", &["padded", "shifted"]),
    ("nul", &["keep", "space", "reject"]),
    ("blanks", &["strict", "pad"]),
    ("binary", &["picture", "full"]),
    ("native", &["big", "little"]),
    ("short", &["reject", "pad"]),
];

impl CopybookOptions {
    /// Names and values take any letter case.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), PlanError> {
        let name = name.trim().to_ascii_lowercase();
        let value = value.trim().to_ascii_lowercase();
        match (name.as_str(), value.as_str()) {
            ("float", "hex") => self.float = Some(FloatFormat::Hexadecimal),
            ("float", "ieee") => self.float = Some(FloatFormat::Ieee),
            ("odo", "padded") => self.tables = Some(TableStorage::Padded),
            ("odo", "shifted") => self.tables = Some(TableStorage::Shifted),
            ("nul", "keep") => self.low_values = LowValues::Keep,
            ("nul", "space") => self.low_values = LowValues::Space,
            ("nul", "reject") => self.low_values = LowValues::Reject,
            ("blanks", "strict" | "pad") => self.pad_numbers = value == "pad",
            ("binary", "picture" | "full") => self.binary_exceeds_picture = value == "full",
            ("native", "big" | "little") => self.native_is_little_endian = value == "little",
            ("short", "reject" | "pad") => self.pad_short_records = Some(value == "pad"),
            _ => return Err(unknown(&name, &value)),
        }
        Ok(())
    }

    /// Records are lines, which lose their trailing blanks to editors and transfers.
    pub fn expect_lines(&mut self) {
        self.pad_short_records.get_or_insert(true);
    }
}

fn unknown(name: &str, value: &str) -> PlanError {
    match CHOICES.iter().find(|(known, _)| *known == name) {
        Some((_, values)) => PlanError::new(
            Culprit::Value,
            format!("`{value}` is no value of the copybook option {name}"),
            format!("write {name}={}", values.join(&format!(" or {name}="))),
        ),
        None => PlanError::new(
            Culprit::Value,
            format!("`{name}` is no copybook option"),
            format!(
                "the options are {}",
                CHOICES.map(|(name, _)| name).join(", ")
            ),
        ),
    }
}
