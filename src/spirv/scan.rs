//! Helpers that skip over pieces of MLIR's text without parsing them.
//!
//! The parsers in `type_text`, `syntax` and `old_spelling` understand only a little of that text,
//! and must pass safely over the rest: comments, strings and nested brackets.

/// Returns `text` without its leading white space and comments.
pub fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_ascii_start();
        if !text.starts_with("//") {
            return text;
        }
        text = &text[text.find(['\n', '\r']).unwrap_or(text.len())..];
    }
}

/// Returns the length, with its quotes, of the string that `text` starts with, or `None` if that is
/// not closed.
pub fn string_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().skip(1);
    loop {
        match bytes.next()? {
            (_, b'\\') => drop(bytes.next()),
            (at, b'"') => return Some(at + 1),
            _ => {}
        }
    }
}

/// Returns the distance to the next comma, comment or closing bracket that is not nested, if there
/// is one. The `>` of an arrow is not a bracket.
pub fn item_length(text: &str) -> Option<usize> {
    let (mut at, mut depth) = (0, 0_usize);
    loop {
        match text.as_bytes().get(at..)? {
            [b'"', ..] => at += string_length(&text[at..])? - 1,
            [b'-', b'>', ..] => at += 1,
            [b',' | b'>' | b')' | b']' | b'}', ..] | [b'/', b'/', ..] if depth == 0 => {
                return Some(at);
            }
            [b'>' | b')' | b']' | b'}', ..] => depth -= 1,
            [b'<' | b'(' | b'[' | b'{', ..] => depth += 1,
            _ => {}
        }
        at += 1;
    }
}
