//! Every property name that kput knows, and what becomes of it.

use Treatment::{Ignored, Native, Number, Only, Read, Refused};

use super::setting::INT;

#[derive(Clone, Copy)]
pub enum Treatment {
    /// Another part of the validator takes it. If it is left over, it was of no use.
    Read,
    /// A Java number from -1 up, brought into the range of each of these librdkafka properties.
    Number(&'static [(&'static str, i64, i64)]),
    /// Passed on, if librdkafka takes the value.
    Native,
    /// With the reason.
    Ignored(&'static str),
    /// Accepted with these values, which say what kput does anyway. Otherwise the fix.
    Only(&'static [&'static str], &'static str),
    /// Unless it is empty. With the reason and the fix.
    Refused(&'static str, &'static str),
}

/// librdkafka's and Confluent's other names, and the one that the validator goes by.
#[rustfmt::skip]
const ALIASES: &[(&str, &str)] = &[
    ("metadata.broker.list", "bootstrap.servers"),
    ("request.required.acks", "acks"),
    ("message.send.max.retries", "retries"),
    ("max.in.flight", "max.in.flight.requests.per.connection"),
    ("queue.buffering.max.ms", "linger.ms"),
    ("message.timeout.ms", "delivery.timeout.ms"),
    ("message.max.bytes", "max.request.size"),
    ("compression.codec", "compression.type"),
    ("sasl.mechanisms", "sasl.mechanism"),
    ("ssl.ca.location", "ssl.truststore.location"),
    ("ssl.ca.pem", "ssl.truststore.certificates"),
    ("ssl.key.pem", "ssl.keystore.key"),
    ("ssl.certificate.pem", "ssl.keystore.certificate.chain"),
    ("https.ca.location", "sasl.oauthbearer.ssl.truststore.location"),
    ("https.ca.pem", "sasl.oauthbearer.ssl.truststore.certificates"),
    ("sasl.oauthbearer.client.credentials.client.id", "sasl.oauthbearer.client.id"),
    ("sasl.oauthbearer.client.credentials.client.secret", "sasl.oauthbearer.client.secret"),
    ("schema.registry.ssl.ca.location", "schema.registry.ssl.truststore.location"),
];

/// The registry's and the token endpoint's TLS properties are the cluster's, behind these.
pub const REGISTRY_PREFIX: &str = "schema.registry.";
pub const TOKEN_PREFIX: &str = "sasl.oauthbearer.";

pub const NO_JAVA: &str = "kput runs no Java classes";
const BATCHING: &str = "kput counts and batches messages itself";
const REPORTS: &str = "kput relies on librdkafka's events and reports to account for every record";
const NO_PROXY: &str = "remove it, and give -SRU a URL that this machine reaches directly";
const REMOVE: &str = "remove it";

