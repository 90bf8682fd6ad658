//! An index as a constant plus multiples of unknown *terms*, modulo 2³².
//!
//! `(t + 1) * 4` and `t * 4 + 7` have the same terms, so they are always 3 apart.

use smallvec::SmallVec;

/// With more, a sum is itself taken for a term, so that a long chain takes linear time.
const MAX_TERMS: usize = 8;

/// Each term's number and its factor, in order. No factor is zero.
type Terms = SmallVec<[(u32, i32); 4]>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    pub terms: Terms,
    pub constant: i32,
}

impl Sum {
    pub fn known(constant: i32) -> Self {
        Self { terms: Terms::new(), constant }
    }

    pub fn term(number: u32) -> Self {
        Self { terms: Terms::from_slice(&[(number, 1)]), constant: 0 }
    }

    pub fn to_constant(&self) -> Option<i32> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn offset(self, by: i32) -> Self {
        Self { constant: self.constant.wrapping_add(by), ..self }
    }

    /// `self + other * factor`, unless that has too many terms.
    pub fn plus(&self, other: &Self, factor: i32) -> Option<Self> {
        let mut terms = self.terms.clone();
        for &(term, own) in &other.terms {
            let added = own.wrapping_mul(factor);
            match terms.binary_search_by_key(&term, |&(term, _)| term) {
                Ok(at) => terms[at].1 = terms[at].1.wrapping_add(added),
                Err(at) => terms.insert(at, (term, added)),
            }
        }
        terms.retain(|&mut (_, factor)| factor != 0);
        let constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        (terms.len() <= MAX_TERMS).then_some(Self { terms, constant })
    }
}
