//! How LLVM's assembly language spells names, strings, lists and numbers. Names come from the
//! binary and may hold any byte, so they are always quoted and escaped.

use rustc_hash::FxHashSet;

/// Joins items with commas.
pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

/// Returns text in quotes, with every byte escaped that could end them.
pub fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).into(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(escape)))
}

/// The names in one scope. A name that is taken gets a number, as LLVM would give it.
#[derive(Default)]
pub struct Names {
    taken: FxHashSet<String>,
    suffix: usize,
}

impl Names {
    pub fn contains(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    /// Returns a new name that starts with `stem`, in quotes.
    pub fn fresh(&mut self, stem: &str) -> String {
        let mut name = stem.to_owned();
        while !self.taken.insert(name.clone()) {
            self.suffix += 1;
            name = format!("{stem}{}", self.suffix);
        }
        quoted(&name)
    }
}

/// Returns the literal for a float of this width. LLVM spells a `float` by the bits of the `double`
/// that has its value (LangRef, "Simple Constants").
pub fn float_text(bits: u64, width: u32) -> String {
    match width {
        16 => format!("0xH{bits:04X}"),
        // A conversion by the CPU may change a NaN's payload, so the bits are moved by hand.
        32 if f32::from_bits(bits as u32).is_nan() => {
            format!("0x{:016X}", bits >> 31 << 63 | 0x7ff << 52 | (bits & 0x7f_ffff) << 29)
        }
        32 => format!("0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits()),
        _ => format!("0x{bits:016X}"),
    }
}

/// Returns the nearest `half`, with ties to even.
pub fn nearest_half(number: f64) -> half::f16 {
    half::f16::from_f32(crate::rounding::round_to_odd(number))
}

/// Sign-extends the low `width` bits.
pub fn signed(bits: u64, width: u32) -> i64 {
    let unused = 64 - width.clamp(1, 64);
    (bits << unused) as i64 >> unused
}