/// Names with blanks between them. One that ends in `*` is a prefix. The first match counts.
#[rustfmt::skip]
const TABLE: &[(&str, Treatment)] = &[
    ("bootstrap.servers client.id acks retries enable.idempotence transactional.id \
      transaction.timeout.ms max.in.flight.requests.per.connection buffer.memory batch.size \
      max.request.size linger.ms delivery.timeout.ms max.block.ms compression.type \
      compression.level compression.gzip.level compression.lz4.level compression.zstd.level \
      partitioner.class partitioner.ignore.keys key.serializer value.serializer \
      security.protocol sasl.mechanism sasl.jaas.config sasl.username sasl.password \
      java.security.auth.login.config java.security.krb5.conf sasl.kerberos.service.name \
      sasl.kerberos.principal sasl.kerberos.keytab sasl.oauthbearer.token.endpoint.url \
      sasl.oauthbearer.client.id sasl.oauthbearer.client.secret sasl.oauthbearer.scope \
      sasl.oauthbearer.extensions sasl.oauthbearer.sub.claim.name \
      sasl.oauthbearer.header.urlencode ssl.truststore.location ssl.truststore.password \
      ssl.truststore.type ssl.truststore.certificates ssl.keystore.location \
      ssl.keystore.password ssl.keystore.type ssl.keystore.key ssl.keystore.certificate.chain \
      ssl.key.location ssl.certificate.location ssl.key.password ssl.enabled.protocols \
      ssl.endpoint.identification.algorithm ssl.cipher.suites schema.registry.url \
      basic.auth.credentials.source basic.auth.user.info bearer.auth.credentials.source \
      bearer.auth.token bearer.auth.issuer.endpoint.url bearer.auth.client.id \
      bearer.auth.client.secret bearer.auth.scope bearer.auth.sub.claim.name \
      bearer.auth.logical.cluster bearer.auth.identity.pool.id normalize.schemas max.retries \
      retries.wait.ms retries.max.wait.ms http.read.timeout.ms \
      rule.executors._default_.disabled", Read),

    // librdkafka's request.timeout.ms is only the broker's wait for its replicas.
    ("request.timeout.ms",
     Number(&[("request.timeout.ms", 1, 900_000), ("socket.timeout.ms", 10, 300_000)])),
    // librdkafka's own metadata.max.age.ms is the expiry of its cache.
    ("metadata.max.age.ms", Number(&[("topic.metadata.refresh.interval.ms", 1, 3_600_000)])),
    ("retry.backoff.ms", Number(&[("retry.backoff.ms", 1, 300_000)])),
    ("retry.backoff.max.ms", Number(&[("retry.backoff.max.ms", 1, 300_000)])),
    ("reconnect.backoff.ms", Number(&[("reconnect.backoff.ms", 0, 3_600_000)])),
    ("reconnect.backoff.max.ms", Number(&[("reconnect.backoff.max.ms", 0, 3_600_000)])),
    ("send.buffer.bytes", Number(&[("socket.send.buffer.bytes", 0, 100_000_000)])),
    ("receive.buffer.bytes", Number(&[("socket.receive.buffer.bytes", 0, 100_000_000)])),
    ("connections.max.idle.ms", Number(&[("connections.max.idle.ms", 0, INT)])),
    ("socket.connection.setup.timeout.ms",
     Number(&[("socket.connection.setup.timeout.ms", 1000, INT)])),
    ("metadata.recovery.rebootstrap.trigger.ms",
     Number(&[("metadata.recovery.rebootstrap.trigger.ms", 0, INT)])),

    // A list of what may pass, since librdkafka takes `topic.acks` and other hidden spellings.
    ("client.dns.lookup client.rack client.software.name client.software.version \
      metadata.recovery.strategy debug socket.timeout.ms socket.send.buffer.bytes \
      socket.receive.buffer.bytes socket.keepalive.enable socket.nagle.disable socket.max.fails \
      broker.address.ttl broker.address.family receive.message.max.bytes message.copy.max.bytes \
      topic.metadata.refresh.interval.ms topic.metadata.refresh.fast.interval.ms \
      topic.metadata.refresh.sparse topic.metadata.propagation.max.ms \
      api.version.request.timeout.ms enable.sparse.connections log.thread.name \
      ssl.curves.list ssl.sigalgs.list ssl.crl.location", Native),

    ("group.* auto.offset.reset enable.auto.commit auto.commit.* enable.auto.offset.store \
      session.timeout.ms heartbeat.interval.ms max.poll.* fetch.* max.partition.fetch.bytes \
      isolation.level check.crcs exclude.internal.topics default.api.timeout.ms \
      partition.assignment.strategy key.deserializer* value.deserializer* deserializer.encoding \
      specific.avro.* enable.partition.eof queued.* coordinator.query.interval.ms share.* \
      consumer.*", Ignored("only consumers use that")),
    ("allow.auto.create.topics",
     Ignored("in Java only consumers use that, and -CTP decides for kput")),
    ("metric.reporters metrics.* auto.include.jmx.reporter enable.metrics.push \
      statistics.interval.ms", Ignored("kput publishes no metrics")),
    ("partitioner.adaptive.partitioning.enable partitioner.availability.timeout.ms \
      partitioner.rack.aware", Ignored("messages without a key are always spread evenly")),
    ("metadata.max.idle.ms metadata.cluster.check.enable bootstrap.resolve.timeout.ms \
      socket.connection.setup.timeout.max.ms", Ignored("librdkafka has no such setting")),
    ("buffer.memory.allocation.strategy", Ignored("memory is always taken as it is needed")),
    ("api.version.fallback.ms broker.version.fallback",
     Ignored("brokers are asked for their version")),
    ("log_level log.connection.close", Ignored("-T and RUST_LOG decide what is logged")),
    ("ssl.protocol", Ignored("TLS 1.2 or 1.3 is agreed with the server")),
    ("ssl.provider ssl.keymanager.algorithm ssl.trustmanager.algorithm \
      ssl.secure.random.implementation", Ignored("kput uses OpenSSL, not Java's TLS")),
    ("sasl.kerberos.kinit.cmd sasl.kerberos.min.time.before.relogin sasl.kerberos.ticket.renew.*",
     Ignored("the Kerberos library renews a keytab's tickets itself, and kput runs no kinit")),
    ("sasl.login.refresh.* sasl.login.retry.* sasl.login.connect.timeout.ms \
      sasl.login.read.timeout.ms bearer.auth.cache.*",
     Ignored("kput times its requests for tokens itself")),
    ("sasl.oauthbearer.scope.claim.name sasl.oauthbearer.jwks.* sasl.oauthbearer.expected.* \
      sasl.oauthbearer.clock.skew.seconds sasl.oauthbearer.jwt.validator.class \
      sasl.oauthbearer.allow.unverified.* bearer.auth.scope.claim.name",
     Ignored("the server validates tokens")),
    ("auto.register.schemas propagate.schema.tags", Ignored("only -REG registers a schema")),
    ("use.latest.version latest.compatibility.strict id.compatibility.strict \
      max.schemas.per.subject latest.cache.* missing.*",
     Ignored("a subject's latest schema is used, unless -VSUB, -KSUB or a schema file picks one")),
    ("avro.* json.* schema.reflection",
     Ignored("every record is checked against the registry's schema, without Java objects")),
    ("http.connect.timeout.ms", Ignored("connecting may take half of http.read.timeout.ms")),
    ("schema.registry.url.randomize", Ignored("the registry's URLs are tried in their order")),

    ("partitioner", Only(&["murmur2_random"],
     "remove it: keys are placed as Java places them, and -PN chooses otherwise")),
    ("enable.ssl.certificate.verification", Only(&["true"],
     "remove it, and give the authority's certificate with -TSL")),
    ("api.version.request", Only(&["true"], REMOVE)),
    ("transaction.two.phase.commit.enable enable.sasl.oauthbearer.unsecure.jwt",
     Only(&["false"], REMOVE)),
    ("sasl.login.callback.handler.class", Only(&[
        "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler",
        "org.apache.kafka.common.security.oauthbearer.secured.OAuthBearerLoginCallbackHandler",
     ], "remove it, and log in with PLAIN, SCRAM, Kerberos or OAuth client credentials")),
    ("sasl.oauthbearer.jwt.retriever.class", Only(&[
        "org.apache.kafka.common.security.oauthbearer.DefaultJwtRetriever",
        "org.apache.kafka.common.security.oauthbearer.ClientCredentialsJwtRetriever",
        "org.apache.kafka.common.security.oauthbearer.FileJwtRetriever",
     ], "use client credentials, or a token file with a file: URL")),
    ("sasl.oauthbearer.method", Only(&["oidc"], REMOVE)),
    ("sasl.oauthbearer.grant.type", Only(&["client_credentials"], REMOVE)),
    ("key.subject.name.strategy value.subject.name.strategy",
     Only(&["io.confluent.kafka.serializers.subject.TopicNameStrategy"],
     "remove it, and name the subject with -KSUB or -VSUB")),
    ("key.schema.id.serializer value.schema.id.serializer",
     Only(&["io.confluent.kafka.serializers.schema.id.PrefixSchemaIdSerializer"],
     "remove it, if the consumers also find the id in front of the data")),
    ("proxy.port", Only(&["-1"], NO_PROXY)),
    ("use.schema.id", Only(&["-1"], "remove it, and write -VSUB id=N or -KSUB id=N")),
    ("serializer.encoding key.serializer.encoding value.serializer.encoding",
     Only(&["UTF-8", "UTF8"], "remove it, and name the character set with -TENC")),

    ("interceptor.classes security.providers config.providers* ssl.engine.factory.class \
      context.name.strategy rule.* bearer.auth.custom.provider.class",
     Refused(NO_JAVA, "remove it, or blank it with -AP NAME=, if the load is right without it")),
    ("sasl.client.callback.handler.class sasl.login.class",
     Refused(NO_JAVA, "remove it, and log in with PLAIN, SCRAM, Kerberos or OAuth client credentials")),
    ("sasl.oauthbearer.assertion.* sasl.oauthbearer.metadata.* sasl.oauthbearer.config",
     Refused("tokens come only from client credentials or from a file",
             "set sasl.oauthbearer.token.endpoint.url to an https: or file: URL")),
    ("use.latest.with.metadata use.schema.guid schema.format",
     Refused("a schema is chosen by subject, version, id or file", "use -VSUB, -KSUB, -VSF or -KSF")),
    ("proxy.host", Refused("kput uses no proxy", NO_PROXY)),
    ("request.header.*", Refused("kput sends the registry only its own headers",
     "log in with -SRA or bearer.auth.token")),
    ("plugin.library.paths interceptors ssl.providers ssl.engine.*",
     Refused("kput loads no plug-ins", REMOVE)),
    ("queue.buffering.*", Refused(BATCHING, "use -BM or buffer.memory")),
    ("batch.num.messages", Refused(BATCHING, "use -BS or batch.size")),
    ("sticky.partitioning.linger.ms", Refused(BATCHING, "use -BS and -LM")),
    ("queuing.strategy enable.gapless.guarantee",
     Refused("kput keeps order and completeness itself", "use -EI, -PMO or -TID")),
    ("delivery.report.only.error enabled_events log.queue", Refused(REPORTS, REMOVE)),
];

