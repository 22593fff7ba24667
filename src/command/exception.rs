//! Configuration exceptions: a problem, its places, the rule and the fix.

use std::fmt;

use annotate_snippets::renderer::{DEFAULT_LINE_NUM_STYLE, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::excerpt::{Excerpt, printable};
use super::source::Span;

/// More than this many exceptions are counted, not shown.
const MAX_SHOWN: usize = 50;
/// The width for output that no terminal bounds.
const LOG_WIDTH: usize = 140;

/// One fault in the configuration. Its texts must not hold secrets; its excerpts are masked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exception(Box<Parts>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Parts {
    problem: String,
    span: Option<Span>,
    related: Vec<(Span, String)>,
    rule: Option<String>,
    fix: Option<String>,
}

impl Exception {
    /// An exception that states `problem`.
    pub fn new(problem: impl Into<String>) -> Self {
        Self(Box::new(Parts {
            problem: problem.into(),
            ..Parts::default()
        }))
    }

    /// Puts the carets under `span`.
    #[must_use]
    pub(crate) fn at(mut self, span: &Span) -> Self {
        self.0.span = Some(span.clone());
        self
    }

    /// Marks another place that takes part in the fault.
    #[must_use]
    pub(crate) fn also(mut self, span: &Span, label: impl Into<String>) -> Self {
        self.0.related.push((span.clone(), label.into()));
        self
    }

    /// States the rule that is broken.
    #[must_use]
    pub(crate) fn rule(mut self, rule: impl Into<String>) -> Self {
        self.0.rule = Some(rule.into());
        self
    }

    /// Says what to change.
    #[must_use]
    pub fn fix(mut self, fix: impl Into<String>) -> Self {
        self.0.fix = Some(fix.into());
        self
    }

    /// What is wrong.
    pub fn problem(&self) -> &str {
        &self.0.problem
    }

    /// Where it is wrong.
    pub fn span(&self) -> Option<&Span> {
        self.0.span.as_ref()
    }

    /// The rule that is broken.
    pub fn rule_text(&self) -> Option<&str> {
        self.0.rule.as_deref()
    }

    /// What to change.
    pub fn fix_text(&self) -> Option<&str> {
        self.0.fix.as_deref()
    }

    fn render(&self, colour: bool, width: usize) -> String {
        let parts = &self.0;
        let primary = parts.span.iter().map(|span| (span, None));
        let related = parts.related.iter();
        let related = related.map(|(span, label)| (span, Some(label.as_str())));
        let excerpts = Excerpt::gather(primary.chain(related), width);

        let (renderer, accent) = if colour {
            (Renderer::styled(), DEFAULT_LINE_NUM_STYLE)
        } else {
            (Renderer::plain(), Style::new())
        };
        // Excerpts are already cut to the width.
        let renderer = renderer.term_width(usize::from(u16::MAX));
        let title = Level::ERROR.with_name("configuration exception");
        let title = Group::with_title(title.primary_title(printable(&parts.problem)));
        let mut text = renderer.render(&[title]);
        let mut indent = 1;
        for excerpt in &excerpts {
            // The renderer would count the column in the excerpt, which is masked and cut.
            let place = excerpt.place;
            indent = place.line().to_string().len();
            text += &format!("\n{:indent$}{accent}-->{accent:#} {place}\n", "");
            text += &renderer.render(&[snippet(excerpt)]);
        }
        for (name, note) in [("rule", &parts.rule), ("fix", &parts.fix)] {
            let mut lead = format!("{accent}= {name}:{accent:#}");
            for line in note.iter().flat_map(|note| note.lines()) {
                text += &format!("\n{:indent$} {lead} {}", "", printable(line));
                lead = " ".repeat(name.len() + 3);
            }
        }
        text
    }
}

fn snippet<'a>(excerpt: &'a Excerpt) -> Group<'a> {
    let marks = excerpt.marks.iter().map(|(range, label)| match label {
        None => AnnotationKind::Primary.span(range.clone()),
        Some(label) => AnnotationKind::Context
            .span(range.clone())
            .label(printable(label)),
    });
    let line = Snippet::source(&excerpt.text).line_start(excerpt.place.line());
    Group::with_level(Level::ERROR).element(line.annotations(marks))
}

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false, LOG_WIDTH))
    }
}

impl std::error::Error for Exception {}

/// Every fault of one configuration. `Display` prints each with its excerpt, rule and fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exceptions(Vec<Exception>);

impl Exceptions {
    /// The exceptions, in the order in which they were found.
    pub fn iter(&self) -> std::slice::Iter<'_, Exception> {
        self.0.iter()
    }

    /// The text for a terminal of `width` columns, with ANSI colours if `colour` is set.
    pub fn render(&self, colour: bool, width: usize) -> String {
        let shown = self.0.iter().take(MAX_SHOWN);
        let mut texts: Vec<_> = shown.map(|each| each.render(colour, width)).collect();
        if self.0.len() > MAX_SHOWN {
            texts.push(format!("and {} more", self.0.len() - MAX_SHOWN));
        }
        texts.join("\n\n")
    }
}

/// Keeps one of each: a fault in a shared command is found again in every step.
impl From<Vec<Exception>> for Exceptions {
    fn from(all: Vec<Exception>) -> Self {
        let mut distinct: Vec<Exception> = Vec::new();
        for exception in all {
            if !distinct.iter().take(MAX_SHOWN).any(|old| *old == exception) {
                distinct.push(exception);
            }
        }
        Self(distinct)
    }
}

impl From<Exception> for Exceptions {
    fn from(exception: Exception) -> Self {
        Self(vec![exception])
    }
}

impl IntoIterator for Exceptions {
    type Item = Exception;
    type IntoIter = std::vec::IntoIter<Exception>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Exceptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false, LOG_WIDTH))
    }
}

impl std::error::Error for Exceptions {}
