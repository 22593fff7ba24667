//! Connection, producer and transaction settings.
