use super::*;

fn facts(script: &Script) -> &MapRunner {
    script.steps[0].map_runner.as_ref().unwrap()
}

#[test]
fn an_output_card_is_read_in_each_quoting() {
    let expected = "-SRV <b:1> -LBL <a b> [OAKAFKA1] -TP <t> -IF <out.dat>";
    for words in [
        &["-OAKAFKA1R3:5B", "-SRV b:1 -LBL 'a b' -TP t"][..],
        &["-OAKAFKA1R3:5B", "'-SRV b:1 -LBL \"a b\" -TP t'"],
        &["-OAKAFKA1R3:5B", "'-SRV b:1 -LBL 'a b' -TP t'"],
        &["-OAKAFKA1R3:5B '-SRV b:1 -LBL ''a b'' -TP t'"],
        &["-oakafka1br3:5 `-SRV b:1 -LBL \"a b\" -TP t'"],
        &["-OAKAFKA1R3:5B\"-SRV b:1 -LBL 'a b' -TP t\""],
        &["-OAKAFKA1R3:5B", "'-SRV", "b:1", "-LBL", "a b", "-TP", "t'"],
        &["-OAKAFKA1R3:5B", "-SRV", "b:1", "-LBL", "a b", "-TP", "t"],
    ] {
        let script = arguments(&[&["-IF1", "out.dat"], words].concat());
        assert_eq!(script.outline(), expected, "{words:?}");
        assert_eq!(
            facts(&script).retry,
            Some(Retry {
                count: 3,
                seconds: 5
            })
        );
        assert!(facts(&script).rollback);
    }
    let file = "-IF1 out.dat\n-OAKAFKA1\n  `-SRV b:1 -LBL \"a b\"\n   -TP t'\n";
    assert_eq!(card(file).outline(), expected);
}

#[test]
fn several_output_cards_are_several_steps() {
    let script = arguments(&[
        "-IF2",
        "b",
        "-OAKAFKA1",
        "-SRV s:1 -TP x",
        "-OAKAFKA2B",
        "-SRV s:1 -TP y",
        "-IF1",
        "a",
    ]);
    assert_eq!(
        script.outline(),
        "-SRV <s:1> [OAKAFKA1] -TP <x> -IF <a> [OAKAFKA2] -TP <y> -IF <b>"
    );
    assert!(!facts(&script).rollback && facts(&script).retry.is_none());
}

#[test]
fn put_takes_a_literal_a_name_or_no_data() {
    for (text, data) in [
        (r#"PUT("KAFKA","-TP t -LBL ""a b""")"#, None),
        (
            r#"= put ( "Kafka" , "-TP t -LBL 'a b'" , Record:Input )"#,
            None,
        ),
        (
            r#"=PUT("KAFKA","-TP t -LBL 'a b'","say ""hi"", (ok)")"#,
            Some(r#"say "hi", (ok)"#),
        ),
        (r#"PUT("KAFKA","-TP t -LBL 'a b'","")"#, Some("")),
        (r#"PUT("KAFKA","-TP t -LBL 'a b'",42)"#, Some("42")),
    ] {
        let script = string(text);
        assert_eq!(script.outline(), "-LBL <a b> -TP <t>", "{text}");
        assert_eq!(
            (facts(&script).form, facts(&script).data.as_deref()),
            (Form::Put, data)
        );
    }
}

#[test]
fn a_place_inside_a_string_counts_its_doubled_quotes() {
    string(r#"PUT("KAFKA","-LBL ""a"" -ACK 2")"#).fails_with("command line:1:30");
}

#[test]
fn faulty_forms_are_named() {
    for (text, expected) in [
        ("-IF2 a -OAKAFKA1 '-TP t'", "no output card uses -IF2"),
        (
            "-OAKAFKA1 '-TP t' -OAKAFKA1 '-TP u'",
            "each output card its own number",
        ),
        ("-IF1 a -OAKAFKA1R3 '-TP t'", "Rcount:seconds"),
        ("-OAKAFKA1 '-TP t", "not closed"),
        (
            "-OAKAFKA1 '-TP t -OAKAFKA2 -TP u'",
            "inside an adapter string",
        ),
        (r#"PUT("FILE","x")"#, "another adapter"),
        ("PUT(KAFKA,-TP t)", "in single quotes"),
        (r#"PUT("KAFKA","-TP " + topic)"#, "evaluates no map rules"),
        (
            r#"PUT("KAFKA","-TP t",PACKAGE(x))"#,
            "evaluates no map rules",
        ),
        (r#"PUT("KAFKA","-TP t",)"#, "data of this PUT is missing"),
        ("PUT(“KAFKA”,“-TP t”)", "curled this quote"),
    ] {
        string(text).fails_with(expected);
    }
}

#[test]
fn a_map_name_is_refused_with_the_rewrite() {
    let script = arguments(&[
        "pay.mmc",
        "-IF1",
        "in.dat",
        "-OAKAFKA2B",
        "-TP t -KP hunter2",
        "-AE",
    ]);
    script.fails_with("RUNNER pay.mmc -IF1 in.dat -OF2 out2.dat -AE && kput -IF2 out2.dat -OAKAFKA2B '-TP t -KP ****'");
    string("pay -OAKAFKA1 '-TP t'")
        .fails_with("RUNNER pay -OF1 out1.dat && kput -IF1 out1.dat -OAKAFKA1 '-TP t'");
    string("pay.mmc").fails_with("kput runs no maps");
    string("pay.txt -TP t").fails_with("-IF FILE");
}
