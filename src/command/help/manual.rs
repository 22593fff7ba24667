//! The man page and the reference page.

use super::outline::{EXAMPLE, GLOSSARIES, SECTIONS, SUMMARY};
use super::{Row, facts, option_rows, rows, synopsis, usage_rows};
use crate::command::table::Name;

/// The man page, in roff.
pub fn man_page() -> String {
    let version = env!("CARGO_PKG_VERSION");
    let mut page = format!(".TH KPUT 1 \"\" \"kput {version}\" \"User Commands\"\n.nh\n.ad l\n");
    page += &format!(".SH NAME\nkput \\- {SUMMARY}\n");
    page += &man_section("Synopsis", &usage_rows());
    page += &format!(".SH EXAMPLE\n{}\n", roff(EXAMPLE));
    page += &man_section("Options", &option_rows(|_| true));
    for section in &SECTIONS {
        page += &man_section(section.title, &[]);
        page.extend(section.remark.map(|remark| format!("{}\n", roff(remark))));
        for name in section.names() {
            let entry = name.entry();
            page += &man_item(
                &synopsis(name),
                format!("{}. {}", entry.help, entry.rule).trim_end(),
            );
            if section.remark.is_none() {
                let example = ("Example".to_owned(), entry.example.to_owned());
                for (term, text) in facts(name).into_iter().chain([example]) {
                    page += &format!(".br\n\\fI{term}:\\fR {}\n", roff(&text));
                }
            }
        }
    }
    for glossary in &GLOSSARIES {
        page += &man_section(glossary.title, &rows(glossary.rows));
    }
    page
}

fn man_section(title: &str, rows: &[Row]) -> String {
    let items = rows
        .iter()
        .map(|(term, text)| man_item(term, &format!("{text}.")));
    format!(
        ".SH {}\n{}",
        title.to_uppercase(),
        items.collect::<String>()
    )
}

fn man_item(term: &str, text: &str) -> String {
    format!(".TP\n\\fB{}\\fR\n{}\n", roff(term), roff(text))
}

/// Keeps dashes and quotes plain, so that what is pasted from the page parses.
fn roff(text: &str) -> String {
    let escaped = text
        .replace('\\', "\\e")
        .replace('-', "\\-")
        .replace('\'', "\\(aq")
        .replace('`', "\\(ga");
    format!("\\&{escaped}")
}

/// The reference page, in Markdown.
pub fn markdown() -> String {
    let mut page = String::from(
        "# Commands\n\n\
         This page is generated from the command table: `kput help --markdown > docs/commands.md`.\n\
         `kput help -TID` prints one entry. [Control cards](cards.md) and\n\
         [moving a script](migrating.md) have their own pages, and `grammar/` holds the EBNF.\n",
    );
    page += &markdown_table("Usage", &usage_rows());
    page += &markdown_table("Options", &option_rows(|_| true));
    for glossary in &GLOSSARIES {
        page += &markdown_table(glossary.title, &rows(glossary.rows));
    }
    for section in &SECTIONS {
        let summary = |name: Name| (synopsis(name), name.entry().help.to_owned());
        page += &markdown_table(
            section.title,
            &section.names().map(summary).collect::<Vec<_>>(),
        );
        match section.remark {
            Some(remark) => page += &format!("\n{remark}\n"),
            None => page.extend(section.names().map(markdown_entry)),
        }
    }
    page
}

fn markdown_table(title: &str, rows: &[Row]) -> String {
    let mut table = format!("\n## {title}\n\n| Form | Meaning |\n|---|---|\n");
    for (term, text) in rows {
        table += &format!(
            "| `{}` | {} |\n",
            term.replace('|', "\\|"),
            prose(text).replace('|', "\\|")
        );
    }
    table
}

fn markdown_entry(name: Name) -> String {
    let entry = name.entry();
    let mut text = format!(
        "\n### {name}\n\n{}. {}\n\n",
        prose(entry.help),
        prose(entry.rule)
    );
    for (term, fact) in facts(name) {
        text += &format!("- {term}: {}\n", prose(&fact));
    }
    text + &format!("- Example: `{}`\n", entry.example)
}

/// Some renderers read the text between two dollar signs as a formula.
fn prose(text: &str) -> String {
    text.replace('$', "\\$")
}
