//! Tells from the first bytes of a file that it is not what the commands say, and what it may be.
//! A finding only ever stops the job: nothing is read in a way that was guessed.

use super::buffer::CTRL_Z;
use super::error::Fault;
use super::framing::Alphabet;
use super::framing::descriptor::{WORD, Walk};
use super::stream::Packing;
use super::{Charset, Descriptor, Format, Framing, InputSettings, Variable};

/// Fewer bytes than this may look like text by chance.
const TELLING_LENGTH: usize = 16;
/// More bytes than this tell nothing new about text.
const TEXT_SAMPLE: usize = 4096;
const MARKS: [(&[u8], Charset); 3] = [
    (b"\xef\xbb\xbf", Charset::UTF8),
    (b"\xfe\xff", Charset::UTF16BE),
    (b"\xff\xfe", Charset::UTF16LE),
];
const TRANSFER_AGAIN: &str = "transfer the dataset again in binary";

/// Whether records are text from their first byte to their last.
pub fn is_text(settings: &InputSettings) -> bool {
    !settings.binary
        && settings.adapter_header.is_none()
        && !matches!(settings.format, Format::Copybook(_))
}

/// Whether a last Ctrl-Z is the end-of-file mark of DOS, and no data.
pub fn may_have_end_mark(settings: &InputSettings) -> bool {
    let ends_records = match &settings.framing {
        Framing::Lines => true,
        Framing::Delimited(bytes) => is_text(settings) && !bytes.contains(&CTRL_Z),
        Framing::DelimitedByText(text) => is_text(settings) && !text.contains(char::from(CTRL_Z)),
        _ => false,
    };
    ends_records
        && settings.charset.extends_ascii()
        && !settings.binary
        && settings.adapter_header.is_none()
}

/// The byte order mark that stands before a later record where files were joined.
pub fn inner_mark(settings: &InputSettings, charset: Charset) -> &'static [u8] {
    let is_own = |&(_, marked): &(_, _)| marked == charset && is_stream_of_text(settings);
    MARKS.into_iter().find(is_own).map_or(&[], |(mark, _)| mark)
}

/// Whether more bytes could make a byte order mark of these.
pub fn may_become_mark(head: &[u8]) -> bool {
    (MARKS.iter()).any(|(mark, _)| mark.len() > head.len() && mark.starts_with(head))
}

/// The charset with its byte order settled, and the byte order mark to drop.
pub fn read_mark(settings: &InputSettings, head: &[u8]) -> Result<(Charset, &'static [u8]), Fault> {
    let stated = settings.charset;
    let is_binary_framing = matches!(settings.framing, Framing::Variable(_) | Framing::Copybook);
    let has_marks = !is_binary_framing && !settings.binary && settings.adapter_header.is_none();
    match MARKS.into_iter().find(|(mark, _)| head.starts_with(mark)) {
        Some((mark, marked))
            if marked == stated || (stated == Charset::UTF16 && marked.is_utf16()) =>
        {
            Ok((marked, if has_marks { mark } else { &[] }))
        }
        Some((_, marked)) if is_stream_of_text(settings) => Err(Fault::new(format!(
            "the file starts with the byte order mark of {marked}, but is read as {stated}"
        ))
        .fix(format!(
            "use -SENC {}",
            if marked.is_utf8() {
                marked
            } else {
                Charset::UTF16
            }
        ))),
        _ if stated == Charset::UTF16 && !head.is_empty() => Err(Fault::new(
            "the file has no byte order mark that would tell which UTF-16 it is",
        )
        .fix("use -SENC UTF-16LE, as Windows writes it, or -SENC UTF-16BE")),
        _ => Ok((stated, &[])),
    }
}

fn is_stream_of_text(settings: &InputSettings) -> bool {
    use Framing::{Copybook, Fixed, Variable};
    is_text(settings) && !matches!(settings.framing, Fixed(_) | Variable(_) | Copybook)
}

/// Refuses a file whose first bytes contradict the settings.
pub fn check_head(settings: &InputSettings, head: &[u8], at_end: bool) -> Result<(), Fault> {
    let finding = match settings.framing {
        Framing::Fixed(length) => lines_for_fixed(settings, length, head, at_end),
        Framing::Variable(variable) => wrong_descriptors(variable, head, at_end),
        _ if is_stream_of_text(settings) => not_text(settings.charset, head),
        _ => None,
    };
    let finding = finding.or_else(|| ascii_for_ebcdic(settings, head));
    finding.map_or(Ok(()), Err)
}

