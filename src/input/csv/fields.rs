//! The cells of a row, as fields.

use std::collections::HashMap;

use super::cells::{self, BadCell, Cell};
use super::layout::first_filled;
use super::spell_separator;
use crate::input::fields::{
    BadRecord, BindError, Field, FieldPath, Fields, Form, Member, Name, NameIndex, NodeId, Shape,
    Tree, undecodable,
};
use crate::input::{Framing, InputSettings, Preamble};

const WHOLE_ROW: Field = Field(usize::MAX);

/// Why a row cannot become a message. It may still be omitted.
#[derive(Clone, Copy)]
enum RowFlaw {
    Cell(BadCell),
    RepeatedHeader,
    WrongCount,
    Units,
    Totals,
}

pub struct CsvFields {
    preamble: Preamble,
    columns: NameIndex,
    /// By their names in lower case: the only such column, or `None` if there are several.
    columns_in_any_case: HashMap<String, Option<usize>>,
    nulls: Vec<String>,
    /// Fixed records are filled up with blanks, which belong to no cell.
    padded: bool,
    names: Vec<Name>,
    /// The column of each bound field, and whether a row that is omitted may lack it.
    bound: Vec<(usize, bool)>,
    /// Where the current row starts in the tree's text.
    row_start: usize,
    cells: Vec<Cell>,
    flaw: Option<RowFlaw>,
    unquoted: String,
    decoded: Vec<u8>,
}

impl CsvFields {
    pub fn new(settings: &InputSettings, preamble: &Preamble) -> Self {
        let mut columns_in_any_case = HashMap::new();
        for (index, name) in preamble.columns.iter().enumerate() {
            let entry = columns_in_any_case.entry(name.to_lowercase());
            entry.and_modify(|only| *only = None).or_insert(Some(index));
        }
        Self {
            preamble: preamble.clone(),
            columns: preamble.columns.iter().collect(),
            columns_in_any_case,
            nulls: settings.nulls.clone(),
            padded: matches!(settings.framing, Framing::Fixed(_)),
            names: Vec::new(),
            bound: Vec::new(),
            row_start: 0,
            cells: Vec::new(),
            flaw: None,
            unquoted: String::new(),
            decoded: Vec::new(),
        }
    }

    /// The column of exactly this name, or else the only one that has it in another letter case.
    fn column(&self, name: &str) -> Result<usize, BindError> {
        if let Some(index) = self.columns.find(name) {
            return Ok(index);
        }
        let name = name.to_lowercase();
        match self.columns_in_any_case.get(&name) {
            Some(&Some(index)) => Ok(index),
            Some(None) => Err(BindError::new(
                "several columns have this name in another letter case",
            )
            .fix("write it exactly as the header row does")),
            None => Err(self.no_such_column(&name)),
        }
    }

    /// Names only a near miss: in a file without a header row the names are a record's content.
    fn no_such_column(&self, name: &str) -> BindError {
        let columns = &self.preamble.columns;
        let problem = format!(
            "there is no such column among the {} that the separator {} gives",
            columns.len(),
            spell_separator(self.preamble.separator)
        );
        let nearest = (columns.iter().map(|column| (column.to_lowercase(), column)))
            .filter(|(lower, _)| lower.len().abs_diff(name.len()) <= name.len())
            .map(|(lower, column)| (strsim::osa_distance(name, &lower), column))
            .filter(|&(distance, _)| distance <= name.chars().count().div_ceil(3))
            .min();
        BindError::new(problem).fix(match nearest {
            Some((_, column)) => format!("the nearest is {column:?}"),
            None => "check the name against the header row; -SKIP passes over a title above it, \
                     -SEP states the separator, and -COLS names the columns of a file without one"
                .to_owned(),
        })
    }

