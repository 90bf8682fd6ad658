//! Value numbering, which leaves out an instruction that repeats one that dominates it.
//!
//! Lowering computes the same index for many accesses, so this makes binaries smaller. Code is
//! written in the order of its structured constructs, so what dominates the next instruction is
//! what has been written in the scopes that are still open. A scoped hash table is therefore
//! enough.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::spirv::purity::is_pure;
use crate::spirv::words::Id;

/// An instruction's first word, type and operands, padded with zeros. An instruction with more than
/// four operands is rare, and is never reused.
type Key = [u32; 6];

/// The pure instructions that dominate the next one, with their results.
#[derive(Default)]
pub struct ValueNumbers {
    results: FxHashMap<Key, Id>,
    /// The keys in the order that they were added.
    added: Vec<Key>,
}

/// Where a scope starts.
pub struct ScopeStart(usize);

impl ValueNumbers {
    pub fn open_scope(&self) -> ScopeStart {
        ScopeStart(self.added.len())
    }

    /// Forgets the instructions that were added since the scope was opened.
    pub fn close_scope(&mut self, ScopeStart(start): ScopeStart) {
        self.added.drain(start..).for_each(|key| _ = self.results.remove(&key));
    }

    /// Returns the result of an earlier instruction, if `words` are one pure instruction that
    /// repeats it. Otherwise remembers them.
    pub fn find_or_add(&mut self, words: &[u32]) -> Option<Id> {
        let &[first, ty, result, ref operands @ ..] = words else { return None };
        // The first word has the instruction's length in its high half, and its opcode in the low.
        if (first >> 16) as usize != words.len() || !is_pure(first as u16) {
            return None;
        }
        let mut key = [first, ty, 0, 0, 0, 0];
        key[2..].get_mut(..operands.len())?.copy_from_slice(operands);
        match self.results.entry(key) {
            Entry::Occupied(earlier) => Some(*earlier.get()),
            Entry::Vacant(place) => {
                place.insert(result);
                self.added.push(key);
                None
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spirv::words::Opcode;

    #[test]
    fn a_result_is_reused_only_while_its_scope_is_open() {
        let sum = |result| [5 << 16 | Opcode::IAdd as u32, 1, result, 2, 3];
        let mut numbers = ValueNumbers::default();
        let scope = numbers.open_scope();
        assert_eq!(numbers.find_or_add(&sum(10)), None);
        assert_eq!(numbers.find_or_add(&sum(11)), Some(10));
        numbers.close_scope(scope);
        assert_eq!(numbers.find_or_add(&sum(12)), None);
    }
}
