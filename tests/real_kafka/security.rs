//! TLS, SASL and rights.
