//! Java's own key store format.

use nom::bytes::complete::{tag, take};
use nom::combinator::{all_consuming, cond, fail, verify};
use nom::multi::{count, length_count, length_data};
use nom::number::complete::{be_u8, be_u16, be_u32, be_u64};
use nom::sequence::preceded;
use nom::{IResult, Parser};
use openssl::pkey::PKey;
use openssl::sha::sha1;
use openssl::x509::X509;

use super::store::{Passwords, Store, StoreFault};

pub const MAGIC: [u8; 4] = [0xfe, 0xed, 0xfe, 0xed];
/// Hashed between the password and the content.
const WHITENER: &[u8] = b"Mighty Aphrodite";
const DIGEST_BYTES: usize = 20;

struct Entry<'a> {
    protected_key: Option<&'a [u8]>,
    chain: Vec<&'a [u8]>,
}

pub fn read(bytes: &[u8], passwords: Passwords) -> Result<Store, StoreFault> {
    let (content, digest) = bytes
        .split_last_chunk::<DIGEST_BYTES>()
        .ok_or(StoreFault::Damaged)?;
    let (_, entries) = all_consuming(entries)
        .parse(content)
        .map_err(|_| StoreFault::Damaged)?;
    // As in Java, a store without a password is read unchecked.
    if let Some(password) = passwords.store
        && sha1(&[&utf16(password), WHITENER, content].concat()) != *digest
    {
        return Err(StoreFault::StorePassword);
    }
    let mut store = Store::default();
    for entry in entries {
        let mut chain = entry.chain;
        match entry.protected_key {
            Some(protected) if passwords.wants_keys => {
                let password = passwords.key.or(passwords.store).unwrap_or_default();
                let key = recover(protected, &utf16(password))?;
                store.keys.push(PKey::private_key_from_der(&key)?);
            }
            // Java trusts only the certificate of a key, not the issuers stored with it.
            _ => chain.truncate(1),
        }
        for der in chain {
            store.certificates.push(X509::from_der(der)?);
        }
    }
    Ok(store)
}

fn entries(input: &[u8]) -> IResult<&[u8], Vec<Entry<'_>>> {
    let version = verify(be_u32, |version| (1..=2).contains(version));
    let (rest, version) = preceded(tag(MAGIC.as_slice()), version).parse(input)?;
    length_count(be_u32, |input| entry(input, version == 2)).parse(rest)
}

fn entry(input: &[u8], names_types: bool) -> IResult<&[u8], Entry<'_>> {
    const PRIVATE_KEY: u32 = 1;
    const TRUSTED_CERTIFICATE: u32 = 2;
    let certificate = || preceded(cond(names_types, length_data(be_u16)), length_data(be_u32));
    let (rest, (kind, _alias, _date)) = (be_u32, length_data(be_u16), be_u64).parse(input)?;
    let (rest, (protected_key, chain)) = match kind {
        PRIVATE_KEY => (
            length_data(be_u32).map(Some),
            length_count(be_u32, certificate()),
        )
            .parse(rest)?,
        TRUSTED_CERTIFICATE => count(certificate(), 1).map(|it| (None, it)).parse(rest)?,
        _ => return fail().parse(input),
    };
    let entry = Entry {
        protected_key,
        chain,
    };
    Ok((rest, entry))
}

/// Undoes Sun's key protector: a salt, the key under a stream of SHA-1 digests, and a check.
fn recover(protected: &[u8], password: &[u8]) -> Result<Vec<u8>, StoreFault> {
    let parts = || {
        let (_, info) = der_content(protected).ok()?;
        let (_, (_algorithm, data)) = (der_content, der_content).parse(info).ok()?;
        let (salt, rest) = data.split_first_chunk::<DIGEST_BYTES>()?;
        Some((salt, rest.split_last_chunk::<DIGEST_BYTES>()?))
    };
    let (salt, (encrypted, check)) = parts().ok_or(StoreFault::Damaged)?;
    let key = apply_stream(encrypted, password, salt);
    match sha1(&[password, &key].concat()) == *check {
        true => Ok(key),
        false => Err(StoreFault::KeyPassword),
    }
}

fn apply_stream(data: &[u8], password: &[u8], salt: &[u8; DIGEST_BYTES]) -> Vec<u8> {
    let next = |last: &[u8; DIGEST_BYTES]| Some(sha1(&[password, last].concat()));
    let stream = std::iter::successors(next(salt), next).flatten();
    data.iter()
        .zip(stream)
        .map(|(byte, mask)| byte ^ mask)
        .collect()
}

/// The content of one DER value, whatever its tag.
pub fn der_content(input: &[u8]) -> IResult<&[u8], &[u8]> {
    let (rest, (_tag, first)) = (be_u8, be_u8).parse(input)?;
    let (rest, length) = match first {
        ..=0x80 => (rest, usize::from(first)),
        0x81..=0x83 => take(first & 0x7f)
            .map(|bytes: &[u8]| bytes.iter().fold(0, |sum, &it| sum << 8 | usize::from(it)))
            .parse(rest)?,
        _ => return fail().parse(input),
    };
    take(length).parse(rest)
}

fn utf16(password: &str) -> Vec<u8> {
    password.encode_utf16().flat_map(u16::to_be_bytes).collect()
}

/// Writes a store of one entry, for tests that have no keytool.
#[cfg(test)]
pub fn write(certificate: &[u8], key: Option<(&[u8], &str)>, password: &str) -> Vec<u8> {
    let sized = |bytes: &[u8]| [&(bytes.len() as u32).to_be_bytes(), bytes].concat();
    let der = |tag, bytes: &[u8]| [&[tag, 0x83], &sized(bytes)[1..]].concat();
    let mut content = [MAGIC, 2u32.to_be_bytes(), 1u32.to_be_bytes()].concat();
    content.extend([0, 0, 0, if key.is_some() { 1 } else { 2 }, 0, 1, b'a']);
    content.extend([0; 8]);
    if let Some((key, password)) = key {
        let (password, salt) = (utf16(password), [7; DIGEST_BYTES]);
        let check = sha1(&[&password, key].concat());
        let data = [
            salt.to_vec(),
            apply_stream(key, &password, &salt),
            check.to_vec(),
        ]
        .concat();
        content.extend(sized(&der(0x30, &[der(0x30, &[]), der(4, &data)].concat())));
        content.extend(1u32.to_be_bytes());
    }
    content.extend([b"\0\x05X.509", sized(certificate).as_slice()].concat());
    content.extend(sha1(&[&utf16(password), WHITENER, &content].concat()));
    content
}
