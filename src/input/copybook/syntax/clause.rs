//! The clauses of a data description entry.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{not, opt, value, verify};
use nom::multi::{many0, many0_count, many1, many1_count};
use nom::sequence::{preceded, terminated};

use super::token::{
    Parsed, integer, is_among, keyword, literal, name, noise, picture_string, word,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Display,
    National,
    Utf8,
    DoubleByte,
    Binary,
    NativeBinary,
    Packed,
    UnsignedPacked,
    SingleFloat,
    DoubleFloat,
    /// An index or a pointer of this many bytes.
    Address(usize),
}

pub const USAGES: [(&[&str], Usage); 12] = [
    (&["DISPLAY"], Usage::Display),
    (&["NATIONAL"], Usage::National),
    (&["UTF-8"], Usage::Utf8),
    (&["DISPLAY-1"], Usage::DoubleByte),
    (
        &[
            "BINARY",
            "COMP",
            "COMPUTATIONAL",
            "COMP-0",
            "COMPUTATIONAL-0",
            "COMP-4",
            "COMPUTATIONAL-4",
        ],
        Usage::Binary,
    ),
    (&["COMP-5", "COMPUTATIONAL-5"], Usage::NativeBinary),
    (
        &["PACKED-DECIMAL", "COMP-3", "COMPUTATIONAL-3"],
        Usage::Packed,
    ),
    (&["COMP-6", "COMPUTATIONAL-6"], Usage::UnsignedPacked),
    (&["COMP-1", "COMPUTATIONAL-1"], Usage::SingleFloat),
    (&["COMP-2", "COMPUTATIONAL-2"], Usage::DoubleFloat),
    (
        &["INDEX", "POINTER", "POINTER-32", "FUNCTION-POINTER"],
        Usage::Address(4),
    ),
    (&["PROCEDURE-POINTER"], Usage::Address(8)),
];

/// The words that start a clause other than a bare usage, and how that clause is written.
pub const FORMS: [(&[&str], &str); 12] = [
    (
        &["PIC", "PICTURE"],
        "PIC and a picture, such as PIC S9(7)V99",
    ),
    (
        &["REDEFINES"],
        "REDEFINES and the name of the item before this one",
    ),
    (
        &["OCCURS"],
        "OCCURS 5 TIMES, or OCCURS 0 TO 5 TIMES DEPENDING ON a counter",
    ),
    (
        &["USAGE"],
        "USAGE and one of DISPLAY, NATIONAL, BINARY, COMP and COMP-1 to COMP-6",
    ),
    (
        &["VALUE", "VALUES"],
        "VALUE and a number, a figurative constant or a closed literal in straight quotes",
    ),
    (
        &["SIGN", "LEADING", "TRAILING"],
        "SIGN LEADING or SIGN TRAILING, perhaps with SEPARATE",
    ),
    (&["SYNC", "SYNCHRONIZED"], "SYNC"),
    (&["JUST", "JUSTIFIED"], "JUSTIFIED RIGHT"),
    (&["BLANK"], "BLANK WHEN ZERO"),
    (
        &["RENAMES"],
        "RENAMES a name, or RENAMES a name THRU another",
    ),
    (
        &["GROUP-USAGE"],
        "GROUP-USAGE NATIONAL or GROUP-USAGE UTF-8",
    ),
    (&["BYTE-LENGTH"], "BYTE-LENGTH and a number"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SignClause {
    pub leading: bool,
    pub separate: bool,
}

/// A name, then the groups that hold it, from the inside out.
pub type QualifiedName = Vec<String>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OccursClause {
    pub min: Option<usize>,
    pub max: usize,
    pub counter: Option<QualifiedName>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Clause {
    Picture(String),
    Redefines(String),
    Occurs(OccursClause),
    Usage(Usage),
    Values(Vec<String>),
    Sign(SignClause),
    Synchronized,
    BlankWhenZero,
    Renames(QualifiedName, Option<QualifiedName>),
    ByteLength(usize),
    /// Has no bearing on where the bytes lie or what they mean.
    Inert,
}

/// How the clause that this word starts is written.
pub fn form_of(word: &str) -> Option<&'static str> {
    let found = FORMS.iter().find(|(words, _)| is_among(word, words));
    found.map(|&(_, form)| form)
}

fn usage_named(word: &str) -> Option<Usage> {
    let found = USAGES.iter().find(|(words, _)| is_among(word, words));
    found.map(|&(_, usage)| usage)
}

pub fn starts_clause(word: &str) -> bool {
    let word = word.trim_end_matches('.');
    let continues_occurs = ["DEPENDING", "INDEXED", "ASCENDING", "DESCENDING"];
    form_of(word).is_some() || usage_named(word).is_some() || is_among(word, &continues_occurs)
}

fn is(input: &str) -> Parsed<'_, bool> {
    noise(&["IS"]).parse(input)
}

fn through(input: &str) -> Parsed<'_, &str> {
    keyword(&["THRU", "THROUGH"]).parse(input)
}

