//! Field values with the repetition and the variety of business data, so that codecs work as hard.

use std::fmt::{self, Display};

use fastrand::Rng;
use jiff::Timestamp;

/// As many as the case with the most topics has.
const BRANCHES: u32 = 50;
const ACCOUNTS: u32 = 1_000_000;
const NEW_YEAR_2026: i64 = 1_767_225_600_000;

const CURRENCIES: &[&str] = &["EUR", "EUR", "EUR", "USD", "USD", "GBP", "CHF", "JPY"];
const CITIES: &[&str] = &[
    "Aberdeen",
    "Bergen",
    "Cork",
    "Dresden",
    "Eindhoven",
    "Florence",
    "Gdansk",
    "Haarlem",
    "Innsbruck",
    "Jena",
    "Kaunas",
    "Lyon",
    "Maribor",
    "Nantes",
    "Oporto",
    "Poznan",
];
const WORDS: &[&str] = &[
    "invoice",
    "refund",
    "monthly",
    "rent",
    "salary",
    "order",
    "transfer",
    "card",
    "fee",
    "insurance",
    "premium",
    "deposit",
    "for",
    "the",
    "of",
    "and",
    "quarter",
    "balance",
    "goods",
    "services",
    "delivery",
    "contract",
    "customer",
    "reference",
    "tax",
    "interest",
    "loan",
    "instalment",
    "travel",
    "fuel",
    "office",
    "supplies",
    "repair",
    "annual",
    "subscription",
    "credit",
    "advance",
    "final",
    "partial",
    "settlement",
];

/// An amount with two decimals.
#[derive(Clone, Copy)]
pub struct Cents(pub i64);

impl Display for Cents {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (sign, cents) = (if self.0 < 0 { "-" } else { "" }, self.0.abs());
        write!(formatter, "{sign}{}.{:02}", cents / 100, cents % 100)
    }
}

pub struct Values {
    pub random: Rng,
    /// Of the current record, from 1.
    pub number: u64,
    /// The sum of all amounts so far.
    pub total: Cents,
    /// The records made faulty on purpose.
    pub faults: u64,
    clock: i64,
}

impl Values {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
            number: 0,
            total: Cents(0),
            faults: 0,
            clock: NEW_YEAR_2026,
        }
    }

    /// Ten characters.
    pub fn account(&mut self) -> String {
        format!("AC{:08}", self.random.u32(..ACCOUNTS) * 97)
    }

    pub fn amount(&mut self) -> Cents {
        let digits = self.random.u32(3..8);
        let size = self.random.i64(1..10_i64.pow(digits));
        let cents = if self.random.u8(..6) == 0 {
            -size
        } else {
            size
        };
        self.total.0 += cents;
        Cents(cents)
    }

    pub fn currency(&mut self) -> &'static str {
        self.pick(CURRENCIES)
    }

    pub fn city(&mut self) -> &'static str {
        self.pick(CITIES)
    }

    pub fn branch(&mut self) -> u32 {
        self.random.u32(..BRANCHES)
    }

    /// Never earlier than the one before.
    pub fn time(&mut self) -> Timestamp {
        self.clock += self.random.i64(0..20);
        Timestamp::from_millisecond(self.clock).unwrap()
    }

    /// Words and reference numbers, of about this length and no longer.
    pub fn text(&mut self, length: usize) -> String {
        let mut text = String::with_capacity(length + 16);
        while text.len() < length {
            if self.random.u8(..5) == 0 {
                text.push_str(itoa::Buffer::new().format(self.random.u32(..1_000_000)));
            } else {
                text.push_str(self.pick(WORDS));
            }
            text.push(' ');
        }
        text.truncate(length);
        text.truncate(text.trim_end().len());
        text
    }

    pub fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }
}
