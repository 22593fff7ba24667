//! Loads against Apache Kafka.
