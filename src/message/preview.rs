//! Messages as JSON, for previews and receipts.

use super::MessageView;
use crate::input::fields::json_writer::{write_bytes_as_json, write_separated};
use crate::input::fields::write_json_string;

fn write_integer(number: Option<impl itoa::Integer>, out: &mut Vec<u8>) {
    let mut digits = itoa::Buffer::new();
    let text = number.map_or("null", |number| digits.format(number));
    out.extend_from_slice(text.as_bytes());
}

fn write_key_and_value(message: MessageView, out: &mut Vec<u8>) {
    out.extend_from_slice(b",\"key\":");
    write_bytes_as_json(message.key(), out);
    out.extend_from_slice(b",\"value\":");
    write_bytes_as_json(message.value(), out);
}

/// Header names are always UTF-8.
fn write_name(name: &[u8], out: &mut Vec<u8>) {
    write_json_string(&String::from_utf8_lossy(name), out);
}

/// Writes one line, with its line end.
pub fn write_preview(message: &MessageView, partition: Option<i32>, out: &mut Vec<u8>) {
    out.extend_from_slice(b"{\"topic\":");
    let topic = Some(message.topic().as_bytes()).filter(|name| !name.is_empty());
    write_bytes_as_json(topic, out);
    out.extend_from_slice(b",\"partition\":");
    write_integer(partition, out);
    write_key_and_value(*message, out);
    out.extend_from_slice(b",\"headers\":[");
    write_separated(message.headers(), out, |(name, value), out| {
        out.extend_from_slice(b"{\"key\":");
        write_name(name, out);
        out.extend_from_slice(b",\"value\":");
        write_bytes_as_json(value, out);
        out.push(b'}');
    });
    out.extend_from_slice(b"],\"timestamp\":");
    write_integer(message.timestamp(), out);
    out.extend_from_slice(b"}\n");
}

/// Writes `,"key":…,"value":…,"headers":{…},"timestamp":…` into an open object. Headers that share
/// a name become one list.
pub fn write_receipt_members(message: &MessageView, timestamp: Option<i64>, out: &mut Vec<u8>) {
    write_key_and_value(*message, out);
    out.extend_from_slice(b",\"headers\":{");
    let mut headers: Vec<_> = message.headers().enumerate().collect();
    headers.sort_by_key(|(_, (name, _))| *name);
    let mut groups: Vec<_> = headers
        .chunk_by(|(_, one), (_, other)| one.0 == other.0)
        .collect();
    groups.sort_by_key(|group| group[0].0);
    write_separated(groups, out, |group, out| {
        let (_, (name, first)) = group[0];
        write_name(name, out);
        out.push(b':');
        if group.len() == 1 {
            return write_bytes_as_json(first, out);
        }
        out.push(b'[');
        write_separated(group, out, |(_, (_, value)), out| {
            write_bytes_as_json(*value, out)
        });
        out.push(b']');
    });
    out.extend_from_slice(b"},\"timestamp\":");
    write_integer(timestamp, out);
}
