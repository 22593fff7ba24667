//! A registry on loopback that answers from a table and records what it was asked.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use openssl::asn1::Asn1Time;
use openssl::ec::{EcGroup, EcKey};
use openssl::hash::MessageDigest;
use openssl::nid::Nid;
use openssl::pkey::{PKey, Private};
use openssl::ssl::{SslAcceptor, SslMethod, SslVerifyMode};
use openssl::x509::extension::SubjectAlternativeName;
use openssl::x509::{X509, X509Name};

#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `GET /subjects`.
    pub line: String,
    /// By name in lower case.
    pub headers: HashMap<String, String>,
    pub body: String,
}

#[derive(Default)]
struct State {
    /// By request line: statuses and bodies in turn, of which the last repeats.
    replies: HashMap<String, VecDeque<(u16, String)>>,
    requests: Vec<Request>,
}

pub struct Mock {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Mock {
    pub fn start() -> Self {
        Self::listen("http", None)
    }

    /// With `client`, it demands that certificate.
    pub fn with_tls(server: &Identity, client: Option<&Identity>) -> Self {
        let mut tls = SslAcceptor::mozilla_intermediate_v5(SslMethod::tls()).unwrap();
        tls.set_certificate(&server.certificate).unwrap();
        tls.set_private_key(&server.key).unwrap();
        if let Some(client) = client {
            tls.cert_store_mut()
                .add_cert(client.certificate.clone())
                .unwrap();
            tls.set_verify(SslVerifyMode::PEER | SslVerifyMode::FAIL_IF_NO_PEER_CERT);
        }
        Self::listen("https", Some(tls.build()))
    }

    fn listen(scheme: &str, tls: Option<SslAcceptor>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                // A client that hangs up is for the test to judge.
                let _ = match &tls {
                    Some(tls) => tls.accept(&socket).map_or(Ok(()), |it| serve(it, &shared)),
                    None => serve(&socket, &shared),
                };
                // Closing with unread input would reset the connection and lose a TLS alert.
                let _ = io::copy(&mut &socket, &mut io::sink());
            }
        });
        Self { url, state }
    }

    /// The body of a redirect is its location, and that of 429 the pause. Any other request gets 404.
    pub fn reply(&self, line: &str, status: u16, body: impl ToString) -> &Self {
        let mut state = self.state.lock().unwrap();
        let replies = state.replies.entry(line.into()).or_default();
        replies.push_back((status, body.to_string()));
        self
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    pub fn count(&self, line: &str) -> usize {
        self.requests().iter().filter(|it| it.line == line).count()
    }
}

fn serve(stream: impl Read + Write, state: &Mutex<State>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    let head = (&mut stream).lines().map_while(Result::ok);
    let head: Vec<String> = head.take_while(|line| !line.is_empty()).collect();
    let pairs = head.iter().filter_map(|line| line.split_once(": "));
    let pairs = pairs.map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    let headers: HashMap<_, _> = pairs.collect();
    let length = headers
        .get("content-length")
        .map_or(0, |it| it.parse().unwrap());
    let first = head.first().ok_or(io::ErrorKind::UnexpectedEof)?;
    let request = Request {
        line: first.trim_end_matches(" HTTP/1.1").to_owned(),
        headers,
        body: io::read_to_string((&mut stream).take(length))?,
    };
    let mut state = state.lock().unwrap();
    let (status, body) = match state.replies.get_mut(&request.line) {
        Some(replies) if replies.len() > 1 => replies.pop_front().unwrap(),
        Some(replies) => replies[0].clone(),
        None => (404, r#"{"error_code":40401}"#.into()),
    };
    state.requests.push(request);
    drop(state);
    let advice = match status {
        429 => format!("Retry-After: {body}\r\n"),
        300..400 => format!("Location: {body}\r\n"),
        _ => String::new(),
    };
    let head = format!(
        "Connection: close\r\n{advice}Content-Length: {}",
        body.len()
    );
    let reply = format!("HTTP/1.1 {status} Reply\r\n{head}\r\n\r\n{body}");
    stream.get_mut().write_all(reply.as_bytes())
}

/// A self-signed certificate and its key.
pub struct Identity {
    pub certificate: X509,
    pub key: PKey<Private>,
}

impl Identity {
    pub fn for_address(address: &str) -> Self {
        let curve = EcGroup::from_curve_name(Nid::X9_62_PRIME256V1).unwrap();
        let key = PKey::from_ec_key(EcKey::generate(&curve).unwrap()).unwrap();
        let mut name = X509Name::builder().unwrap();
        name.append_entry_by_text("CN", "kput test").unwrap();
        let name = name.build();
        let mut builder = X509::builder().unwrap();
        builder.set_version(2).unwrap();
        builder.set_subject_name(&name).unwrap();
        builder.set_issuer_name(&name).unwrap();
        builder.set_pubkey(&key).unwrap();
        builder
            .set_not_before(&Asn1Time::from_unix(0).unwrap())
            .unwrap();
        builder
            .set_not_after(&Asn1Time::days_from_now(1).unwrap())
            .unwrap();
        let context = builder.x509v3_context(None, None);
        let addresses = SubjectAlternativeName::new().ip(address).build(&context);
        builder.append_extension(addresses.unwrap()).unwrap();
        builder.sign(&key, MessageDigest::sha256()).unwrap();
        let certificate = builder.build();
        Self { certificate, key }
    }
}
