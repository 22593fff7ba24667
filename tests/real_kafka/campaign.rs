//! Seeded faults on three brokers.
