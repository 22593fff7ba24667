//! Word wrapping.

/// `text` in lines of at most `width` characters. A longer word gets a line of its own.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut used = 0;
    for word in text.split(' ') {
        let length = shown_length(word);
        match lines.last_mut() {
            Some(line) if used + 1 + length <= width => {
                line.push(' ');
                line.push_str(word);
                used += 1 + length;
            }
            _ => {
                lines.push(word.to_owned());
                used = length;
            }
        }
    }
    lines
}

/// Colours, which run from an escape to an `m`, take no room.
fn shown_length(word: &str) -> usize {
    let mut pieces = word.split('\u{1b}');
    let plain = pieces.next().into_iter();
    let coloured = pieces.filter_map(|piece| Some(piece.split_once('m')?.1));
    plain.chain(coloured).flat_map(str::chars).count()
}
