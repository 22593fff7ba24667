//! Asks librdkafka whether it takes a property.

use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;
use rdkafka::types::RDKafkaConfRes;

/// It holds none of librdkafka's words, which quote the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NativeFault {
    UnknownName,
    BadValue,
}

/// Setting `plugin.library.paths` loads code, so the caller refuses that name first.
pub fn check_native_property(name: &str, value: &str) -> Result<(), NativeFault> {
    let defaults = ClientConfig::new().create_native_config();
    let default = defaults.ok().and_then(|defaults| defaults.get(name).ok());
    match ClientConfig::new().set(name, value).create_native_config() {
        Err(KafkaError::ClientConfig(RDKafkaConfRes::RD_KAFKA_CONF_UNKNOWN, ..)) => {
            Err(NativeFault::UnknownName)
        }
        Err(_) => Err(NativeFault::BadValue),
        // librdkafka reads `16k` as 16, `010` as 8 and 4294967297 as 1.
        Ok(_) if default.is_some_and(|default| is_integer(&default)) && !is_integer(value) => {
            Err(NativeFault::BadValue)
        }
        Ok(_) => Ok(()),
    }
}

fn is_integer(text: &str) -> bool {
    let number = text.parse::<i32>();
    number.is_ok_and(|number| number.to_string() == text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_that_librdkafka_would_misread_are_refused() {
        let check = |value| check_native_property("socket.max.fails", value);
        assert_eq!(check("16"), Ok(()));
        for value in ["16k", "010", "4294967297", "-1", "many"] {
            assert_eq!(check(value), Err(NativeFault::BadValue), "{value}");
        }
    }

    #[test]
    fn an_unknown_name_differs_from_a_bad_value() {
        let check = check_native_property;
        assert_eq!(check("no.such", "1"), Err(NativeFault::UnknownName));
        assert_eq!(check("debug", "broker,security"), Ok(()));
        assert_eq!(check("debug", "all\0"), Err(NativeFault::BadValue));
    }
}
