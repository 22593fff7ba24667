use super::*;

#[test]
fn an_exception_shows_its_place_rule_and_fix() {
    let expected = "\
configuration exception: -TP is given twice, with different values
 --> command line:1:11
  |
1 | -TP a -EI -TP b
  | -----     ^^^^^
  | |
  | first given here
  = rule: a command has one value in one source and scope
  = fix: remove one of them";
    let exceptions = Exceptions::from(string("-TP a -EI -TP b").exceptions);
    assert_eq!(exceptions.to_string(), expected);
    assert!(exceptions.render(true, 80).contains("\x1b["));
}

/// All that can be printed of a script, with an excerpt of every part of every source.
fn everything(script: &Script) -> String {
    let commands = script
        .job
        .iter()
        .chain(script.steps.iter().flat_map(|step| &step.commands));
    let spans = commands
        .map(|command| &command.span)
        .chain(script.exceptions.iter().filter_map(Exception::span));
    let excerpts = spans.flat_map(|span| {
        let offsets = (0..span.source().text().len()).step_by(8);
        offsets.map(|at| {
            Exception::new("")
                .at(&span.source().span(at..at))
                .to_string()
        })
    });
    format!(
        "{}{script:?}{}",
        script.report(),
        excerpts.collect::<String>()
    )
}

#[test]
fn no_secret_is_shown_whatever_is_wrong_around_it() {
    for text in [
        "-TSP hunter2",
        "-keystorepassword 'a hunter2'",
        "-KP a hunter2",
        "-KP a -hunter2",
        "-KP -hunter2",
        "-KP hunter2 -KP hunter3",
        "-KP 'a hunter2",
        "-KP 'a'hunter2",
        "-KP 'a' hunter2",
        "-KP “a hunter2”",
        "-KPhunter2",
        "-TSP=hunter2",
        "-TSP:hunter2",
        "–TSP hunter2",
        "TSP hunter2",
        "-EI x TSP hunter2",
        "-TSPP hunter2",
        "-TPS hunter2",
        "-KPS 'a -hunter2'",
        "-KPS -hunter2",
        "-SAR me:hunter2",
        "-SP hunter2",
        "-TRUSTSTOREPASWORD hunter2",
        "--password=hunter2",
        "-PASSWORD hunter2",
        "-LBL 'open -TSP hunter2",
        "-TP t-TSP hunter2",
        "-LM -TSP hunter2",
        "-SRA me:hunter2",
        "-SET A=hunter2 -TP %A",
        "-SET hunter2",
        "-SETT A=hunter2",
        "-LBL 'open -SET A=hunter2",
        "-AP ssl.key.password=hunter2",
        "-AP ssl.key.password = hunter2",
        "-AP ssl.key.password:hunter2",
        "-AP ssl.key.password hunter2",
        "-AP request.header.X=hunter2 -AP request.header.X=hunter3",
        "-APP basic.auth.user.info=me:hunter2",
        "-AP 'sasl.jaas.config=M required username=\"u\" password=\"a -hunter2\";'",
        "-AP sasl.jaas.config=M required username=\"u\" password=\"a -hunter2\";",
        "-SRU https://me:hunter2@host,https://you:p@/hunter2@host",
        "-SRU me:hunter2@host",
        "-AP schema.registry.url=https://me:hunter2@host",
        "-OAKAFKA1 '-TP t -KP ''a hunter2'''",
        "-OAKAFKA1 '-TP t -KP hunter2",
        "map -OAKAFKA1 '-KP hunter2'",
        r#"PUT("KAFKA","-KP hunter2)"#,
        r#"PUT("KAFKA","-TP t","hunter2")"#,
        r#"PUT("KAFKA","-TP t","hunter2)"#,
        r#"PUT("KAFKA","-TP t" "hunter2")"#,
    ] {
        let text = format!("{text} -ACK 7");
        let words: Vec<_> = text.split(' ').collect();
        for script in [string(&text), arguments(&words), card(&text)] {
            let shown = everything(&script);
            assert!(!shown.contains("unter"), "{text}\n{shown}");
        }
    }
    for text in [
        "-KP\n  hunter2 -ACK 7",
        "-KP 'a' +\n 'hunter2' -ACK 7",
        "-KPP\n hunter2 -ACK 7",
        "//J JOB PASSWORD=hunter2",
    ] {
        assert!(!everything(&card(text)).contains("unter"), "{text}");
    }
}

#[test]
fn masks_hide_no_more_than_they_must() {
    string("-KP a -TOPC pay -FLD password=$pw -OMIT $passenger=1")
        .fails_with("-KP **** -TOPC pay -FLD password=$pw -OMIT $passenger=1");
    string("-KP 'a long pass phrase' -ACK 7").fails_with("command line:1:31");
    let shown: Vec<_> = string("-SRU http://me:pw@host -AP acks=1 -KP x")
        .job
        .iter()
        .map(Command::shown)
        .collect();
    assert_eq!(shown, ["http://****@host", "acks=1", "****"]);
}

#[test]
fn control_characters_cannot_reach_the_terminal() {
    let cards = Cards::new();
    let script =
        arguments(&[&cards.write("a\x1b[2J", "-LBL \x1b]0;x\x07\u{9b}\u{202e}\t-ACK 7 @b\x1b")]);
    assert_eq!(script.exceptions.len(), 2);
    let report = script.report();
    assert!(
        !report.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'),
        "{report:?}"
    );
}

#[test]
fn a_long_line_is_cut_to_a_window_around_the_fault() {
    let filler = "-EI ".repeat(5_000);
    let report =
        Exceptions::from(string(&format!("{filler}-ACK 7 {filler}")).exceptions).render(false, 60);
    let lines: Vec<_> = report.lines().collect();
    assert_eq!(lines[1], " --> command line:1:20006");
    assert!(lines[3].starts_with("1 | ...") && lines[3].ends_with("...") && lines[3].len() <= 60);
    assert_eq!(lines[3].find('7'), lines[4].find('^'));
}

#[test]
fn a_part_of_a_value_has_its_own_place() {
    let key = |text| string(text).steps[0].commands[0].part(2..3).column();
    assert_eq!(key("-KEY 'ab$'"), 9);
    assert_eq!(key("-KEY %DAY%"), 6);
}
