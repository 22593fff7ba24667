//! The input of one trial: CSV rows in two steps and three files, a few of them bad.

use fastrand::Rng;

use crate::restart::write_packed;
use crate::support::Folder;

pub const HEADER: &str = "id,account,amount\n";
pub const STEPS: &str =
    "-STEP one -IF a.csv -REJ one.bad -STEP two -IF b.csv.gz -IF c.csv.zst -REJ two.bad";
const FILES: [&str; 3] = ["a.csv", "b.csv.gz", "c.csv.zst"];

pub struct Row {
    /// Its place among all rows, which is also the value of its message.
    pub id: usize,
    pub account: String,
    pub step: usize,
    pub is_bad: bool,
    pub line: String,
    /// How a reason for rejecting it starts.
    pub place: String,
}

pub struct Extract {
    pub rows: Vec<Row>,
}

impl Extract {
    pub fn write(folder: &Folder, random: &mut Rng) -> Self {
        let mut rows = Vec::new();
        let bad_in_hundred = random.choice([0, 4, 15]).unwrap();
        for file in FILES {
            let mut text = HEADER.to_owned();
            for number in 1..=random.usize(60..90) {
                let (id, account) = (rows.len(), format!("A{}", random.u8(..20)));
                let is_bad = random.u8(..100) < bad_in_hundred;
                let surplus = if is_bad { ",surplus" } else { "" };
                let line = format!("{id},{account},{}{surplus}\n", random.u16(..));
                text += &line;
                rows.push(Row {
                    id,
                    account,
                    step: usize::from(file != FILES[0]),
                    is_bad,
                    line,
                    place: format!("{file}, record {number} "),
                });
            }
            write_packed(folder, file, text.as_bytes());
        }
        Self { rows }
    }

    pub fn good(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| !row.is_bad)
    }

    pub fn bad(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.is_bad)
    }
}
