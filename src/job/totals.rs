//! Control totals: counts and exact sums, against a number or a field of a header or trailer.

use bigdecimal::BigDecimal;

use super::failure::Failure;
use crate::config::{Amount, ControlTotal, Expected, Measure};
use crate::input::fields::{BadRecord, BindError, Decoder, Field, Form, Record, Value};
use crate::message::serializer::parse_decimal;
use crate::message::write_number;

/// An i128 holds the sum of more numbers of this many digits than any file has.
const QUICK_DIGITS: usize = 18;

/// Amounts with the same number of decimals are added as integers.
#[derive(Clone, Default)]
struct Sum {
    by_scale: [i128; QUICK_DIGITS + 1],
    others: BigDecimal,
}

impl Sum {
    fn add(&mut self, text: &str) -> Result<(), &'static str> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let digits = whole.strip_prefix('-').unwrap_or(whole);
        let all = digits.bytes().chain(fraction.bytes());
        if digits.is_empty()
            || digits.len() + fraction.len() > QUICK_DIGITS
            || !all.clone().all(|byte| byte.is_ascii_digit())
        {
            self.others += parse_decimal(text)?;
            return Ok(());
        }
        let amount = i128::from(all.fold(0, |amount, digit| amount * 10 + u64::from(digit - b'0')));
        self.by_scale[fraction.len()] += if digits.len() < whole.len() {
            -amount
        } else {
            amount
        };
        Ok(())
    }

    fn total(&self) -> BigDecimal {
        let parts = self
            .by_scale
            .iter()
            .enumerate()
            .filter(|(_, amount)| **amount != 0);
        parts.fold(self.others.clone(), |total, (scale, &amount)| {
            total + BigDecimal::new(amount.into(), scale as i64)
        })
    }
}

/// What one block adds to each control total.
#[derive(Default)]
pub struct Subtotals(Vec<Subtotal>);

#[derive(Clone, Default)]
struct Subtotal {
    sum: Sum,
    /// The totals that omitted records state. Two are enough to show that there are too many.
    stated: Vec<BigDecimal>,
}

impl Subtotals {
    fn of(&mut self, total: usize) -> &mut Subtotal {
        if self.0.len() <= total {
            self.0.resize(total + 1, Subtotal::default());
        }
        &mut self.0[total]
    }
}

/// The fields that the totals read.
pub struct TotalFields {
    summed: Vec<AmountField>,
    stated: Vec<AmountField>,
}

struct AmountField {
    /// The index of its total.
    total: usize,
    field: Field,
    amount: Amount,
    parsed: String,
}

impl AmountField {
    /// The amount with a decimal point, or `None` if it is absent, null or blank.
    #[inline]
    fn read<'a>(&'a mut self, record: &'a mut Record) -> Result<Option<&'a str>, BadRecord> {
        let node = match record.get(self.field)? {
            Some(node) => node,
            None if self.amount.is_required => record.require(self.field)?,
            None => return Ok(None),
        };
        let text = match record.tree().value(node) {
            Value::Null => return Ok(None),
            Value::Number(text) => return Ok(Some(text)),
            Value::Text(text) => text.trim_matches(' '),
            _ => return Err(self.fault("it is no number")),
        };
        match self.amount.decimal_mark {
            _ if text.is_empty() => Ok(None),
            None => Ok(Some(text)),
            Some(mark) => {
                self.parsed.clear();
                match write_number(text, mark, &mut self.parsed) {
                    Some(()) => Ok(Some(&self.parsed)),
                    None => Err(self.fault("it is no number with that decimal mark")),
                }
            }
        }
    }

    #[cold]
    fn fault(&self, reason: &str) -> BadRecord {
        let path = &self.amount.path;
        let fix = match self.amount.decimal_mark {
            Some(_) => String::new(),
            None => format!(
                "; for a decimal comma write sum(Number.parse({path}, \",\")), and for a point \
                 with grouped digits or a trailing sign, sum(Number.parse({path}))"
            ),
        };
        BadRecord::new(format!("-CHECK cannot add it: {reason}{fix}")).in_field(path.name())
    }
}