    /// Gives a cell that has doubled quotes a text of its own, behind the row, with single ones.
    #[inline(never)]
    fn undouble_quotes(&mut self, column: usize, tree: &mut Tree) {
        let cell = &mut self.cells[column];
        self.unquoted.clear();
        cell.append_text(&tree.text_buffer()[self.row_start..], &mut self.unquoted);
        let moved = tree.store(&self.unquoted);
        cell.range = moved.start - self.row_start..moved.end - self.row_start;
        cell.has_doubled_quotes = false;
    }

    #[inline(never)]
    fn whole_row(&mut self, tree: &mut Tree) -> NodeId {
        let mut column = 0;
        while let Some(skipped) = self.cells[column..]
            .iter()
            .position(|it| it.has_doubled_quotes)
        {
            column += skipped;
            self.undouble_quotes(column, tree);
        }
        let start = self.row_start;
        let cells = self.names.iter().zip(&self.cells);
        let cells = cells.map(move |(&name, cell)| (name, cell.range_from(start)));
        tree.with_nulls(&self.nulls, |tree| tree.row(cells))
    }

    #[inline]
    fn has_every_column(&self) -> bool {
        let extra = self.cells.get(self.preamble.columns.len()..);
        extra.is_some_and(|extra| {
            extra.len() <= self.preamble.unnamed_columns
                && extra.iter().all(|cell| cell.range.is_empty())
        })
    }

    /// As where exports were joined into one file. A single column proves too little.
    #[inline]
    fn repeats_header(&self, row: &[u8]) -> bool {
        let columns = &self.preamble.columns;
        let is_name = |(cell, name): (&Cell, &String)| {
            row[cell.range.clone()].eq_ignore_ascii_case(name.as_bytes())
        };
        self.cells.iter().zip(columns).all(is_name) && self.cells.len().min(columns.len()) > 1
    }

    #[cold]
    fn explain(&self, flaw: RowFlaw, tree: &mut Tree) -> BadRecord {
        match flaw {
            RowFlaw::Cell(bad) => self.in_column(self.cells.len(), BadRecord::new(bad.to_string())),
            RowFlaw::RepeatedHeader => self.repeated_header(),
            RowFlaw::WrongCount => self.wrong_count(),
            RowFlaw::Units | RowFlaw::Totals => self.no_record(flaw, tree),
        }
    }

    #[cold]
    fn no_record(&self, flaw: RowFlaw, tree: &mut Tree) -> BadRecord {
        let column = first_filled(&self.cells).unwrap_or(0);
        let label = &tree.text_buffer()[self.cells[column].range_from(self.row_start)];
        // A label is one of a few known words, but a unit may be a record's content.
        let (content, value) = match flaw {
            RowFlaw::Totals => ("totals", label),
            _ => ("units", "UNIT"),
        };
        BadRecord::new(format!(
            "this row seems to hold {content}; leave it out with -OMIT '${{{}}}={value}', \
             or if it is a record, repeat the header's names in -COLS and add 1 to -SKIP",
            self.preamble.columns[column]
        ))
    }

    #[cold]
    fn repeated_header(&self) -> BadRecord {
        let name = self.preamble.columns.first().map_or("", String::as_str);
        BadRecord::new(format!(
            "this is a header row; leave such rows out with -OMIT '${{{name}}}={name}'"
        ))
    }

    #[cold]
    fn in_column(&self, index: usize, bad: BadRecord) -> BadRecord {
        match self.preamble.columns.get(index) {
            Some(name) => bad.in_field(name),
            None => bad.in_field(format!("#{}", index + 1)),
        }
    }

    #[cold]
    fn wrong_count(&self) -> BadRecord {
        let (found, wanted) = (self.cells.len(), self.preamble.columns.len());
        let fix = if found == wanted + 1 && self.cells[wanted].range.is_empty() {
            "quote a cell that holds the separator; if every row ends in one, \
             end the names of -COLS with a comma"
        } else if found > wanted {
            "quote a cell that holds the separator, or pass over a title above the header with -SKIP"
        } else {
            "add the missing cells, or leave out a trailer with -OMIT"
        };
        BadRecord::new(format!(
            "expected {wanted} columns separated by {}, found {found}; {fix}",
            spell_separator(self.preamble.separator)
        ))
    }

