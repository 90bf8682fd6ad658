//! Preparing the heap for the ops that are about to be made.
//!
//! Nothing is freed during a run, so new ops go on fresh pages. The kernel supplies those one fault at
//! a time, which takes a fifth of a large rewrite. On a thread other than the first, glibc also makes
//! a system call for each page. So every few hundred ops, one large block is allocated, has all its
//! pages mapped by one call, and is freed. The allocator then carves the next ops out of it.
//!
//! This is only a hint. With another allocator or an old kernel, it does nothing.

use std::cell::Cell;

/// The size of the block. glibc would serve 128 KiB or more from a separate mapping.
const STEP_BYTES: usize = 120 << 10;

/// About how many ops fit in that block.
const STEP_OPS: u32 = 768;

/// Counts the ops that one thread makes.
#[derive(Default)]
pub(super) struct Prefaulter(Cell<u32>);

impl Prefaulter {
    #[inline]
    pub fn count_op(&self) {
        self.0.set(self.0.get() + 1);
        if self.0.get() == STEP_OPS {
            self.0.set(0);
            prefault();
        }
    }
}

#[cold]
fn prefault() {
    let mut block = std::hint::black_box(Vec::<u8>::with_capacity(STEP_BYTES));
    #[cfg(target_os = "linux")]
    // SAFETY: the range is of whole pages inside the block, and mapping them changes no byte.
    unsafe {
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let start = block.as_mut_ptr().align_offset(page).min(STEP_BYTES);
        let length = (STEP_BYTES - start) / page * page;
        libc::madvise(block.as_mut_ptr().add(start).cast(), length, libc::MADV_POPULATE_WRITE);
    }
}
