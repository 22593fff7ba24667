//! The kinds of record.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::datasets::{self, Card};
use super::values::Values;

const WIDE_COLUMNS: usize = 200;
/// Of a payment line with an empty memo.
const SHORTEST_PAYMENT: usize = 80;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Rows {
    /// `key|value` lines of about this many bytes.
    Lines(usize),
    /// Payments, as `assets/payment.avsc` describes them.
    Csv,
    /// One row in a hundred lacks cells.
    FaultyCsv,
    Json,
    PrettyJson,
    /// The lines of `Json` with the key in front.
    KeyedJson,
    Envelopes,
    /// Behind the adapter's binary header, version 3.
    Headed,
    WideCsv,
    /// CSV with a column for each function and number serializer.
    Cells,
    /// As `assets/order.avsc` describes them.
    NestedJson,
    LatinText,
    Utf16Text,
    EbcdicText,
    /// `assets/card.cpy`.
    Cards,
    /// The messages that `Cards` becomes, as `key|json` lines.
    CardJson,
    /// `assets/balance.cpy`.
    Balances,
    /// `assets/order.cpy`.
    Orders,
}

impl Rows {
    /// The average, in bytes.
    pub fn length(self) -> usize {
        const SAMPLE: usize = 200;
        if let Self::Lines(length) = self {
            return length;
        }
        let (mut values, mut sample) = (Values::new(0), Vec::new());
        (0..SAMPLE).for_each(|_| self.write(&mut values, &mut sample).unwrap());
        sample.len() / SAMPLE
    }

    pub fn header(self) -> String {
        match self {
            Self::Csv | Self::FaultyCsv => "id,account,amount,currency,branch,booked,memo\n".into(),
            Self::Cells => "id,shard,count,rate,betrag,day,blob,document\n".into(),
            Self::WideCsv => {
                let columns = (1..WIDE_COLUMNS).map(|number| format!(",column_{number}"));
                format!("account{}\n", columns.collect::<String>())
            }
            _ => String::new(),
        }
    }

    pub fn line_end(self) -> &'static [u8] {
        match self {
            Self::Cards | Self::Balances | Self::Orders | Self::Headed => b"",
            Self::Utf16Text => b"\n\0",
            Self::EbcdicText => b"\x15",
            _ => b"\n",
        }
    }

    /// Appends the next record, without its framing.
    pub fn write(self, values: &mut Values, out: &mut Vec<u8>) -> io::Result<()> {
        values.number += 1;
        match self {
            Self::Lines(length) => line(values, length, out),
            Self::FaultyCsv if values.number % 100 == 5 => {
                values.faults += 1;
                let account = values.account();
                write!(out, "{},{account}", values.number)
            }
            Self::Csv | Self::FaultyCsv => payment_row(values, out),
            Self::Json => write!(out, "{}", payment(values).1),
            Self::KeyedJson => {
                let (account, json) = payment(values);
                write!(out, "{account}|{json}")
            }
            Self::PrettyJson => {
                let document: serde_json::Value = serde_json::from_str(&payment(values).1)?;
                write!(out, "{document:#}")
            }
            Self::Envelopes => envelope(values, out),
            Self::Headed => headed(values, out),
            Self::WideCsv => wide_row(values, out),
            Self::Cells => cells(values, out),
            Self::NestedJson => order(values, out),
            Self::LatinText => {
                out.extend(prose(values).chars().map(|letter| letter as u8));
                Ok(())
            }
            Self::Utf16Text => {
                out.extend(prose(values).encode_utf16().flat_map(u16::to_le_bytes));
                Ok(())
            }
            Self::EbcdicText => {
                out.extend(prose(values).chars().map(datasets::ebcdic));
                Ok(())
            }
            Self::Cards => out.write_all(&Card::new(values).record()),
            Self::CardJson => Card::new(values).write_line(out),
            Self::Balances => out.write_all(&datasets::balance(values)),
            Self::Orders => out.write_all(&datasets::order(values)),
        }
    }
}

fn line(values: &mut Values, length: usize, out: &mut Vec<u8>) -> io::Result<()> {
    let account = values.account();
    let Some(room) = length.checked_sub(SHORTEST_PAYMENT) else {
        return write!(out, "{account}|{}", values.text(length - account.len() - 2));
    };
    let (id, amount, currency) = (values.number, values.amount(), values.currency());
    let (branch, memo) = (values.branch(), values.text(room));
    write!(
        out,
        r#"{account}|{{"id":{id},"amount":{amount},"currency":"{currency}","at":{branch},"memo":"{memo}"}}"#
    )
}

