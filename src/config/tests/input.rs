use super::*;
use crate::input::{Charset, Descriptor, Format, Framing, Source, Variable, VariableFormat};

#[test]
fn the_record_format_follows_from_the_other_commands() {
    let cases = [
        ("", Framing::Lines),
        ("-LRECL 80", Framing::Fixed(80)),
        ("-RECFM FB -LRECL 80", Framing::Fixed(80)),
        ("-DLM ;;", Framing::DelimitedByText(";;".into())),
        ("-DLM X'1E'", Framing::Delimited(vec![0x1e])),
        ("-VS bytearray", Framing::Whole),
        ("-KHM bytes -VHM bytes", Framing::Whole),
        ("-VHM bytes -KSEP |", Framing::Lines),
        ("-VHM bytes -FMT text", Framing::Lines),
        ("-VHM bytes -SKIP 1", Framing::Lines),
        ("-VHM bytes -LRECL 9", Framing::Fixed(9)),
        ("-HDR 2", Framing::Whole),
        ("-HDR 2 -FMT json", Framing::Whole),
        ("-OAKAFKA1 '-TP t'", Framing::Whole),
        ("-OAKAFKA1 '-TP t -FMT json'", Framing::Lines),
        (r#"PUT("KAFKA","-TP t -RECFM TEXT")"#, Framing::Lines),
        (
            "-RECFM VBS -RDW le-exclusive -BDW no",
            Framing::Variable(Variable {
                format: VariableFormat::Vbs,
                descriptor: Descriptor::LittleEndianExclusive,
                block_descriptors: Some(false),
            }),
        ),
    ];
    for (commands, framing) in cases {
        assert_eq!(step(commands).input.framing, framing, "{commands}");
    }
}

#[test]
fn only_whole_records_as_bytes_are_binary() {
    for commands in [
        "-VS bytearray",
        "-VS bytearray -VAL $ -LRECL 4",
        "-OAKAFKA1 '-TP t'",
        "-HDR 1",
    ] {
        assert!(step(commands).input.binary, "{commands}");
    }
    for commands in [
        "",
        "-VS bytearray -KSEP |",
        "-OAKAFKA1 '-TP t -SENC IBM037'",
    ] {
        assert!(!step(commands).input.binary, "{commands}");
    }
}

#[test]
fn a_command_without_effect_is_a_fault() {
    let cases = [
        ("-LRECL 80 -DLM ;", "-DLM"),
        ("-RDW int32", "-RDW"),
        ("-BDW no", "-BDW"),
        ("-SEP ;", "-SEP"),
        ("-FMT json -COLS a,b", "-COLS"),
        ("-FMT csv -KSEP |", "-KSEP"),
        ("-CPO float=hex", "-CPO"),
        ("-VIEW A", "-VIEW"),
        ("-KS int32", "-KS"),
        ("-VSUB orders", "-VSUB"),
        ("-VSF missing.avsc", "-VSF"),
        ("-REG", "-REG"),
        ("-SRU http://localhost:8081", "-SRU"),
        ("-FMT json -WHEN $a=1", "-WHEN"),
    ];
    for (commands, name) in cases {
        assert_eq!(problems(commands), [format!("{name} has no effect")]);
    }
}

#[test]
fn a_harmless_command_without_effect_gets_a_notice() {
    let cases = [
        ("-RECFM V -LRECL 80", "-LRECL"),
        ("-TSO any", "-TSO"),
        ("-VS int32 -TENC IBM037", "-TENC"),
        ("-OR", "-OR"),
        ("-REJ r", "-REJ"),
        ("-CKT c", "-CKT"),
        ("-KS String", "-KS"),
    ];
    for (commands, name) in cases {
        let (notices, expected) = (job(commands).notices, format!("{name} has no effect"));
        assert!(
            notices.iter().any(|it| it.starts_with(&expected)),
            "{notices:?}"
        );
    }
}

#[test]
fn a_shared_command_need_only_work_in_one_step() {
    let steps = "-STEP a -IF a -FMT csv -STEP b -IF b -FMT json";
    assert_eq!(job(&format!("-SEP ; {steps}")).steps.len(), 2);
    assert_eq!(
        problems(&format!("-KSEP | {steps}")),
        ["-KSEP has no effect"]
    );
}

#[test]
fn commands_that_do_not_fit_together_are_refused() {
    let cases = [
        ("-RECFM F", "fixed records need a length"),
        ("-RECFM CPY", "-RECFM CPY needs -CPY"),
        (
            "-RECFM WHOLE -FMT csv",
            "-FMT csv needs several records in a file",
        ),
        ("-HDR 1 -SKIP 1", "-SKIP 1 needs several records in a file"),
        ("-KSEP ''", "-KSEP is empty"),
        ("-FMT csv -SEP ab", "-SEP: this cannot separate cells"),
        ("-FMT csv -COLS a,,b", "-COLS: column 2 has no name"),
        ("-FMT csv -COLS a,b,a", "-COLS: two columns are called a"),
        (
            "-SENC klingon",
            "`klingon` is no character set that kput knows",
        ),
    ];
    for (commands, problem) in cases {
        assert_eq!(problems(commands), [problem]);
    }
}

#[test]
fn a_separator_may_be_named() {
    for (written, byte) in [("tab", b'\t'), (r"\t", b'\t'), ("';'", b';'), ("Bar", b'|')] {
        let Format::Csv(csv) = step(&format!("-FMT csv -SEP {written}")).input.format else {
            panic!("not CSV");
        };
        assert_eq!(csv.separator, Some(byte));
    }
}

#[test]
fn standard_input_is_read_once() {
    assert_eq!(step("-IF -").input.sources, [Source::StandardInput]);
    for commands in ["-IF - -IF /dev/stdin", "-STEP a -TP a -STEP b -TP b"] {
        assert_eq!(problems(commands), ["standard input would be read twice"]);
    }
    assert!(job("-STEP a -TP a -STEP b -EXEC disabled").reads_standard_input());
}

#[test]
fn a_copybook_implies_fixed_ebcdic_records() {
    let folder = Folder::with(&[("a.cpy", COPYBOOK)]);
    let job = folder.job("-CPY ~/a.cpy -KEY $ACCT-ID");
    let input = &job.steps[0].input;
    assert_eq!(
        (&input.framing, input.charset),
        (&Framing::Fixed(9), Charset::IBM037)
    );
    assert!(
        job.notices.iter().any(|it| it.contains("NOTE")),
        "{:?}",
        job.notices
    );
}

#[test]
fn faults_around_a_copybook_are_found_without_input() {
    let folder = Folder::with(&[("a.cpy", COPYBOOK), ("bad.cpy", "       01 A PIC Q.")]);
    let cases = [
        ("-KEY $ACCT-NO", "$ACCT-NO"),
        ("-OMIT $TYPE=T", "$TYPE"),
        ("-IF f -CHECK sum($AMT)=1", "$AMT"),
        ("-VIEW NOTHING", "-VIEW NOTHING"),
        ("-CPO colour=red", "colour=red"),
        ("-CPO nul=keep -CPO nul=space", "-CPO nul=space"),
        ("-LRECL 5", "-LRECL 5"),
        ("-FMT csv", "-FMT csv"),
    ];
    for (commands, place) in cases {
        assert_eq!(
            marked(&folder.expand(&format!("-CPY ~/a.cpy {commands}"))),
            place
        );
    }
    assert!(marked(&folder.expand("-CPY ~/bad.cpy -KEY $A")).contains('Q'));
    assert!(folder.problems("-CPY ~/none.cpy -KEY $A")[0].starts_with("cannot read ~/none.cpy"));
    assert_eq!(
        problems("-CPY /dev/zero"),
        ["/dev/zero is larger than 8 MiB"]
    );
}
