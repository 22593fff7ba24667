//! A compiled COBOL program fills records of generated layouts, and prints where each field lies.

use std::fmt::Write;
use std::process::Command;

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::support::Folder;
use crate::{assert_same, records};

const LAYOUTS: usize = 40;
const RECORDS: usize = 2;

enum Kind {
    Text(usize),
    Number {
        whole: usize,
        decimals: usize,
        zeros: usize,
        small: usize,
        signed: bool,
    },
    Float,
    Group(Vec<Item>),
}

struct Item {
    name: String,
    kind: Kind,
    occurs: Option<usize>,
    counter: Option<String>,
}

struct Generator {
    random: Rng,
    names: usize,
    copybook: String,
    /// The counters that the layout's tables need.
    counters: Vec<(String, usize)>,
    varies: bool,
}

impl Generator {
    fn elementary(&mut self, in_table: bool) -> (Kind, String) {
        let random = &mut self.random;
        let (whole, decimals, signed) = (random.usize(1..=9), random.usize(..=4), random.bool());
        let number = |whole, decimals, signed| Kind::Number {
            whole,
            decimals,
            zeros: 0,
            small: 0,
            signed,
        };
        let sign = if signed { "S" } else { "" };
        let fraction = if decimals > 0 {
            format!("V9({decimals})")
        } else {
            String::new()
        };
        let plain = format!("PIC {sign}9({whole}){fraction}");
        // GnuCOBOL pads table entries in its own way, and puts 8-byte binaries on 8 where IBM has 4.
        let may_align = !in_table && !self.varies && random.bool();
        let sync = if may_align && whole + decimals < 10 {
            "SYNC"
        } else {
            ""
        };
        match random.u8(..11) {
            0 | 1 => (Kind::Text(whole), format!("PIC X({whole})")),
            2 => (number(whole, decimals, signed), plain),
            3 => {
                let place = random
                    .choice([
                        "LEADING",
                        "TRAILING",
                        "LEADING SEPARATE",
                        "TRAILING SEPARATE",
                    ])
                    .unwrap();
                (
                    number(whole, decimals, true),
                    format!("PIC S9({whole}){fraction} SIGN {place}"),
                )
            }
            4 => (number(whole, decimals, signed), format!("{plain} COMP-3")),
            5 | 6 => {
                // GnuCOBOL gives a COMP-5 of two digits one byte, where IBM gives it two.
                let usages = ["COMP", "BINARY", "COMP-4", "COMP-5"];
                let usage = usages[random.usize(..if whole + decimals > 2 { 4 } else { 3 })];
                (
                    number(whole, decimals, signed),
                    format!("{plain} {usage} {sync}"),
                )
            }
            7 => {
                let (whole, usage) = (
                    random.usize(19..=34),
                    random.choice(["", "COMP-3"]).unwrap(),
                );
                (
                    number(whole, decimals, signed),
                    format!("PIC {sign}9({whole}){fraction} {usage}"),
                )
            }
            8 if random.bool() => (
                Kind::Number {
                    whole,
                    decimals: 0,
                    zeros: 2,
                    small: 0,
                    signed,
                },
                format!("PIC {sign}9({whole})PP"),
            ),
            8 => (
                Kind::Number {
                    whole: 0,
                    decimals: whole,
                    zeros: 0,
                    small: 2,
                    signed,
                },
                format!("PIC {sign}VPP9({whole})"),
            ),
            9 => (
                Kind::Float,
                format!(
                    "COMP-{} {}",
                    random.u8(1..=2),
                    if may_align { "SYNC" } else { "" }
                ),
            ),
            _ => {
                let pictures = [
                    "-(6)9.99",
                    "+ZZZ,ZZ9.99",
                    "$$$$,$$9.99CR",
                    "***,**9.99DB",
                    "Z(6).ZZ-",
                    "++++,++9.99",
                    "$9(6).99+",
                    "----,--9.99",
                ];
                (
                    number(random.usize(1..=6), 2, true),
                    format!("PIC {}", random.choice(pictures).unwrap()),
                )
            }
        }
    }

    fn items(&mut self, depth: usize, in_table: bool) -> Vec<Item> {
        (0..self.random.usize(2..=4))
            .map(|_| self.item(depth, in_table))
            .collect()
    }

