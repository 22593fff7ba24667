//! Apache Kafka on loopback.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Deref;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::client::Client;
use super::process::{Daemon, Scratch, free_port, output_of};
use super::proxy::{Proxy, ProxyTurn};
use super::tools;

const CLUSTER_ID: &str = "a3B1dC10ZXN0LWthZmthIQ";
const PLAINTEXT: &str = "PLAINTEXT";
const PROXIED: &str = "PROXIED";

/// Node 1 is the only controller, so it must stay up.
pub const CONTROLLER: i32 = 1;

/// What to start. Every broker has a plain listener, which the rig and the other brokers use.
pub struct ClusterPlan {
    brokers: i32,
    /// Name and security protocol.
    listeners: Vec<(String, String)>,
    settings: Vec<(String, String)>,
    format_arguments: Vec<String>,
    java_options: Vec<String>,
    at_full_speed: bool,
}

impl ClusterPlan {
    pub fn brokers(brokers: i32) -> Self {
        Self {
            brokers,
            listeners: Vec::new(),
            settings: Vec::new(),
            format_arguments: Vec::new(),
            java_options: Vec::new(),
            at_full_speed: false,
        }
        .listener(PLAINTEXT, PLAINTEXT)
        .listener(PROXIED, PLAINTEXT)
    }

    /// One more listener on each broker; [`Cluster::listener`] gives its addresses.
    pub fn listener(mut self, name: &str, protocol: &str) -> Self {
        self.listeners.push((name.to_owned(), protocol.to_owned()));
        self
    }

    /// A broker property, which overrides the rig's own.
    pub fn setting(mut self, name: &str, value: impl ToString) -> Self {
        self.settings.push((name.to_owned(), value.to_string()));
        self
    }

    /// An argument for `StorageTool format`, such as `--add-scram`.
    pub fn format_argument(mut self, argument: &str) -> Self {
        self.format_arguments.push(argument.to_owned());
        self
    }

    pub fn java_option(mut self, option: &str) -> Self {
        self.java_options.push(option.to_owned());
        self
    }

    /// Keeps the optimising compiler and Kafka's own thread counts, for measurements.
    pub fn at_full_speed(mut self) -> Self {
        self.at_full_speed = true;
        self
    }

    pub fn start(self) -> Cluster {
        let scratch = Scratch::new();
        let controller_port = free_port();
        let proxy = Proxy::default();
        let brokers: Vec<_> = (1..=self.brokers)
            .map(|id| Broker::configure(id, &self, controller_port, &proxy, &scratch))
            .collect();
        thread::scope(|scope| {
            for broker in &brokers {
                scope.spawn(|| {
                    broker.format(&self.format_arguments);
                    broker.start();
                });
            }
        });
        let client = Client::connect(&addresses(&brokers, PLAINTEXT));
        client.prepare_transactions();
        Cluster {
            client,
            proxy,
            brokers,
            scratch,
        }
    }

    fn common_settings(&self) -> Vec<(&'static str, i32)> {
        let (replicas, in_sync) = (self.brokers, self.brokers.min(2));
        let mut settings = vec![
            ("default.replication.factor", replicas),
            ("min.insync.replicas", in_sync),
            ("offsets.topic.num.partitions", 1),
            ("offsets.topic.replication.factor", replicas),
            ("transaction.state.log.num.partitions", self.brokers),
            ("transaction.state.log.replication.factor", replicas),
            ("transaction.state.log.min.isr", in_sync),
            (
                "transaction.abort.timed.out.transaction.cleanup.interval.ms",
                500,
            ),
            ("group.initial.rebalance.delay.ms", 0),
            ("log.segment.delete.delay.ms", 0),
            ("log.initial.task.delay.ms", 0),
            // Records with old timestamps must not expire during a test.
            ("log.retention.ms", -1),
            ("log.cleaner.dedupe.buffer.size", 16 << 20),
        ];
        if !self.at_full_speed {
            settings.extend([("num.network.threads", 1), ("num.io.threads", 4)]);
            if self.brokers > 1 {
                settings.push(("broker.session.timeout.ms", 4000));
                settings.push(("broker.heartbeat.interval.ms", 500));
            }
        }
        settings
    }

    fn java(&self) -> Command {
        let (mut java, heap) = if self.at_full_speed {
            (tools::java_at_full_speed(), "-Xmx1g")
        } else {
            (tools::java(), "-Xmx512m")
        };
        java.arg(heap).args(&self.java_options);
        java.arg("-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info");
        java
    }
}

struct Broker {
    id: i32,
    /// The advertised address of each listener.
    addresses: BTreeMap<String, String>,
    folder: PathBuf,
    command: Command,
    daemon: Mutex<Option<Daemon>>,
}

