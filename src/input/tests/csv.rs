use super::*;
use crate::input::fields::{Decoder, FieldPath, Form};

fn csv() -> InputSettings {
    with(None, &[])
}

fn with(separator: Option<u8>, columns: &[&str]) -> InputSettings {
    let names = columns.iter().map(ToString::to_string).collect();
    formatted_as(Format::Csv(CsvSettings {
        separator,
        columns: (!columns.is_empty()).then_some(names),
    }))
}

/// A field of each row as JSON, or what is wrong with it.
fn field(path: &str, bytes: impl AsRef<[u8]>, settings: &InputSettings) -> Vec<String> {
    let reader = open(bytes, settings).unwrap();
    let mut decoder = Decoder::new(settings, reader.preamble()).unwrap();
    let field = match decoder.bind(&path.parse::<FieldPath>().unwrap(), Form::Typed) {
        Ok(field) => field,
        Err(error) => return vec![error.to_string()],
    };
    let reading = Reading::of(Ok(reader), usize::MAX);
    assert_eq!(reading.error, None);
    let decode = |bytes: &Vec<u8>| {
        let (mut record, mut json) = (decoder.record(bytes), Vec::new());
        match record.check().and_then(|()| record.require(field)) {
            Ok(node) => record.tree().write_json(node, &mut json),
            Err(bad) => return bad.to_string(),
        }
        String::from_utf8(json).unwrap()
    };
    reading.records.iter().map(decode).collect()
}

fn rows(bytes: impl AsRef<[u8]>, settings: &InputSettings) -> Vec<String> {
    field("$", bytes, settings)
}

