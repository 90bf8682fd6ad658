//! A union-find, for the analyses that merge things into equivalence classes.
//!
//! The `ena` crate has the algorithm, but needs a type of key for each type of value that a class
//! carries. This file defines one generic key, so that no analysis has to define its own.

use std::marker::PhantomData;

use ena::unify::{InPlaceUnificationTable, UnifyKey, UnifyValue};

/// Disjoint sets, each of which carries a `V`.
pub type UnionFind<V = ()> = InPlaceUnificationTable<Key<V>>;

/// A member of a [`UnionFind`]. Members are numbered from 0, in the order of their creation.
#[derive(Debug)]
pub struct Key<V = ()>(u32, PhantomData<V>);

impl<V> Key<V> {
    pub fn new(number: usize) -> Self {
        Self(number as u32, PhantomData)
    }

    pub fn number(self) -> usize {
        self.0 as usize
    }
}

// Deriving these three would ask for the same traits of `V`.
impl<V> Copy for Key<V> {}

impl<V> Clone for Key<V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V> PartialEq for Key<V> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<V: UnifyValue> UnifyKey for Key<V> {
    type Value = V;

    fn index(&self) -> u32 {
        self.0
    }

    fn from_index(index: u32) -> Self {
        Self(index, PhantomData)
    }

    fn tag() -> &'static str {
        "Key"
    }
}
