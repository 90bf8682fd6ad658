//! The alias analysis: which bits an access touches, and whether another may touch them too.
//!
//! An address is an unknown *base* plus a constant offset, so two accesses with one base are a
//! known distance apart. Any two others can still be told apart by alignment. Each lies in a
//! *window*, an aligned block of up to 16 bytes, at a known *phase*, and byte 4 of one such block
//! is never byte 8 of another. So `a[4i + 1]` and `b[4j + 2]` cannot overlap, even if `a` and `b`
//! are the same array of words.

/// The most bytes that one access moves.
pub const MAX_ACCESS_BYTES: u32 = 16;

/// The memory that one access touches.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// Places in different spaces never overlap. A kernel's buffers are all one space, because any
    /// two of them may be the same.
    pub space: usize,
    /// A number that identifies the unknown part of the address.
    pub base: usize,
    /// The constant part of the address, in bytes.
    pub offset: i64,
    /// The size of the window in bytes. The window starts at a multiple of that size.
    pub window: u32,
    /// The distance in bytes from the start of the window to the address.
    pub phase: u32,
    /// A mask of the bits that are touched, counted from the address. All are inside the window.
    pub bits: u128,
    /// Whether it also touches bytes beyond `bits`, as a strided access of a matrix does.
    pub has_more: bool,
}

/// Returns a mask of the first `bytes` bytes.
pub(super) fn bits_of(bytes: u32) -> u128 {
    u128::MAX >> (128 - 8 * bytes)
}

impl Place {
    /// Returns the offset at which its window starts.
    pub fn start(self) -> i64 {
        self.offset - i64::from(self.phase)
    }

    /// Returns the mask of the bits that it touches, counted from the start of its window.
    pub fn window_bits(self) -> u128 {
        self.bits << (8 * self.phase)
    }

    /// Returns a place for the same bits whose address is the start of the window.
    pub fn whole_window(self) -> Self {
        Self { offset: self.start(), phase: 0, bits: self.window_bits(), ..self }
    }

    /// Returns the mask of the bits in its window that `other` may touch.
    pub fn overlap_mask(self, other: Self) -> u128 {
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
        // With different bases, only the phases modulo the smaller window can be compared. So the
        // other's mask is folded down, or repeated, to the size of this window.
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
        self.overlap_mask(other) & self.window_bits() != 0
    }
}