const CLEAN: [&str; 2] = [r#"{"id":"1","name":"a"}"#, r#"{"id":"2","name":""}"#];

#[test]
fn files_as_people_save_them_give_the_clean_rows() {
    for text in [
        "id,name\n1,a\n2,",
        "\u{feff}id;name\r\n1;a\r\n2;\r\n",
        "id\tname\n1\ta\n2\t\n",
        "\"id\"|\"name\"\n\"1\"|\"a\"\n\"2\"|\"\"\n",
        "sep=;\r\nid;name\r\n1;a\r\n2;\r\n",
        "\"sep=:\"\nid:name\n1:a\n2:\n",
        "\n;\nid;name\n;\n1;a\n\"\";\"\"\n \n2;\n;;;\n",
        "id , name,,\n1,a,,\n2,\n",
        "id,name\r1,a\r2,\r",
        "id,name\r\r\n1,\"a\"\r\r\n2,\r\r\n",
        "id,name\r\n--,----\r\n1,a\r\n2,\r\n\x1a",
    ] {
        assert_eq!(rows(text, &csv()), CLEAN, "{text:?}");
    }
    for name in ["UTF-16", "UTF-16LE", "IBM273"] {
        let bytes = encoded(name, "id|name\r\n1|\"a\"\n|\n2|\n");
        assert_eq!(rows(bytes, &in_charset(name, csv())), CLEAN, "{name}");
    }
}

#[test]
fn rows_may_have_any_framing() {
    let framed = |framing| InputSettings { framing, ..csv() };
    let fixed = encoded("037", "id,name 1,\"a\"           2,      ");
    assert_eq!(
        rows(fixed, &in_charset("037", framed(Framing::Fixed(8)))),
        CLEAN
    );
    let records = ["id,name", "1,a", "", "2,"].map(described).concat();
    assert_eq!(
        rows(records, &framed(Framing::Variable(Variable::default()))),
        CLEAN
    );
    let delimited = framed(Framing::Delimited(b"\r".into()));
    assert_eq!(field("$b", "a,b\r1,\"x\ry\"\r", &delimited), [r#""x\ry""#]);
}

#[test]
fn a_quote_counts_only_at_the_start_of_a_cell() {
    let text = "a,b\n1,\"x\r\n\"\"y\"\",\"\n2,5\" disk;\"\n\"\"\"\",\n";
    assert_eq!(
        field("$b", text, &csv()),
        [r#""x\r\n\"y\",""#, r#""5\" disk;\"""#, "\"\""]
    );
    assert_eq!(read(text, &csv()).lines, [2, 4, 5].map(Some));
}

#[test]
fn the_separator_is_the_one_that_fits_the_rows() {
    assert_eq!(
        field("$id", "id;sum (net, EUR, gross)\n1;2\n", &csv()),
        ["\"1\""]
    );
    assert_eq!(
        field("$id", "id,b\n1,a|b|c\n2,d|e|f\n", &csv()),
        ["\"1\"", "\"2\""]
    );
    assert_eq!(field("$id", "id\n1\n", &csv()), ["\"1\""]);
    read("a;b,c\n1;2,3\n", &csv()).fails(&["-SEP ','", "-SEP ';'"]);
    assert_eq!(
        field("$a", "a;b,c\n1;2,3\n", &with(Some(b';'), &[])),
        ["\"1\""]
    );
}

#[test]
fn a_blank_belongs_to_the_separator_only_if_the_header_has_it_throughout() {
    let spaced = "a, \"b\"\n1, \"x,\ny\"\n2,  z\n3,z\n";
    assert_eq!(
        field("$b", spaced, &csv()),
        [r#""x,\ny""#, r#"" z""#, r#""z""#]
    );
    assert_eq!(
        field("$b", "a, b\n1, z\n", &with(Some(b','), &[])),
        [r#"" z""#]
    );
    assert_eq!(field("$b", "a, b,c\n1, z,\n", &csv()), [r#"" z""#]);
}

#[test]
fn stated_columns_need_no_header() {
    assert_eq!(rows("1;a\n2;\n", &with(None, &["id", "name"])), CLEAN);
    assert_eq!(
        rows("x,x\n1,a\n2,\n", &skipping(1, with(None, &["id", "name"]))),
        CLEAN
    );
}

#[test]
fn a_title_is_named_with_the_count_to_skip() {
    for (title, count) in [
        ("Sales report\n", 1),
        ("Sales report;;\n;;\n", 2),
        ("Sales, January\n\nExported today\n\n", 4),
        ("\nAccount;123\n", 2),
        ("sep=;\nSales\n", 2),
    ] {
        let text = format!("{title}id;name;sum\n1;a;2\n2;b;3\n");
        read(&text, &csv()).fails(&[&format!("-SKIP {count};")]);
        let reading = read(&text, &skipping(count, csv())).gives(&["1;a;2", "2;b;3"]);
        read(reading.rejects(), &skipping(count, csv())).gives(&["1;a;2", "2;b;3"]);
    }
}

fn doubt(text: &str) -> String {
    let doubt = open(text, &csv()).unwrap().preamble().doubt.clone();
    doubt.map(|doubt| doubt.to_string()).unwrap_or_default()
}

#[test]
fn a_first_row_that_looks_like_data_is_doubted() {
    for (first, second) in [
        ("12", "3.5"),
        ("1987", "1990"),
        ("31.01.2024", ""),
        ("2024-01-31T10:00:00Z", "2024-02-01T09:30:00Z"),
        ("A-100", "A-99"),
        ("TRUE", "FALSE"),
        ("ann@a.example", "bo@b.example"),
        ("Oslo", "Oslo"),
    ] {
        let doubt = doubt(&format!("Ann,{first}\nBo,{second}\n"));
        assert!(doubt.contains("column 2 looks like data"), "{first}");
    }
    assert!(doubt("Ann,Oslo\nBo,Rome\nCy,Bern\nDi,Oslo\n").contains("column 2"));
    assert!(doubt("pear\nfig\nplum\npear\n").contains("column 1"));
}

#[test]
fn a_title_that_would_do_as_a_header_is_doubted() {
    for (text, count) in [
        ("Sales, January\n\nid,name\n1,a\n", 2),
        (
            "Report,Sales\nPeriod,January\nid,name\n1,a\n2,b\nTotal,\n",
            2,
        ),
        ("Sales, January, by Ann\nname,city\nBo,Oslo\n", 1),
        ("Sales\nregion;2023;2024\nNorth;1;2\n", 1),
        ("Sales\nid\n1\n", 1),
        ("Sales, January\nname,city\nBo,Oslo\n", 1),
    ] {
        assert!(doubt(text).contains(&format!("-SKIP {count};")), "{text}");
    }
}

#[test]
fn one_column_that_seems_to_be_several_is_doubted() {
    for text in ["id:name\n1:a\n", "\"id,name\"\n\"1,a\"\n"] {
        assert!(doubt(text).contains("-SEP"), "{text}");
    }
}

#[test]
fn a_usual_header_is_not_doubted() {
    for text in [
        "name,city\nAnn,Oslo\nBo,Rome\n",
        "col1,col2\nval1,val2\n",
        "region,2023,2024\nNorth,1500,1720\n",
        "name,amount\nAnn,n/a\nBo,5\n",
        "name,amount\nAnn,4\nBo,unknown\nCy,5\n",
        "id,name\nid,name\n1,Ann\n",
        "id,name\n",
    ] {
        assert_eq!(doubt(text), "", "{text}");
    }
}

#[test]
fn a_title_is_found_in_a_slow_pipe() {
    let pipe = open_pipe([&b"Sales\n"[..], b"id,name\n", b"1,a\n"], &csv());
    let doubt = pipe.unwrap().preamble().doubt.clone();
    assert!(doubt.unwrap().to_string().contains("-SKIP 1;"));
}

#[test]
fn rejected_rows_keep_the_separator_of_their_file() {
    let settings = with(None, &["id", "sum"]);
    let reading = read("1;2\n2;3\n3;4,5;x\n", &settings);
    let rejects = [&reading.prefix[..], &reading.framed[2]].concat();
    assert!(rows(rejects, &settings)[0].contains("separated by ';', found 3"));
    let reading = read("1;2\n".repeat(40) + "3,4\n", &settings);
    let rejects = [&reading.prefix[..], &reading.framed[40]].concat();
    assert!(rows(rejects, &settings)[0].contains("separated by ';', found 1"));
}

#[test]
fn a_quote_after_another_separator_does_not_lengthen_the_header() {
    let records = ["c\"\tx", ",", "1\t2"];
    let reading = read(format!("a\tb;\"\n{}\n", records.join("\n")), &csv()).gives(&records);
    read(reading.rejects(), &csv()).gives(&records);
}

#[test]
fn a_row_of_totals_or_units_is_a_bad_record() {
    for (text, index, words) in [
        (
            "id,sum\n1,5\n2,6\nTotal,11\n",
            2,
            "totals; leave it out with -OMIT '${id}=Total'",
        ),
        (
            "name;city;sum\nAnn;Oslo;5,5\nGRAND TOTAL:;;5,5\n",
            1,
            "totals",
        ),
        (
            "id,name,sum\nA-1,Ann,5\n,Subtotal,5\nA-2,Bo,6\n",
            1,
            "${name}",
        ),
        ("name,weight,price\n,kg,EUR\nAnn,1,2\nBo,3,4\n", 0, "units"),
        ("firm;sales\nShell;0,1\nEni;0,2\nTotal;0,3\n", 2, "totals"),
        ("time,heat\ns,°C\n1,2\n3,4\n", 0, "units"),
    ] {
        for (at, row) in rows(text, &csv()).iter().enumerate() {
            assert!(
                row.contains(if at == index { words } else { "{\"" }),
                "{row}"
            );
        }
    }
    let stated = skipping(1, with(None, &["id", "sum"]));
    assert_eq!(
        field("$id", "id,sum\n1,5\nTotal,5\n", &stated)[1],
        "\"Total\""
    );
}

#[test]
fn records_that_only_resemble_totals_or_units_load() {
    for text in [
        "firm,sales\nShell,5\nEni,4\nTotal,6\n",
        "firm,land,sales\nShell,UK,5\nTotal,France,\n",
        "sex,year,count,flag\nMale,2020,5,\nTotal,2020,,\n",
        "name,age\nAnn,unknown\nBo,7\nCy,8\n",
        "low,high\nn/a,\n1,2\n3,4\n",
    ] {
        assert!(
            rows(text, &csv()).iter().all(|row| row.starts_with('{')),
            "{text}"
        );
    }
}

#[test]
fn a_bad_header_is_refused_without_its_text() {
    let error = read("secret,b,secret\n", &csv())
        .fails(&["columns 1 and 3", "-COLS"])
        .error;
    assert!(!error.unwrap().to_string().contains("secret"));
    read(",a\n0,1\n", &csv()).fails(&["column 1", "no name"]);
    read("a,b\r1,\"x\ny\"\r", &csv()).fails(&["carriage return"]);
    read(b"gr\xf6\xdfe,b\n", &csv()).fails(&["header", "-SENC"]);
    read("a,".repeat(70_000), &with(Some(b','), &[])).fails(&["at most 65536"]);
}

#[test]
fn a_column_is_found_in_another_letter_case() {
    assert_eq!(field("$größe", "GRÖßE,b\n1,2\n", &csv()), ["\"1\""]);
    assert_eq!(field("$ID", "id,ID\n1,2\n", &csv()), ["\"2\""]);
    assert!(field("$Id", "id,ID\n1,2\n", &csv())[0].contains("several"));
    assert!(field("$amuont", "id,Amount\n", &csv())[0].contains("\"Amount\""));
    assert!(field("$id", "Jones,1234\n", &csv())[0].contains("-COLS"));
}

#[test]
fn a_bad_row_is_one_bad_record() {
    let found = rows(b"a,b\n1\n1,2,\n1,\"x\"y\n1,\xff\n1,2\n", &csv());
    assert!(found[0].contains("expected 2 columns separated by ',', found 1"));
    assert!(found[1].contains("found 3"));
    assert!(found[2].starts_with("field b: text follows"));
    assert!(found[3].starts_with("field b at offset 2") && found[3].contains("-SENC"));
    assert_eq!(found[4], r#"{"a":"1","b":"2"}"#);
}

#[test]
fn null_and_empty_stay_distinct() {
    let mut settings = csv();
    settings.nulls = vec!["NULL".into()];
    assert_eq!(rows("a,b\nNULL,\n", &settings), [r#"{"a":null,"b":""}"#]);
    settings.nulls = vec![String::new()];
    assert_eq!(
        rows("a,b\nNULL,\n", &settings),
        [r#"{"a":"NULL","b":null}"#]
    );
}

#[test]
fn an_unclosed_quote_is_refused_within_the_limit() {
    read("a,b\n1,2\n3,\"x\n4,5\n", &csv()).fails(&["record 2, line 3", "unclosed quote"]);
    let long = format!("a,b\n1,\"x\n{}", "4,5\n".repeat(LIMIT));
    let mut reader = open(long, &csv()).unwrap();
    let error = reader.fill(&mut Block::default(), 1).unwrap_err();
    assert!(error.to_string().contains("line 2: unclosed quote"));
    assert!(reader.buffer.pending().len() < 2 * LIMIT);
}
