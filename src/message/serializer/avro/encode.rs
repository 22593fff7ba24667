//! Walks a tree and a plan together. Nothing is allocated once the buffers have grown.

use std::collections::HashMap;
use std::sync::Arc;

use super::plan::{Field, Plan, Record, Scalar, Type, TypeId};
use super::scalar::{Input, Latitude, mismatch, write_scalar};
use super::union::{Branch, Class, Union};
use super::wire::{end_blocks, start_block, write_bytes, write_short_bytes, write_size};
use crate::input::fields::{BadRecord, Children, Kind, NodeId, Tree};
use crate::message::serializer::decimal::{EMPTY, Reason, is_plain_number};

const UNKNOWN_FIELD: Reason =
    "the schema has no such field; choose or rename the fields to send with -FLD";
const REPEATED_FIELD: Reason = "another field of the input fills the same field of the schema";
const MISSING_FIELD: Reason = "the field is missing, and the schema has no valid default for it";
const EMPTY_CELL: Reason = "the cell is empty, and the type does not allow null";

/// It remembers where interned names led, so it serves one tree only.
pub struct Encoder {
    plan: Arc<Plan>,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    /// By interned name: the record that it was last looked up in, and the field's position.
    positions: Vec<Option<(TypeId, usize)>>,
    /// A stack of members that wait for their turn, for each record that is out of order.
    waiting: Vec<Option<NodeId>>,
    /// The branch settled on for a list or an object. Without this, trying the branches of
    /// nested unions would take exponential time.
    choices: HashMap<(NodeId, TypeId, Latitude), (Branch, Latitude)>,
    /// Of the last failure. Most are branches that were only tried, so no message is built yet.
    cause: (Reason, TypeId),
    /// Where the last failure lies, from the inside out.
    path: Vec<Step>,
}

enum Step {
    Member(NodeId),
    Absent {
        record: TypeId,
        position: usize,
    },
    Element(usize),
    /// Its key is data, which no message may show.
    MapEntry,
}

/// The details are in [`Scratch`].
struct Failed;

type Outcome = Result<(), Failed>;

impl Encoder {
    pub fn new(plan: Arc<Plan>) -> Self {
        let scratch = Scratch::default();
        Self { plan, scratch }
    }

    pub fn write(&mut self, tree: &Tree, node: NodeId, out: &mut Vec<u8>) -> Result<(), BadRecord> {
        let (plan, scratch) = (&*self.plan, &mut self.scratch);
        scratch.waiting.clear();
        if !scratch.choices.is_empty() {
            scratch.choices.clear();
        }
        let start = out.len();
        let mut walk = Walk {
            plan,
            tree,
            scratch,
            out,
        };
        if let Err(Failed) = walk.value(node, plan.root, Latitude::Nearest) {
            return Err(walk.explain());
        }
        // Confluent's serializers leave out the length where the whole schema is `bytes`,
        // whatever its logical type.
        if let Type::Scalar(
            Scalar::Bytes
            | Scalar::MisplacedDecimal(None)
            | Scalar::BigDecimal
            | Scalar::Decimal {
                fixed_size: None, ..
            },
        ) = plan.types[plan.root]
        {
            let continued = out[start..].iter().take_while(|&&byte| byte >= 0x80);
            out.drain(start..=start + continued.count());
        }
        Ok(())
    }
}

struct Walk<'a> {
    plan: &'a Plan,
    tree: &'a Tree,
    scratch: &'a mut Scratch,
    out: &'a mut Vec<u8>,
}

