//! EBCDIC records for the copybooks in `assets`.

use std::io::{self, Write};

use super::values::{Cents, Values};

/// Code page 037. All but the last of these characters are the same in every EBCDIC page.
pub fn ebcdic(letter: char) -> u8 {
    let from = |first: char, code: u8| code + (letter as u8 - first as u8);
    match letter {
        'a'..='i' => from('a', 0x81),
        'j'..='r' => from('j', 0x91),
        's'..='z' => from('s', 0xA2),
        'A'..='I' => from('A', 0xC1),
        'J'..='R' => from('J', 0xD1),
        'S'..='Z' => from('S', 0xE2),
        '0'..='9' => from('0', 0xF0),
        ' ' => 0x40,
        '.' => 0x4B,
        '-' => 0x60,
        ':' => 0x7A,
        'é' => 0x51,
        _ => unreachable!("the generators write no {letter:?}"),
    }
}

#[derive(Default)]
struct Record(Vec<u8>);

impl Record {
    fn text(&mut self, text: &str, length: usize) -> &mut Self {
        let end = self.0.len() + length;
        self.0.extend(text.chars().map(ebcdic));
        self.0.resize(end, ebcdic(' '));
        self
    }

    fn digits(&mut self, number: u64, length: usize) -> &mut Self {
        self.text(&format!("{number:0length$}"), length)
    }

    fn zoned(&mut self, number: i64, length: usize) -> &mut Self {
        self.digits(number.unsigned_abs(), length);
        *self.0.last_mut().unwrap() &= sign(number) << 4 | 0x0F;
        self
    }

    fn packed(&mut self, number: i64, digits: u32) -> &mut Self {
        let digit = |place: u32| (number.unsigned_abs() / 10_u64.pow(place) % 10) as u8;
        for place in (0..digits).rev().step_by(2) {
            let low = place.checked_sub(1).map_or(sign(number), digit);
            self.0.push(digit(place) << 4 | low);
        }
        self
    }

    fn unsigned_packed(&mut self, number: i64, digits: u32) -> &mut Self {
        *self.packed(number, digits).0.last_mut().unwrap() |= 0x0F;
        self
    }

    fn binary(&mut self, number: i16) -> &mut Self {
        self.0.extend(number.to_be_bytes());
        self
    }
}

fn sign(number: i64) -> u8 {
    if number < 0 { 0xD } else { 0xC }
}

pub struct Card {
    id: String,
    kind: &'static str,
    category: u64,
    source: &'static str,
    text: String,
    amount: Cents,
    merchant: u64,
    merchant_name: String,
    city: &'static str,
    zip: String,
    number: String,
    entered: String,
}

impl Card {
    pub fn new(values: &mut Values) -> Self {
        let merchant_name = format!("{} {}", values.city(), values.text(12));
        let purpose = values.pick(&["Purchase at", "Purchase at", "Return item at"]);
        Self {
            id: format!("{:016}", values.number * 7919),
            kind: values.pick(&["01", "01", "01", "03"]),
            category: values.random.u64(1..20),
            source: values.pick(&["POS TERM", "POS TERM", "OPERATOR"]),
            text: format!("{purpose} {merchant_name}"),
            amount: values.amount(),
            merchant: values.random.u64(800_000_000..800_050_000),
            merchant_name,
            city: values.city(),
            zip: values.random.u32(10_000..100_000).to_string(),
            number: format!("4{:015}", values.random.u64(..100_000) * 9_876_543_211),
            entered: values.time().strftime("%F %T.%6f").to_string(),
        }
    }

    pub fn record(&self) -> Vec<u8> {
        let mut record = Record::default();
        record
            .text(&self.id, 16)
            .text(self.kind, 2)
            .digits(self.category, 4)
            .text(self.source, 10)
            .text(&self.text, 100)
            .zoned(self.amount.0, 11)
            .digits(self.merchant, 9)
            .text(&self.merchant_name, 50)
            .text(self.city, 50)
            .text(&self.zip, 10)
            .text(&self.number, 16)
            .text(&self.entered, 26)
            .text("", 26 + 20);
        record.0
    }

    pub fn write_line(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let Self {
            id,
            kind,
            category,
            source,
            text,
            amount,
            merchant,
            merchant_name,
            city,
            zip,
            number,
            entered,
        } = self;
        write!(
            out,
            r#"{number}|{{"TRAN_ID":"{id}","TRAN_TYPE":"{kind}","TRAN_CATEGORY":{category},"TRAN_SOURCE":"{source}","TRAN_TEXT":"{text}","TRAN_AMOUNT":{amount},"#
        )?;
        write!(
            out,
            r#""MERCHANT_ID":{merchant},"MERCHANT_NAME":"{merchant_name}","MERCHANT_CITY":"{city}","MERCHANT_ZIP":"{zip}","CARD_NUMBER":"{number}","ENTERED_AT":"{entered}","POSTED_AT":""}}"#
        )
    }
}

pub fn balance(values: &mut Values) -> Vec<u8> {
    let mut record = Record::default();
    record
        .text(&values.account(), 10)
        .unsigned_packed(values.random.i64(1990..2026) * 10_000 + 101, 9)
        .packed(values.random.i64(0..200_000), 7)
        .packed(values.random.i64(0..100) * 50_000, 13)
        .packed(values.amount().0, 15);
    for _month in 0..12 {
        record
            .packed(values.amount().0, 15)
            .packed(values.amount().0, 15)
            .packed(values.random.i64(0..300), 5);
    }
    record.0
}

pub fn order(values: &mut Values) -> Vec<u8> {
    let (mut record, lines) = (Record::default(), values.random.i16(1..=12));
    record
        .digits(values.number, 10)
        .text(&values.account(), 10)
        .text(values.city(), 20)
        .binary(lines);
    for _ in 0..lines {
        record
            .text(&format!("SKU-{:05}", values.random.u16(..)), 12)
            .binary(values.random.i16(1..40))
            .packed(values.amount().0, 9);
    }
    record.packed(values.amount().0, 11);
    record.0
}
