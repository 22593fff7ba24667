//! What the help says besides the command table.

use crate::command::table::Group;

pub(super) const SUMMARY: &str = "loads files into Kafka from batch jobs";

pub(super) const CARD_USAGE: (&str, &str) = (
    "kput @CARD",
    "Read commands from a control card; @- is standard input",
);

pub(super) const EXAMPLE: &str =
    "kput -SRV broker:9092 -TP payments -ACK all -RET 3 -EI -TID payments -IF payments.txt";

pub(super) struct Section {
    pub group: Group,
    /// What `kput help` takes for it.
    pub topic: &'static str,
    pub title: &'static str,
    /// Set for commands that do nothing, which are listed without details.
    pub remark: Option<&'static str>,
}

const fn section(group: Group, topic: &'static str, title: &'static str) -> Section {
    Section {
        group,
        topic,
        title,
        remark: None,
    }
}

pub(super) const SECTIONS: [Section; 7] = [
    section(Group::Producer, "producer", "Producer settings"),
    section(Group::Security, "security", "Security"),
    section(Group::Input, "input", "Input"),
    section(Group::Message, "message", "Message"),
    section(Group::JobControl, "job", "Job control"),
    Section {
        remark: Some(
            "Accepted with a notice and without effect, so that a producer and a consumer can share a string.",
        ),
        ..section(Group::Consumer, "consumer", "Consumer commands")
    },
    Section {
        remark: Some("Refused, since the framing of logical messages is not public. Use -RECFM."),
        ..section(Group::Unsupported, "unsupported", "Unsupported commands")
    },
];

/// A titled list of terms and what they mean.
pub(super) struct Glossary {
    pub topic: &'static str,
    pub title: &'static str,
    pub rows: &'static [(&'static str, &'static str)],
}

pub(super) const RETURN_CODES: Glossary = Glossary {
    topic: "codes",
    title: "Return codes",
    rows: &[
        ("0", "Everything was delivered"),
        (
            "4",
            "Done, with something to know: rejects, empty input, already loaded, a disabled step",
        ),
        (
            "8",
            "Bad data, unreadable input, or control totals that do not match",
        ),
        (
            "12",
            "Configuration exception: commands, credentials, rights, schema or topic",
        ),
        (
            "16",
            "An outage, a timeout, a full disk or a signal; a rerun is harmless",
        ),
        (
            "20",
            "The same, but records stand or are in doubt; a blind rerun would duplicate them",
        ),
    ],
};

pub(super) const GLOSSARIES: [Glossary; 4] = [
    Glossary {
        topic: "syntax",
        title: "Syntax",
        rows: &[
            (
                "-TP, -topic",
                "A name is short or long, in any letter case. Order is free within a step",
            ),
            (
                "'a b', \"a b\"",
                "Quotes hold blanks, and count only at a value's start. A doubled quote is one quote. A backslash is an ordinary character",
            ),
            (
                "-LM5, 5-CT",
                "A number or a word of a closed set may be glued to its name or to the next command",
            ),
            (
                "33,554,432, 32M",
                "Numbers may have commas, and sizes K, M or G",
            ),
            (
                "%NAME%",
                "Replaced from -SET, then from the environment. %%NAME% is the text %NAME%",
            ),
            (
                "DD:NAME",
                "As a file name: the path in the environment variable DD_NAME",
            ),
            (
                "@CARD",
                "The commands of a control card. The command line overrides them, and its list of a repeatable command replaces the card's",
            ),
        ],
    },
    Glossary {
        topic: "expressions",
        title: "Expressions",
        rows: &[
            (
                "orders.${region}",
                "Text, with references in braces. $$ is a dollar sign",
            ),
            ("$", "The whole record"),
            ("$id, $a.b[0], ${odd name}", "A field, which keeps its type"),
            ("$id?", "A field that is null where a JSON record lacks it"),
            ("$(1,10)", "Ten columns from column 1"),
            ("$null", "Null"),
            (
                "$@file, $@stem, $@recno, $@lid",
                "The file's name, that name without its extension, the record's number, the load id",
            ),
            (
                "JSON.stringify($), JSON.parse($cell)",
                "To and from JSON text",
            ),
            (
                "Base64.decode($blob)",
                "The bytes that a field holds in Base64",
            ),
            (
                "Number.parse($amount, \",\")",
                "A number with this decimal mark",
            ),
            (
                "Date.parse($day, \"yyyy-MM-dd\")",
                "A time in this Java pattern, in UTC unless a zone follows",
            ),
        ],
    },
    Glossary {
        topic: "map-runner",
        title: "Map-runner forms",
        rows: &[
            (
                "-OAKAFKAn 'COMMANDS'",
                "Output card n: a step whose data is one message, unless a command asks for records",
            ),
            (
                "-OAKAFKAnR3:5B",
                "R tries an unreachable target 3 more times, 5 seconds apart. B rolls back on failure, and needs -TID for more than one message",
            ),
            (
                "-IFn FILE",
                "The data of output card n; otherwise it is standard input",
            ),
            (
                "PUT(\"KAFKA\",\"COMMANDS\")",
                "The same as a map rule. A third argument is the data, or a name for the input. Empty data is skipped",
            ),
        ],
    },
    RETURN_CODES,
];
