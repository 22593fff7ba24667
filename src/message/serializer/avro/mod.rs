//! Avro: a schema is compiled once into a plan, by which trees are encoded.

mod compile;
mod defaults;
mod dialect;
mod encode;
mod fit;
#[cfg(test)]
mod generated;
mod plan;
mod scalar;
mod temporal;
#[cfg(test)]
mod tests;
mod union;
mod wire;

pub use compile::compile;
pub use encode::Encoder;
pub use fit::misfits;
pub use plan::Plan;
