//! Messages to Kafka: partitions, back-pressure, transactions, and the journal that holds checkpoints.

mod client;
mod connect;
mod error;
mod ffi;
mod journal;
mod lookup;
mod room;
mod router;
pub mod security;
mod sender;
mod settings;
mod size;
mod stop;
mod topics;
mod transaction;
mod tuning;
mod window;

// The unit that `build.rs` compiles calls it for gzip.
use libz_rs_sys as _;

pub use connect::Outlook;
pub use error::{Cause, DeliveryError};
pub use journal::{Extent, JOURNAL_TAG, survey_journal};
pub use router::Router;
pub use sender::{Sender, TICK};
pub use settings::*;
pub use stop::Stop;
pub use topics::TopicFacts;
pub use transaction::Commit;
pub use window::{Acknowledgement, Stored, Tally};
