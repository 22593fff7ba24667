use proptest::prelude::*;

use super::clause::{FORMS, USAGES, clause};
use super::{Clause, parse};
use crate::input::copybook::{Copybook, Layout};
use crate::testing::{Grammar, properties};

/// The entries without their places in the text.
fn entries(text: &str) -> Vec<(u8, Option<String>, Vec<Clause>)> {
    let entries = parse(text)
        .unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"))
        .entries;
    let plain = |entry: super::Entry| {
        (
            entry.level,
            entry.name,
            entry
                .clauses
                .into_iter()
                .map(|(clause, _)| clause)
                .collect(),
        )
    };
    entries.into_iter().map(plain).collect()
}

const CLEAN: &str = "01 R. 05 ABCD PIC S9(5) COMP-3. 05 ABC-D PIC X.";

#[test]
fn every_way_to_lay_out_lines_gives_the_same_entries() {
    let numbered = |lines: [&str; 3]| lines.map(|line| format!("{line:72}PAY00010\n")).concat();
    let forms = [
        "       01  R.\n           05  ABCD PIC S9(5) COMP-3.\n           05  ABC-D PIC X.\n".to_owned(),
        "01 R.\n05 ABCD PIC S9(5)\nCOMP-3.\n05 ABC-D PIC X.".to_owned(),
        "* note\n01 R.\n    05 ABCD pic S9(5), usage is comp-3. *> it's a note\n    05 ABC-D Picture Is X".to_owned(),
        "      01 R.\n\t05 ABCD\tPIC S9(5)\n\t\t\tCOMP-3.\n  \t05 ABC-D PIC X.\n".to_owned(),
        "\u{feff}000100 01 R.\r\n000200* 05 OLD PIC X.\r\n1.006A 05 ABCD PIC S9(5) COMP-3.\r\n\r\n10     05 ABC-D PIC X.\r\n\u{1a}".to_owned(),
        "       01 R.\n      /\n       EJECT\n      D 05 DEBUG PIC X.\n       05 AB\n      -  CD PIC S9(5) COMP-3.\n       SKIP1.\n       05 ABC-D PIC X.".to_owned(),
        "\u{a0}01\u{a0}R.\r\u{a0}05 ABCD PIC S9(5) COMP-3.\r\u{a0}05 ABC-D PIC X.\r".to_owned(),
        numbered(["000100 01 R.", "000200 05 ABCD PIC S9(5) COMP-3.", "000300 05 ABC-D PIC X."]),
        numbered(["       01 R. 05 ABCD", &format!("{:>72}", "PIC S9(5) COMP-3."), "       05 ABC-D PIC X."]),
        format!("       01 R.\n{:>75}\n{:>90}", "05 ABCD PIC S9(5) COMP-3.", "05 ABC-D                    PIC X."),
        format!("       01 R.\n{:>74}\n       VALUE 0.\n       05 ABC-D PIC X.", "05 ABCD PIC S9(5) COMP-3"),
        format!("       01 R.\n{:73}COMP-3\n       VALUE 0.\n       05 ABC-D PIC X.", "       05 ABCD PIC S9(5)"),
        format!(" 01 R.{:>68}\n 05 ABCD PIC S9(5) COMP-3.\n 05 ABC-D PIC X.", "00000100"),
        format!("       EXEC SQL DECLARE T TABLE\n       (A DECIMAL(5, 0)) END-EXEC.\n       FILE SECTION.\n       FD F RECORDING F.\n       {CLEAN}"),
    ];
    for text in forms {
        assert_eq!(entries(&text), entries(CLEAN), "{text}");
    }
}

#[test]
fn literals_hide_periods_and_go_on_over_lines() {
    let text = "       05 A PIC X VALUE 'A. *> ''B'.\n       88 B VALUES 'one. \n      -    'two', X'00' THRU \"Z\" 1,5 -2.\n       05 C PIC\n           **9.99.";
    let found = entries(text);
    assert_eq!(
        found[1].2,
        [Clause::Values(
            ["'one.two'", "X'00' THRU \"Z\"", "1,5", "-2"]
                .map(String::from)
                .into()
        )]
    );
    assert_eq!(found[2].2, [Clause::Picture("**9.99".into())]);
}

#[test]
fn reserved_words_serve_as_names() {
    for name in [
        "COUNT",
        "DATE",
        "TYPE",
        "INDEX",
        "VALUE",
        "SIGN",
        "GLOBAL",
        "V",
        "1ST-LINE",
        "88-LEVELS",
    ] {
        assert_eq!(
            entries(&format!("05 {name} PIC 9."))[0].1.as_deref(),
            Some(name)
        );
    }
    assert_eq!(
        entries("05 PIC X. 05 COMP-3 PIC 9. 05 filler.")
            .iter()
            .filter(|entry| entry.1.is_none())
            .count(),
        3
    );
}

