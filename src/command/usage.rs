//! The subcommands and the `--options`, which stand beside the commands in a program's arguments.

/// The first argument, which says what to do with the commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subcommand {
    /// Loads. It need not be written.
    Load,
    /// Shows the settings.
    Check,
    /// Shows the messages.
    Preview,
    /// Shows checkpoints.
    Status,
    /// Aborts an open transaction.
    Reset,
    /// Shows a copybook's fields.
    Layout,
    /// Explains the rest.
    Help,
}

use Subcommand::{Check, Help, Layout, Load, Preview, Reset, Status};

impl Subcommand {
    /// In the order of the help.
    pub const ALL: [Self; 7] = [Load, Check, Preview, Status, Reset, Layout, Help];

    /// As it is written.
    pub fn name(self) -> &'static str {
        self.entry().0
    }

    pub(super) fn arguments(self) -> &'static str {
        self.entry().1
    }

    pub(super) fn help(self) -> &'static str {
        self.entry().2
    }

    #[rustfmt::skip]
    fn entry(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Load => ("load", "COMMANDS", "Load. Commands come as separate arguments, as one string, or mixed"),
            Check => ("check", "COMMANDS", "Validate, and show each setting with its origin and Kafka property; no input, no network"),
            Preview => ("preview", "COMMANDS", "Print the messages as JSON lines, and send nothing"),
            Status => ("status", "COMMANDS", "Show the checkpoints of a -TID, or of one -LID"),
            Reset => ("reset", "COMMANDS", "Abort a transaction that a crash left open"),
            Layout => ("layout", "COPYBOOK", "Print each field's offset, length and type"),
            Help => ("help", "[TOPIC]", "Explain a command (-TID), a group (input) or a subcommand"),
        }
    }
}

/// An option with two dashes.
#[derive(Debug, PartialEq, Eq)]
pub struct Switch {
    /// As it is written.
    pub name: &'static str,
    /// Values to suggest. It takes a value if there are any.
    pub choices: &'static [&'static str],
    /// The subcommands that take it.
    pub subcommands: &'static [Subcommand],
    pub(super) placeholder: &'static str,
    pub(super) help: &'static str,
}

const WITH_CARDS: &[Subcommand] = &[Load, Check, Preview, Status, Reset];

macro_rules! switches {
    ($($constant:ident $name:literal $($placeholder:literal [$($choice:literal),*])?, $subcommands:expr, $help:literal;)*) => {
        impl Switch {
            $(
                #[doc = concat!("`", $name, "`.")]
                pub const $constant: &Self = &Self {
                    name: $name,
                    choices: &[$($($choice),*)?],
                    subcommands: $subcommands,
                    placeholder: concat!($($placeholder)?),
                    help: $help,
                };
            )*
            /// In the order of the help.
            pub const ALL: &[&Self] = &[$(Self::$constant),*];
        }
    };
}

switches! {
    COLUMNS "--columns" "72|80" ["72", "80"], WITH_CARDS, "Drop or keep columns 73 to 80 of a card";
    CARD_ENCODING "--card-encoding" "CHARSET" ["IBM037", "IBM273", "IBM500", "IBM1047", "IBM1140"], WITH_CARDS, "Read cards as fixed 80-byte EBCDIC records";
    JSON "--json", &[Check, Status, Layout], "With check, status or layout: print JSON";
    FORGET "--forget", &[Reset], "With reset: also drop the checkpoint of the -LID";
    AVRO "--avro", &[Layout], "With layout: print an Avro schema";
    NULLABLE "--nullable", &[Layout], "With layout --avro: let every field be null";
    MAN "--man", &[Help], "With help: print the man page";
    MARKDOWN "--markdown", &[Help], "With help: print the reference page";
    COMPLETIONS "--completions" "SHELL" ["bash", "zsh", "fish"], &[Help], "With help: print completions for bash, zsh or fish";
    HELP "--help", &Subcommand::ALL, "Print the help";
    VERSION "--version", &Subcommand::ALL, "Print the version";
}
