//! A map from ids to values, for reading untrusted binaries.
//!
//! An array indexed by id is the fastest map, but a tiny binary can claim a bound of a billion.
//! Compilers number ids densely, so those below a size that the caller trusts go in an array, and
//! any others in a hash map.

use rustc_hash::FxHashMap;

use super::header::Id;

/// A map whose memory does not depend on how large its ids are.
pub struct IdMap<T> {
    dense: Vec<Option<T>>,
    sparse: FxHashMap<Id, T>,
}

impl<T: Copy> IdMap<T> {
    /// Makes an empty map that keeps the ids below `dense_ids` in an array.
    pub fn new(dense_ids: usize) -> Self {
        Self { dense: vec![None; dense_ids], sparse: FxHashMap::default() }
    }

    pub fn get(&self, id: Id) -> Option<T> {
        self.dense.get(id as usize).copied().unwrap_or_else(|| self.sparse.get(&id).copied())
    }

    /// Sets the value for `id`, and returns its previous value.
    pub fn insert(&mut self, id: Id, value: T) -> Option<T> {
        match self.dense.get_mut(id as usize) {
            Some(entry) => entry.replace(value),
            None => self.sparse.insert(id, value),
        }
    }
}