fn not_text(charset: Charset, head: &[u8]) -> Option<Fault> {
    if let Some(packing) = [Packing::Gzip, Packing::Zstd]
        .into_iter()
        .find(|one| one.matches(head))
    {
        return Some(
            Fault::new(format!(
                "the input is {}-compressed, not text",
                packing.name()
            ))
            .fix("unpack it first, or give -IF a file whose name ends in .gz or .zst"),
        );
    }
    if head.starts_with(b"PK\x03\x04") || head.starts_with(b"\xd0\xcf\x11\xe0\xa1\xb1") {
        return Some(
            Fault::new("the input is a zip archive or a spreadsheet, not text")
                .fix("unpack it, or save it as CSV"),
        );
    }
    // UTF-16 without a mark is sound UTF-8 as long as its characters are ASCII.
    let start = head.get(..TELLING_LENGTH).filter(|_| !charset.is_utf16())?;
    let is_in = |&wide: &Charset| Alphabet::of(wide).characters(start).all(is_printable);
    let wide = [Charset::UTF16LE, Charset::UTF16BE]
        .into_iter()
        .find(is_in)?;
    Some(
        Fault::new(format!(
            "every second byte is zero, as in {wide}, but the file is read as {charset}"
        ))
        .fix(format!("use -SENC {wide}")),
    )
}

fn is_printable(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\t' | b'\r' | b'\n')
}

/// EBCDIC has its Latin letters and digits above 127, and its blank where ASCII has `@`. Its Greek
/// and accented letters look like ASCII ones, but no text of it holds an ASCII blank or digit.
fn is_ascii_text(head: &[u8]) -> bool {
    let sample = &head[..head.len().min(TEXT_SAMPLE)];
    let count = |test: fn(u8) -> bool| sample.iter().filter(|&&byte| test(byte)).count();
    sample.len() >= TELLING_LENGTH
        && count(|byte| !is_printable(byte) || byte == b'@') * 10 <= sample.len()
        && count(|byte| byte == b' ' || byte.is_ascii_alphanumeric()) * 2 > sample.len()
        && count(|byte| matches!(byte, b' ' | b'\n' | b'0'..=b'9')) * 32 > sample.len()
}

fn ascii_for_ebcdic(settings: &InputSettings, head: &[u8]) -> Option<Fault> {
    let charset = settings.charset;
    (charset.is_ebcdic() && !settings.binary && is_ascii_text(head)).then(|| {
        let framing = if head.contains(&b'\n') {
            " -RECFM TEXT"
        } else {
            ""
        };
        Fault::new(format!(
            "the file is ASCII text, not {charset}: it was probably transferred in text mode"
        ))
        .fix(format!(
            "{TRANSFER_AGAIN}; if it has no packed or binary fields, try -SENC ISO-8859-1{framing}"
        ))
    })
}

/// Finds a line end after each record, which a size that happens to divide would hide.
fn lines_for_fixed(
    settings: &InputSettings,
    length: usize,
    head: &[u8],
    at_end: bool,
) -> Option<Fault> {
    let endings: [&[u8]; 4] = [b"\n", b"\r\n", b"\x15", b"\x25"];
    let endings = &endings[..if settings.charset.is_ebcdic() { 4 } else { 2 }];
    let ending = endings.iter().find(|ending| {
        let mut lines = head.chunks_exact(length + ending.len());
        let is_even = lines.remainder().is_empty();
        let is_line = |line: &[u8]| line.ends_with(ending) && !line[..length].ends_with(ending);
        (if at_end {
            is_even && lines.len() > 0
        } else {
            lines.len() > 2
        }) && lines.all(is_line)
    })?;
    let charset = match ending.ends_with(b"\n") && settings.charset.is_ebcdic() {
        true => " -SENC ISO-8859-1",
        false => "",
    };
    Some(
        Fault::new(format!(
            "a line end follows each record of {length} bytes: \
             the file was probably transferred in text mode"
        ))
        .fix(format!(
            "{TRANSFER_AGAIN}; if it has no packed or binary fields, try -RECFM TEXT{charset}"
        )),
    )
}

/// The convention under which the most records follow each other without a fault.
fn fitting_descriptor(head: &[u8], at_end: bool) -> Option<Descriptor> {
    let least = if at_end { 1 } else { 2 };
    let score = |descriptor| {
        let walk = Walk::of_records(head, descriptor);
        let filled = walk.contents.iter().filter(|content| !content.is_empty());
        let count = filled.count();
        (walk.fits(at_end) && count >= least).then_some((count, descriptor))
    };
    let fitting = Descriptor::ALL.into_iter().rev().filter_map(score);
    Some(fitting.max_by_key(|&(count, _)| count)?.1)
}

