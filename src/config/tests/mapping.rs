use super::*;
use crate::message::serializer::{SerializerSettings, Subject};

const REGISTRY: &str = "-SRU http://localhost:8081";

#[test]
fn a_case_takes_the_rest_of_its_mapping_from_the_step() {
    let mapping =
        step("-FMT json -TP t -KEY $id -WHEN $op=D -VAL $null -WHEN $op=A -TP audit:2").mapping;
    assert!(mapping.base.value.is_none() && mapping.cases[0].rule.value.is_some());
    assert!(mapping.rules().all(|rule| rule.key.is_some()));
    assert_eq!(
        mapping.fixed_topics(),
        [("t".into(), None), ("audit".into(), Some(2))]
    );
}

#[test]
fn a_load_needs_a_topic_unless_each_message_names_one() {
    let load = |commands: &str| problems_for(&format!("-SRV b:9092 {commands}"), Purpose::Load);
    for commands in [
        "",
        "-HDR 1",
        "-FMT envelope",
        "-FMT json -WHEN $a=1 -TP a -WHEN $a=2 -KEY $a",
    ] {
        assert_eq!(load(commands), ["-TP is missing"], "{commands}");
    }
    for commands in [
        "-HDR 2",
        "-FMT envelope -TP $topic",
        "-FMT json -WHEN $a=1 -TP a",
    ] {
        assert_eq!(load(commands), [""; 0], "{commands}");
    }
    assert!(
        job("")
            .notices
            .iter()
            .any(|it| it.starts_with("-TP is missing"))
    );
    assert!(judge("", Purpose::Preview).unwrap().notices.is_empty());
}

#[test]
fn one_part_of_a_message_has_one_source() {
    assert_eq!(
        problems("-TP t:1 -PN 2"),
        ["-PN and -TP both give the partition"]
    );
    assert_eq!(
        problems("-VAL $ -FLD a=$"),
        ["-FLD and -VAL both give the value"]
    );
    assert_eq!(
        problems("-VS json -VHM bytes"),
        ["-VS and -VHM name different serializers"]
    );
}

#[test]
fn the_caret_stands_under_the_reference_at_fault() {
    assert_eq!(
        marked("-FMT csv -COLS identity -VAL $identity -KEY $id"),
        "$id"
    );
    assert_eq!(marked("-FMT csv -COLS a -WHEN $b=1 -VAL $null"), "$b");
    assert_eq!(marked("-MH load=$@lid"), "@lid");
    assert_eq!(marked("-MH a:int8=1"), "int8=1");
    assert_eq!(marked("-KEY $id"), "$id");
}

#[test]
fn a_header_row_is_not_guessed_at() {
    assert!(step("-FMT csv -KEY $anything").mapping.base.key.is_some());
}

#[test]
fn a_schema_needs_a_registry_except_in_a_preview() {
    let folder = Folder::with(&[("r.avsc", SCHEMA)]);
    let with_file = folder.expand("-FMT json -VS avro -VSF ~/r.avsc");
    assert_eq!(problems(&with_file), ["avro needs a schema registry"]);
    assert_eq!(problems_for(&with_file, Purpose::Preview), [""; 0]);
    assert_eq!(
        problems_for("-FMT json -VS avro", Purpose::Preview),
        ["avro needs a schema registry"]
    );
}

#[test]
fn a_registry_among_the_properties_need_not_be_used() {
    assert_eq!(
        problems("-AP schema.registry.url=http://localhost:8081"),
        [""; 0]
    );
}

#[test]
fn a_header_with_a_schema_needs_the_registry_too() {
    let commands = "-TP t -FMT json -MH h:avro=$v";
    assert_eq!(problems(&format!("{REGISTRY} {commands}")), [""; 0]);
    assert!(problems(commands)[0].contains("registry"));
}

#[test]
fn subject_file_and_registration_reach_the_serializer() {
    let folder = Folder::with(&[("r.avsc", &format!("\u{feff}{SCHEMA}"))]);
    let job = folder.job(&format!(
        "{REGISTRY} -FMT json -KEY $id -KS avro -KSUB id=7 -VS avro -VSF ~/r.avsc -REG"
    ));
    let rule = &job.steps[0].mapping.base;
    let (key, value) = (
        rule.key_serializer.schema().unwrap(),
        rule.value_serializer.schema().unwrap(),
    );
    assert_eq!((&key.subject, key.register), (&Subject::Id(7), false));
    assert_eq!(
        (value.file.as_deref(), value.register),
        (Some(SCHEMA), true)
    );
}

#[test]
fn check_tries_a_schema_file_on_known_columns() {
    let folder = Folder::with(&[("r.avsc", SCHEMA), ("broken.avsc", "{")]);
    let commands = |rest: &str| format!("{REGISTRY} -FMT csv -VS avro {rest}");
    assert_eq!(
        folder.problems(&commands("-COLS id -VSF ~/r.avsc")),
        [""; 0]
    );
    assert!(folder.problems(&commands("-COLS id,extra -VSF ~/r.avsc"))[0].contains("extra"));
    assert_eq!(folder.problems(&commands("-VSF ~/broken.avsc")).len(), 1);
}

#[test]
fn a_serializer_property_overrides_the_command_and_says_so() {
    let job =
        job("-VS json -AP value.serializer=org.apache.kafka.common.serialization.LongSerializer");
    assert_eq!(job.steps[0].mapping.base.value_serializer.name(), "int64");
    assert!(
        job.notices
            .iter()
            .any(|it| it.contains("overrides -VS json")),
        "{:?}",
        job.notices
    );
}

#[test]
fn the_command_table_offers_exactly_the_serializers_that_exist() {
    use crate::command::{Kind, Name};

    let Kind::Choice(offered) = Name::ValueSerializer.entry().kind else {
        panic!("-VS is no choice");
    };
    assert_eq!(offered, SerializerSettings::names());
}
