use super::*;

const TWO_STEPS: &str = "-FMT csv -MH a=1\n-STEP one -TP a -EI\n-STEP two -TP b -FMT json -MH b=2";

#[test]
fn steps_inherit_and_override_the_shared_commands() {
    let expected = "-EI [one] -FMT csv -MH <a=1> -TP <a> [two] -TP <b> -FMT json -MH <b=2>";
    assert_eq!(string(TWO_STEPS).outline(), expected);
    assert_eq!(card(TWO_STEPS).outline(), expected);
    string("-STEP a -STEP A").fails_with("two steps have this name");
    string("-TP a -STEP '' -TP b").fails_with("the value of -STEP is empty");
}

#[test]
fn a_first_step_without_its_step_command_is_not_passed_over() {
    card("-IF a -TP a\n-STEP b -IF b -TP b").fails_with("no step would read this file");
    assert_eq!(
        string("-IF a -STEP a -STEP b -IF b").outline(),
        "[a] -IF <a> [b] -IF <b>"
    );
    let cards = Cards::new();
    assert_eq!(
        arguments(&[&cards.write("job", "-IF a -STEP a"), "-STEP a -IF b"]).outline(),
        "[a] -IF <b>"
    );
}

#[test]
fn job_commands_must_agree_wherever_they_stand() {
    assert_eq!(
        string("-STEP a -ACK all -STEP b -ACK -1").outline(),
        "-ACK all [a] [b]"
    );
    string("-ACK 1 -STEP b -ACK all").fails_with("-ACK differs between steps");
    let cards = Cards::new();
    let (a, b) = (cards.write("a", "-SRV a:1"), cards.write("b", "-SRV b:1"));
    arguments(&["-STEP a", &a, "-STEP b", &b]).fails_with("-SRV differs between steps");
    assert_eq!(arguments(&[&a, &b]).outline(), "-SRV <b:1>");
}

#[test]
fn the_command_line_overrides_a_card_from_either_side() {
    let cards = Cards::new();
    let card = cards.write(
        "job",
        "-LM 1 -TP a -IF a -IF b -VHM bytes -AP x=1 -SET A=1 -SET B=1 -KEY %A%%B%",
    );
    let line = "-LM 2 -TP b -IF c -VS json -AP y=2 -SET A=2";
    for words in [[&card, line], [line, &card]] {
        let script = arguments(&words);
        let mut held = listed(&[&script.job[..], &script.steps[0].commands].concat());
        held.sort();
        let expected = "-AP <y=2> -IF <c> -KEY <21> -LM 2 -SET <A=2> -SET <B=1> -TP <b> -VS json";
        assert_eq!(held.join(" "), expected);
        let linger = script
            .job
            .iter()
            .find(|each| each.name == Name::LingerMilliseconds)
            .unwrap();
        assert!(
            linger
                .overrides
                .as_ref()
                .unwrap()
                .origin()
                .ends_with("job:1")
        );
        assert!(script.notices[0].contains("replaces every -AP"));
    }
}

#[test]
fn an_override_that_could_mean_several_steps_is_an_exception() {
    card_and(TWO_STEPS, "-TP c").fails_with("could mean several steps");
    assert!(
        card_and(TWO_STEPS, "-STEP one -TP c")
            .outline()
            .contains("[one] -FMT csv -MH <a=1> -TP <c> [two] -TP <b>")
    );
    assert_eq!(
        card_and("-STEP one -TP a", "-TP c").outline(),
        "[one] -TP <c>"
    );
    assert_eq!(
        card_and("-TP a -STEP one -STEP two", "-TP c").outline(),
        "[one] -TP <c> [two] -TP <c>"
    );
    assert_eq!(string("-TP a -STEP one -TP b").outline(), "[one] -TP <b>");
}

#[test]
fn a_case_replaces_only_what_it_names() {
    let script =
        string("-KEY $id -FLD a=$a -WHEN $op=D -VAL $null -IF in -WHEN $op=U -KEY $k -TP u");
    let expected = "-KEY <$id> -FLD <a=$a> -IF <in> ($op=D) -KEY <$id> -VAL <$null> ($op=U) -FLD <a=$a> -KEY <$k> -TP <u>";
    assert_eq!(script.outline(), expected);
    string("-WHEN $a=1 -KEY a -KEY b").fails_with("given twice");
    string("-WHEN $a=1 -TENC UTF-16").fails_with("before the step's first -WHEN");
}

#[test]
fn cases_are_inherited_and_overridden_as_a_list() {
    let script = string("-WHEN $a=1 -VAL x -STEP one -TP a -STEP two -WHEN $b=2 -KEY k");
    assert_eq!(
        script.outline(),
        "[one] -TP <a> ($a=1) -TP <a> -VAL <x> [two] ($b=2) -KEY <k>"
    );
    let text = "-STEP one -WHEN $a=1 -VAL x";
    assert_eq!(
        card_and(text, "-VAL y").outline(),
        "[one] -VAL <y> ($a=1) -VAL <x>"
    );
    assert_eq!(
        card_and(text, "-WHEN $b=2 -KEY k").outline(),
        "[one] ($b=2) -KEY <k>"
    );
}
