//! Every format, crossed with restart, rejects, steps, receipts and compressed input.

use std::fs;

use super::*;

/// Each step has this many records, and every fifth is bad.
const RECORDS: usize = 12;
const COPYBOOK: &str = "       01 ROW.\n          05 ID PIC 9(3).\n";

/// A record holds its number in three digits. In a bad one, the first digit is a question mark.
struct Format {
    commands: &'static str,
    /// What stands before the records, between them and after them.
    frame: [&'static str; 3],
    record: fn(&str) -> Vec<u8>,
    /// The bytes of the question mark and of the zero that repairs it.
    repair: (u8, u8),
}

const TEXT: Format = Format {
    commands: "-SKIP 1 -KEY $ -KS int32",
    frame: ["title\r\n", "\r\n", ""],
    record: |id| id.into(),
    repair: (b'?', b'0'),
};
const CSV: Format = Format {
    commands: "-FMT csv -KEY $id -KS int32",
    frame: ["\u{feff}id;note\n", "\n", "\n"],
    record: |id| format!("{id};\"two\nlines\"").into(),
    ..TEXT
};
const JSON_LINES: Format = Format {
    commands: "-FMT json -KEY $id -KS int32",
    frame: ["", "\n", "\n"],
    record: |id| format!(r#"{{"id":"{id}"}}"#).into(),
    ..TEXT
};
const JSON_ARRAY: Format = Format {
    frame: ["[\n  ", ",\n  ", "\n]\n"],
    ..JSON_LINES
};
const ENVELOPE: Format = Format {
    commands: "-FMT envelope -KEY $key -KS int32",
    record: |id| format!(r#"{{"key":"{id}","value":"v","headers":[]}}"#).into(),
    ..JSON_LINES
};
const FIXED: Format = Format {
    commands: "-CPY row.cpy -KEY $ID -KS int32",
    frame: ["", "", ""],
    record: ebcdic,
    repair: (0x6F, 0xF0),
};
const VARIABLE: Format = Format {
    commands: "-CPY row.cpy -RECFM V -KEY $ID -KS int32",
    record: |id| [vec![0, 7, 0, 0], ebcdic(id)].concat(),
    ..FIXED
};
const BLOCKED: Format = Format {
    commands: "-CPY row.cpy -RECFM VB -BDW yes -KEY $ID -KS int32",
    record: |id| [vec![0, 11, 0, 0], (VARIABLE.record)(id)].concat(),
    ..FIXED
};
const SPANNED: Format = Format {
    commands: "-CPY row.cpy -RECFM VBS -BDW no -KEY $ID -KS int32",
    record: |id| {
        [
            vec![0, 5, 1, 0],
            ebcdic(&id[..1]),
            vec![0, 6, 2, 0],
            ebcdic(&id[1..]),
        ]
        .concat()
    },
    ..FIXED
};
const COUNTED: Format = Format {
    commands: "-CPY row.cpy -RECFM CPY -KEY $ID -KS int32",
    ..FIXED
};
const DELIMITED: Format = Format {
    commands: "-DLM ;; -KSEP = -KS int32",
    frame: ["", ";;", ""],
    record: |id| format!("{id}=two\nlines").into(),
    ..TEXT
};
const UTF_16: Format = Format {
    commands: "-SENC UTF-16BE -FMT csv -KEY $n -KS int32",
    frame: ["\0n\0\n", "\0\n", ""],
    record: |id| id.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ..TEXT
};
const ADAPTER_HEADER: Format = Format {
    commands: "-HDR 1 -LRECL 15 -KEY $ -KS int32",
    frame: ["", "", ""],
    record: |id| [&[0, 0, 0, 8, 0, 0, 0, 1, 0, 0, 0, 0], id.as_bytes()].concat(),
    ..TEXT
};
const WHOLE: Format = Format {
    commands: "-RECFM WHOLE -KEY $ -KS int32",
    ..TEXT
};

fn ebcdic(id: &str) -> Vec<u8> {
    let convert = |byte| if byte == b'?' { 0x6F } else { byte | 0xF0 };
    id.bytes().map(convert).collect()
}

fn is_bad(number: &usize) -> bool {
    number % 5 == 1
}

impl Format {
    fn is_whole(&self) -> bool {
        self.commands.contains("WHOLE")
    }

    /// Writes the records of a step as two files in a folder, or as one file each.
    fn write(&self, folder: &Folder, step: &str, first: usize) {
        let record = |number: usize| {
            let lead = if is_bad(&number) { '?' } else { '0' };
            (self.record)(&format!("{lead}{number:02}"))
        };
        let records: Vec<_> = (first..first + RECORDS).map(record).collect();
        let (size, [head, between, tail]) = match self.is_whole() {
            true => (1, [""; 3]),
            false => (RECORDS / 2 + 1, self.frame),
        };
        for (index, part) in records.chunks(size).enumerate() {
            let bytes = [head.into(), part.join(between.as_bytes()), tail.into()].concat();
            let packing = ["gz", "zst"][index % 2];
            write_packed(folder, &format!("{step}/{index:02}.{packing}"), &bytes);
        }
    }

    /// Moves a step's rejects to where its input was, repaired.
    fn repair(&self, folder: &Folder, step: &str) {
        let (input, rejects) = (folder.path(step), folder.path(&format!("{step}.bad")));
        fs::remove_dir_all(&input).unwrap();
        if !self.is_whole() {
            fs::create_dir(&input).unwrap();
            fs::rename(rejects, input.join("repaired")).unwrap();
        } else {
            fs::rename(rejects, &input).unwrap();
        }
        for file in fs::read_dir(input).unwrap() {
            let (path, (bad, good)) = (file.unwrap().path(), self.repair);
            let bytes = fs::read(&path).unwrap().into_iter();
            let bytes = bytes.map(|byte| if byte == bad { good } else { byte });
            fs::write(path, bytes.collect::<Vec<_>>()).unwrap();
        }
    }

    fn survives_crashes_and_loads_its_repaired_rejects(&self) {
        let job = Job::new(&format!(
            "-LID day -CI 5 -ACKFILE receipts -MAXREJ 3 {}\n\
             -STEP a -IF a/* -REJ a.bad\n-STEP b -IF b/* -REJ b.bad",
            self.commands
        ));
        job.folder.write("row.cpy", COPYBOOK);
        self.write(&job.folder, "a", 0);
        self.write(&job.folder, "b", RECORDS);
        let keys = || -> Vec<usize> {
            let keys = job.topic.committed().into_iter().flat_map(|it| it.key);
            let number = |key: Vec<u8>| i32::from_be_bytes(key.try_into().unwrap()) as usize;
            keys.map(number).collect()
        };
        let (bad, good): (Vec<_>, Vec<_>) = (0..2 * RECORDS).partition(is_bad);

        job.crash_at_commit(1, Verdict::Pass);
        job.crash_at_commit(2, Verdict::CutBefore);
        job.crash_at_commit(2, Verdict::Pass);
        job.run("").ends_with(4).says("5 records rejected");
        job.run("").ends_with(4).says("already loaded");

        assert_eq!(keys(), good);
        let reasons = job.folder.read("a.bad.reasons") + &job.folder.read("b.bad.reasons");
        assert_eq!(reasons.lines().count(), bad.len(), "{reasons}");

        self.repair(&job.folder, "a");
        self.repair(&job.folder, "b");
        job.run("-LID repairs").ends_with(0);

        assert_eq!(keys(), [good, bad].concat());
        job.assert_receipts(&[&job.topic]);
    }
}

macro_rules! cross {
    ($($test:ident: $format:ident),*) => {$(
        #[test]
        fn $test() {
            $format.survives_crashes_and_loads_its_repaired_rejects();
        }
    )*};
}

cross!(
    text: TEXT,
    csv: CSV,
    json_lines: JSON_LINES,
    json_array: JSON_ARRAY,
    envelope: ENVELOPE,
    fixed_copybook_records: FIXED,
    variable_copybook_records: VARIABLE,
    blocked_records: BLOCKED,
    spanned_records: SPANNED,
    counted_records: COUNTED,
    delimited_records: DELIMITED,
    utf_16: UTF_16,
    adapter_headers: ADAPTER_HEADER,
    whole_files: WHOLE
);