    fn item(&mut self, depth: usize, in_table: bool) -> Item {
        self.names += 1;
        let (name, level) = (format!("F{}", self.names), 5 * depth);
        let occurs = (self.random.u8(..4) == 0).then(|| self.random.usize(2..=3));
        let counter = occurs
            .filter(|_| self.varies && depth == 1)
            .map(|_| format!("{name}N"));
        self.counters.extend(counter.clone().zip(occurs));
        let table = match (occurs, &counter) {
            (Some(max), Some(counter)) => format!("OCCURS 0 TO {max} DEPENDING ON {counter}"),
            (Some(max), None) => format!("OCCURS {max}"),
            (None, _) => String::new(),
        };
        let in_table = in_table || occurs.is_some();
        let kind = if depth < 3 && self.random.u8(..3) == 0 {
            writeln!(self.copybook, "{level:02} {name} {table}.").unwrap();
            Kind::Group(self.items(depth + 1, in_table))
        } else {
            let (kind, clauses) = self.elementary(in_table);
            writeln!(self.copybook, "{level:02} {name} {clauses} {table}.").unwrap();
            kind
        };
        // Beside a variable table, GnuCOBOL 3.1 counts a redefinition into the record's length.
        if occurs.is_none() && !self.varies && self.random.u8(..5) == 0 {
            writeln!(self.copybook, "{level:02} {name}X REDEFINES {name} PIC X.").unwrap();
        }
        if self.random.u8(..6) == 0 {
            writeln!(
                self.copybook,
                "{level:02} FILLER PIC X({}).",
                self.random.u8(1..=3)
            )
            .unwrap();
        }
        Item {
            name,
            kind,
            occurs,
            counter,
        }
    }
}

/// Writes the MOVE statements of one record, and returns what they store.
struct Filler<'a> {
    random: &'a mut Rng,
    code: &'a mut String,
    counts: Map<String, Value>,
}

impl Filler<'_> {
    fn members(&mut self, items: &[Item], subscripts: &str) -> Map<String, Value> {
        let mut value = |item: &Item| match item.occurs {
            None => self.entry(item, subscripts),
            Some(max) => {
                let count = item
                    .counter
                    .as_ref()
                    .map_or(max as u64, |counter| self.counts[counter].as_u64().unwrap());
                (1..=count)
                    .map(|at| self.entry(item, &format!("{subscripts} {at}")))
                    .collect()
            }
        };
        items
            .iter()
            .map(|item| (item.name.clone(), value(item)))
            .collect()
    }

    fn entry(&mut self, item: &Item, subscripts: &str) -> Value {
        let random = &mut *self.random;
        let literal = match item.kind {
            Kind::Group(ref items) => return self.members(items, subscripts).into(),
            Kind::Text(length) => format!(
                "\"{}\"",
                (0..random.usize(1..=length))
                    .map(|_| random.alphanumeric())
                    .collect::<String>()
            ),
            Kind::Float => format!("{}.{}", random.i16(..), random.choice([0, 5, 25]).unwrap()),
            Kind::Number {
                whole,
                decimals,
                zeros,
                small,
                signed,
            } => {
                let sign = if signed && random.bool() { "-" } else { "" };
                let mut digits = |count| (0..count).map(|_| random.digit(10)).collect::<String>();
                let whole = digits(whole) + &"0".repeat(zeros);
                let whole = Some(whole.trim_start_matches('0'))
                    .filter(|it| !it.is_empty())
                    .unwrap_or("0");
                let point = if decimals > 0 { "." } else { "" };
                format!(
                    "{sign}{whole}{point}{}{}",
                    "0".repeat(small),
                    digits(decimals)
                )
            }
        };
        writeln!(
            self.code,
            "MOVE {literal} TO {}",
            reference(&item.name, subscripts)
        )
        .unwrap();
        literal.parse().unwrap()
    }
}

fn reference(name: &str, subscripts: &str) -> String {
    if subscripts.is_empty() {
        name.to_owned()
    } else {
        format!("{name} ({subscripts})")
    }
}

/// Prints the name, offset and length of each elementary item.
fn print_places(items: &[Item], subscripts: &str, code: &mut String) {
    for item in items {
        let subscripts = format!(
            "{subscripts}{}",
            if item.occurs.is_some() { " 1" } else { "" }
        );
        if let Kind::Group(items) = &item.kind {
            print_places(items, &subscripts, code);
            continue;
        }
        let (name, field) = (&item.name, reference(&item.name, &subscripts));
        writeln!(
            code,
            "SET HERE TO ADDRESS OF {field}\nCOMPUTE PLACE = HERE-N - BASE-N"
        )
        .unwrap();
        writeln!(code, "DISPLAY '{name} ' PLACE ' ' FUNCTION LENGTH({field})").unwrap();
    }
}

struct Case {
    copybook: String,
    expected: Vec<Value>,
}