impl Walk<'_> {
    #[inline(always)]
    fn value(&mut self, node: NodeId, id: TypeId, latitude: Latitude) -> Outcome {
        let is_text = matches!(self.tree.kind(node), Kind::Text | Kind::Cell);
        match &self.plan.types[id] {
            Type::Scalar(Scalar::String) if is_text => {}
            Type::Scalar(scalar) => return self.scalar(scalar, node, id, latitude),
            Type::Union(union) if is_text && let Some(index) = union.sole_string => {
                write_size(index, self.out);
            }
            _ => return self.compound(node, id, latitude),
        }
        // Strings are most of all values, and need no look at their text.
        match self.tree.short_text(node) {
            Some(text) => write_short_bytes(text, self.out),
            None => write_bytes(
                self.tree.scalar_text(node).unwrap_or_default().as_bytes(),
                self.out,
            ),
        }
        Ok(())
    }

    #[inline(never)]
    fn scalar(&mut self, scalar: &Scalar, node: NodeId, id: TypeId, latitude: Latitude) -> Outcome {
        let input = Input::new(self.tree, node);
        let outcome = write_scalar(scalar, input, self.tree, latitude, self.out);
        outcome.map_err(|reason| self.refuse(Input::new(self.tree, node), reason, id))
    }

    #[inline(never)]
    fn compound(&mut self, node: NodeId, id: TypeId, latitude: Latitude) -> Outcome {
        match (&self.plan.types[id], self.tree.kind(node)) {
            (Type::Record(record), Kind::Object) => self.record(node, id, record, latitude),
            _ => self.input(Input::new(self.tree, node), id, latitude),
        }
    }

    #[inline(never)]
    fn input(&mut self, input: Input, id: TypeId, latitude: Latitude) -> Outcome {
        match (&self.plan.types[id], input.class) {
            (Type::Scalar(scalar), _) => write_scalar(scalar, input, self.tree, latitude, self.out)
                .map_err(|reason| self.refuse(input, reason, id)),
            (Type::Union(union), _) => self.union(input, id, union, latitude),
            (Type::Record(record), Class::Object) => self.record(input.node, id, record, latitude),
            (&Type::Array(items), Class::List) => self.array(input.node, items, latitude),
            (&Type::Map(values), Class::Object) => self.map(input.node, values, latitude),
            _ => Err(self.refuse(input, mismatch(input.class), id)),
        }
    }

    #[inline(never)]
    fn array(&mut self, list: NodeId, items: TypeId, latitude: Latitude) -> Outcome {
        let elements = self.tree.children(list);
        start_block(elements.len(), self.out);
        for (index, element) in elements.enumerate() {
            let outcome = self.value(element, items, latitude);
            outcome.map_err(|Failed| self.within(Step::Element(index)))?;
        }
        end_blocks(self.out);
        Ok(())
    }

    #[inline(never)]
    fn map(&mut self, object: NodeId, values: TypeId, latitude: Latitude) -> Outcome {
        let entries = self.tree.children(object);
        start_block(entries.len(), self.out);
        for entry in entries {
            write_bytes(self.tree.name(entry).as_bytes(), self.out);
            let outcome = self.value(entry, values, latitude);
            outcome.map_err(|Failed| self.within(Step::MapEntry))?;
        }
        end_blocks(self.out);
        Ok(())
    }

    /// Members are written as they come, for as long as they come in the schema's order.
    #[inline(never)]
    fn record(
        &mut self,
        object: NodeId,
        id: TypeId,
        record: &Record,
        latitude: Latitude,
    ) -> Outcome {
        let mut members = self.tree.children(object);
        for (position, field) in record.fields.iter().enumerate() {
            let rest = members.clone();
            match members.next() {
                Some(member) if self.position(member, id, record, position)? == position => {
                    self.member(member, field, latitude)?;
                }
                Some(_) => return self.reordered(rest, id, record, position, latitude),
                None => self.absent(id, record, position)?,
            }
        }
        match members.len() {
            0 => Ok(()),
            _ => self.reordered(members, id, record, record.fields.len(), latitude),
        }
    }

    #[inline(never)]
    fn reordered(
        &mut self,
        members: Children,
        id: TypeId,
        record: &Record,
        written: usize,
        latitude: Latitude,
    ) -> Outcome {
        let base = self.scratch.waiting.len();
        self.scratch
            .waiting
            .resize(base + record.fields.len(), None);
        let mut likely = written;
        for member in members {
            let position = self.position(member, id, record, likely)?;
            let earlier = self.scratch.waiting[base + position].replace(member);
            if position < written || earlier.is_some() {
                return Err(self.fail_at(Step::Member(member), REPEATED_FIELD, id));
            }
            likely = position + 1;
        }
        for (position, field) in record.fields.iter().enumerate().skip(written) {
            match self.scratch.waiting[base + position] {
                Some(member) => self.member(member, field, latitude)?,
                None => self.absent(id, record, position)?,
            }
        }
        self.scratch.waiting.truncate(base);
        Ok(())
    }

    /// Interned names come from a header, a copybook or `-FLD`, and match in any letter case.
    #[inline(always)]
    fn position(
        &mut self,
        member: NodeId,
        id: TypeId,
        record: &Record,
        likely: usize,
    ) -> Result<usize, Failed> {
        let found = match self.tree.name_of(member).interned_index() {
            Some(index) => match self.scratch.positions.get(index) {
                Some(&Some((known, position))) if known == id => Some(position),
                _ => self.remember(index, id, record, member),
            },
            None => match record.fields.get(likely) {
                Some(field) if self.tree.has_name(member, &field.name) => Some(likely),
                _ => self.look_up(member, record),
            },
        };
        found.ok_or_else(|| self.fail_at(Step::Member(member), UNKNOWN_FIELD, id))
    }

    #[inline(never)]
    fn look_up(&self, member: NodeId, record: &Record) -> Option<usize> {
        record.names.find(self.tree.name(member))
    }

    #[cold]
    fn remember(
        &mut self,
        index: usize,
        id: TypeId,
        record: &Record,
        member: NodeId,
    ) -> Option<usize> {
        let position = record.names.find_in_any_case(self.tree.name(member))?;
        let positions = &mut self.scratch.positions;
        positions.resize(positions.len().max(index + 1), None);
        positions[index] = Some((id, position));
        Some(position)
    }

    #[inline(always)]
    fn member(&mut self, member: NodeId, field: &Field, latitude: Latitude) -> Outcome {
        let outcome = self.value(member, field.type_id, latitude);
        outcome.map_err(|Failed| self.within(Step::Member(member)))
    }

    #[inline]
    fn absent(&mut self, id: TypeId, record: &Record, position: usize) -> Outcome {
        let field = &record.fields[position];
        let Some(bytes) = &field.when_absent else {
            let record = id;
            let step = Step::Absent { record, position };
            return Err(self.fail_at(step, MISSING_FIELD, field.type_id));
        };
        self.out.extend_from_slice(bytes);
        Ok(())
    }

    #[inline]
    fn union(
        &mut self,
        mut input: Input,
        id: TypeId,
        union: &Union,
        latitude: Latitude,
    ) -> Outcome {
        if input.class == Class::Text && self.tree.is_cell(input.node) {
            if union.empty_cell_is_null && input.text.is_empty() {
                input.class = Class::Null;
            } else if union.cell_may_be_number && is_plain_number(input.text) {
                input.class = Class::Integer;
            }
        }
        if input.class == Class::Integer && input.text.bytes().any(|byte| b".eE".contains(&byte)) {
            input.class = Class::Fraction;
        }
        match union.candidates(input.class) {
            [] => Err(self.refuse(input, mismatch(input.class), id)),
            &[only] => self.branch(input, only, latitude),
            several => self.choose(input, id, several, latitude),
        }
    }

    #[inline]
    fn branch(&mut self, input: Input, branch: Branch, latitude: Latitude) -> Outcome {
        write_size(branch.index, self.out);
        self.input(input, branch.type_id, latitude)
    }

    /// Takes the first branch that needs the least latitude. If there is none, the failure is that
    /// of the branch that got furthest.
    fn choose(&mut self, input: Input, id: TypeId, branches: &[Branch], most: Latitude) -> Outcome {
        let is_container = matches!(input.class, Class::List | Class::Object);
        let key = is_container.then_some((input.node, id, most));
        if let Some(&(branch, latitude)) = key.and_then(|key| self.scratch.choices.get(&key)) {
            return self.branch(input, branch, latitude);
        }
        let (start, waiting) = (self.out.len(), self.scratch.waiting.len());
        let mut furthest = (0, branches[0]);
        let latitudes = [Latitude::Natural, Latitude::Lossless, Latitude::Nearest];
        for latitude in latitudes.into_iter().filter(|&latitude| latitude <= most) {
            for &branch in branches {
                if self.branch(input, branch, latitude).is_ok() {
                    self.scratch
                        .choices
                        .extend(key.zip(Some((branch, latitude))));
                    return Ok(());
                }
                if latitude == most && self.out.len() > furthest.0 {
                    furthest = (self.out.len(), branch);
                }
                self.out.truncate(start);
                self.scratch.waiting.truncate(waiting);
            }
        }
        self.scratch
            .choices
            .extend(key.zip(Some((furthest.1, most))));
        self.branch(input, furthest.1, most)
    }

    #[cold]
    fn refuse(&mut self, input: Input, reason: Reason, id: TypeId) -> Failed {
        let reason = match input.text {
            "" if self.tree.is_cell(input.node) => EMPTY_CELL,
            _ if reason == EMPTY => "the text is blank",
            _ => reason,
        };
        self.scratch.cause = (reason, id);
        self.scratch.path.clear();
        Failed
    }

    #[cold]
    fn fail_at(&mut self, step: Step, reason: Reason, id: TypeId) -> Failed {
        self.scratch.cause = (reason, id);
        self.scratch.path.clear();
        self.within(step)
    }

    #[cold]
    fn within(&mut self, step: Step) -> Failed {
        self.scratch.path.push(step);
        Failed
    }

    #[cold]
    fn explain(&self) -> BadRecord {
        let (reason, id) = self.scratch.cause;
        let fault = BadRecord::new(format!("as Avro {}: {reason}", self.plan.describe(id)));
        let steps = self.scratch.path.iter();
        steps.fold(fault, |fault, step| match *step {
            Step::Member(member) => fault.within(self.tree.name(member)),
            Step::Absent { record, position } => match &self.plan.types[record] {
                Type::Record(record) => fault.within(&record.fields[position].name),
                _ => fault,
            },
            Step::Element(index) => fault.within(&format!("[{index}]")),
            Step::MapEntry => fault.within("*"),
        })
    }
}
