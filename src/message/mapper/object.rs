//! A value that is built from chosen, renamed or converted fields (`-FLD`).

use super::binder::Binder;
use crate::input::fields::{BadRecord, BindError, Field, FieldPath, Form, Member, Name, NodeId};
use crate::input::fields::{NameIndex, PathStep, Record, Shape, Value};
use crate::message::FieldRule;
use crate::message::expression::{Blank, BoundExpression, Surroundings};

enum Source {
    Named(Name, BoundExpression),
    /// The members of the whole record, except these.
    Rest(Field, NameIndex),
}

pub struct BoundObject {
    sources: Vec<Source>,
    pub shape: Shape,
}

/// The members that the rules replace, pass on or convert. CSV and copybooks forgive case and
/// hyphens: `ACCT-NAME=hidden` must not let `ACCT_NAME` through.
fn members_taken<'a>(rules: &'a [FieldRule], members: Option<&'a [Member]>) -> Vec<&'a str> {
    let paths = rules.iter().filter_map(|rule| match rule {
        FieldRule::Named { value, .. } => value.source(),
        FieldRule::Rest => None,
    });
    let named = rules.iter().filter_map(|rule| match rule {
        FieldRule::Named { name, .. } => Some(name.as_str()),
        FieldRule::Rest => None,
    });
    let Some(members) = members else {
        let is_member = |path: &&FieldPath| matches!(path.steps(), [PathStep::Member(_)]);
        return named
            .chain(paths.filter(is_member).map(FieldPath::name))
            .collect();
    };
    let loosely = |name: &str| name.trim().to_lowercase().replace('-', "_");
    let exact: NameIndex = members.iter().map(|it| &it.name).collect();
    let loose: NameIndex = members.iter().map(|it| loosely(&it.name)).collect();
    let position = |name| exact.find(name).or_else(|| loose.find(&loosely(name)));
    let positions = named.chain(paths.map(FieldPath::name)).filter_map(position);
    positions.map(|at| members[at].name.as_str()).collect()
}

/// Gives the source, and its members if they are known before any record.
fn bind_rest(rules: &[FieldRule], binder: &mut Binder) -> Option<(Source, Option<Vec<Member>>)> {
    let whole = binder.decoder.bind(&FieldPath::whole(), Form::Typed);
    let whole = binder.keep(whole)?;
    let mut members = match binder.decoder.shape(whole) {
        Shape::Object(members) => Some(members),
        Shape::Any => None,
        _ => {
            let error = BindError::new("text has no named fields for * to stand for");
            binder.fault(error.fix("add -FMT csv, -FMT json or -CPY").about("*"));
            return None;
        }
    };
    let taken = NameIndex::from_iter(members_taken(rules, members.as_deref()));
    if let Some(members) = &mut members {
        members.retain(|member| taken.find(&member.name).is_none());
    }
    Some((Source::Rest(whole, taken), members))
}

impl BoundObject {
    pub fn bind(rules: &[FieldRule], binder: &mut Binder) -> Option<Self> {
        let mut sources = Vec::new();
        let (mut members, mut knows_members) = (Vec::new(), true);
        let mut seen = std::collections::HashSet::new();
        for rule in rules {
            let label = match rule {
                FieldRule::Named { name, .. } => format!("{name}="),
                FieldRule::Rest => "*".to_owned(),
            };
            if !seen.insert(label.clone()) {
                let error = BindError::new(format!("-FLD {label} stands twice"));
                binder.fault(error.fix("give each field its own name").about(label));
            } else if let FieldRule::Named { name, value } = rule {
                let Some(value) = binder.expression(value, Form::Typed, Blank::CellIsNull) else {
                    continue;
                };
                members.push(Member {
                    name: name.clone(),
                    shape: value.shape().clone(),
                    optional: false,
                });
                sources.push(Source::Named(binder.decoder.tree_mut().intern(name), value));
            } else if let Some((source, rest)) = bind_rest(rules, binder) {
                knows_members = rest.is_some();
                members.extend(rest.unwrap_or_default());
                sources.push(source);
            }
        }
        let shape = if knows_members {
            Shape::Object(members)
        } else {
            Shape::Any
        };
        (sources.len() == rules.len()).then_some(Self { sources, shape })
    }

    pub fn evaluate(
        &mut self,
        record: &mut Record,
        around: &Surroundings,
    ) -> Result<NodeId, BadRecord> {
        let object = record.tree_mut().object();
        for source in &mut self.sources {
            match source {
                Source::Named(name, value) => {
                    let node = value.evaluate(record, around)?;
                    let tree = record.tree_mut();
                    let member = tree.share(node);
                    tree.insert(object, *name, member);
                }
                Source::Rest(whole, taken) => {
                    let whole = record.require(*whole)?;
                    let tree = record.tree_mut();
                    let mut next = match tree.value(whole) {
                        Value::Object(mut members) => members.next(),
                        other => {
                            let kind = other.kind();
                            return Err(BadRecord::new(format!(
                                "-FLD * needs an object, and the record is {kind}"
                            )));
                        }
                    };
                    while let Some(node) = next {
                        next = tree.next_sibling(node);
                        if taken.find(tree.name(node)).is_none() {
                            let member = tree.share(node);
                            tree.insert(object, tree.name_of(node), member);
                        }
                    }
                }
            }
        }
        Ok(object)
    }
}