    /// Finds the column of the bad byte by splitting the sound text before it.
    #[cold]
    fn undecodable(&mut self, record: &[u8], offset: usize) -> BadRecord {
        let charset = self.preamble.charset;
        let mut before = String::new();
        let _ = charset.decode(&record[..offset], &mut before);
        let Preamble {
            separator, spaced, ..
        } = self.preamble;
        let split = cells::split(&before, separator, spaced, &mut self.cells);
        let index = self.cells.len() - usize::from(split.is_ok());
        self.in_column(index, undecodable(charset, offset))
    }
}

impl Fields for CsvFields {
    fn bind(&mut self, path: &FieldPath, _: Form, tree: &mut Tree) -> Result<Field, BindError> {
        let columns = &self.preamble.columns;
        // A file that ends before its header row has no record that could lack a field.
        if !path.is_whole() && !columns.is_empty() {
            let column = self.column(path.name()).map_err(|mut error| {
                error.problem = format!("{path}: {}", error.problem);
                error.about(path.as_str())
            })?;
            self.bound.push((column, path.is_optional()));
            return Ok(Field(self.bound.len() - 1));
        }
        if self.names.is_empty() {
            self.names = columns.iter().map(|name| tree.intern(name)).collect();
        }
        Ok(WHOLE_ROW)
    }

    fn shape(&self, field: Field) -> Shape {
        let member = |name: &String| Member {
            name: name.clone(),
            shape: Shape::Cell,
            optional: false,
        };
        match field {
            _ if self.preamble.columns.is_empty() => Shape::Any,
            WHOLE_ROW => Shape::Object(self.preamble.columns.iter().map(member).collect()),
            _ => Shape::Cell,
        }
    }

    #[inline]
    fn start(&mut self, record: &[u8], tree: &mut Tree) -> Result<(), BadRecord> {
        let mut row = match self.preamble.charset.text(record, &mut self.decoded) {
            Ok(row) => row,
            Err(error) => return Err(self.undecodable(record, error.offset)),
        };
        if self.padded {
            row = row.trim_end_matches(' ');
        }
        let stored = tree.store(row);
        self.row_start = stored.start;
        tree.add_spare_text();
        let Preamble {
            separator, spaced, ..
        } = self.preamble;
        let (layout, row) = (&self.preamble.layout, &tree.text_buffer()[stored]);
        self.flaw = match cells::split(row, separator, spaced, &mut self.cells) {
            Err(bad) => Some(RowFlaw::Cell(bad)),
            Ok(()) if self.repeats_header(row.as_bytes()) => Some(RowFlaw::RepeatedHeader),
            Ok(()) if !self.has_every_column() => Some(RowFlaw::WrongCount),
            Ok(()) if layout.is_units_row(row) => Some(RowFlaw::Units),
            Ok(()) => layout
                .is_totals_row(row, &self.cells)
                .then_some(RowFlaw::Totals),
        };
        Ok(())
    }

    #[inline]
    fn get(
        &mut self,
        field: Field,
        record: &[u8],
        tree: &mut Tree,
    ) -> Result<Option<NodeId>, BadRecord> {
        if let Some(&(column, is_optional)) = self.bound.get(field.0) {
            if column >= self.cells.len() {
                if !is_optional {
                    // That tells why the cell is missing.
                    self.check(record, tree)?;
                }
                return Ok(None);
            }
            if self.cells[column].has_doubled_quotes {
                self.undouble_quotes(column, tree);
            }
            let range = self.cells[column].range_from(self.row_start);
            return Ok(Some(
                tree.with_nulls(&self.nulls, |tree| tree.cell_at(range)),
            ));
        }
        self.check(record, tree)?;
        Ok(Some(self.whole_row(tree)))
    }

    #[inline]
    fn check(&mut self, _: &[u8], tree: &mut Tree) -> Result<(), BadRecord> {
        self.flaw
            .map_or(Ok(()), |flaw| Err(self.explain(flaw, tree)))
    }
}
