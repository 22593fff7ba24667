//! How much of the buffer memory is in use. Few messages in flight stay in the processor's cache,
//! but a distant cluster or many partitions need more of them to fill their batches.

use std::time::Duration;

pub const SNUG_BYTES: usize = 12 << 20;
/// Where a roomful takes longer to be answered, the cache matters less than full batches do.
const SLOW_TURNOVER: Duration = Duration::from_millis(35);
/// Fewer are a broker's pause.
const SLOW_IN_A_ROW: u64 = 4;

pub struct Room {
    bytes: usize,
    least: usize,
    most: usize,
    waited: Duration,
    freed: usize,
    slow_turnovers: u64,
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
            waited: Duration::ZERO,
            freed: 0,
            slow_turnovers: 0,
        }
    }

    /// Requests hold the `content` again, plain and compressed, and a large buffer pays for that too.
    pub fn bytes(&self, content: usize) -> usize {
        let beside_copies = self.most.saturating_sub(content + content / 2);
        self.bytes.min(beside_copies.max(SNUG_BYTES))
    }

    /// Makes room for two batches of each partition.
    pub fn fit(&mut self, partitions: usize, batch_bytes: usize) {
        self.least = (2 * partitions)
            .saturating_mul(batch_bytes)
            .clamp(self.least, self.most);
        self.bytes = self.bytes.max(self.least);
    }

    /// Resizes the room each time that waits have freed as much as it holds.
    pub fn note_wait(&mut self, waited: Duration, freed: usize) {
        self.waited += waited;
        self.freed += freed;
        if self.freed < self.bytes {
            return;
        }
        self.slow_turnovers = if self.waited > SLOW_TURNOVER {
            self.slow_turnovers + 1
        } else {
            0
        };
        let wanted = if self.slow_turnovers >= SLOW_IN_A_ROW {
            self.bytes + self.bytes / 3
        } else {
            self.bytes - self.bytes / 4
        };
        self.bytes = wanted.clamp(self.least, self.most);
        (self.waited, self.freed) = (Duration::ZERO, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_answers_widen_the_room_within_the_buffer_and_quick_ones_narrow_it() {
        let buffer = 32 << 20;
        let mut room = Room::new(buffer, false);
        let mut turn_over = |time| {
            (0..10).for_each(|_| room.note_wait(time, buffer));
            (room.bytes(0), room.bytes(8 << 20))
        };
        assert_eq!(turn_over(SLOW_TURNOVER * 2), (buffer, 20 << 20));
        assert_eq!(turn_over(SLOW_TURNOVER / 2), (SNUG_BYTES, SNUG_BYTES));
    }
}
