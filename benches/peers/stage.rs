//! The servers and the folder in which programs run. Each server starts when it is first needed.

use std::cell::OnceCell;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::case::Route;
use crate::data::{Inputs, PAYMENT_LINES};
use crate::options::Options;
use crate::rig::client::{Client, fresh_name};
use crate::rig::cluster::{Cluster, ClusterPlan};
use crate::rig::process::{Scratch, output_of};
use crate::rig::proxy::ProxyTurn;
use crate::rig::registry::Registry;

pub const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers");

/// The broker's certificate, in the folder.
pub const CERTIFICATE: &str = "broker.pem";
const KEY_STORE: &str = "broker.p12";
const STORE_PASSWORD: &str = "benchmark";

const DISTANT_ROUND_TRIP: Duration = Duration::from_millis(20);

pub struct Stage<'a> {
    options: &'a Options,
    given: Option<Client>,
    single: OnceCell<Cluster>,
    trio: OnceCell<Cluster>,
    scratch: Scratch,
}

/// Where the programs of a case connect.
pub struct Entrance<'a> {
    pub servers: String,
    _proxy: Option<ProxyTurn<'a>>,
}

impl<'a> Stage<'a> {
    pub fn new(options: &'a Options) -> Self {
        let scratch = Scratch::new();
        for asset in fs::read_dir(Path::new(SOURCES).join("assets")).unwrap() {
            let asset = asset.unwrap();
            fs::copy(asset.path(), scratch.root().join(asset.file_name())).unwrap();
        }
        Self {
            options,
            given: options.server.as_deref().map(Client::connect),
            single: OnceCell::new(),
            trio: OnceCell::new(),
            scratch,
        }
    }

    pub fn folder(&self) -> &Path {
        self.scratch.root()
    }

    /// A direct connection to the cluster that the route leads to.
    pub fn client(&self, route: Route) -> &Client {
        match (route, &self.given) {
            (Route::Direct, Some(given)) => given,
            (Route::ThreeBrokers, _) => self.trio(),
            _ => self.single(),
        }
    }

    pub fn enter(&self, route: Route) -> Entrance<'_> {
        let proxy = (route == Route::Distant).then(|| self.single().proxy());
        let servers = match &proxy {
            Some(proxy) => {
                proxy.set_round_trip(DISTANT_ROUND_TRIP);
                proxy.servers().to_owned()
            }
            None if route == Route::Tls => self.single().listener("SSL"),
            None => self.client(route).servers().to_owned(),
        };
        Entrance {
            servers,
            _proxy: proxy,
        }
    }

    /// Registers a schema under the name of its file, and returns the registry's URL.
    pub fn register(&self, file: &str) -> String {
        let registry = Registry::shared();
        let schema = fs::read_to_string(self.scratch.path(file)).unwrap();
        let kind = if file.ends_with(".avsc") {
            "AVRO"
        } else {
            "JSON"
        };
        registry.register_request(file, &json!({ "schema": schema, "schemaType": kind }));
        registry.url().to_owned()
    }

    fn single(&self) -> &Cluster {
        self.single.get_or_init(|| {
            self.make_certificate();
            let cluster = ClusterPlan::brokers(1)
                .at_full_speed()
                .listener("SSL", "SSL")
                .setting(
                    "ssl.keystore.location",
                    self.scratch.path(KEY_STORE).display(),
                )
                .setting("ssl.keystore.password", STORE_PASSWORD)
                .start();
            let secure = format!("{} -SP SSL -TSL {CERTIFICATE}", cluster.listener("SSL"));
            self.warm(&cluster, &[&secure, cluster.servers()]);
            cluster
        })
    }

    fn trio(&self) -> &Cluster {
        self.trio.get_or_init(|| {
            let cluster = ClusterPlan::brokers(3).at_full_speed().start();
            self.warm(&cluster, &[cluster.servers()]);
            cluster
        })
    }

    fn make_certificate(&self) {
        let keytool = |arguments: &str| {
            let mut command = Command::new("keytool");
            command
                .current_dir(self.folder())
                .args(arguments.split(' '));
            output_of(command.args(["-keystore", KEY_STORE, "-storepass", STORE_PASSWORD]))
        };
        keytool("-genkeypair -keyalg EC -dname CN=localhost -ext san=ip:127.0.0.1");
        fs::write(self.scratch.path(CERTIFICATE), keytool("-exportcert -rfc")).unwrap();
    }

    /// Gives the broker's compiler every path that the cases take, so that no entrant pays for it.
    /// A virtual machine is also slow to hand out memory for the first time.
    fn warm(&self, cluster: &Cluster, connections: &[&str]) {
        let (records, small_loads) = match self.options.is_smoke_test {
            true => (100, 1),
            false => (3_000_000, 50),
        };
        eprintln!("warming the broker");
        let scratch = Scratch::new();
        let mut inputs = Inputs::new(scratch.root(), 0);
        let (topic, id) = (cluster.new_topic(6), fresh_name("warming"));
        let mut load = |connection: &str, records, settings: &str| {
            let file = scratch.path(&inputs.get(PAYMENT_LINES, records).pattern);
            let commands = format!(
                "-SRV {connection} -TP {} -ACK all -RET max -EI -TID {id} -KSEP '|' {settings}",
                topic.name
            );
            let mut kput = Command::new(&self.options.kput);
            output_of(
                kput.current_dir(self.folder())
                    .args([&commands, "-IF"])
                    .arg(file),
            );
        };
        for connection in connections {
            for codec in ["none", "lz4", "zstd", "lz4 -BS 16384"] {
                load(connection, records, &format!("-CT {codec}"));
            }
            for codec in ["gzip", "snappy"] {
                load(connection, records / 10, &format!("-CT {codec}"));
            }
            (0..small_loads).for_each(|_| load(connection, 10, ""));
        }
        topic.delete();
    }
}
