//! Finds, before any record is read, where no value of a shape can fit a schema.

use std::collections::HashMap;

use super::plan::{Plan, Record, Scalar, Type, TypeId};
use super::temporal::Temporal;
use super::union::Class;
use crate::input::fields::{Member, Shape};
use crate::message::serializer::misfit::{Misfit, child_path};

pub fn misfits(plan: &Plan, shape: &Shape) -> Vec<Misfit> {
    let checked = HashMap::new();
    Check { plan, checked }.value(shape, plan.root, "")
}

struct Check<'a> {
    plan: &'a Plan,
    /// Each branch is checked once for each shape, or nested unions would take exponential time.
    checked: HashMap<(*const Shape, TypeId), Vec<Misfit>>,
}

impl Check<'_> {
    fn value(&mut self, shape: &Shape, id: TypeId, path: &str) -> Vec<Misfit> {
        let target = &self.plan.types[id];
        let fits = match (shape, target) {
            (Shape::Any, _) | (Shape::Cell, Type::Scalar(Scalar::Null)) => true,
            (Shape::List(element), &Type::Array(items)) => {
                return self.value(element, items, &format!("{path}[]"));
            }
            (Shape::Object(members), Type::Record(record)) => {
                return self.record(members, record, path);
            }
            (Shape::Object(members), &Type::Map(values)) => {
                let check =
                    |it: &Member| self.value(&it.shape, values, &child_path(path, &it.name));
                return members.iter().flat_map(check).collect();
            }
            (_, Type::Union(union)) => {
                // Null fits anything that may be null, which would hide every fault.
                let is_null =
                    |id: TypeId| matches!(self.plan.types[id], Type::Scalar(Scalar::Null));
                let branches = union.branches.iter().filter(|&&branch| !is_null(branch));
                let branches: Vec<TypeId> = branches.copied().collect();
                let results = branches.into_iter().map(|it| self.branch(shape, it, path));
                let is_of_another_kind =
                    |faults: &Vec<Misfit>| faults.iter().any(|fault| fault.path() == path);
                match results.min_by_key(|faults| (is_of_another_kind(faults), faults.len())) {
                    Some(fewest) => return fewest,
                    None => *shape == Shape::Cell,
                }
            }
            // A picture of 9(6) holds YYMMDD or HHMMSS, which would pass as a count.
            (Shape::Number { .. }, Type::Scalar(Scalar::Temporal(temporal))) => {
                !matches!(temporal, Temporal::Date | Temporal::Time(_))
            }
            _ => class_of(shape).rank(target).is_some(),
        };
        if fits {
            return Vec::new();
        }
        let function = match (shape, target) {
            (Shape::Number { .. }, Type::Scalar(Scalar::Temporal(_))) => Some("Date.parse"),
            (Shape::Cell | Shape::Text, _) => Some("JSON.parse"),
            (Shape::List(_) | Shape::Object(_), Type::Scalar(Scalar::String)) => {
                Some("JSON.stringify")
            }
            _ => None,
        };
        vec![Misfit::wrong_type(
            path,
            shape,
            &self.plan.describe(id),
            function,
        )]
    }

    fn branch(&mut self, shape: &Shape, id: TypeId, path: &str) -> Vec<Misfit> {
        let key = (std::ptr::from_ref(shape), id);
        if let Some(known) = self.checked.get(&key) {
            return known.clone();
        }
        let faults = self.value(shape, id, path);
        self.checked.insert(key, faults.clone());
        faults
    }

    fn record(&mut self, members: &[Member], record: &Record, path: &str) -> Vec<Misfit> {
        let mut faults = Vec::new();
        let mut sources: Vec<Option<&Member>> = vec![None; record.fields.len()];
        for member in members {
            let path = child_path(path, &member.name);
            let Some(position) = record.names.find_in_any_case(&member.name) else {
                // A view that is never chosen need not be in the schema.
                if !member.optional {
                    faults.push(Misfit::unknown(&path));
                }
                continue;
            };
            match sources[position].replace(member) {
                Some(other) if !other.optional && !member.optional => {
                    faults.push(Misfit::repeated(&path, &other.name));
                }
                _ => {
                    faults.extend(self.value(&member.shape, record.fields[position].type_id, &path))
                }
            }
        }
        for (field, source) in record.fields.iter().zip(sources) {
            if source.is_none() && field.when_absent.is_none() {
                faults.push(Misfit::missing(&child_path(path, &field.name)));
            }
        }
        faults
    }
}

fn class_of(shape: &Shape) -> Class {
    match shape {
        Shape::Any | Shape::Cell | Shape::Text => Class::Text,
        Shape::Bytes => Class::Bytes,
        Shape::Number { .. } | Shape::Float { .. } => Class::Integer,
        Shape::Instant => Class::Instant,
        Shape::List(_) => Class::List,
        Shape::Object(_) => Class::Object,
    }
}
