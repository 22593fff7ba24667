//! A schema registry on loopback.