#[test]
fn every_fault_is_reported_with_its_place() {
    let lines = [
        ("       05 A PIC X\n       06 B PIC X.", "06", "has no end"),
        ("       05 A PIC X PIC 9.", "PIC", "twice"),
        ("       05 A PIC 9 COMP-X.", "COMP-X", "cannot honour"),
        (
            "       05 A PIC X DYNAMIC LENGTH.",
            "DYNAMIC",
            "cannot honour",
        ),
        (
            "       05 A PIC X OCCURS 1 TO UNBOUNDED DEPENDING N.",
            "TO",
            "needs a maximum",
        ),
        ("       05 A PIC X OCCURS MANY.", "OCCURS", "cannot be read"),
        ("       05 A PIC X VALUE ‘Y’.", "VALUE", "cannot be read"),
        ("       COPY OTHER.", "COPY", "does not expand"),
        ("       50 A PIC X.", "50", "no level number"),
        ("       05 A. PIC X.", "PIC", "outside an entry"),
    ];
    let text = lines.map(|(line, ..)| line).join("\n");
    let errors = parse(&text).unwrap_err();
    assert_eq!(errors.len(), lines.len());
    for (error, (_, culprit, problem)) in errors.into_iter().zip(lines) {
        assert_eq!(&text[error.range], culprit);
        assert!(error.problem.contains(problem), "{}", error.problem);
    }
    assert!(
        parse("       01 R.\n*      05 A PIC X.").unwrap_err()[0]
            .problem
            .contains("in doubt")
    );
}

fn grammar() -> Grammar {
    Grammar::parse(include_str!("../../../../grammar/copybook.ebnf"))
        .class("letter", char::is_alphabetic, "QWq")
        .class("digit", |it| it.is_ascii_digit(), "0159")
        .class("any character but a line end", |it| it != '\n', "a .*>")
        .phrases("white space", &[" ", "  "])
        .phrases("words", &["F RECORDING MODE IS F", "N VALUE 'A. B'"])
}

#[test]
fn the_parser_takes_what_the_grammar_gives() {
    let (grammar, mut random) = (grammar(), fastrand::Rng::with_seed(1));
    for _ in 0..3000 {
        let text = format!("01 R. {}.", grammar.generate("sentence", &mut random));
        let errors = parse(&text).err().unwrap_or_default();
        assert!(
            errors.iter().all(|error| error.problem.contains("twice")),
            "{text}: {errors:?}"
        );
    }
}

#[test]
fn the_grammar_has_the_clauses_that_the_parser_takes() {
    let grammar = grammar();
    let usages: Vec<&str> = USAGES
        .iter()
        .flat_map(|(words, _)| words.iter().copied())
        .collect();
    assert_eq!(grammar.terminals("usage word"), usages);
    let rules = [
        "redefines",
        "occurs",
        "search aid",
        "usage",
        "sign",
        "synchronized",
        "blank when zero",
        "byte length",
        "inert",
        "value word",
    ];
    let mut words: Vec<&str> = rules
        .iter()
        .flat_map(|rule| grammar.terminals(rule))
        .collect();
    let starts = FORMS.iter().flat_map(|(words, _)| words.iter());
    assert!(
        starts
            .into_iter()
            .all(|word| words.contains(word) || word.starts_with("PIC") || *word == "RENAMES")
    );

    words.extend(["COMP", "5", "5", "5", "Q", "Q", "Q"]);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let chosen: Vec<&str> = (0..random.usize(1..5))
            .filter_map(|_| random.choice(&words).copied())
            .collect();
        let text = chosen.join(" ");
        assert!(
            !matches!(clause(&text), Ok(("", _))) || grammar.accepts("clause", &text),
            "{text}"
        );
    }
}

proptest! {
    #![proptest_config(properties(2000))]

    #[test]
    fn any_text_gives_a_layout_or_faults_within_it(
        text in "( {0,7}(01|05|10|66|88|000100|\\*|-|\t|é) (A|B|FILLER|)( PIC [SX9VPZ$.,+CRNE(3)-]{1,6}| PIC 9| OCCURS [0-3]| DEPENDING A| REDEFINES A| RENAMES A( THRU B)?| COMP(-[1-6])?| SYNC| LEADING SEPARATE| VALUE '.?'?| {60}){0,3}\\.?\n){1,5}",
    ) {
        match Copybook::parse(&text) {
            Ok(copybook) => prop_assert!(apache_avro::Schema::parse(Layout::new(&copybook).avro_schema(false)).is_ok()),
            Err(errors) => prop_assert!(!errors.is_empty() && errors.into_iter().all(|error| text.get(error.range).is_some())),
        }
    }
}
