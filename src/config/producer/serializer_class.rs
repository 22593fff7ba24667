//! The serializer classes of a Java producer.

use super::setting::Setting;
use super::treatments::NO_JAVA;
use super::written::Written;
use crate::command::{Exception, Span};

/// kput's name for the class that `key.serializer` or `value.serializer` names.
pub fn resolve(written: &mut Written, property: &str) -> Option<(&'static str, Span)> {
    let given = written.read(property, serializer_name);
    let (&name, setting) = given.both()?;
    written
        .findings
        .show(setting.row_because(&format!("the {name} serializer")));
    Some((name, setting.span.clone()))
}

fn serializer_name(setting: &Setting) -> Result<&'static str, Exception> {
    const KAFKA: &str = "org.apache.kafka.common.serialization";
    const CONFLUENT: &str = "io.confluent.kafka.serializers";
    Ok(match setting.text.rsplit_once('.').unwrap_or_default() {
        (KAFKA, "StringSerializer" | "UUIDSerializer") => "string",
        (KAFKA, "ByteArraySerializer" | "ByteBufferSerializer" | "BytesSerializer") => "bytearray",
        (KAFKA, "ShortSerializer") => "int16",
        (KAFKA, "IntegerSerializer") => "int32",
        (KAFKA, "LongSerializer") => "int64",
        (KAFKA, "FloatSerializer") => "float32",
        (KAFKA, "DoubleSerializer") => "float64",
        (CONFLUENT, "KafkaAvroSerializer") => "avro",
        (CONFLUENT, "KafkaJsonSerializer") => "json",
        ("org.apache.kafka.connect.json", "JsonSerializer") => "json",
        ("io.confluent.kafka.serializers.json", "KafkaJsonSchemaSerializer") => "json_sr",
        _ => {
            return Err(setting
                .fault("names a serializer that kput does not have")
                .rule(NO_JAVA)
                .fix("remove it, and choose a serializer with -KS or -VS"));
        }
    })
}
