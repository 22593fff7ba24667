//! The help that `kput help` prints.

use super::outline::{EXAMPLE, GLOSSARIES, RETURN_CODES, SECTIONS, SUMMARY, Section};
use super::wrap;
use super::{Row, facts, option_rows, rows, synopsis, usage, usage_rows, with_placeholder};
use crate::command::exception::Exception;
use crate::command::mistakes::{did_you_mean, nearest, nearest_name};
use crate::command::syntax::{self, OUTPUT_CARD, strip_prefix_any_case};
use crate::command::table::Name;
use crate::command::usage::Subcommand;

const MIN_WIDTH: usize = 30;
/// Longer lines are hard to read, however wide the terminal.
const MAX_WIDTH: usize = 100;
const MAX_TERM_WIDTH: usize = 26;
const INDENT: usize = 2;

/// Every command by group, wrapped to `width` columns.
pub fn overview(width: usize) -> String {
    let mut page = Page::new(width);
    page.paragraph(0, &format!("kput {SUMMARY}."));
    page.table("Usage", &usage_rows());
    page.heading("Example");
    page.example(EXAMPLE);
    for section in &SECTIONS {
        page.section(section);
    }
    page.table("Options", &option_rows(|_| true));
    page.table(RETURN_CODES.title, &rows(RETURN_CODES.rows));
    page.text.push('\n');
    let topics: Vec<_> = topics().collect();
    let more = format!(
        "`kput help -TID` gives a command's long name, rule and example. Other topics: {}.",
        topics.join(", ")
    );
    page.paragraph(0, &more);
    page.text
}

/// The help for one command (`-TID`, `tid`), group (`input`) or subcommand (`check`).
pub fn topic(name: &str, width: usize) -> Result<String, Exception> {
    let mut page = Page::new(width);
    let is_map_runner =
        strip_prefix_any_case(name, OUTPUT_CARD).is_some() || name.eq_ignore_ascii_case("PUT");
    let name = if is_map_runner { "map-runner" } else { name };
    let is_trace = syntax::whole(syntax::trace, name).is_some();
    if let Some(subcommand) = Subcommand::ALL.into_iter().find(|each| each.name() == name) {
        page.paragraph(0, &usage(subcommand));
        page.paragraph(INDENT, &format!("{}.", subcommand.help()));
        page.table(
            "Options",
            &option_rows(|option| option.subcommands.contains(&subcommand)),
        );
    } else if let Some(section) = SECTIONS
        .iter()
        .find(|each| each.topic.eq_ignore_ascii_case(name))
    {
        page.section(section);
    } else if let Some(glossary) = GLOSSARIES
        .iter()
        .find(|each| each.topic.eq_ignore_ascii_case(name))
    {
        page.table(glossary.title, &rows(glossary.rows));
    } else if let Some(command) = Name::find(name).or(is_trace.then_some(Name::Trace)) {
        page.command(command);
    } else if let options @ [_, ..] = option_rows(|option| option.name == name).as_slice() {
        page.table("Options", options);
    } else {
        let known = topics().chain(Subcommand::ALL.map(Subcommand::name));
        let fix = match (
            nearest(name, known),
            nearest_name(name.trim_start_matches('-')),
        ) {
            (Some(topic), _) => format!("did you mean {topic}?"),
            (_, Some(command)) => did_you_mean(command),
            _ => "`kput help` lists the commands and topics".to_owned(),
        };
        return Err(Exception::new(format!("there is no help for {name}")).fix(fix));
    }
    Ok(page.text)
}

fn topics() -> impl Iterator<Item = &'static str> {
    let sections = SECTIONS.iter().filter(|section| section.remark.is_none());
    sections
        .map(|section| section.topic)
        .chain(GLOSSARIES.iter().map(|glossary| glossary.topic))
}

struct Page {
    text: String,
    width: usize,
}

impl Page {
    fn new(width: usize) -> Self {
        Self {
            text: String::new(),
            width: width.clamp(MIN_WIDTH, MAX_WIDTH),
        }
    }

    fn paragraph(&mut self, indent: usize, text: &str) {
        for line in wrap(text, self.width - indent) {
            self.text += &format!("{:indent$}{line}\n", "");
        }
    }

    fn heading(&mut self, title: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text += &format!("{title}:\n");
    }

    /// Breaks only before a command, with the shell's backslash, so that it can be pasted.
    fn example(&mut self, example: &str) {
        const GLUE: &str = "\u{a0}";
        let glued = example
            .replace(' ', GLUE)
            .replace(&format!("{GLUE}-"), " -");
        let lines = wrap(&glued, self.width - 2 * INDENT - 2);
        self.text += &format!("  {}\n", lines.join(" \\\n    ").replace(GLUE, " "));
    }

    /// Two columns, or in a narrow terminal each text below its term.
    fn table(&mut self, title: &str, rows: &[Row]) {
        self.heading(title);
        self.rows(rows);
    }

    fn rows(&mut self, rows: &[Row]) {
        let lengths = rows.iter().map(|(term, _)| term.len());
        let term_width = lengths
            .filter(|&length| length <= MAX_TERM_WIDTH)
            .max()
            .unwrap_or(0);
        let beside = term_width + 2 * INDENT;
        let column = if beside <= self.width / 2 {
            beside
        } else {
            3 * INDENT
        };
        for (term, text) in rows {
            let start = self.text.len();
            let fits = term.len() + 2 * INDENT <= column;
            if !fits {
                self.paragraph(INDENT, term);
            }
            self.paragraph(column, text);
            if fits {
                self.text
                    .replace_range(start + INDENT..start + INDENT + term.len(), term);
            }
        }
    }

    fn section(&mut self, section: &Section) {
        self.heading(section.title);
        if let Some(remark) = section.remark {
            let names: Vec<_> = section.names().map(|name| name.entry().short).collect();
            self.paragraph(INDENT, &names.join(" "));
            self.paragraph(INDENT, remark);
        } else {
            let entries = section.names().map(Name::entry);
            let rows = entries.map(|entry| {
                (
                    with_placeholder(entry.short, entry.placeholder),
                    entry.help.to_owned(),
                )
            });
            self.rows(&rows.collect::<Vec<_>>());
        }
    }

    fn command(&mut self, name: Name) {
        let entry = name.entry();
        self.paragraph(0, &synopsis(name));
        self.paragraph(INDENT, &format!("{}.", entry.help));
        let section = SECTIONS.iter().find(|section| section.group == entry.group);
        let remark = section.and_then(|section| section.remark);
        if remark.is_none() {
            self.text.push('\n');
            self.rows(&facts(name));
        }
        self.heading("Rule");
        self.paragraph(INDENT, remark.unwrap_or(entry.rule));
        if !entry.example.is_empty() {
            self.heading("Example");
            self.example(entry.example);
        }
    }
}