fn qualified_name(input: &str) -> Parsed<'_, QualifiedName> {
    (name, many0(preceded(keyword(&["OF", "IN"]), name)))
        .map(|(first, groups)| {
            [first]
                .into_iter()
                .chain(groups)
                .map(str::to_owned)
                .collect()
        })
        .parse(input)
}

fn usage(input: &str) -> Parsed<'_, Usage> {
    let object = (
        keyword(&["OBJECT"]),
        keyword(&["REFERENCE"]),
        opt(listed_name),
    );
    let kind = alt((word.map_opt(usage_named), value(Usage::Address(4), object)));
    let lead = opt((keyword(&["USAGE", "GROUP-USAGE"]), is));
    preceded(lead, terminated(kind, noise(&["NATIVE"]))).parse(input)
}

/// A list of names ends where the next clause starts.
fn listed_name(input: &str) -> Parsed<'_, QualifiedName> {
    preceded(not(verify(word, starts_clause)), qualified_name).parse(input)
}

fn occurs(input: &str) -> Parsed<'_, OccursClause> {
    let counts = (
        integer,
        opt(preceded(keyword(&["TO"]), integer)),
        noise(&["TIMES"]),
    );
    let key = || (keyword(&["ASCENDING", "DESCENDING"]), noise(&["KEY"]), is);
    let indexed = || (keyword(&["INDEXED"]), noise(&["BY"]), is);
    let search_aids = || many0_count((alt((key(), indexed())), many1_count(listed_name)));
    let depending = preceded((keyword(&["DEPENDING"]), noise(&["ON"])), qualified_name);
    (
        keyword(&["OCCURS"]),
        counts,
        search_aids(),
        opt(depending),
        search_aids(),
    )
        .map(|(_, (first, second, _), _, counter, _)| OccursClause {
            min: second.map(|_| first),
            max: second.unwrap_or(first),
            counter,
        })
        .parse(input)
}

fn sign(input: &str) -> Parsed<'_, SignClause> {
    let leading = alt((
        value(true, keyword(&["LEADING"])),
        value(false, keyword(&["TRAILING"])),
    ));
    let separate = opt((keyword(&["SEPARATE"]), noise(&["CHARACTER"])));
    (opt((keyword(&["SIGN"]), is)), leading, separate)
        .map(|(_, leading, separate)| SignClause {
            leading,
            separate: separate.is_some(),
        })
        .parse(input)
}

fn values_lead(input: &str) -> Parsed<'_, bool> {
    preceded(keyword(&["VALUE", "VALUES"]), noise(&["IS", "ARE"])).parse(input)
}

/// The one clause of a level-88 entry.
pub fn condition_values(input: &str) -> Parsed<'_, Clause> {
    let range = (literal, opt(preceded(through, literal))).map(|(low, high)| match high {
        Some(high) => format!("{low} THRU {high}"),
        None => low.to_owned(),
    });
    let lead = (
        noise(&["WHEN"]),
        noise(&["SET"]),
        noise(&["TO"]),
        keyword(&["FALSE"]),
        is,
    );
    preceded(values_lead, terminated(many1(range), opt((lead, literal))))
        .map(Clause::Values)
        .parse(input)
}

fn inert(input: &str) -> Parsed<'_, Clause> {
    alt((
        value((), (values_lead, literal)),
        value((), (keyword(&["JUST", "JUSTIFIED"]), noise(&["RIGHT"]))),
        value((), (is, keyword(&["EXTERNAL", "GLOBAL", "VOLATILE"]))),
        value((), (keyword(&["DATE"]), keyword(&["FORMAT"]), is, word)),
    ))
    .map(|()| Clause::Inert)
    .parse(input)
}

pub fn clause(input: &str) -> Parsed<'_, Clause> {
    let picture = preceded((keyword(&["PIC", "PICTURE"]), is), picture_string);
    let synchronized = (
        keyword(&["SYNC", "SYNCHRONIZED"]),
        noise(&["LEFT", "RIGHT"]),
    );
    let blank = (
        keyword(&["BLANK"]),
        noise(&["WHEN"]),
        keyword(&["ZERO", "ZEROS", "ZEROES"]),
    );
    let renames = (
        keyword(&["RENAMES"]),
        qualified_name,
        opt(preceded(through, qualified_name)),
    );
    alt((
        picture.map(|picture| Clause::Picture(picture.replace(' ', ""))),
        preceded(keyword(&["REDEFINES"]), name).map(|name| Clause::Redefines(name.to_owned())),
        occurs.map(Clause::Occurs),
        usage.map(Clause::Usage),
        sign.map(Clause::Sign),
        value(Clause::Synchronized, synchronized),
        value(Clause::BlankWhenZero, blank),
        renames.map(|(_, first, last)| Clause::Renames(first, last)),
        preceded((keyword(&["BYTE-LENGTH"]), is), integer).map(Clause::ByteLength),
        inert,
    ))
    .parse(input)
}