impl Broker {
    fn configure(
        id: i32,
        plan: &ClusterPlan,
        controller_port: u16,
        proxy: &Proxy,
        scratch: &Scratch,
    ) -> Self {
        let folder = scratch.path(&format!("broker-{id}"));
        let mut addresses = BTreeMap::new();
        let (mut bound, mut advertised) = (Vec::new(), Vec::new());
        let mut protocols = vec![format!("CONTROLLER:{PLAINTEXT}")];
        for (name, protocol) in &plan.listeners {
            let port = free_port();
            let public_port = if name == PROXIED {
                proxy.forward_to(id, port)
            } else {
                port
            };
            bound.push(format!("{name}://127.0.0.1:{port}"));
            advertised.push(format!("{name}://127.0.0.1:{public_port}"));
            protocols.push(format!("{name}:{protocol}"));
            addresses.insert(name.clone(), format!("127.0.0.1:{public_port}"));
        }
        let controller = format!("127.0.0.1:{controller_port}");
        let mut roles = "broker";
        if id == CONTROLLER {
            roles = "broker,controller";
            bound.push(format!("CONTROLLER://{controller}"));
        }
        let mut lines = vec![
            format!("node.id={id}"),
            format!("process.roles={roles}"),
            format!("controller.quorum.voters={CONTROLLER}@{controller}"),
            "controller.listener.names=CONTROLLER".to_owned(),
            format!("inter.broker.listener.name={PLAINTEXT}"),
            format!("listeners={}", bound.join(",")),
            format!("advertised.listeners={}", advertised.join(",")),
            format!("listener.security.protocol.map={}", protocols.join(",")),
            format!("log.dirs={}", folder.join("data").display()),
        ];
        let common = plan.common_settings().into_iter();
        lines.extend(common.map(|(name, value)| format!("{name}={value}")));
        let own = plan.settings.iter();
        lines.extend(own.map(|(name, value)| format!("{name}={value}")));
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("server.properties"), lines.join("\n")).unwrap();

        let mut command = plan.java();
        command.current_dir(&folder);
        command.args(["kafka.Kafka", "server.properties"]);
        Self {
            id,
            addresses,
            folder,
            command,
            daemon: Mutex::new(None),
        }
    }

    fn format(&self, arguments: &[String]) {
        let mut tool = tools::java();
        tool.current_dir(&self.folder);
        tool.args(["kafka.tools.StorageTool", "format", "-t", CLUSTER_ID]);
        output_of(tool.args(["-c", "server.properties"]).args(arguments));
    }

    fn start(&self) {
        self.daemon.lock().unwrap().get_or_insert_with(|| {
            let mut daemon = Daemon::start(&self.command, &self.folder.join("log"));
            daemon.wait_for_log("Kafka Server started");
            daemon
        });
    }
}

fn addresses(brokers: &[Broker], listener: &str) -> String {
    let each = brokers.iter().map(|broker| &*broker.addresses[listener]);
    each.collect::<Vec<_>>().join(",")
}

/// Running brokers. It derefs to a [`Client`] of their plain listeners.
pub struct Cluster {
    client: Client,
    proxy: Proxy,
    brokers: Vec<Broker>,
    scratch: Scratch,
}

impl Cluster {
    /// The one broker that tests share. Use fresh names on it, and never kill it.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Cluster> = LazyLock::new(|| ClusterPlan::brokers(1).start());
        &SHARED
    }

    /// Three brokers, all up, that one test at a time may break.
    pub fn trio() -> MutexGuard<'static, &'static Self> {
        static TRIO: LazyLock<Cluster> = LazyLock::new(|| ClusterPlan::brokers(3).start());
        static TURN: LazyLock<Mutex<&Cluster>> = LazyLock::new(|| Mutex::new(&TRIO));
        let cluster = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        cluster.heal();
        cluster
    }

    /// `host:port,…` of a listener that the plan named.
    pub fn listener(&self, name: &str) -> String {
        addresses(&self.brokers, name)
    }

    /// Waits for the sole use of the proxy that stands before every broker.
    pub fn proxy(&self) -> ProxyTurn<'_> {
        self.proxy.take_turn(self.listener(PROXIED))
    }

    /// Ends a broker with SIGKILL.
    pub fn kill(&self, id: i32) {
        assert_ne!(id, CONTROLLER, "the only controller must stay up");
        *self.broker(id).daemon.lock().unwrap() = None;
    }

    /// Starts a killed broker again, on the same ports and data.
    pub fn restart(&self, id: i32) {
        self.broker(id).start();
    }

    /// Restarts every killed broker, and waits until all replicas are in sync.
    pub fn heal(&self) {
        self.brokers.iter().for_each(Broker::start);
        self.wait_until_in_sync(self.brokers.len());
    }

    /// The warnings and errors of a running broker.
    pub fn log(&self, id: i32) -> String {
        fs::read_to_string(self.broker(id).folder.join("log")).unwrap()
    }

    /// The first log segment of a partition, as its leader stores it.
    pub fn segment(&self, topic: &str, partition: i32) -> PathBuf {
        let leader = self.broker(self.leaders(topic)[partition as usize]);
        let file = format!("data/{topic}-{partition}/{:020}.log", 0);
        leader.folder.join(file)
    }

    fn broker(&self, id: i32) -> &Broker {
        self.brokers.iter().find(|broker| broker.id == id).unwrap()
    }
}

impl Deref for Cluster {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}