/// Adds a layout's statements to the program.
fn generate(generator: &mut Generator, index: usize, code: &mut String) -> Case {
    generator.varies = index % 2 == 1;
    let items = generator.items(1, false);
    let counters = std::mem::take(&mut generator.counters);
    let mut copybook = format!("01 R{index}.\n");
    for (counter, max) in &counters {
        writeln!(copybook, "05 {counter} PIC 9(3) COMP-3.").unwrap();
        writeln!(code, "MOVE {max} TO {counter}").unwrap();
    }
    copybook += &std::mem::take(&mut generator.copybook);
    writeln!(code, "SET BASE TO ADDRESS OF R{index}").unwrap();
    print_places(&items, "", code);
    writeln!(
        code,
        "MOVE '{index}.bin' TO FILE-NAME\nOPEN OUTPUT RECORDS-OUT"
    )
    .unwrap();
    let record = |_| {
        let random = &mut generator.random;
        let mut members: Map<String, Value> = counters
            .iter()
            .map(|(name, max)| (name.clone(), json!(random.usize(..=*max))))
            .collect();
        for (counter, count) in &members {
            writeln!(code, "MOVE {count} TO {counter}").unwrap();
        }
        members.extend(
            Filler {
                random,
                code,
                counts: members.clone(),
            }
            .members(&items, ""),
        );
        writeln!(
            code,
            "MOVE FUNCTION LENGTH(R{index}) TO BYTES\nWRITE RECORD-OUT FROM R{index}"
        )
        .unwrap();
        Value::Object(members)
    };
    let expected = (0..RECORDS).map(record).collect();
    code.push_str("CLOSE RECORDS-OUT.\n");
    Case { copybook, expected }
}

fn program(cases: &[Case], code: &str) -> String {
    let layouts: String = cases.iter().map(|case| case.copybook.as_str()).collect();
    format!(
        "IDENTIFICATION DIVISION. PROGRAM-ID. WRITER.
         ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.
         SELECT RECORDS-OUT ASSIGN TO DYNAMIC FILE-NAME ORGANIZATION SEQUENTIAL.
         DATA DIVISION. FILE SECTION.
         FD RECORDS-OUT RECORD VARYING FROM 1 TO 9000 DEPENDING ON BYTES.
         01 RECORD-OUT PIC X(9000).
         WORKING-STORAGE SECTION.
         01 FILE-NAME PIC X(20). 01 BYTES PIC 9(4). 01 PLACE PIC 9(4).
         01 BASE POINTER. 01 BASE-N REDEFINES BASE PIC 9(18) COMP-5.
         01 HERE POINTER. 01 HERE-N REDEFINES HERE PIC 9(18) COMP-5.
         {layouts}
         PROCEDURE DIVISION.
         {code}
         STOP RUN.\n"
    )
}

fn output_of(command: &mut Command, folder: &Folder) -> String {
    let output = command
        .current_dir(folder.path(""))
        .output()
        .expect("GnuCOBOL is installed");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn agrees_with_gnucobol(seed: u64, signs: &str) {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        names: 0,
        copybook: String::new(),
        counters: Vec::new(),
        varies: false,
    };
    let mut code = String::new();
    let cases: Vec<Case> = (0..LAYOUTS)
        .map(|index| generate(&mut generator, index, &mut code))
        .collect();
    let folder = Folder::new();
    folder.write("writer.cob", program(&cases, &code));
    let like_ibm = ["-fbinary-size=2-4-8", "-fcomplex-odo", "-fodoslide"];
    output_of(
        Command::new("cobc")
            .args(["-x", "-free", signs, "writer.cob"])
            .args(like_ibm),
        &folder,
    );
    let printed = output_of(&mut Command::new(folder.path("writer")), &folder);

    let mut places = Map::new();
    for (index, case) in cases.iter().enumerate() {
        folder.write("layout.cpy", &case.copybook);
        let layout: Value = folder
            .kput(&["layout", "--json", "layout.cpy"])
            .ends_with(0)
            .stdout
            .parse()
            .unwrap();
        for field in layout["fields"].as_array().unwrap() {
            places.insert(
                field["name"].as_str().unwrap().to_owned(),
                json!([field["offset"], field["length"]]),
            );
        }
        let commands = format!(
            "-IF {index}.bin -CPY layout.cpy -RECFM V -RDW be-exclusive -SENC ISO-8859-1 -CPO float=ieee -CPO native=little"
        );
        let run = folder.kput(&["preview", &commands]);
        assert_eq!(run.code, Some(0), "{}{}", case.copybook, run.stderr);
        assert_same(&records(&run), &case.expected);
    }
    assert!(printed.lines().count() > 2 * LAYOUTS);
    for line in printed.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        let number = |at: usize| words[at].parse::<u64>().unwrap();
        assert_eq!(
            places[words[0]],
            json!([number(1), number(2)]),
            "{}",
            words[0]
        );
    }
}

#[test]
fn offsets_and_values_agree_with_ascii_signs() {
    agrees_with_gnucobol(1, "-fsign=ASCII");
}

#[test]
fn offsets_and_values_agree_with_mainframe_signs() {
    agrees_with_gnucobol(2, "-fsign=EBCDIC");
}
