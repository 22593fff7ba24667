//! Many short writes to one buffer, without a call of `memcpy` for each.

const GROWTH: usize = 256;

/// Writes into room behind its bytes. A writer can fill that with moves of a fixed size, and then
/// keep only as much as it needs.
#[derive(Debug, Default)]
pub struct Pen {
    buffer: Vec<u8>,
    end: usize,
}

impl Pen {
    /// Appends what `write` writes.
    #[inline]
    pub fn append_to<T>(out: &mut Vec<u8>, write: impl FnOnce(&mut Self) -> T) -> T {
        let end = out.len();
        let mut pen = Self {
            buffer: std::mem::take(out),
            end,
        };
        let outcome = write(&mut pen);
        pen.buffer.truncate(pen.end);
        *out = pen.buffer;
        outcome
    }

    /// For writers that need a vector.
    #[inline]
    pub fn as_vec<T>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        self.buffer.truncate(self.end);
        let outcome = write(&mut self.buffer);
        self.end = self.buffer.len();
        outcome
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.end
    }

    #[inline]
    pub fn since(&mut self, start: usize) -> &mut [u8] {
        &mut self.buffer[start..self.end]
    }

    #[inline]
    pub fn truncate(&mut self, length: usize) {
        self.end = self.end.min(length);
    }

    /// `write` gets `size` bytes of any content, and returns how many of them to keep.
    #[inline(always)]
    pub fn write(&mut self, size: usize, write: impl FnOnce(&mut [u8]) -> usize) {
        let end = self.end;
        let room = match self.buffer.get_mut(end..) {
            Some(room) if room.len() >= size => room,
            _ => self.grow(size),
        };
        self.end = end + write(&mut room[..size]);
    }

    #[cold]
    fn grow(&mut self, size: usize) -> &mut [u8] {
        self.buffer.resize(self.end + size + GROWTH, 0);
        &mut self.buffer[self.end..]
    }

    #[inline(always)]
    pub fn put(&mut self, bytes: &[u8]) {
        self.write(bytes.len(), |room| {
            room.copy_from_slice(bytes);
            bytes.len()
        });
    }
}
