use super::*;

#[test]
fn the_main_string_parses_whole_split_and_mixed() {
    let text =
        "-SRV broker:9092 -TP payments -ACK -1 -BM 33554432 -CT lz4 -EI -TID tx1 -IF pay.txt";
    let expected = "-SRV <broker:9092> -ACK all -BM 33554432 -CT lz4 -EI -TID <tx1> -TP <payments> -IF <pay.txt>";
    assert_eq!(string(text).outline(), expected);
    assert_eq!(
        arguments(&text.split(' ').collect::<Vec<_>>()).outline(),
        expected
    );
    let (head, tail) = text.split_once(" -1 ").unwrap();
    assert_eq!(arguments(&[head, "-1", "", tail]).outline(), expected);
}

#[test]
fn sloppy_strings_give_clean_commands() {
    for (text, expected) in [
        ("-topic t -Acknowledgements ONE", "-ACK 1 -TP <t>"),
        ("-El", "-EI"),
        (
            "-ACK-1 -LM5 -CTlz4 -CTPnever -RETmax",
            "-ACK all -LM 5 -CT lz4 -CTP never -RET 2147483647",
        ),
        (
            "-BS 16K-BM 33,554,432-ACK -1-EI",
            "-BS 16384 -BM 33554432 -ACK all -EI",
        ),
        (
            "-SM scram-sha-256-RDW be-exclusive-OR",
            "-SM SCRAM-SHA-256 -RDW be-exclusive -OR",
        ),
        ("-KHM bytes-VHM bytes", "-KHM bytes -VHM bytes"),
        ("-TP orders-EI", "-TP <orders-EI>"),
        (
            "-SRV a:1 , b:2 ,c:3, d:4, -EI",
            "-SRV <a:1,b:2,c:3,d:4> -EI",
        ),
        ("-SRV ' a:1 , b:2'", "-SRV <a:1,b:2>"),
        ("-SRV Embedded", "-SRV <embedded>"),
        ("-BM 32M -BM 33554432", "-BM 33554432"),
        (
            "-RATE 5MB -CI 5s",
            "-RATE BytesPerSecond(5242880) -CI Seconds(5)",
        ),
        ("-RATE 1,000 -CI 10", "-RATE 1000 -CI 10"),
        (
            "-CTP 6:3",
            "-CTP Layout { partitions: 6, replicas: Some(3) }",
        ),
        ("-DLM x'0d25'", "-DLM Bytes([13, 37])"),
    ] {
        assert_eq!(string(text).outline(), expected, "{text}");
    }
}

#[test]
fn quotes_count_only_at_the_start_of_a_value() {
    for (text, expected) in [
        ("-LBL 'it''s \"so\"'", "-LBL <it's \"so\">"),
        ("-LBL \"a \"\"b\"\"\"", "-LBL <a \"b\">"),
        ("-LBL it's", "-LBL <it's>"),
        (r"-IF 'C:\in dir\' -NULL ''", r"-IF <C:\in dir\> -NULL <>"),
        ("-LBL '-TP' -ACK 'all'", "-LBL <-TP> -ACK all"),
        ("-LBL '“Q1”'", "-LBL <“Q1”>"),
    ] {
        assert_eq!(string(text).outline(), expected, "{text}");
    }
}

#[test]
fn an_argument_of_its_own_is_taken_whole() {
    let script = arguments(&[
        "-LBL",
        "'a' -TP b",
        "-KSEP",
        " ",
        "-NULL",
        "",
        "-KEY",
        "@x",
        "-SRV",
        "a:1, b:2",
    ]);
    assert_eq!(
        script.outline(),
        "-LBL <'a' -TP b> -SRV <a:1,b:2> -KSEP < > -NULL <> -KEY <@x>"
    );
    arguments(&["-KEY", "-TP", "t"]).fails_with("the shell may have eaten it");
    arguments(&["-LM", "", "-EI"]).fails_with("the value of -LM is empty");
    arguments(&["-DLM", "X1E"]).fails_with("-DLM \"X'1E'\"");
    arguments(&["-IF", "a.txt", "b.txt", "c.txt"]).fails_with("put a glob");
    arguments(&["-LBL", "“Nightly", "run”"]).fails_with("curled this quote");
}

