//! The ways in which what is known of the input cannot fit a schema.

use crate::input::fields::{BindError, Shape};

#[derive(Clone, Debug)]
pub struct Misfit {
    /// Empty for the whole key or value.
    path: String,
    problem: String,
}

impl Misfit {
    fn new(path: &str, problem: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            problem: problem.into(),
        }
    }

    pub fn unknown(path: &str) -> Self {
        Self::new(path, "not in the schema")
    }

    pub fn missing(path: &str) -> Self {
        Self::new(path, "required by the schema, but not in the input")
    }

    pub fn repeated(path: &str, other: &str) -> Self {
        Self::new(path, format!("the same field of the schema as {other:?}"))
    }

    /// `function` is the one that would convert the value.
    pub fn wrong_type(path: &str, shape: &Shape, wanted: &str, function: Option<&str>) -> Self {
        let found = describe(shape);
        let remedy = match function {
            Some("JSON.parse") if path.is_empty() => " (name the input's format with -FMT)".into(),
            Some(function) => format!(" (convert it with {function})"),
            None => String::new(),
        };
        Self::new(
            path,
            format!("{found} where the schema has {wanted}{remedy}"),
        )
    }

    pub fn path(&self) -> &str {
        &self.path
    }
}

/// One error that lists them all.
pub fn report(misfits: &[Misfit], schema: &str) -> Result<(), BindError> {
    if misfits.is_empty() {
        return Ok(());
    }
    let clause = |alike: &[Misfit]| {
        let paths = alike.iter().filter(|misfit| !misfit.path.is_empty());
        let paths: Vec<String> = paths.map(|misfit| format!("{:?}", misfit.path)).collect();
        match paths[..] {
            [] => format!("It is {}", alike[0].problem),
            _ => format!("{}: {}", paths.join(", "), alike[0].problem),
        }
    };
    let runs = misfits.chunk_by(|left, right| left.problem == right.problem);
    let clauses: Vec<String> = runs.map(clause).collect();
    let problem = format!("the input cannot fit {schema}. {}", clauses.join("; "));
    Err(BindError::new(problem).fix("choose, rename or convert fields with -FLD name=expression"))
}

pub fn child_path(parent: &str, name: &str) -> String {
    match parent {
        "" => name.to_owned(),
        _ => format!("{parent}.{name}"),
    }
}

pub fn describe(shape: &Shape) -> &'static str {
    match shape {
        Shape::Any => "a value",
        Shape::Cell | Shape::Text => "text",
        Shape::Bytes => "bytes",
        Shape::Number { .. } | Shape::Float { .. } => "a number",
        Shape::Instant => "a date",
        Shape::List(_) => "a list",
        Shape::Object(_) => "an object",
    }
}
