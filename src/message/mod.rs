//! Records to messages.

mod block;
pub mod serializer;

pub use block::{Message, MessageBlock, MessageView, Piece, TopicId};