impl TotalFields {
    pub fn bind(totals: &[ControlTotal], decoder: &mut Decoder) -> Result<Self, Vec<BindError>> {
        let (mut summed, mut stated, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        let mut bind = |total, amount: &Amount, list: &mut Vec<_>| match decoder
            .bind(&amount.path, Form::Typed)
        {
            Ok(field) => list.push(AmountField {
                total,
                field,
                amount: amount.clone(),
                parsed: String::new(),
            }),
            Err(error) => errors.push(error),
        };
        for (index, total) in totals.iter().enumerate() {
            if let Measure::Sum(amount) = &total.measure {
                bind(index, amount, &mut summed);
            }
            if let Expected::Field(amount) = &total.expected {
                bind(index, amount, &mut stated);
            }
        }
        if errors.is_empty() {
            Ok(Self { summed, stated })
        } else {
            Err(errors)
        }
    }

    pub fn is_empty(&self) -> bool {
        self.summed.is_empty() && self.stated.is_empty()
    }

    pub fn has_sums(&self) -> bool {
        !self.summed.is_empty()
    }

    /// An amount that is null or blank adds nothing. One that is no number is a bad record.
    #[inline]
    pub fn see(&mut self, record: &mut Record, subtotals: &mut Subtotals) -> Result<(), BadRecord> {
        let mut outcome = Ok(());
        for field in &mut self.summed {
            let sum = &mut subtotals.of(field.total).sum;
            let added = field
                .read(record)
                .map(|text| text.map_or(Ok(()), |text| sum.add(text)));
            outcome = outcome.and(added.and_then(|added| added.map_err(|why| field.fault(why))));
        }
        outcome
    }

    /// Omitted records in which the field is no number, such as a header beside the trailer, state nothing.
    pub fn see_omitted(&mut self, record: &mut Record, subtotals: &mut Subtotals) {
        for field in &mut self.stated {
            let stated = &mut subtotals.of(field.total).stated;
            if stated.len() < 2
                && let Ok(Some(text)) = field.read(record)
            {
                stated.extend(parse_decimal(text));
            }
        }
    }
}

/// Adds up the blocks of one step, and judges each total where its file or the step ends.
pub struct Totals<'a> {
    running: Vec<Running<'a>>,
}

struct Running<'a> {
    total: &'a ControlTotal,
    records: u64,
    sum: BigDecimal,
    stated: Vec<BigDecimal>,
}

impl<'a> Totals<'a> {
    pub fn new(totals: &'a [ControlTotal]) -> Self {
        let start = |total| Running {
            total,
            records: 0,
            sum: BigDecimal::default(),
            stated: Vec::new(),
        };
        Self {
            running: totals.iter().map(start).collect(),
        }
    }

    /// `records` were delivered or rejected.
    pub fn add(&mut self, records: u64, subtotals: &Subtotals) {
        self.running
            .iter_mut()
            .for_each(|running| running.records += records);
        for (running, subtotal) in self.running.iter_mut().zip(&subtotals.0) {
            running.sum += subtotal.sum.total();
            running.stated.extend(subtotal.stated.iter().cloned());
            running.stated.truncate(2);
        }
    }

    pub fn end_file(&mut self, file: &str) -> Result<(), Failure> {
        let of_file = self
            .running
            .iter_mut()
            .filter(|running| matches!(running.total.expected, Expected::Field(_)));
        verdict(of_file.filter_map(|running| {
            let fresh = Running {
                total: running.total,
                records: 0,
                sum: BigDecimal::default(),
                stated: Vec::new(),
            };
            let running = std::mem::replace(running, fresh);
            let problem = match running.stated.as_slice() {
                [stated] => running.mismatch(stated)?,
                [] => "is missing: no record that -OMIT matches holds a number in that field"
                    .to_owned(),
                _ => "is repeated: several records that -OMIT matches hold a number in that field; pass \
                      over a header with -SKIP 1 instead of -OMIT, or with a copybook give the trailer a view, as in -VIEW 'TRAILER WHEN $TYPE=T'"
                    .to_owned(),
            };
            Some(format!(
                "{file}: the control total {} {problem}",
                running.total.text
            ))
        }))
    }

    pub fn end_step(&self) -> Result<(), Failure> {
        verdict(
            self.running
                .iter()
                .filter_map(|running| match &running.total.expected {
                    Expected::Number(expected) => Some(format!(
                        "the control total {} {}",
                        running.total.text,
                        running.mismatch(expected)?
                    )),
                    Expected::Field(_) => None,
                }),
        )
    }
}

impl Running<'_> {
    fn mismatch(&self, expected: &BigDecimal) -> Option<String> {
        let found = match self.total.measure {
            Measure::Count { plus } => BigDecimal::from(self.records) + BigDecimal::from(plus),
            Measure::Sum(_) => self.sum.clone(),
        };
        let (found_text, expected_text) = (found.to_plain_string(), expected.to_plain_string());
        (found != *expected).then(|| {
            format!(
                "does not match: the records give {found_text}, and {expected_text} is expected"
            )
        })
    }
}

fn verdict(problems: impl Iterator<Item = String>) -> Result<(), Failure> {
    let problems: Vec<_> = problems.collect();
    match problems.is_empty() {
        true => Ok(()),
        false => Err(Failure::bad_data(problems.join("\n"))
            .fix("ask the file's owner whether it is complete")),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::properties(200))]

        #[test]
        fn a_sum_is_exact(amounts in prop::collection::vec("-?[0-9]{1,24}(\\.[0-9]{1,20})?", 0..30)) {
            let mut sum = Sum::default();
            for amount in &amounts {
                sum.add(amount).unwrap();
            }
            let expected: BigDecimal = amounts.iter().map(|amount| amount.parse::<BigDecimal>().unwrap()).sum();
            prop_assert_eq!(sum.total(), expected);
        }
    }
}
