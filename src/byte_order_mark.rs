//! The mark that some editors put before a text, which none of LLVM's parsers takes.

/// Fails with the cause and the remedy if `text` starts with one.
pub fn refuse(text: &[u8]) -> Result<(), String> {
    let encoding = match text {
        [0xef, 0xbb, 0xbf, ..] => "UTF-8",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "UTF-16",
        _ => return Ok(()),
    };
    Err(format!(
        "the file starts with a {encoding} byte-order mark (BOM); save it as UTF-8 without one"
    ))
}
