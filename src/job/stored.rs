//! What the stored formats share: a version that is checked first, and digests as text.

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Reads a document of any version up to `newest`.
pub fn read_versioned<T: DeserializeOwned>(
    json: &[u8],
    newest: u32,
) -> Result<T, serde_json::Error> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let Versioned { version } = serde_json::from_slice(json)?;
    if !(1..=newest).contains(&version) {
        let problem =
            format!("its format has version {version}, and this kput reads up to version {newest}");
        return Err(Error::custom(problem));
    }
    serde_json::from_slice(json)
}

/// An xxh3 digest, stored as 32 hexadecimal digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Digest(pub u128);

impl Digest {
    /// The digest of this one followed by `next`.
    pub fn then(self, next: u128) -> Self {
        Self(xxhash_rust::xxh3::xxh3_128(
            &[self.0.to_be_bytes(), next.to_be_bytes()].concat(),
        ))
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:032x}", self.0))
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        u128::from_str_radix(&String::deserialize(deserializer)?, 16)
            .map(Self)
            .map_err(Error::custom)
    }
}

/// Now, in ISO 8601 and to the millisecond.
pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
