//! Numbers as C's `printf` writes them, which is what kernels and upstream's runner promise.

#![allow(unsafe_code)]

use std::ffi::{CString, c_double, c_longlong};

/// The most digits that a width or a precision may have.
const MAX_DIGITS: usize = 3;

/// `modifiers` are what comes between the `%` and the letter. Any that C would not take as flags, a
/// width and a precision are left out.
fn convert(modifiers: &str, letter: char, bits: u64) -> String {
    let numbers = modifiers.trim_start_matches(['-', '+', ' ', '#', '0']);
    let is_number =
        |text: &str| text.len() <= MAX_DIGITS && text.bytes().all(|it| it.is_ascii_digit());
    let modifiers = if numbers.splitn(2, '.').all(is_number) { modifiers } else { "" };
    let mut text = [0_u8; 2048];
    let (place, room) = (text.as_mut_ptr().cast(), text.len());
    let format = |size| CString::new(format!("%{modifiers}{size}{letter}")).unwrap_or_default();
    // SAFETY: the format has one conversion, whose argument has the type that it takes.
    let length = unsafe {
        match letter {
            'f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A' => {
                libc::snprintf(place, room, format("").as_ptr(), c_double::from_bits(bits))
            }
            'd' | 'i' | 'u' | 'o' | 'x' | 'X' => {
                libc::snprintf(place, room, format("ll").as_ptr(), bits as c_longlong)
            }
            'c' => libc::snprintf(place, room, format("").as_ptr(), bits as libc::c_int),
            _ => 0,
        }
    };
    String::from_utf8_lossy(&text[..(length.max(0) as usize).min(room - 1)]).into()
}

/// As `%g`, which is also how C++ streams write a float.
pub fn general(number: f64) -> String {
    convert("", 'g', number.to_bits())
}

/// Each conversion takes a word, or two if it has an `l`, with the low one first.
pub fn format_words(mut format: &str, words: &[u32]) -> String {
    let (mut text, mut words) = (String::new(), words.iter().copied());
    while let Some((plain, rest)) = format.split_once('%') {
        text.push_str(plain);
        let end = rest.find(|it: char| it == '%' || it.is_ascii_alphabetic() && it != 'l');
        let Some((modifiers, mut rest)) = end.map(|end| (&rest[..end], rest[end..].chars())) else {
            return text;
        };
        let letter = rest.next().unwrap_or('%');
        format = rest.as_str();
        if letter == '%' {
            text.push('%');
            continue;
        }
        let low = words.next().unwrap_or(0);
        let bits = match letter {
            _ if modifiers.ends_with('l') => {
                u64::from(words.next().unwrap_or(0)) << 32 | u64::from(low)
            }
            'd' | 'i' => low as i32 as u64,
            'u' | 'o' | 'x' | 'X' | 'c' => low.into(),
            _ => f64::from(f32::from_bits(low)).to_bits(),
        };
        text.push_str(&convert(modifiers.trim_end_matches('l'), letter, bits));
    }
    text + format
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_conversion_takes_its_words() {
        let words = [-3_i32 as u32, 1.5_f32.to_bits(), 1, 1, 7, 255];
        let text = super::format_words("%4d|%.2f|%ld|100%%|%99999d|%#x|%n\n", &words);
        assert_eq!(text, "  -3|1.50|4294967297|100%|7|0xff|\n");
    }
}
