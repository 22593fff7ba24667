//! Records to messages.

mod block;
mod expression;
mod mapper;
mod placement;
mod preview;
pub mod serializer;
mod settings;
#[cfg(test)]
mod tests;
mod usual_time;

pub use block::{Message, MessageBlock, MessageView, Piece, TopicId};
pub use expression::{Expression, number_parse_call, write_number};
pub use mapper::{MapError, Mapper};
pub use placement::{TOPIC_RULE, is_topic_name};
pub use preview::{write_preview, write_receipt_members};
pub use settings::{Case, FieldRule, HeaderRule, MappingSettings, Rule, ValueRule};
