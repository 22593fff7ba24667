use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::testing::properties;

/// Text that is dense in what the parser looks at.
fn noise() -> impl Strategy<Value = String> {
    const MARKS: &[&str] = &[
        " ",
        " ",
        " ",
        " ",
        "\n",
        "\r",
        "\t",
        "'",
        "\"",
        "`",
        "-",
        ",",
        "+",
        "%",
        "=",
        "*",
        "/*",
        "//",
        "(",
        ")",
        "–",
        "“",
        "é",
        "界",
        "\x1b",
        "://",
        "a@",
        "1",
        "32M",
        "all",
        "x",
        "%DAY%",
        "DD:",
        "X'",
        "-T",
        "-IF1",
        "-OAKAFKA1",
        "-STEP ",
        "-WHEN ",
        "-KP",
        "-SET ",
        "PUT(",
        "PUT(\"KAFKA\",\"",
        "\n//SYSIN DD *\n",
        "a.password=",
        "00000010\n",
        "                                    ",
    ];
    let name = select(Name::ALL).prop_map(|name| format!(" {name} "));
    let token = prop_oneof![6 => select(MARKS).prop_map(String::from), 2 => name, 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(token, 0..30).prop_map(|tokens| tokens.concat())
}

fn assert_sound(script: &Script) {
    assert!(!script.steps.is_empty());
    assert!(
        !script
            .report()
            .contains(|c: char| c.is_control() && c != '\n')
    );
    assert!(!format!("{script:?}").is_empty());
}

proptest! {
    #![proptest_config(properties(600))]

    #[test]
    fn random_arguments_never_panic(words in prop::collection::vec(noise(), 0..3), split in any::<bool>()) {
        let words = words.iter().flat_map(|text| text.split(|c| split && c == ' '));
        // An @- would wait for standard input.
        let words: Vec<_> = words.filter(|word| !word.contains("@-")).collect();
        assert_sound(&arguments(&words));
    }

    #[test]
    fn random_cards_never_panic(text in noise(), columns in select(&[Columns::Detect, Columns::Numbered, Columns::Whole][..])) {
        let options = Options { columns, card_decoder: None };
        assert_sound(&arguments_with(&[&Cards::new().write("card", text.replace("@-", ""))], &options));
    }

    #[test]
    fn random_bytes_never_panic(bytes in prop::collection::vec(any::<u8>(), 0..200)) {
        assert_sound(&card(bytes));
    }

    #[test]
    fn any_text_survives_quoting(text in noise()) {
        let text = text.replace('%', "");
        let script = string(&format!("-LBL '{}' -EI", text.replace('\'', "''")));
        prop_assert_eq!(script.outline(), format!("-LBL <{text}> -EI"));
    }

    #[test]
    fn a_password_is_masked_among_any_noise(before in noise(), after in noise()) {
        let text = format!("{before} -TSP hunter2 {after}").replace("@-", "");
        let report = string(&text).report();
        prop_assert!(!report.contains("hunter2"), "{}", report);
    }
}