fn wrong_descriptors(variable: Variable, head: &[u8], at_end: bool) -> Option<Fault> {
    let stated = variable.descriptor;
    let as_records = Walk::of_records(head, stated);
    let as_blocks = Walk::new(head, |word| stated.read_block(word));
    // Under a wrong convention the first word may ask for more than there is, and no fault shows.
    let is_borne_out = |walk: &Walk| walk.fits(at_end) && !walk.contents.is_empty();
    if is_borne_out(&as_records) || is_borne_out(&as_blocks) {
        return None;
    }
    if let Some(fitting) = fitting_descriptor(head, at_end) {
        let (stated, fitting) = (stated.name(), fitting.name());
        return Some(
            Fault::new(format!(
                "the record descriptor words do not follow the convention {stated}, but fit {fitting}"
            ))
            .fix(format!("try -RDW {fitting}")),
        );
    }
    (head.iter().take(WORD).all(|&byte| is_printable(byte)) && is_ascii_text(head)).then(|| {
        Fault::new(
            "the file is text without record descriptor words: \
             it was probably transferred in text mode",
        )
        .fix(format!(
            "{TRANSFER_AGAIN} and with its RDWs (FTP: binary, quote site rdw); \
             if it has no packed or binary fields, try -RECFM TEXT -SENC ISO-8859-1"
        ))
    })
}

pub fn size_is_no_multiple(size: u64, length: usize) -> Fault {
    let remainder = size % length as u64;
    Fault::new(format!(
        "the size of {size} bytes is no multiple of the record length {length}, \
         and leaves a remainder of {remainder}"
    ))
    .fix(format!(
        "check -LRECL or the copybook; if they are right, the file was truncated or \
         transferred in text mode, so {TRANSFER_AGAIN}"
    ))
}

/// Judges a file of `size` bytes, which starts with `head`, as records of `length`.
pub fn check_fixed_size(
    settings: &InputSettings,
    length: usize,
    size: u64,
    head: &[u8],
) -> Result<(), Fault> {
    let at_end = size == head.len() as u64;
    let (_, mark) = read_mark(settings, head)?;
    let (size, head) = (size.saturating_sub(mark.len() as u64), &head[mark.len()..]);
    if length == 0 || size.is_multiple_of(length as u64) {
        return Ok(());
    }
    let fault = size_is_no_multiple(size, length);
    if let Err(cause) = check_head(settings, head, at_end) {
        return Err(fault.because(cause));
    }
    Err(match fitting_descriptor(head, at_end) {
        Some(descriptor) => fault.because(
            Fault::new("its records seem to stand behind descriptor words")
                .fix(format!("try -RECFM VB -RDW {}", descriptor.name())),
        ),
        None if is_ascii_text(head) && head.contains(&b'\n') => fault.because(
            Fault::new("it has line ends, as after a transfer in text mode")
                .fix(format!("try -RECFM TEXT, or {TRANSFER_AGAIN}")),
        ),
        None => fault,
    })
}

/// Whether lines end in CR alone, or `None` if more bytes would tell.
pub fn ends_lines_in_cr(
    charset: Charset,
    head: &[u8],
    is_all: bool,
) -> Result<Option<bool>, Fault> {
    let (alphabet, mut next_line) = (Alphabet::of(charset), Vec::new());
    if alphabet.find(head, 0, b'\n').is_some() {
        return Ok(Some(false));
    }
    if !is_all {
        return Ok(None);
    }
    let has_returns = alphabet.find(head, 0, b'\r').is_some();
    let has_next_lines = charset.extends_ascii()
        && charset.encode("\u{85}", &mut next_line).is_ok()
        && memchr::memmem::find(head, &next_line).is_some();
    if (has_returns || has_next_lines) && is_dataset(charset, head) {
        return Err(Fault::new(format!(
            "the file is no {charset} text in lines, and may be an EBCDIC dataset"
        ))
        .fix(
            "give its copybook with -CPY; or for text alone, add -SENC IBM037, \
             and -LRECL or -RECFM VB if it has no line ends",
        ));
    }
    if has_next_lines {
        let hex: String = next_line.iter().map(|byte| format!("{byte:02X}")).collect();
        return Err(
            Fault::new("the lines end in NEL, as after a conversion from EBCDIC")
                .fix(format!("add -DLM \"X'{hex}'\"")),
        );
    }
    Ok(Some(has_returns))
}

/// A packed number may end in the byte of CR, and the letter e of EBCDIC is the byte of NEL.
fn is_dataset(charset: Charset, head: &[u8]) -> bool {
    let sample = &head[..head.len().min(TEXT_SAMPLE)];
    let ebcdic_blanks = memchr::memchr_iter(b'@', sample).count();
    let is_foreign = !sample.is_ascii() && ebcdic_blanks * 8 > sample.len();
    !charset.is_utf16() && (sample.contains(&0) || (is_foreign && !charset.is_ebcdic()))
}

pub fn carriage_returns_only() -> Fault {
    Fault::new("the lines end in a carriage return (CR) alone, not in LF or CRLF")
        .fix("add -DLM \"X'0D'\", or save the file with LF or CRLF line ends")
}
