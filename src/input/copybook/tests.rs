mod layouts;
mod tables;
mod views;

use std::sync::Arc;

use super::{Copybook, CopybookOptions, Plan, View};
use crate::input::Charset;
use crate::input::fields::{Form, Kind, Tree};

/// How a test reads its records. They are ASCII unless `ebcdic` is set.
#[derive(Clone, Copy, Default)]
pub struct Reading<'a> {
    pub copybook: &'a str,
    pub options: &'a [&'a str],
    pub views: &'a [&'a str],
    pub nulls: &'a [&'a str],
    pub ebcdic: bool,
    pub fixed_length: Option<usize>,
}

impl<'a> Reading<'a> {
    pub fn of(copybook: &'a str) -> Self {
        Self {
            copybook,
            ..Self::default()
        }
    }

    pub fn plan(self) -> Result<Arc<Plan>, String> {
        let copybook = Copybook::parse(self.copybook).map_err(|errors| errors[0].to_string())?;
        let mut options = CopybookOptions::default();
        for (name, value) in self
            .options
            .iter()
            .filter_map(|option| option.split_once('='))
        {
            options
                .set(name, value)
                .map_err(|error| error.to_string())?;
        }
        let views: Result<Vec<View>, _> = self.views.iter().map(|view| view.parse()).collect();
        let views = views.map_err(|error| error.to_string())?;
        let charset = if self.ebcdic {
            Charset::IBM037
        } else {
            Charset::UTF8
        };
        let nulls: Vec<String> = self.nulls.iter().map(|&null| null.to_owned()).collect();
        let plan = Plan::new(
            &copybook,
            &options,
            &views,
            charset,
            self.fixed_length,
            &nulls,
        );
        plan.map(Arc::new).map_err(|errors| errors[0].to_string())
    }

    /// The field as JSON, or `absent`.
    pub fn get_as(
        self,
        path: &str,
        form: Form,
        record: impl AsRef<[u8]>,
    ) -> Result<String, String> {
        let (record, mut tree) = (record.as_ref(), Tree::new());
        let mut fields = self.plan()?.fields(&[]);
        let field = fields
            .bind(&path.parse().unwrap(), form, &mut tree)
            .map_err(|error| error.to_string())?;
        fields.start(record, &mut tree).unwrap();
        let node = fields
            .check(record, &mut tree)
            .and_then(|()| fields.get(field, record, &mut tree));
        let mut json = Vec::new();
        match node.map_err(|bad| bad.to_string())? {
            Some(node) => {
                tree.write_json(node, &mut json);
                // Every test of a group also tests the short cut.
                if matches!(tree.kind(node), Kind::List | Kind::Object) {
                    let direct = fields.json(field, record, &mut tree);
                    assert_eq!(direct, Some(&json[..]).filter(|it| !it.contains(&b'\\')));
                }
            }
            None => json.extend(b"absent"),
        }
        Ok(String::from_utf8(json).unwrap())
    }

    /// An error comes back as its text, after `error: `.
    pub fn get(self, path: &str, record: impl AsRef<[u8]>) -> String {
        self.get_as(path, Form::Typed, record)
            .unwrap_or_else(|error| format!("error: {error}"))
    }
}

#[track_caller]
pub fn assert_fails(outcome: String, cause: &str) {
    assert!(
        outcome.starts_with("error: ") && outcome.contains(cause),
        "no {cause:?} in {outcome}"
    );
}
