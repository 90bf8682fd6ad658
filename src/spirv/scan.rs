//! Stepping over pieces of MLIR text without understanding them.

/// `text` after any white space and comments.
pub fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_ascii_start();
        if !text.starts_with("//") {
            return text;
        }
        text = &text[text.find(['\n', '\r']).unwrap_or(text.len())..];
    }
}

/// The length of the quoted string that `text` starts with.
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

/// How far it is to the next comma, comment or closing bracket that is not nested.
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
