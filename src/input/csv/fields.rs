//! The cells of a row, as fields.

use super::cells::{self, BadCell, Cell};
use super::spell_separator;
use crate::input::fields::{
    BadRecord, BindError, Field, FieldPath, Fields, Form, Member, Name, NodeId, Shape, Tree,
    undecodable,
};
use crate::input::{Framing, InputSettings, Preamble};

const WHOLE_ROW: Field = Field(usize::MAX);

pub struct CsvFields {
    preamble: Preamble,
    nulls: Vec<String>,
    /// Fixed records are filled up with blanks, which belong to no cell.
    padded: bool,
    names: Vec<Name>,
    /// The column of each bound field, and whether a row that is omitted may lack it.
    bound: Vec<(usize, bool)>,
    /// Where the current row starts in the tree's text.
    row_start: usize,
    cells: Vec<Cell>,
    bad_cell: Option<BadCell>,
    unquoted: String,
}

impl CsvFields {
    pub fn new(settings: &InputSettings, preamble: &Preamble) -> Self {
        Self {
            preamble: preamble.clone(),
            nulls: settings.nulls.clone(),
            padded: matches!(settings.framing, Framing::Fixed(_)),
            names: Vec::new(),
            bound: Vec::new(),
            row_start: 0,
            cells: Vec::new(),
            bad_cell: None,
            unquoted: String::new(),
        }
    }

    /// The column of exactly this name, or else the only one that has it in another letter case.
    fn column(&self, name: &str) -> Result<usize, BindError> {
        let columns = &self.preamble.columns;
        if let Some(index) = columns.iter().position(|column| column == name) {
            return Ok(index);
        }
        let name = name.to_lowercase();
        let lower: Vec<String> = columns.iter().map(|column| column.to_lowercase()).collect();
        let mut alike = (0..lower.len()).filter(|&index| lower[index] == name);
        match (alike.next(), alike.next()) {
            (Some(index), None) => Ok(index),
            (Some(_), Some(_)) => Err(BindError::new(
                "several columns have this name in another letter case",
            )
            .fix("write it exactly as the header row does")),
            _ => Err(self.no_such_column(&name, &lower)),
        }
    }

    /// Names only a near miss: in a file without a header row the names are a record's content.
    fn no_such_column(&self, name: &str, lower: &[String]) -> BindError {
        let problem = format!(
            "there is no such column among the {} that the separator {} gives",
            lower.len(),
            spell_separator(self.preamble.separator)
        );
        let nearest = (lower.iter().zip(&self.preamble.columns))
            .filter(|(lower, _)| lower.len().abs_diff(name.len()) <= name.len())
            .map(|(lower, column)| (strsim::osa_distance(name, lower), column))
            .filter(|&(distance, _)| distance <= name.chars().count().div_ceil(3))
            .min();
        BindError::new(problem).fix(match nearest {
            Some((_, column)) => format!("the nearest is {column:?}"),
            None => "check the name against the header row; -SKIP passes over a title above it, \
                     -SEP states the separator, and -COLS names the columns of a file without one"
                .to_owned(),
        })
    }

    #[inline]
    fn split(&mut self, row: &str) -> Result<(), BadCell> {
        cells::split(
            row,
            self.preamble.separator,
            self.preamble.spaced,
            &mut self.cells,
        )
    }

    #[inline(always)]
    fn cell(&mut self, index: usize, tree: &mut Tree) -> Option<NodeId> {
        let cell = self.cells.get(index)?;
        let row = &tree.text_buffer()[self.row_start..];
        let is_null = |text: &str| self.nulls.iter().any(|null| null == text);
        Some(if cell.has_doubled_quotes {
            self.unquoted.clear();
            cell.append_text(row, &mut self.unquoted);
            match is_null(&self.unquoted) {
                true => tree.null(),
                false => tree.cell(&self.unquoted),
            }
        } else if is_null(&row[cell.range.clone()]) {
            tree.null()
        } else {
            tree.cell_at(self.row_start + cell.range.start..self.row_start + cell.range.end)
        })
    }

    /// As where exports were joined into one file. A single column proves too little.
    #[inline]
    fn repeats_header(&self, row: &str) -> bool {
        let columns = &self.preamble.columns;
        let is_name = |(cell, name): (&Cell, &String)| {
            (row.as_bytes().get(cell.range.clone()))
                .is_some_and(|text| text.eq_ignore_ascii_case(name.as_bytes()))
        };
        self.cells.iter().zip(columns).all(is_name) && self.cells.len().min(columns.len()) > 1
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
        let split = self.split(&before);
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
        let text = tree.text_buffer();
        self.row_start = text.len();
        if let Err(error) = self.preamble.charset.decode(record, text) {
            return Err(self.undecodable(record, error.offset));
        }
        let mut row = &text[self.row_start..];
        if self.padded {
            row = row.trim_end_matches(' ');
        }
        self.bad_cell = self.split(row).err();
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
            let cell = self.cell(column, tree);
            if cell.is_none() && !is_optional {
                // That tells why the cell is missing.
                self.check(record, tree)?;
            }
            return Ok(cell);
        }
        self.check(record, tree)?;
        let row = tree.object();
        for index in 0..self.names.len() {
            if let Some(cell) = self.cell(index, tree) {
                tree.insert(row, self.names[index], cell);
            }
        }
        Ok(Some(row))
    }

    #[inline]
    fn check(&mut self, _: &[u8], tree: &mut Tree) -> Result<(), BadRecord> {
        if let Some(bad) = self.bad_cell {
            return Err(self.in_column(self.cells.len(), BadRecord::new(bad.to_string())));
        }
        if self.repeats_header(&tree.text_buffer()[self.row_start..]) {
            return Err(self.repeated_header());
        }
        match self.cells.get(self.preamble.columns.len()..) {
            Some(extra)
                if extra.len() <= self.preamble.unnamed_columns
                    && extra.iter().all(|cell| cell.range.is_empty()) =>
            {
                Ok(())
            }
            _ => Err(self.wrong_count()),
        }
    }
}