pub fn canonical(name: &str) -> &str {
    // Confluent's client takes these with its prefix too.
    let is_for_registry = |inner: &&str| {
        let groups = [
            "basic.auth.",
            "bearer.auth.",
            "proxy.",
            "http.",
            "request.header.",
        ];
        groups.iter().any(|group| inner.starts_with(group))
    };
    let inner = name.strip_prefix(REGISTRY_PREFIX).filter(is_for_registry);
    let name = inner.unwrap_or(name);
    let found = ALIASES.iter().find(|(alias, _)| *alias == name);
    found.map_or(name, |(_, canonical)| canonical)
}

pub fn treatment(property: &str) -> Option<Treatment> {
    let prefixed = [REGISTRY_PREFIX, TOKEN_PREFIX].into_iter();
    let mut inner = prefixed.filter_map(|prefix| property.strip_prefix(prefix));
    if let Some(inner) = inner.find(|inner| inner.starts_with("ssl.")) {
        // What goes to librdkafka cannot reach an HTTP client.
        return treatment(inner).filter(|it| !matches!(it, Native));
    }
    let matches = |pattern: &str| match pattern.strip_suffix('*') {
        Some(prefix) => property.starts_with(prefix),
        None => property == pattern,
    };
    let row = TABLE
        .iter()
        .find(|(names, _)| names.split(' ').any(matches));
    row.map(|(_, treatment)| *treatment)
}

pub fn is_known(name: &str) -> bool {
    treatment(canonical(name)).is_some()
}

/// The known name that a misspelt one may stand for.
pub fn nearest(name: &str) -> Option<&'static str> {
    const MAX_NAME_BYTES: usize = 80;
    let name = name.get(..name.len().min(MAX_NAME_BYTES))?;
    let name = name.to_ascii_lowercase().replace(['_', '-'], ".");
    let name = name.strip_prefix("producer.").unwrap_or(&name);
    let names = TABLE.iter().flat_map(|(names, _)| names.split(' '));
    let names = names.chain(ALIASES.iter().map(|(alias, _)| *alias));
    let tolerance = name.len() / 4 + 1;
    let (distance, nearest) = names
        .filter(|known| !known.ends_with('*') && known.len().abs_diff(name.len()) <= tolerance)
        .map(|known| (strsim::osa_distance(known, name), known))
        .min()?;
    (distance <= tolerance).then_some(nearest)
}
