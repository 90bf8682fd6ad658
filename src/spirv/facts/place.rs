//! Which bits an access touches, and whether another may touch them too.
//!
//! Two accesses of one *base* are a known distance apart. Any two others can still be told apart by
//! their *phases*: byte 4 of some aligned 16 is never byte 8 of another.

/// The most bytes that one access moves.
pub const WIDEST: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// Those of different spaces never overlap. A kernel's buffers are all one space, as any two of
    /// them may be the same.
    pub space: usize,
    /// The number of the unknown part of its address.
    pub base: usize,
    /// The rest, in bytes.
    pub offset: i64,
    /// Its address is `phase` bytes into a *window*: `window` bytes, at a multiple of their size.
    pub window: u32,
    pub phase: u32,
    /// From its first byte on. They are all in the window.
    pub bits: u128,
    /// Whether it also touches bytes further on, as a matrix does.
    pub has_more: bool,
}

/// The bits of the first `bytes` bytes.
pub(super) fn bits_of(bytes: u32) -> u128 {
    u128::MAX >> (128 - 8 * bytes)
}

impl Place {
    /// The offset of its window.
    pub fn start(self) -> i64 {
        self.offset - i64::from(self.phase)
    }

    /// All that it touches, from the start of its window.
    pub fn window_bits(self) -> u128 {
        self.bits << (8 * self.phase)
    }

    /// The same bits, as a place that starts with its window.
    pub fn whole_window(self) -> Self {
        Self { offset: self.start(), phase: 0, bits: self.window_bits(), ..self }
    }

    /// The bits of its window that `other` may touch.
    pub fn shadow_of(self, other: Self) -> u128 {
        if self.space != other.space {
            return 0;
        }
        if self.has_more || other.has_more {
            return bits_of(self.window);
        }
        if self.base == other.base {
            let moved = match other.offset - self.start() {
                bytes @ 0..16 => other.bits << (8 * bytes),
                bytes @ -15..0 => other.bits >> (8 * -bytes),
                _ => 0,
            };
            return moved & bits_of(self.window);
        }
        // Only the phase within the smaller window is known of both.
        let (mut bits, mut window) = (other.window_bits(), other.window);
        while window > self.window {
            window /= 2;
            bits = (bits | bits >> (8 * window)) & bits_of(window);
        }
        while window < self.window {
            bits |= bits << (8 * window);
            window *= 2;
        }
        bits
    }

    pub fn may_overlap(self, other: Self) -> bool {
        self.shadow_of(other) & self.window_bits() != 0
    }
}
