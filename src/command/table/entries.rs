//! The command table. A new command is one entry here and one name in `grammar/commands.ebnf`.

use super::Kind::*;
use super::{Entry, Group, Level};

const INT: u64 = i32::MAX as u64;
const LONG: u64 = i64::MAX as u64;

const SERIALIZERS: &[&str] = &[
    "string",
    "json",
    "json_sr",
    "avro",
    "bytearray",
    "int16",
    "int32",
    "int64",
    "float32",
    "float64",
    "biginteger",
    "bigdecimal",
];

const BLANK: Entry = Entry {
    short: "",
    long: "",
    kind: Flag,
    placeholder: "",
    default: None,
    property: None,
    group: Group::Producer,
    level: Level::Job,
    repeatable: false,
    secret: false,
    help: "",
    rule: "",
    example: "",
};

macro_rules! table {
    ($($group:ident {
        $($name:ident $short:literal $long:literal $placeholder:literal, $level:ident, $kind:expr,
            $help:literal { $($field:ident: $value:expr,)* })*
    })*) => {
        /// A command of the language.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Name {
            $($(#[doc = concat!("`", $short, "`: ", $help, ".")] $name,)*)*
        }

        static ENTRIES: &[Entry] = &[$($(Entry {
            short: $short,
            long: $long,
            placeholder: $placeholder,
            kind: $kind,
            group: Group::$group,
            level: Level::$level,
            help: $help,
            $($field: $value,)*
            ..BLANK
        },)*)*];

        impl Name {
            /// Every command, in the order of the help.
            pub const ALL: &[Name] = &[$($(Name::$name,)*)*];

            /// Its row of the table.
            pub fn entry(self) -> &'static Entry {
                &ENTRIES[self as usize]
            }
        }
    };
}

