//! An OAuth token endpoint behind the broker's certificate. Its tokens are not signed.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use openssl::ssl::{SslAcceptor, SslMethod};
use serde_json::json;

use super::{PASSWORD, stores};

/// `{"alg":"none"}`, which starts every token.
pub const HEADER: &str = "eyJhbGciOiJub25lIn0";

/// How many tokens were fetched under `/token/brief`. They claim to last two seconds.
pub static BRIEF_TOKENS: AtomicU32 = AtomicU32::new(0);

pub struct TokenEndpoint {
    pub url: String,
}

pub fn authorization() -> String {
    BASE64_STANDARD.encode(format!("alice:{PASSWORD}"))
}

impl TokenEndpoint {
    pub fn start(folder: &Path) -> Self {
        let store = stores::open(&folder.join("broker.p12"));
        let mut tls = SslAcceptor::mozilla_intermediate_v5(SslMethod::tls()).unwrap();
        tls.set_certificate(&store.cert.unwrap()).unwrap();
        tls.set_private_key(&store.pkey.unwrap()).unwrap();
        for authority in store.ca.unwrap() {
            tls.add_extra_chain_cert(authority).unwrap();
        }
        let tls = tls.build();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("https://{}/token", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            let clients = listener.incoming().flatten();
            // A client that distrusts the certificate hangs up, which is some test's purpose.
            for stream in clients.flat_map(|client| tls.accept(client)) {
                answer(stream).ok();
            }
        });
        Self { url }
    }
}

fn answer(stream: impl Read + Write) -> std::io::Result<()> {
    let mut stream = BufReader::new(stream);
    let mut head = String::new();
    while stream.read_line(&mut head)? > 2 {}
    let header = |name: &str| {
        let mut all = head.lines().filter_map(|line| line.split_once(": "));
        all.find(|it| it.0.eq_ignore_ascii_case(name))
            .map(|it| it.1)
    };
    let mut form = vec![0; header("content-length").map_or(0, |it| it.parse().unwrap())];
    stream.read_exact(&mut form)?;
    let form = String::from_utf8(form).unwrap();
    let is_alice = header("authorization") == Some(&format!("Basic {}", authorization()));
    let (status, body) = match form.strip_prefix("grant_type=client_credentials&scope=") {
        Some(scope) if is_alice => {
            let expiry = jiff::Timestamp::now().as_second() + 3600;
            let claims = json!({"sub": "alice", "scope": scope, "exp": expiry}).to_string();
            let token = format!("{HEADER}.{}.", BASE64_URL_SAFE_NO_PAD.encode(claims));
            let is_brief = head.starts_with("POST /token/brief ");
            BRIEF_TOKENS.fetch_add(is_brief.into(), Ordering::Relaxed);
            let lifetime = if is_brief { 2 } else { 3600 };
            (
                "200 OK",
                json!({"access_token": token, "expires_in": lifetime}),
            )
        }
        _ => ("401 Unauthorized", json!({"error": "invalid_client"})),
    };
    let body = body.to_string();
    let reply = format!(
        "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.get_mut().write_all(reply.as_bytes())
}
