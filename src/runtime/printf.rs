//! Formats numbers with C's `printf`, which `gpu.printf` and `mlir-runner`'s output are defined by.
//!
//! A format comes from the user's program, so it is never handed to C as it is. Each conversion is
//! checked and rebuilt, and is given exactly one argument of the type that it takes.

#![allow(unsafe_code)]

use std::ffi::{CString, c_double, c_longlong};

/// The most digits that a width or a precision may have.
const MAX_DIGITS: usize = 3;

/// Returns the flags, the width and the precision among `modifiers` that C defines for a
/// conversion. Returns an empty string if `modifiers` has anything else, or a number of more than
/// [`MAX_DIGITS`] digits.
fn defined_modifiers(modifiers: &str, letter: char) -> String {
    let mut numbers = modifiers.trim_start_matches(['-', '+', ' ', '#', '0']);
    let flags = &modifiers[..modifiers.len() - numbers.len()];
    let is_number =
        |text: &str| text.len() <= MAX_DIGITS && text.bytes().all(|it| it.is_ascii_digit());
    if !numbers.splitn(2, '.').all(is_number) {
        return String::new();
    }
    // C leaves `#` undefined for these conversions, and also `0` and a precision for `%c`.
    let undefined_flags: &[char] = match letter {
        'c' => &['#', '0'],
        'd' | 'i' | 'u' => &['#'],
        _ => &[],
    };
    if letter == 'c' {
        numbers = numbers.split_once('.').map_or(numbers, |(width, _)| width);
    }
    flags.replace(undefined_flags, "") + numbers
}

/// Formats one number, given by its bits. `modifiers` are what comes between the `%` and the
/// letter. A conversion that is not of a number yields nothing.
fn convert(modifiers: &str, letter: char, bits: u64) -> String {
    let modifiers = defined_modifiers(modifiers, letter);
    // The longest text is that of `%.999f`, which has up to 309 digits before the point.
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

/// Formats a float as `%g` does, which is also how C++ streams write one.
pub fn general(number: f64) -> String {
    convert("", 'g', number.to_bits())
}

/// Formats a record of the log. Each conversion takes one word, or two if it has an `l`, with the
/// low one first.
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

    #[test]
    fn c_is_given_no_undefined_modifier() {
        let kept = [("#05", 'd'), ("-#03.2", 'c'), ("#05.1", 'x'), ("*", 'f')];
        let kept = kept.map(|(modifiers, letter)| super::defined_modifiers(modifiers, letter));
        assert_eq!(kept, ["05", "-3", "#05.1", ""]);
    }
}