#[test]
fn each_slip_is_one_exception_that_names_it() {
    for (text, expected) in [
        ("-TOPC t -EI", "did you mean -TP (-TOPIC)?"),
        ("--columns 72", "--columns as an argument of its own"),
        ("--topic t", "did you mean -TP"),
        ("-COMPRESSION lz4", "did you mean -CT"),
        ("-TPorders", "did you mean -TP? put a blank after it"),
        ("-ACK=1", "put a blank after it"),
        ("-QQQQQQ -1", "`kput help` lists the commands"),
        ("-KS bytes", "did you mean -KS bytearray?"),
        ("-CT lz5", "did you mean -CT lz4?"),
        ("-ACK 2", "-ACK takes 0 or none"),
        ("-LM -5", "from 0 to 900000"),
        ("-RET 2147483648", "from 0 to 2147483647, or max"),
        ("-BM 99999999999999999999999G", "no value for -BM"),
        ("-BM 1,5M", "no value for -BM"),
        ("-RATE 5M", "as in 5MB"),
        ("-SRV a:1,,b:2", "no value for -SRV"),
        ("-AP acks", "-AP takes NAME=VALUE"),
        ("-DLM X'1'", "pairs of hexadecimal digits"),
        ("-EI true", "-EI takes no value"),
        ("-LBL two more words -EI", "put the whole value in quotes"),
        ("-LBL 'open -EI", "this quote is not closed"),
        ("-LBL 'it's'", "text follows a closing quote"),
        ("-TP", "-TP has no value"),
        ("-TP -EI", "-TP has no value"),
        ("–TP t", "curled this dash"),
        ("-ACK –1", "curled this dash"),
        ("-SM SCRAM–SHA–256", "curled this dash"),
        ("-LBL ‘a b’", "curled this quote"),
        ("-LBL 'a b’", "curled this quote"),
        ("-TP\u{a0}t", "no-break space"),
        ("Check -EI", "`kput check`"),
        ("-TP a -TP b", "given twice, with different values"),
        ("-AP a=1 -AP a=2", "given twice"),
        ("-LMM", "-RECFM"),
        ("-LMC 5", "-RECFM"),
        ("-LMS 5", "-RECFM"),
    ] {
        string(text).fails_with(expected);
    }
}

#[test]
fn all_faults_are_found_and_sound_commands_kept() {
    let script = string("-ACK 7 -FOO x -TP t -CT zip");
    assert_eq!(script.exceptions.len(), 3);
    assert_eq!(
        script.faulty,
        [Name::Acknowledgements, Name::CompressionType]
    );
    assert!(script.incomplete);
    assert_eq!(listed(&script.steps[0].commands), ["-TP <t>"]);
}

#[test]
fn trace_takes_a_level_a_plus_and_an_optional_file() {
    for (text, level, append, file) in [
        ("-T -EI", TraceLevel::Normal, false, "m4kafka.mtr"),
        ("-te+ errors.log", TraceLevel::Errors, true, "errors.log"),
        ("-TRACEV 'a b'", TraceLevel::Verbose, false, "a b"),
    ] {
        let file = file.into();
        assert_eq!(
            string(text).job[0].value,
            Value::Trace(Trace {
                level,
                append,
                file
            })
        );
    }
}

