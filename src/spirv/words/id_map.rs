//! A table by id that a false id bound cannot make large.

use rustc_hash::FxHashMap;

use super::Id;

/// Compilers number ids densely, so those below a size that the caller trusts are in an array.
pub struct IdMap<T> {
    dense: Vec<Option<T>>,
    sparse: FxHashMap<Id, T>,
}

impl<T: Copy> IdMap<T> {
    pub fn new(dense_ids: usize) -> Self {
        Self { dense: vec![None; dense_ids], sparse: FxHashMap::default() }
    }

    pub fn get(&self, id: Id) -> Option<T> {
        self.dense.get(id as usize).copied().unwrap_or_else(|| self.sparse.get(&id).copied())
    }

    /// Gives what was there.
    pub fn insert(&mut self, id: Id, value: T) -> Option<T> {
        match self.dense.get_mut(id as usize) {
            Some(entry) => entry.replace(value),
            None => self.sparse.insert(id, value),
        }
    }
}
