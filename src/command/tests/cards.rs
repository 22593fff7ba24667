use std::sync::Arc;

use super::*;

const LINES: [&str; 4] = [
    "* Payments",
    "-SRV b:9092 -TP pay -",
    "  -LBL 'a b',",
    "  -BM 33554432",
];
const JOB: &str = "-SRV <b:9092> -LBL <a b> -BM 33554432 -TP <pay>";

fn numbered(lines: &[&str], prefix: &str) -> String {
    let width = 8 - prefix.len();
    let number = |(index, line)| format!("{line:72}{prefix}{:0width$}\n", (index + 1) * 10);
    lines.iter().enumerate().map(number).collect()
}

fn with_columns(text: &str, columns: Columns) -> Script {
    let options = Options {
        columns,
        card_decoder: None,
    };
    arguments_with(&[&Cards::new().write("job.card", text)], &options)
}

#[test]
fn a_card_gives_the_same_job_however_it_is_saved() {
    let plain = LINES.join("\n");
    let deck = numbered(&LINES, "");
    let tabbed_deck = LINES.iter().enumerate().map(|(index, line)| {
        format!(
            "{line}{}{:08}\n",
            "\t".repeat(9 - line.len() / 8),
            index + 1
        )
    });
    for text in [
        plain.clone(),
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.replace('\n', "   \n\n"),
        plain.replace(" -", "\t-"),
        plain.to_lowercase(),
        format!("\u{feff}{plain}\n\x1a"),
        format!("# a\n  //* b\n{plain}\n/*\n-TP other"),
        format!("\u{feff}{}", deck.replace('\n', "\r\n")),
        numbered(&LINES, "PAY"),
        numbered(&LINES, "PAY").to_lowercase(),
        format!("* no number\n{deck}\n"),
        tabbed_deck.collect(),
        deck,
    ] {
        assert_eq!(card(&text).outline(), JOB, "{text}");
    }
}

#[test]
fn a_command_that_awaits_its_value_takes_a_continuation_mark() {
    for (text, expected) in [
        ("-RPT -\n-SEP ,\n-EI", "-RPT <-> -EI -SEP <,>"),
        (
            "-RPT - -\n-SEP , ,\n-KSEP ,,",
            "-RPT <-> -SEP <,> -KSEP <,>",
        ),
        ("-TP\n  t,\n-EI,\n-BM 1,024,", "-EI -BM 1024 -TP <t>"),
        (
            "-SRV a:1,\n     b:2,\n-COLS x,y,\n  z",
            "-SRV <a:1,b:2> -COLS <x,y,z>",
        ),
        ("-IF\n  /*.txt -OCS -\n-EI", "-EI -IF </*.txt>"),
        (
            "-LBL 'a ' +\n* between\n  \"b \"+\n  'c' -EI",
            "-LBL <a b c> -EI",
        ),
    ] {
        assert_eq!(card(text).outline(), expected, "{text}");
    }
    card("-LBL 'a' +\n-EI").fails_with("no quoted text follows this +");
    card("-LBL 'a\n-EI").fails_with("end with a quote and a +");
}

#[test]
fn text_may_run_up_to_the_sequence_number() {
    let label = "x".repeat(67);
    let deck = numbered(&[&format!("-LBL {label}"), "", "-EI"], "");
    assert_eq!(card(deck).outline(), format!("-LBL <{label}> -EI"));
    assert_eq!(card(numbered(&["-EI"], "")).outline(), "-EI");
}

#[test]
fn doubt_about_columns_73_to_80_is_an_exception_that_an_option_decides() {
    let line = format!("{:>80}", "-BM 33554432");
    for text in [line.clone(), format!("-TP t\n{line}")] {
        card(&text).fails_with("--columns 72");
        assert!(
            with_columns(&text, Columns::Whole)
                .outline()
                .starts_with("-BM 33554432")
        );
    }
    let shuffled = format!("{:72}00000200\n{:72}00000100\n", "-EI", "-TP t");
    card(&shuffled).fails_with("does not ascend");
    let patched = format!("{}-SYNC\n", numbered(&["-EI", "-TP t"], ""));
    card(&patched).fails_with("this line has none");
    assert_eq!(
        with_columns(&shuffled, Columns::Numbered).outline(),
        "-EI -TP <t>"
    );
    assert_eq!(
        with_columns(&patched, Columns::Numbered).outline(),
        "-EI -SYNC -TP <t>"
    );
}

#[test]
fn a_value_is_never_cut_silently() {
    let text = format!("-EI\n{:>80}", "-TP payments20240131");
    assert_eq!(card(text).outline(), "-EI -TP <payments20240131>");
    for width in [76, 100] {
        with_columns(&format!("{:>width$}", "-TP payments"), Columns::Numbered)
            .fails_with("would cut this text");
    }
}

