//! A value that is built from chosen, renamed or converted fields (`-FLD`).

use super::binder::Binder;
use crate::input::fields::{BadRecord, BindError, Field, FieldPath, Form, Member, Name, NodeId};
use crate::input::fields::{NameIndex, PathStep, Record, Shape, Value, bare_spelling};
use crate::message::FieldRule;
use crate::message::expression::{Blank, BoundExpression, Surroundings};

const MISSES: &str = "replaces nothing, and * would send the field of nearly that name";
const MISS_FIX: &str = "spell it as the input does, or give a new field another name; to hide a field \
                        inside a group, name the fields to send instead of *";

enum Source {
    Named(Name, BoundExpression),
    Rest(Rest),
}

/// The members of the whole record, except those that are taken.
struct Rest {
    whole: Field,
    taken: NameIndex,
    /// The names that [`replacing`] gives, in their bare spelling, if only records tell the members.
    replaced: NameIndex,
    spelling: String,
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

/// The names of the rules that put something of their own in place of a member, as a mask does.
fn replacing(rules: &[FieldRule]) -> impl Iterator<Item = &str> {
    rules.iter().filter_map(|rule| match rule {
        FieldRule::Named { name, value } if value.source().is_none() => Some(name.as_str()),
        _ => None,
    })
}

fn bare(name: &str) -> String {
    bare_spelling(name, &mut String::new()).to_owned()
}

/// The field that a name would lead into, if it were a path.
fn outermost(name: &str) -> String {
    bare(name.split(['.', '[']).next().unwrap_or_default())
}

/// Adds the names of these fields, and of those inside their groups and tables.
fn add_names(members: &[Member], names: &mut Vec<String>) {
    for member in members {
        names.push(bare(&member.name));
        let mut shape = &member.shape;
        while let Shape::List(entry) = shape {
            shape = entry;
        }
        if let Shape::Object(inner) = shape {
            add_names(inner, names);
        }
    }
}

/// A rule that misses its field lets `*` send what it was meant to hide.
fn refuse_misses(rules: &[FieldRule], replaced: &[Member], rest: &[Member], binder: &mut Binder) {
    let mut sent = Vec::new();
    add_names(rest, &mut sent);
    let sent = NameIndex::from_iter(sent);
    let replaced: NameIndex = replaced.iter().map(|it| bare(&it.name)).collect();
    for name in replacing(rules).filter(|name| replaced.find(&bare(name)).is_none()) {
        if sent.find(&outermost(name)).is_some() {
            let error = BindError::new(format!("-FLD {name}= {MISSES}"));
            binder.fault(error.fix(MISS_FIX).about(format!("{name}=")));
        }
    }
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
        let replaced = Vec::from_iter(members.extract_if(.., |it| taken.find(&it.name).is_some()));
        refuse_misses(rules, &replaced, members, binder);
    }
    let replaced = replacing(rules)
        .filter(|_| members.is_none())
        .map(outermost)
        .collect();
    Some((
        Source::Rest(Rest {
            whole,
            taken,
            replaced,
            spelling: String::new(),
        }),
        members,
    ))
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
                Source::Rest(Rest {
                    whole,
                    taken,
                    replaced,
                    spelling,
                }) => {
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
                        let name = tree.name(node);
                        if taken.find(name).is_some() {
                            continue;
                        }
                        if !replaced.is_empty()
                            && replaced.find(bare_spelling(name, spelling)).is_some()
                        {
                            let reason = format!("a -FLD {MISSES}; {MISS_FIX}");
                            return Err(BadRecord::new(reason).in_field(name));
                        }
                        let member = tree.share(node);
                        tree.insert(object, tree.name_of(node), member);
                    }
                }
            }
        }
        Ok(object)
    }
}
