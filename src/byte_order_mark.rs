//! Refuses a text that starts with a byte-order mark.
//!
//! Some editors write one. None of LLVM's parsers takes it, and their errors do not say why.

/// Fails with the cause and the remedy if `text` starts with a byte-order mark.
pub fn refuse(text: &[u8]) -> Result<(), crate::Error> {
    let encoding = match text {
        [0xef, 0xbb, 0xbf, ..] => "UTF-8",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "UTF-16",
        _ => return Ok(()),
    };
    Err(invalid!(
        "the file starts with a {encoding} byte-order mark (BOM); save it as UTF-8 without one"
    ))
}
