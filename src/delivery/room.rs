//! How much of the buffer memory is in use. Few messages in flight stay in the processor's cache,
//! but a distant cluster or many partitions need more of them to fill their batches.

use std::time::Duration;

pub const SNUG_BYTES: usize = 12 << 20;
/// A wait for room that lasts this long is the network's doing, not a busy processor's.
const LONG_WAIT: Duration = Duration::from_millis(15);

pub struct Room {
    bytes: usize,
    least: usize,
    most: usize,
    /// One bit for each of the latest waits, set if it was long.
    long_waits: u16,
}

impl Room {
    /// With `is_fixed`, batches wait to be filled, and get all the room from the start.
    pub fn new(buffer_memory: usize, is_fixed: bool) -> Self {
        let most = buffer_memory;
        let least = if is_fixed { most } else { SNUG_BYTES.min(most) };
        Self {
            bytes: least,
            least,
            most,
            long_waits: 0,
        }
    }

    /// Requests hold copies of the `content` that is under way, and a large buffer pays for those too.
    pub fn bytes(&self, content: usize) -> usize {
        let beside_copies = self.most.saturating_sub(content);
        self.bytes.min(beside_copies.max(SNUG_BYTES))
    }

    /// Makes room for two batches of each partition.
    pub fn fit(&mut self, partitions: usize, batch_bytes: usize) {
        self.least = (2 * partitions)
            .saturating_mul(batch_bytes)
            .clamp(self.least, self.most);
        self.bytes = self.bytes.max(self.least);
    }

    pub fn note_wait(&mut self, waited: Duration) {
        self.long_waits = self.long_waits << 1 | u16::from(waited >= LONG_WAIT);
        // One long wait is a broker's pause. Distance shows again and again.
        let wanted = if self.long_waits.count_ones() >= 3 {
            self.bytes + self.bytes / 4
        } else {
            self.bytes - self.bytes / 128
        };
        self.bytes = wanted.clamp(self.least, self.most);
    }
}
