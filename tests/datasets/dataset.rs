//! A folder of the corpus: `copybook.cpy`, `data.bin` and the values that its project publishes.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::records;
use crate::support::{Folder, Run, json_lines};

pub struct Dataset(PathBuf);

impl Dataset {
    pub fn new(name: &str) -> Self {
        let corpus = std::env::var_os("KPUT_CORPUS")
            .expect("KPUT_CORPUS names the folder of public datasets");
        Self(fs::canonicalize(PathBuf::from(corpus).join(name)).expect(name))
    }

    pub fn path(&self, file: &str) -> String {
        self.0.join(file).to_str().unwrap().to_owned()
    }

    pub fn bytes(&self) -> Vec<u8> {
        fs::read(self.path("data.bin")).unwrap()
    }

    pub fn text(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn expected(&self) -> Vec<Value> {
        json_lines(&self.text("expected.jsonl"))
    }

    pub fn run_on(&self, bytes: &[u8], lead: &[&str], commands: &[&str]) -> Run {
        let input = ["-IF", "data.bin", "-CPY", &self.path("copybook.cpy")];
        Folder::new()
            .write("data.bin", bytes)
            .kput(&[lead, &input, commands].concat())
    }

    pub fn preview(&self, commands: &[&str]) -> Run {
        self.run_on(&self.bytes(), &["preview"], commands)
    }

    pub fn records(&self, commands: &[&str]) -> Vec<Value> {
        records(&self.preview(commands).ends_with(0))
    }

    pub fn layout(&self, switch: &str) -> Value {
        let run = Folder::new().kput(&["layout", switch, &self.path("copybook.cpy")]);
        serde_json::from_str(&run.ends_with(0).stdout).unwrap()
    }

    /// The name, start from 1 and length of each item, in kput's layout and in Cobrix's.
    pub fn places(&self) -> [Vec<(String, u64, u64)>; 2] {
        let layout = self.layout("--json");
        let ours = layout["fields"].as_array().unwrap().iter().map(|field| {
            let number = |name: &str| field[name].as_u64().unwrap();
            (
                field["name"].as_str().unwrap().replace('-', "_"),
                number("offset") + 1,
                number("length"),
            )
        });
        let table = self.text("expected-layout.txt");
        let theirs = table.lines().skip(2).filter_map(|line| {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                [_, name, .., start, _, length] => {
                    let name = if name.starts_with("FILLER") {
                        "FILLER"
                    } else {
                        name
                    };
                    Some((
                        name.to_owned(),
                        start.parse().unwrap(),
                        length.parse().unwrap(),
                    ))
                }
                _ => None,
            }
        });
        [ours.collect(), theirs.collect()]
    }
}