table! {
Producer {
    Server "-SRV" "-SERVER" "HOST:PORT,...", Job, Servers, "The brokers to contact first, or embedded" {
        property: Some("bootstrap.servers"),
        rule: "Required, unless -APF gives it. `embedded` rehearses the load on a cluster inside the process and keeps nothing; it is never a fallback. A rehearsal adds .rehearsal to the names of -ACKFILE, -REJ and -RPT.",
        example: "-SRV broker1:9092,broker2:9092",
    }
    Topic "-TP" "-TOPIC" "TOPIC[:PARTITION]", Case, Text, "The topic, or an expression that names it" {
        rule: "Required, unless each message names its own. A missing topic is created if the cluster allows it, and the report says so.",
        example: "-FMT csv -TP 'orders.${region}'",
    }
    CreateTopic "-CTP" "-CREATETOPIC" "N[:REPLICAS]|never", Job, Layout, "Create a missing topic with N partitions, or never" {
        rule: "A topic that exists is left as it is. A created topic remains if the load fails.",
        example: "-TP payments -CTP 6:3",
    }
    ClientId "-CID" "-CLIENTID" "TEXT", Job, Text, "The name that brokers log for this client" {
        default: Some("random"),
        property: Some("client.id"),
        rule: "Brokers also apply quotas by this name.",
        example: "-CID nightly-payments",
    }
    Acknowledgements "-ACK" "-ACKNOWLEDGEMENTS" "0|1|all", Job, Acknowledgements, "Which replicas must have a message" {
        default: Some("1"),
        property: Some("acks"),
        rule: "Also written none, one and -1. `all` means the in-sync replicas, as min.insync.replicas bounds them. At 0 the report says sent, not delivered. If it is not written, Kafka is asked for all, since at 1 a leader that dies loses acknowledged records.",
        example: "-ACK all",
    }
    BufferMemory "-BM" "-BUFFERMEMORY" "BYTES", Job, Size(1, 1 << 40), "Memory for messages that await delivery" {
        default: Some("33554432"),
        property: Some("buffer.memory"),
        rule: "Keys and headers count too. Reading pauses while it is full. It must hold one batch of -BS.",
        example: "-BM 64M",
    }
    BatchSize "-BS" "-BATCHSIZE" "BYTES", Job, Size(0, INT), "The size of a partition's batch, as sent" {
        default: Some("16384"),
        property: Some("batch.size"),
        rule: "At most -BM. It counts bytes after compression. A full batch goes without waiting for -LM, a larger record goes alone, and 0 turns batching off. If it is not written, kput picks a size for speed.",
        example: "-BS 256K",
    }
    LingerMilliseconds "-LM" "-LINGERMILLISECONDS" "MS", Job, Number(0, 900_000), "How long a batch waits to fill" {
        default: Some("0"),
        property: Some("linger.ms"),
        rule: "Below -PTO. The end of the input does not wait for it. If it is not written, kput picks a time for speed.",
        example: "-LM 5",
    }
    CompressionType "-CT" "-COMPRESSIONTYPE" "CODEC", Job, Choice(&["none", "gzip", "snappy", "lz4", "zstd"]), "How batches are compressed" {
        default: Some("none"),
        property: Some("compression.type"),
        rule: "Each batch is compressed as a whole, so larger batches compress better.",
        example: "-CT lz4",
    }
    Retries "-RET" "-RETRIES" "COUNT|max", Job, Count(INT), "How often a failed send is repeated" {
        default: Some("0"),
        property: Some("retries"),
        rule: "-EI needs it above 0. If it is not written and all replicas acknowledge, sends are repeated until -PTO runs out.",
        example: "-RET 3",
    }
    EnableIdempotence "-EI" "-ENABLEIDEMPOTENCE" "", Job, Flag, "Let no retry double or reorder a message" {
        default: Some("off"),
        property: Some("enable.idempotence"),
        rule: "Needs -ACK all and -RET above 0, and allows at most 5 requests in flight. If it is not written, it is used wherever the other settings and the cluster permit.",
        example: "-ACK all -RET 3 -EI",
    }
    TransactionalId "-TID" "-TRANSACTIONALID" "TEXT", Job, Text, "Load all or nothing, in a transaction" {
        property: Some("transactional.id"),
        rule: "Needs -EI, and an id that is not empty. Consumers that read committed data see all of the load or none of it. Keep one id for each job: a second run with the same id fences the first.",
        example: "-ACK all -RET 3 -EI -TID payments",
    }
    PreserveOrder "-PMO" "-PRESERVEORDER" "", Job, Flag, "Keep each partition's order under retries" {
        default: Some("off"),
        rule: "Works without -EI too.",
        example: "-ACK 1 -RET 3 -PMO",
    }
    Synchronous "-SYNC" "-SYNCHRONOUS" "", Job, Flag, "Wait for each message before the next" {
        default: Some("off"),
        rule: "Each message costs a round trip to its broker.",
        example: "-ACK 1 -SYNC",
    }
    PublishTimeout "-PTO" "-PUBLISHTIMEOUT" "MS", Job, Number(1, INT), "How long a message may take" {
        default: Some("60000"),
        rule: "Above -LM. A message that is not published in this time is a timeout. Connecting is tried again up to three times within it.",
        example: "-PTO 120000",
    }
    RateLimit "-RATE" "-RATELIMIT" "RECORDS|BYTES", Job, Rate, "Send at most this much a second" {
        rule: "A plain number counts records; B, KB, MB or GB counts bytes. A size and rate that outlast the transaction are an exception: commit in chunks with -CI.",
        example: "-RATE 5MB",
    }
    AdditionalProperty "-AP" "-ADDITIONALPROPERTY" "NAME=VALUE", Job, Pair, "A Java or librdkafka producer property" {
        repeatable: true,
        rule: "Overrides the commands and -APF. A property that is unknown, has no translation, or would break a guarantee is an exception.",
        example: "-AP max.request.size=5242880",
    }
    AdditionalPropertiesFile "-APF" "-ADDITIONALPROPERTIESFILE" "FILE", Job, Path, "A Java properties file, unedited" {
        rule: "Overrides the commands; `kput check` shows where. Symbols are not replaced in it.",
        example: "-APF client.properties",
    }
}
Security {
    SecurityProtocol "-SP" "-SECURITYPROTOCOL" "PROTOCOL", Job, Choice(&["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]), "How brokers are reached" {
        default: Some("PLAINTEXT"),
        property: Some("security.protocol"),
        rule: "Certificates and host names are verified. Stores or credentials that the protocol would not use are an exception.",
        example: "-SP SSL -TSL ca.pem",
    }
    SaslMechanism "-SM" "-SASLMECHANISM" "MECHANISM", Job, Choice(&["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "GSSAPI"]), "How the client logs in" {
        property: Some("sasl.mechanism"),
        rule: "Needs -SP SASL_SSL or SASL_PLAINTEXT. GSSAPI needs a build with the cargo feature `kerberos`.",
        example: "-SP SASL_SSL -SM SCRAM-SHA-512 -LCFL client.jaas",
    }
    LoginConfigFileLocation "-LCFL" "-LOGINCONFIGFILELOCATION" "FILE", Job, Path, "A JAAS file with the credentials" {
        rule: "Its KafkaClient entry is used. Symbols are not replaced in it.",
        example: "-SP SASL_SSL -SM PLAIN -LCFL client.jaas",
    }
    KerberosConfigFileLocation "-KCFL" "-KERBEROSCONFIGFILELOCATION" "FILE", Job, Path, "The krb5.conf for Kerberos" {
        rule: "Needs -SM GSSAPI.",
        example: "-SP SASL_SSL -SM GSSAPI -LCFL client.jaas -KCFL krb5.conf",
    }
    TruststoreLocation "-TSL" "-TRUSTSTORELOCATION" "FILE", Job, Path, "The certificates to trust" {
        property: Some("ssl.truststore.location"),
        rule: "JKS, PKCS12 or PEM. Needs -SP SSL or SASL_SSL.",
        example: "-SP SSL -TSL truststore.jks",
    }
    TruststorePassword "-TSP" "-TRUSTSTOREPASSWORD" "PASSWORD", Job, Text, "The password of -TSL" {
        property: Some("ssl.truststore.password"),
        secret: true,
        rule: "Wholly one symbol or wholly literal. A symbol keeps it out of the card and the process list.",
        example: "-SP SSL -TSL truststore.jks -TSP %STORE_PASSWORD%",
    }
    KeystoreLocation "-KSL" "-KEYSTORELOCATION" "FILE", Job, Path, "The client's certificate and key" {
        property: Some("ssl.keystore.location"),
        rule: "JKS, PKCS12 or PEM, for mutual TLS. Needs -SP SSL or SASL_SSL.",
        example: "-SP SSL -KSL client.pem",
    }
    KeystorePassword "-KSP" "-KEYSTOREPASSWORD" "PASSWORD", Job, Text, "The password of -KSL" {
        property: Some("ssl.keystore.password"),
        secret: true,
        rule: "Wholly one symbol or wholly literal. A symbol keeps it out of the card and the process list.",
        example: "-SP SSL -KSL client.p12 -KSP %STORE_PASSWORD%",
    }
    KeyPassword "-KP" "-KEYPASSWORD" "PASSWORD", Job, Text, "The password of the key inside -KSL" {
        property: Some("ssl.key.password"),
        secret: true,
        rule: "Wholly one symbol or wholly literal. Needed where it differs from -KSP.",
        example: "-SP SSL -KSL client.jks -KSP %STORE_PASSWORD% -KP %KEY_PASSWORD%",
    }
}
Input {
    InputFile "-IF" "-INPUTFILE" "FILE", Step, Path, "A file or a glob to load" {
        default: Some("standard input"),
        repeatable: true,
        rule: "A glob is sorted bytewise, and one without a match is return code 8. Files that end in .gz or .zst are unpacked. All files are checked before anything is sent.",
        example: "-IF 'extracts/*.txt.gz'",
    }
    RecordFormat "-RECFM" "-RECORDFORMAT" "FORMAT", Step, Choice(&["TEXT", "F", "FB", "V", "VB", "VBS", "CPY", "WHOLE"]), "Where each record ends" {
        default: Some("TEXT"),
        rule: "TEXT: lines; blank ones are omitted and counted. F, FB: fixed length, the default with -LRECL or -CPY. V: each record behind its descriptor word. VB, VBS: the same, with or without block descriptors. CPY: the copybook's counters end each record. WHOLE: one file is one record, the default for a bytearray value when no other command implies records.",
        example: "-RECFM FB -LRECL 80",
    }
    RecordLength "-LRECL" "-RECORDLENGTH" "BYTES", Step, Size(1, INT), "The length of fixed records" {
        default: Some("from the copybook"),
        rule: "The size of each file must be a multiple of it.",
        example: "-LRECL 350",
    }
    Delimiter "-DLM" "-DELIMITER" "TEXT|X'HEX'", Step, Delimiter, "What separates records, in place of lines" {
        rule: "It may have any length above zero. In a shell, put X'1E' inside double quotes.",
        example: "-DLM \"X'1E'\"",
    }
    RecordDescriptor "-RDW" "-RECORDDESCRIPTOR" "STYLE", Step, Choice(&["zos", "be-exclusive", "le-inclusive", "le-exclusive", "int32"]), "How variable records state their length" {
        default: Some("zos"),
        rule: "zos is big-endian and counts itself. be and le give the byte order; inclusive and exclusive say whether the descriptor counts itself.",
        example: "-RECFM V -RDW le-exclusive",
    }
    BlockDescriptors "-BDW" "-BLOCKDESCRIPTORS" "yes|no", Step, Choice(&["yes", "no"]), "Whether a variable file has block descriptors" {
        default: Some("told from the first records"),
        rule: "Some transfers keep them and others drop them. It is needed only where both readings fit.",
        example: "-RECFM VB -BDW no",
    }
    SourceEncoding "-SENC" "-SOURCEENCODING" "CHARSET", Step, Text, "The character set of the input" {
        default: Some("UTF-8; IBM037 with -CPY"),
        rule: "UTF-8, UTF-16, ISO-8859-x, windows-125x, or EBCDIC 037, 273, 277, 278, 280, 284, 285, 297, 500, 871, 875, 1047 and 1140 to 1149. It is never guessed. A byte order mark is dropped.",
        example: "-SENC windows-1252",
    }
    Format "-FMT" "-FORMAT" "FORMAT", Step, Choice(&["text", "csv", "json", "envelope"]), "How a record splits into fields" {
        default: Some("text"),
        rule: "json reads JSON Lines, documents in a row, or one array. envelope replays the lines of `kput preview` or `kcat -J` with key, value, headers and timestamp; written commands override them, and topic and partition are used only on request, as in -TP $topic.",
        example: "-FMT csv -KEY '$id'",
    }
    Separator "-SEP" "-SEPARATOR" "CHARACTER", Step, Text, "What separates the cells of CSV" {
        default: Some("from the header row"),
        rule: "A comma, a semicolon, a tab or a bar.",
        example: "-FMT csv -SEP ';'",
    }
    Columns "-COLS" "-COLUMNS" "NAME,...", Step, Text, "Column names for CSV without a header row" {
        default: Some("the header row"),
        rule: "With it, the first row is data. A last comma lets each row end in a separator.",
        example: "-FMT csv -COLS id,name,amount",
    }
    SkipRecords "-SKIP" "-SKIPRECORDS" "COUNT", Step, Number(0, LONG), "Records to skip at the start of each file" {
        default: Some("0"),
        rule: "They come before the header row.",
        example: "-FMT csv -SKIP 2",
    }
    NullText "-NULL" "-NULLTEXT" "TEXT", Step, Text, "A cell or field that equals this is null" {
        repeatable: true,
        rule: "-NULL '' covers empty cells and blank numbers. Without it an empty cell is empty text, or null for a nullable type that is not text.",
        example: "-FMT csv -NULL '' -NULL N/A",
    }
    KeySeparator "-KSEP" "-KEYSEPARATOR" "TEXT", Step, Text, "Split each text record into key and value" {
        rule: "The key is what stands before its first occurrence, and the value is the rest. The word tab stands for a tab.",
        example: "-KSEP '|'",
    }
    Copybook "-CPY" "-COPYBOOK" "FILE", Step, Path, "Take the fields from a COBOL copybook" {
        rule: "A record becomes a JSON object with nested groups, tables as arrays and exact numbers. `kput layout` shows how the copybook is read.",
        example: "-CPY account.cpy -KEY '$ACCT-ID'",
    }
    CopybookOption "-CPO" "-COPYBOOKOPTION" "NAME=VALUE", Step, Pair, "What the copybook leaves open" {
        repeatable: true,
        rule: "float=hex or ieee: required if there are floats. odo=padded or shifted: required for fixed records with fields after a variable table. nul=keep (default), space or reject: low-values inside text. blanks=strict (default) or pad: blanks around a number's digits. binary=picture (default) or full: whether COMP may exceed its picture. native=big (default) or little: the byte order of COMP-5 and IEEE floats. short=reject (default) or pad (default for lines): records shorter than the copybook.",
        example: "-CPY rates.cpy -CPO float=hex",
    }
    RecordView "-VIEW" "-RECORDVIEW" "'ITEM [WHEN COND]'", Step, Text, "Choose among REDEFINES or 01 levels" {
        default: Some("the first definition that names a field"),
        repeatable: true,
        rule: "Each set of alternatives is chosen by itself. A view without WHEN is the fallback. A record that matches no view of a set is a bad record.",
        example: "-CPY client.cpy -VIEW 'ADDRESS WHEN $REC-TYPE=A' -VIEW DETAIL",
    }
    OmitRecords "-OMIT" "-OMITRECORDS" "CONDITION", Step, Text, "Omit and count headers, trailers and the like" {
        repeatable: true,
        rule: "A condition is $field=value,... or $field!=value,... It is judged before views and column counts are checked.",
        example: "-FMT csv -OMIT '$id=TOTAL'",
    }
    Header "-HDR" "-HEADER" "1|2|3", Step, Number(1, 3), "Records start with the adapter's binary header" {
        rule: "Version 1 carries the key; 2 adds topic, partition and timestamp; 3 adds message headers. -RECFM defaults to WHOLE.",
        example: "-HDR 2",
    }
}
Message {
    MessageKey "-KEY" "-MESSAGEKEY" "EXPRESSION", Case, Text, "The key" {
        rule: "A key goes to the partition that a Java producer would choose.",
        example: "-FMT json -KEY '$customer.id'",
    }
    MessageValue "-VAL" "-MESSAGEVALUE" "EXPRESSION", Case, Text, "The value" {
        default: Some("$, the whole record"),
        rule: "A null value is a tombstone. Null and empty stay distinct.",
        example: "-FMT json -VAL '$payload'",
    }
    MessageField "-FLD" "-MESSAGEFIELD" "NAME=EXPRESSION|*", Case, Text, "Build the value from chosen fields" {
        repeatable: true,
        rule: "Fields can be renamed or converted. `*` stands for the rest.",
        example: "-FMT csv -FLD 'id=$ID' -FLD '*'",
    }
    When "-WHEN" "-WHEN" "CONDITION", Case, Text, "Map matching records in another way" {
        repeatable: true,
        rule: "The message commands and -TP after it, up to the next -WHEN or -STEP, replace those before it for matching records. The first match wins, and the order of the input is kept.",
        example: "-FMT csv -KEY '$id' -WHEN '$op=D' -VAL '$null'",
    }
    PartitionNumber "-PN" "-PARTITIONNUMBER" "EXPRESSION", Case, Text, "The partition" {
        rule: "Not beside -TP topic:partition. Without it the key decides, and messages without a key are spread evenly.",
        example: "-FMT csv -PN '$shard'",
    }
    Timestamp "-TS" "-TIMESTAMP" "EXPRESSION", Case, Text, "The timestamp" {
        default: Some("now"),
        rule: "Epoch milliseconds, ISO 8601 or a Date.parse. Null or blank is now. A record is bad if its timestamp is 0 or less, is a number shaped like 20240131 or like epoch seconds or microseconds, or is earlier than the one before it in its partition.",
        example: "-FMT csv -TS '$booked_at'",
    }
    TimestampOrder "-TSO" "-TIMESTAMPORDER" "strict|any", Step, Choice(&["strict", "any"]), "Whether timestamps must ascend in a partition" {
        default: Some("strict"),
        rule: "It holds for the whole step, so it stands before the first -WHEN.",
        example: "-FMT csv -TS '$booked_at' -TSO any",
    }
    MessageHeader "-MH" "-MESSAGEHEADER" "NAME=EXPRESSION", Case, Text, "A message header" {
        repeatable: true,
        rule: "NAME:SERIALIZER=EXPRESSION picks a serializer other than string. A name may repeat or hold ${...}. A list gives one header for each element. Order is kept.",
        example: "-MH 'source=$@file' -MH 'row:int64=$@recno'",
    }
    KeySerializer "-KS" "-KEYSERIALIZER" "SERIALIZER", Case, Choice(SERIALIZERS), "How the key becomes bytes" {
        default: Some("string"),
        rule: "avro and json_sr need a schema registry. Numbers are big-endian, as in Java, and one out of range is a bad record.",
        example: "-FMT csv -KEY '$id' -KS int64",
    }
    ValueSerializer "-VS" "-VALUESERIALIZER" "SERIALIZER", Case, Choice(SERIALIZERS), "How the value becomes bytes" {
        default: Some("string"),
        rule: "avro and json_sr need a schema registry. string writes a record with fields as JSON. bytearray leaves the bytes untouched by any code page.",
        example: "-FMT csv -VS avro -SRU http://localhost:8081",
    }
    KeyHandlingMode "-KHM" "-KEYHANDLINGMODE" "bytes", Case, Choice(&["bytes"]), "The adapter's way to say -KS bytearray" {
        rule: "For anything but bytes, use -KS.",
        example: "-KHM bytes",
    }
    ValueHandlingMode "-VHM" "-VALUEHANDLINGMODE" "bytes", Case, Choice(&["bytes"]), "The adapter's way to say -VS bytearray" {
        rule: "For anything but bytes, use -VS.",
        example: "-VHM bytes",
    }
    TargetEncoding "-TENC" "-TARGETENCODING" "CHARSET", Step, Text, "The character set of text in messages" {
        default: Some("UTF-8"),
        rule: "A character that it lacks makes a bad record. It holds for the whole step, so it stands before the first -WHEN.",
        example: "-TENC ISO-8859-1",
    }
    SchemaRegistryUrl "-SRU" "-SCHEMAREGISTRYURL" "URL", Job, Text, "The schema registry" {
        property: Some("schema.registry.url"),
        rule: "Confluent's property names work in -APF too.",
        example: "-FMT json -VS avro -SRU http://localhost:8081",
    }
    SchemaRegistryAuth "-SRA" "-SCHEMAREGISTRYAUTH" "USER:PASSWORD", Job, Text, "The login for the schema registry" {
        property: Some("basic.auth.user.info"),
        secret: true,
        rule: "The user and the password are each wholly one symbol or wholly literal. One symbol may also stand for both.",
        example: "-FMT json -VS avro -SRU https://registry:8081 -SRA loader:%REGISTRY_PASSWORD%",
    }
    KeySubject "-KSUB" "-KEYSUBJECT" "SUBJECT[:VERSION]", Case, Text, "The key's schema in the registry" {
        default: Some("TOPIC-key, latest"),
        rule: "id=N names a schema by its id.",
        example: "-FMT json -KEY '$id' -KS avro -KSUB id=17 -SRU http://localhost:8081",
    }
    ValueSubject "-VSUB" "-VALUESUBJECT" "SUBJECT[:VERSION]", Case, Text, "The value's schema in the registry" {
        default: Some("TOPIC-value, latest"),
        rule: "id=N names a schema by its id.",
        example: "-FMT json -VS avro -VSUB payments-value:3 -SRU http://localhost:8081",
    }
    KeySchemaFile "-KSF" "-KEYSCHEMAFILE" "FILE", Case, Path, "The key's schema, from a file" {
        rule: "It is looked up in the registry. A preview works without one.",
        example: "-FMT json -KEY '$id' -KS avro -KSF key.avsc -SRU http://localhost:8081",
    }
    ValueSchemaFile "-VSF" "-VALUESCHEMAFILE" "FILE", Case, Path, "The value's schema, from a file" {
        rule: "It is looked up in the registry. A preview works without one.",
        example: "-FMT json -VS avro -VSF payment.avsc -SRU http://localhost:8081",
    }
    RegisterSchema "-REG" "-REGISTERSCHEMA" "", Case, Flag, "Register the schema file" {
        default: Some("off"),
        rule: "Needs -KSF or -VSF. Nothing is registered without it. A registered schema remains if the load fails.",
        example: "-FMT json -VS avro -VSF payment.avsc -REG -SRU http://localhost:8081",
    }
}
JobControl {
    Label "-LBL" "-LABEL" "TEXT", Job, Text, "The job's name in logs and the report" {
        default: Some("Kafka Producer"),
        rule: "It is not sent to Kafka.",
        example: "-LBL 'Nightly payments'",
    }
    Execution "-EXEC" "-EXECUTION" "MODE", Step, Choice(&["execute", "validate", "disabled"]), "Run a step, check it first, or skip it" {
        default: Some("execute"),
        rule: "validate checks the whole input and shows the first messages, then loads only if it is sound; it needs files. disabled skips this step and those after it.",
        example: "-IF payments.txt -EXEC validate",
    }
    Step "-STEP" "-STEP" "NAME", Step, Text, "Start a step with its own input and topic" {
        repeatable: true,
        rule: "Commands before the first step hold for all, and a step may override them. Connection, producer and transaction commands belong to the job and must agree wherever they stand. With -TID all steps are one transaction.",
        example: "-STEP orders -IF orders.txt -TP orders -STEP lines -IF lines.txt -TP lines",
    }
    AcknowledgmentFile "-ACKFILE" "-ACKNOWLEDGMENTFILE" "FILE|-", Step, Path, "Append a receipt for each delivered message" {
        rule: "One JSON line each, in input order, with topic, partition, offset and the original record. In a transaction they are written once it is committed. With -LID they need an ordinary file, which a rerun can complete.",
        example: "-ACKFILE receipts.jsonl",
    }
    OutputRecords "-OR" "-OUTPUTRECORDS" "", Step, Flag, "Add the message to each receipt" {
        default: Some("off"),
        rule: "Adds key, value, headers and timestamp to the lines of -ACKFILE. Headers with one name merge into a list.",
        example: "-ACKFILE receipts.jsonl -OR",
    }
    MaxRejects "-MAXREJ" "-MAXREJECTS" "COUNT|max", Step, Count(LONG), "How many bad records are allowed" {
        default: Some("0"),
        rule: "At 0 the first bad record fails the job. Above 0 it needs -REJ, so that nothing is dropped.",
        example: "-MAXREJ 10 -REJ rejects.txt",
    }
    RejectFile "-REJ" "-REJECTFILE" "FILE", Step, Path, "Where bad records go" {
        rule: "They keep their original bytes and framing, ready to repair and load. The reasons are written beside the file.",
        example: "-MAXREJ max -REJ rejects.txt",
    }
    ControlTotal "-CHECK" "-CONTROLTOTAL" "MEASURE=N", Step, Text, "A count or a sum that the input must match" {
        repeatable: true,
        rule: "count=N, count+2=N or sum($field)=N, over delivered and rejected records. N is a number, or a field of an omitted header or trailer. For decimal commas, write Number.parse around a field. A mismatch is return code 8.",
        example: "-FMT csv -IF payments.csv -CHECK count=220 -CHECK 'sum($amount)=1043.50'",
    }
    LoadId "-LID" "-LOADID" "TEXT", Job, Text, "Load this input exactly once" {
        rule: "Needs -TID and files. Keep -TID constant for the job and give each load a new -LID. After a crash the same command finishes the load; after success it sends nothing.",
        example: "-ACK all -RET 3 -EI -TID payments -LID 2024-01-31 -IF payments.txt",
    }
    CommitInterval "-CI" "-COMMITINTERVAL" "RECORDS|Ns", Job, Interval, "Commit in chunks" {
        rule: "Needs -TID, and on files -LID, so that a rerun resumes. A plain number counts records; 5s counts seconds.",
        example: "-ACK all -RET 3 -EI -TID payments -LID 2024-01-31 -CI 30s -IF payments.txt",
    }
    CheckpointTopic "-CKT" "-CHECKPOINTTOPIC" "TOPIC", Job, Text, "Where -LID keeps its checkpoints" {
        default: Some("kput-checkpoints"),
        rule: "The topic is compacted. It is created if it is missing and the cluster allows it.",
        example: "-ACK all -RET 3 -EI -TID payments -LID 2024-01-31 -CKT finance.checkpoints -IF payments.txt",
    }
    ReportFile "-RPT" "-REPORTFILE" "FILE|-", Job, Path, "Write the report as JSON" {
        rule: "It holds the outcome, counts, offsets for each partition, the input's digest and timing. `-` is standard output.",
        example: "-RPT report.json",
    }
    Trace "-T" "-TRACE" "[FILE]", Job, Trace, "Write a trace file" {
        default: Some("m4kafka.mtr"),
        rule: "-TE traces errors only and -TV is verbose. A + right after the command appends; without it, the file must be new, a trace or a log. Its name never starts with - or @. RUST_LOG works too.",
        example: "-TV+ load.mtr",
    }
    Set "-SET" "-SET" "NAME=VALUE", Job, Pair, "Define the symbol %NAME%" {
        repeatable: true,
        rule: "A symbol in a value is replaced from -SET, then from the environment, once and after parsing. An undefined one is an exception. %%NAME% is the text %NAME%. The command line overrides a card name by name.",
        example: "-SET DAY=2024-01-31 -IF payments-%DAY%.txt",
    }
}
Consumer {
    GroupId "-GID" "-GROUPID" "TEXT", Job, Text, "The consumer's group" { example: "-GID billing", }
    OffsetCommitStrategy "-OCS" "-OFFSETCOMMITSTRATEGY" "[VALUE]", Job, Unused(&["auto", "manual", "never"]), "When a consumer commits offsets" { example: "-OCS manual", }
    OffsetCommitRetryCount "-OCRC" "-OFFSETCOMMITRETRYCOUNT" "[VALUE]", Job, Unused(&["S"]), "How often a consumer repeats a commit" { example: "-OCRC 0", }
    ErrorTopic "-ETP" "-ERRORTOPIC" "TOPIC", Job, Text, "Where a consumer reports its errors" { example: "-ETP errors", }
    AutoOffsetReset "-AOR" "-AUTOOFFSETRESET" "[VALUE]", Job, Unused(&["earliest", "latest", "none"]), "Where a new consumer starts" { example: "-AOR earliest", }
    IsolationLevel "-IL" "-ISOLATIONLEVEL" "[VALUE]", Job, Unused(&["read_committed", "read_uncommitted"]), "Whether a consumer sees open transactions" { example: "-IL read_committed", }
    FetchMinBytes "-FMIB" "-FETCHMINBYTES" "[VALUE]", Job, Unused(&[]), "The least that a consumer fetches" { example: "-FMIB 1", }
    FetchMaxBytes "-FMAB" "-FETCHMAXBYTES" "[VALUE]", Job, Unused(&[]), "The most that a consumer fetches" { example: "-FMAB 52428800", }
    Quantity "-QTY" "-QUANTITY" "[VALUE]", Job, Unused(&["S"]), "How many messages a consumer reads" { example: "-QTY S", }
    Listen "-LSN" "-LISTEN" "[VALUE]", Job, Unused(&["S"]), "How long a consumer waits" { example: "-LSN 2", }
    DeserializationFailureMode "-DFM" "-DESERIALIZATIONFAILUREMODE" "[VALUE]", Job, Unused(&["fail", "skip"]), "What a consumer does with a bad message" { example: "-DFM fail", }
    AvroJsonConversionMode "-AJCM" "-AVROJSONCONVERSIONMODE" "[VALUE]", Job, Unused(&["simple", "strict"]), "How a consumer turns Avro into JSON" { example: "-AJCM simple", }
}
Unsupported {
    LogicalMessageMode "-LMM" "-LOGICALMESSAGEMODE" "[VALUE]", Job, Unused(&[]), "The adapter's logical messages" {}
    LogicalMessageCount "-LMC" "-LOGICALMESSAGECOUNT" "[VALUE]", Job, Unused(&[]), "The count of logical messages" {}
    LogicalMessageSize "-LMS" "-LOGICALMESSAGESIZE" "[VALUE]", Job, Unused(&[]), "The size of logical messages" {}
}
}