#[test]
fn a_deck_is_found_inside_its_jcl() {
    let head = [
        "//PAY JOB (1),'X'",
        "/*JOBPARM L=9",
        "//S1 EXEC PGM=IDCAMS",
        "//SYSIN DD *",
        " DELETE A.B",
        "/*",
    ];
    for (statement, end) in [
        ("//SYSIN    DD *", "/*"),
        ("//go.sysin dd *,symbols=jclonly", "//SYSOUT DD SYSOUT=*"),
        ("//SYSIN DD DATA,DLM=$$", "$$"),
    ] {
        let lines = [
            &head[..],
            &["//S2 EXEC PGM=KPUT", statement],
            &LINES,
            &[end, "//"],
        ]
        .concat();
        assert_eq!(card(lines.join("\n")).outline(), JOB);
        assert_eq!(card(numbered(&lines, "")).outline(), JOB);
    }
    card("//PAY JOB\n//SYSIN DD DSN=A.B").fails_with("holds no deck");
    card("//SYSIN DD *\n-EI\n/*\n//SYSIN DD *\n-TP t").fails_with("more than one deck");
}

#[test]
fn fixed_records_go_through_the_decoder() {
    let invert = |bytes: &[u8]| bytes.iter().map(|byte| !byte).collect::<Vec<u8>>();
    let options = Options {
        columns: Columns::Detect,
        card_decoder: Some(Arc::new(move |record| {
            String::from_utf8(invert(record)).map_err(|_| "no".into())
        })),
    };
    let read = |bytes: &[u8]| arguments_with(&[&Cards::new().write("deck", bytes)], &options);
    let deck = invert(numbered(&LINES, "").replace('\n', "").as_bytes());
    assert_eq!(read(&deck).outline(), JOB);
    read(&deck[1..]).fails_with("319 bytes, which is no multiple of 80");
    read(&[b'x'; 80]).fails_with("record 1 of");
    card(&deck).fails_with("--card-encoding IBM037");
    card(b"-EI\n-LBL caf\xe9").fails_with("job.card:2:9");
    card(b"-\0E\0I\0").fails_with("save it as UTF-8");
}

#[test]
fn includes_are_relative_to_their_card_and_yield_to_it() {
    let cards = Cards::new();
    cards.write("site/base card", "-SRV base:1 -LM 1 -AP a=1 -AP b=1");
    cards.write("site/prod.card", "-LM 2 @'base card' -AP b=2");
    let script = arguments(&[&cards.write("job.card", "@site/prod.card -TP t")]);
    assert_eq!(
        script.outline(),
        "-LM 2 -SRV <base:1> -AP <a=1> -AP <b=2> -TP <t>"
    );
    assert_eq!(script.cards.len(), 3);
    assert_eq!(arguments(&[&cards.write("a b", "-EI")]).outline(), "-EI");
    assert_eq!(
        string(&format!("{} -TP t", cards.write("ab", "-EI"))).outline(),
        "-EI -TP <t>"
    );
}

#[test]
fn faults_give_file_line_and_column() {
    card("* é\r\n-EI\r\n-LBL é -ACK 2").fails_with("job.card:3:13");
    card("-EI\n  @missing").fails_with("job.card:2:3");
    card("@").fails_with("no card is named");
    card("@%DAY%.card").fails_with("symbols are not replaced");
}

#[test]
fn cycles_and_oversize_decks_are_refused() {
    let cards = Cards::new();
    cards.write("b", "@./a");
    arguments(&[&cards.write("a", "@b")]).fails_with("in a cycle");
    card("* comment\n".repeat(500_000)).fails_with("larger than 4 MiB");

    let chain =
        (0..40).map(|level| cards.write(&format!("deep{level}"), format!("@deep{}", level + 1)));
    arguments(&[&chain.collect::<Vec<_>>()[0]]).fails_with("nested more than 32");
    cards.write("wide30", "-EI");
    let tree = (0..30).map(|level| {
        cards.write(
            &format!("wide{level}"),
            format!("@wide{0} @wide{0}", level + 1),
        )
    });
    assert!(
        arguments(&[&tree.collect::<Vec<_>>()[0]])
            .report()
            .contains("more than 4096 cards")
    );
}

#[test]
fn small_cards_cannot_grow_without_bound() {
    let long = "x".repeat(500_000);
    let steps: String = (0..100).map(|step| format!("-STEP s{step}\n")).collect();
    card(format!("-KEY {long}\n{steps}")).fails_with("more than 64 MiB");
    card(format!("-SET A={long}\n-KEY {}", "%A%".repeat(40))).fails_with("more than 16 MiB");
    assert!(
        card("-FOO\n".repeat(10_000))
            .report()
            .ends_with("and 150 more")
    );
}

#[test]
fn a_comment_as_in_c_does_not_drop_the_rest_of_the_card() {
    for comment in ["/* safe */", "/*\n * safe\n */"] {
        for job in ["", "//SYSIN DD *\n"] {
            card(format!("{job}-TP t\n{comment}\n-EI")).fails_with("starts no comment");
        }
    }
    assert_eq!(
        card("//SYSIN DD *\n-TP t\n/*\n//*---*/").outline(),
        "-TP <t>"
    );
    assert_eq!(card("-TP t\n/*\n-IF */*.txt").outline(), "-TP <t>");
}
