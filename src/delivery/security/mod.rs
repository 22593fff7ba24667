//! How a connection is secured.

#[derive(Clone, Debug, Default)]
pub struct Security;
