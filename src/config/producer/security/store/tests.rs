use std::sync::LazyLock;

use openssl::asn1::Asn1Time;
use openssl::ec::{EcGroup, EcKey};
use openssl::hash::MessageDigest;
use openssl::nid::Nid;
use openssl::symm::Cipher;
use openssl::x509::X509Name;
use proptest::prelude::*;
use secrecy::ExposeSecret;

use super::*;

type Pair = (X509, PKey<Private>);

fn issue(name: &str, issuer: Option<&Pair>) -> Pair {
    let group = EcGroup::from_curve_name(Nid::X9_62_PRIME256V1).unwrap();
    let key = PKey::from_ec_key(EcKey::generate(&group).unwrap()).unwrap();
    let mut subject = X509Name::builder().unwrap();
    subject.append_entry_by_text("CN", name).unwrap();
    let subject = subject.build();
    let mut draft = X509::builder().unwrap();
    draft.set_subject_name(&subject).unwrap();
    draft
        .set_issuer_name(issuer.map_or(&subject, |it| it.0.subject_name()))
        .unwrap();
    draft.set_pubkey(&key).unwrap();
    draft
        .set_not_before(&Asn1Time::days_from_now(0).unwrap())
        .unwrap();
    draft
        .set_not_after(&Asn1Time::days_from_now(1).unwrap())
        .unwrap();
    draft
        .sign(issuer.map_or(&key, |it| &it.1), MessageDigest::sha256())
        .unwrap();
    (draft.build(), key)
}

static AUTHORITY: LazyLock<Pair> = LazyLock::new(|| issue("authority", None));
static CLIENT: LazyLock<Pair> = LazyLock::new(|| issue("client", Some(&AUTHORITY)));

fn text(bytes: Result<Vec<u8>, ErrorStack>) -> String {
    String::from_utf8(bytes.unwrap()).unwrap()
}

fn certificate(pair: &Pair) -> String {
    text(pair.0.to_pem())
}

fn key(pair: &Pair) -> String {
    text(pair.1.private_key_to_pem_pkcs8())
}

/// The chain and the key, as PEM.
fn open(
    bytes: impl AsRef<[u8]>,
    store: Option<&str>,
    key: Option<&str>,
) -> Result<(String, String), StoreFault> {
    let passwords = Passwords {
        store,
        key,
        wants_keys: true,
    };
    let identity = read(bytes.as_ref(), passwords)?.identity()?;
    Ok((
        identity.certificate_pem,
        identity.key_pem.expose_secret().into(),
    ))
}

fn client() -> Result<(String, String), StoreFault> {
    Ok((certificate(&CLIENT), key(&CLIENT)))
}

fn java_store(store_password: &str, key_password: &str) -> Vec<u8> {
    let key = CLIENT.1.private_key_to_pkcs8().unwrap();
    jks::write(
        &CLIENT.0.to_der().unwrap(),
        Some((&key, key_password)),
        store_password,
    )
}

#[test]
fn pem_in_any_order_or_on_one_line_gives_the_chain_from_the_client_up() {
    let all = certificate(&AUTHORITY) + &key(&CLIENT) + &certificate(&CLIENT);
    let expected = Ok((
        certificate(&CLIENT) + &certificate(&AUTHORITY),
        key(&CLIENT),
    ));
    for line_end in ["\n", "\r\n", " ", ""] {
        assert_eq!(open(all.replace('\n', line_end), None, None), expected);
    }
}

#[test]
fn an_encrypted_pem_key_needs_its_password() {
    let (cipher, traditional) = (Cipher::aes_128_cbc(), CLIENT.1.ec_key().unwrap());
    for locked in [
        CLIENT
            .1
            .private_key_to_pem_pkcs8_passphrase(cipher, b"secret"),
        traditional.private_key_to_pem_passphrase(cipher, b"secret"),
    ] {
        let pem = text(locked) + &certificate(&CLIENT);
        assert_eq!(open(&pem, None, Some("secret")), client());
        assert_eq!(open(&pem, None, None), Err(StoreFault::KeyPassword));
    }
}

#[test]
fn a_key_store_lacking_a_part_says_which() {
    let fault = |pem: String| open(pem, None, None).unwrap_err();
    assert_eq!(fault(certificate(&CLIENT)), StoreFault::NoKey);
    assert_eq!(fault(key(&CLIENT)), StoreFault::NoCertificate);
    assert_eq!(
        fault(key(&CLIENT) + &certificate(&AUTHORITY)),
        StoreFault::Mismatch
    );
    assert_eq!(fault("a letter".into()), StoreFault::Unknown);
    assert_eq!(
        fault(certificate(&CLIENT)[..99].into()),
        StoreFault::Damaged
    );
}

#[test]
fn pkcs12_needs_its_password_and_its_whole_length() {
    let archive = Pkcs12::builder()
        .cert(&CLIENT.0)
        .pkey(&CLIENT.1)
        .build2("secret");
    let bytes = archive.unwrap().to_der().unwrap();
    assert_eq!(open(&bytes, Some("secret"), None), client());
    assert_eq!(
        open(&bytes, Some("wrong"), None),
        Err(StoreFault::StorePassword)
    );
    assert_eq!(
        open(&bytes[..300], Some("secret"), None),
        Err(StoreFault::Damaged)
    );
}

#[test]
fn a_jceks_store_is_named() {
    let mut bytes = java_store("store", "key");
    bytes[..4].fill(0xce);
    assert_eq!(open(&bytes, Some("store"), None), Err(StoreFault::Jceks));
}

#[test]
fn jks_tells_its_two_passwords_apart() {
    let bytes = java_store("store", "key");
    assert_eq!(
        open(&bytes, Some("key"), Some("key")),
        Err(StoreFault::StorePassword)
    );
    assert_eq!(
        open(&bytes, Some("store"), None),
        Err(StoreFault::KeyPassword)
    );
}

#[test]
fn only_a_store_without_its_root_needs_the_mark_of_trust() {
    assert_eq!(marked_pem(&[CLIENT.0.clone(), AUTHORITY.0.clone()]), None);
    let marked = marked_pem(std::slice::from_ref(&CLIENT.0)).unwrap();
    assert!(marked.starts_with("-----BEGIN TRUSTED CERTIFICATE-----\n"));
}

proptest! {
    #![proptest_config(crate::testing::properties(128))]

    #[test]
    fn jks_opens_under_any_passwords(store: String, key: String) {
        prop_assert_eq!(open(java_store(&store, &key), Some(&store), Some(&key)), client());
    }

    #[test]
    fn any_damage_to_jks_is_noticed(at: prop::sample::Index, flip in 1u8.., is_cut: bool) {
        let mut bytes = java_store("store", "key");
        let at = at.index(bytes.len());
        if is_cut { bytes.truncate(at) } else { bytes[at] ^= flip }
        prop_assert!(open(&bytes, Some("store"), Some("key")).is_err());
        // Unchecked, the damage may lie in an alias or a date, but never in the key.
        if let Ok((_, found)) = open(&bytes, None, Some("key")) {
            prop_assert_eq!(found, key(&CLIENT));
        }
    }
}