#[test]
fn symbols_are_replaced_once_and_add_no_command() {
    for (text, expected) in [
        ("-TP a%DAY%b%DAY%", "a0131b0131"),
        ("-TP %DAY% -SET DAY=set", "set"),
        ("-SET 'A=x -EI' -TP %A%", "x -EI"),
        ("-SET A=%DAY% -TP %A%", "%DAY%"),
        ("-TP 100%-%1%-%%DAY%-%%-%", "100%-%1%-%DAY%-%%-%"),
    ] {
        assert_eq!(string(text).steps[0].commands[0].text(), expected, "{text}");
    }
    assert_eq!(string("-LM %DAY%").outline(), "-LM 131");
    string("-TP %NOPE%").fails_with("the symbol %NOPE% is not defined");
    string("-SET Run=1 -TP %RUN%").fails_with("did you mean %Run%?");
    string("-SET 1A=x").fails_with("no leading digit");
    string("-ACK %DAY%").fails_with("with its symbols replaced");
}

#[test]
fn a_password_is_wholly_a_symbol_or_wholly_literal() {
    for (text, expected) in [
        ("-KP %DAY%", "0131"),
        ("-KP a%DAY%%NOPE%", "a%DAY%%NOPE%"),
        ("-SRA me:%DAY%", "me:0131"),
        ("-SRA me:x%DAY%", "me:x%DAY%"),
        ("-AP ssl.key.password=x%DAY%", "ssl.key.password=x%DAY%"),
        ("-SRU http://me:p%C3%A4@h%DAY%", "http://me:p%C3%A4@h0131"),
        (
            r#"-AP 'sasl.jaas.config=M required username="u%DAY%" password="%KEY_PASSWORD%";'"#,
            r#"sasl.jaas.config=M required username="u%DAY%" password="a\"b";"#,
        ),
    ] {
        assert_eq!(string(text).job[0].text(), expected, "{text}");
    }
}

#[test]
fn dd_names_come_from_the_environment() {
    assert_eq!(
        string("-IF DD:PAYIN -IF dd:payin").outline(),
        "-IF </data/pay.dat> -IF </data/pay.dat>"
    );
    assert_eq!(string("-LBL DD:PAYIN").outline(), "-LBL <DD:PAYIN>");
    string("-IF DD:PAYOUT").fails_with("DD_PAYOUT is not set");
    string("-IF DD:a=b").fails_with("no DD name");
}

#[test]
fn free_text_that_starts_with_a_digit_does_not_run_into_a_command() {
    let script = string("-TP 2024-or -LID 20240131-test -LBL 7-t");
    assert_eq!(
        script.outline(),
        "-LID <20240131-test> -LBL <7-t> -TP <2024-or>"
    );
}

#[test]
fn consumer_commands_give_one_notice() {
    let script = string(
        "-SRV localhost:9092 -TP test -OCS manual -FMIB 1 -FMAB 52428800-AOR earliest -ILread_committed \
         -KHM bytes-VHM bytes -AJCM simple -DFM fail -OCRC S-QTY S -LSN 2 -ETP 7-tp -GID g",
    );
    assert_eq!(
        script.outline(),
        "-SRV <localhost:9092> -TP <test> -KHM bytes -VHM bytes"
    );
    let names = "-OCS, -FMIB, -FMAB, -AOR, -IL, -AJCM, -DFM, -OCRC, -QTY, -LSN, -ETP, -GID";
    assert_eq!(
        script.notices,
        [format!(
            "consumer commands have no effect on a load: {names}"
        )]
    );
}

#[cfg(unix)]
#[test]
fn an_argument_that_is_not_text_is_refused() {
    use std::os::unix::ffi::OsStringExt;
    let words = ["-IF".into(), OsString::from_vec(b"caf\xe9".to_vec())];
    parse_arguments(words, &Options::default()).fails_with("not UTF-8");
}

#[test]
fn glued_commands_are_found_in_any_number_and_spelling() {
    let run = "-LM5-ctLZ4".repeat(5_000);
    assert_eq!(card(format!("{run}-El")).outline(), "-LM 5 -CT lz4 -EI");
    for &name in Name::ALL {
        for spelling in name.spellings() {
            let word = format!("{}5-EI", spelling.to_lowercase());
            assert!(Name::starting(&word).any(|found| found == (name, spelling.len())));
        }
    }
}