fn memo(values: &mut Values) -> String {
    let length = values.random.usize(8..40);
    values.text(length)
}

fn payment_row(values: &mut Values, out: &mut Vec<u8>) -> io::Result<()> {
    let (id, account, amount) = (values.number, values.account(), values.amount());
    let (currency, branch, booked) = (values.currency(), values.branch(), values.time());
    write!(
        out,
        "{id},{account},{amount},{currency},b{branch},{booked:.3},"
    )?;
    match values.random.u8(..10) {
        0 => Ok(()),
        1 => write!(out, r#""{}, {}""#, values.city(), memo(values)),
        _ => write!(out, "{}", memo(values)),
    }
}

/// The key and the document.
fn payment(values: &mut Values) -> (String, String) {
    let (id, account, amount) = (values.number, values.account(), values.amount());
    let (currency, branch, booked) = (values.currency(), values.branch(), values.time());
    let memo = match values.random.u8(..10) {
        0 => "null".to_owned(),
        _ => format!(r#""{}""#, memo(values)),
    };
    let json = format!(
        r#"{{"id":{id},"account":"{account}","amount":{amount},"currency":"{currency}","branch":"b{branch}","booked":"{booked:.3}","memo":{memo}}}"#
    );
    (account, json)
}

fn envelope(values: &mut Values, out: &mut Vec<u8>) -> io::Result<()> {
    let ((key, value), time) = (payment(values), values.time().as_millisecond());
    write!(
        out,
        r#"{{"topic":"dead-letters","partition":0,"key":"{key}","value":{value:?},"headers":[{{"key":"reason","value":"timeout"}}],"timestamp":{time}}}"#
    )
}

fn headed(values: &mut Values, out: &mut Vec<u8>) -> io::Result<()> {
    let sized = |bytes: &[u8]| [&(bytes.len() as i32).to_be_bytes(), bytes].concat();
    let (key, value) = payment(values);
    let header = [
        &3_i32.to_be_bytes()[..],
        &sized(key.as_bytes()),
        // No topic, partition or offset.
        &[0xFF; 4 + 4 + 8],
        &values.time().as_millisecond().to_be_bytes(),
        &sized(&[sized(b"source"), sized(b"ledger")].concat()),
    ];
    out.extend(sized(&header.concat()));
    out.write_all(value.as_bytes())
}

fn wide_row(values: &mut Values, out: &mut Vec<u8>) -> io::Result<()> {
    write!(out, "{}", values.account())?;
    (1..WIDE_COLUMNS).try_for_each(|column| match column % 5 {
        0 => write!(out, ",{}", values.amount()),
        1 => write!(out, ",{}", values.city()),
        2 => write!(out, ",{}", values.random.u16(..)),
        3 => write!(out, ",{}", values.currency()),
        _ => write!(out, ","),
    })
}

fn cells(values: &mut Values, out: &mut Vec<u8>) -> io::Result<()> {
    let (id, shard) = (values.random.i64(0..), values.random.u8(..6));
    let (count, rate) = (values.random.i16(..), values.amount());
    let betrag = values.amount().to_string().replace('.', ",");
    let day = values.time().strftime("%d.%m.%Y %H:%M:%S");
    let blob = BASE64_STANDARD.encode(values.random.u128(..).to_le_bytes());
    let (city, floor) = (values.city(), values.branch());
    write!(
        out,
        r#"{id},{shard},{count},{rate},"{betrag}",{day},{blob},"{{""city"":""{city}"",""floor"":{floor}}}""#
    )
}

fn order(values: &mut Values, out: &mut Vec<u8>) -> io::Result<()> {
    let (id, account) = (values.number, values.account());
    let (city, zip) = (values.city(), values.random.u32(10_000..100_000));
    let lines = (0..values.random.u8(1..8)).map(|_| {
        let (article, quantity) = (values.random.u16(..), values.random.u8(1..40));
        let price = values.amount();
        format!(r#"{{"article":"SKU-{article:05}","quantity":{quantity},"price":{price}}}"#)
    });
    let lines = lines.collect::<Vec<_>>().join(",");
    let tags = [values.currency(), values.pick(&["web", "shop", "phone"])];
    write!(
        out,
        r#"{{"id":{id},"customer":{{"account":"{account}","address":{{"city":"{city}","zip":"{zip}"}}}},"lines":[{lines}],"tags":{tags:?}}}"#
    )
}

/// A line with a letter outside ASCII, so that no reader can pass it through.
fn prose(values: &mut Values) -> String {
    let (account, city) = (values.account(), values.city());
    format!(
        "{account} Café {city} {} {}",
        values.amount(),
        values.text(60)
    )
}
