//! The serializer classes of a Java producer.

use super::setting::{Layer, Setting};
use super::treatments::NO_JAVA;
use super::written::Written;
use crate::command::{Exception, Span};
use crate::message::serializer::{NumberFormat, SerializerSettings};

/// What `key.serializer` or `value.serializer` names.
pub struct SerializerClass {
    pub serializer: SerializerSettings,
    pub span: Span,
    /// Java insists on a serializer, so nearly every properties file names one for text or bytes.
    pub is_boilerplate: bool,
}

pub fn resolve(written: &mut Written, property: &str) -> Option<SerializerClass> {
    use SerializerSettings::{Bytes, String};
    let given = written.read(property, counterpart);
    let (serializer, setting) = given.both()?;
    let reason = format!("the {} serializer", serializer.name());
    written.findings.show(setting.row_because(&reason));
    Some(SerializerClass {
        serializer: serializer.clone(),
        span: setting.span.clone(),
        is_boilerplate: setting.layer == Layer::File && matches!(serializer, String | Bytes),
    })
}

fn counterpart(setting: &Setting) -> Result<SerializerSettings, Exception> {
    use SerializerSettings::*;
    const KAFKA: &str = "org.apache.kafka.common.serialization";
    const CONFLUENT: &str = "io.confluent.kafka.serializers";
    Ok(match setting.text.rsplit_once('.').unwrap_or_default() {
        (KAFKA, "StringSerializer" | "UUIDSerializer") => String,
        (KAFKA, "ByteArraySerializer" | "ByteBufferSerializer" | "BytesSerializer") => Bytes,
        (KAFKA, "ShortSerializer") => Number(NumberFormat::Int16),
        (KAFKA, "IntegerSerializer") => Number(NumberFormat::Int32),
        (KAFKA, "LongSerializer") => Number(NumberFormat::Int64),
        (KAFKA, "FloatSerializer") => Number(NumberFormat::Float32),
        (KAFKA, "DoubleSerializer") => Number(NumberFormat::Float64),
        (CONFLUENT, "KafkaAvroSerializer") => Avro(Default::default()),
        (CONFLUENT, "KafkaJsonSerializer") => Json,
        ("org.apache.kafka.connect.json", "JsonSerializer") => Json,
        ("io.confluent.kafka.serializers.json", "KafkaJsonSchemaSerializer") => {
            JsonSchema(Default::default())
        }
        _ => {
            return Err(setting
                .fault("names a serializer that kput does not have")
                .rule(NO_JAVA)
                .fix("remove it, and choose a serializer with -KS or -VS"));
        }
    })
}
