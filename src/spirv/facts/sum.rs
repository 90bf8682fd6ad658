//! An index as an affine expression: a constant plus multiples of unknown *terms*, modulo 2³².
//!
//! The optimiser uses it to find accesses that are a constant distance apart. For example,
//! `(t + 1) * 4` and `t * 4 + 7` have the same terms, so they always differ by 3.

use smallvec::SmallVec;

/// The most terms in a sum. The caller treats a longer one as a new term, so that a long chain of
/// additions takes linear time.
const MAX_TERMS: usize = 8;

/// Each term's number and its factor, sorted by number. No factor is zero.
type Terms = SmallVec<[(u32, i32); 4]>;

/// An affine expression in canonical form, so that equal expressions compare equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    pub terms: Terms,
    pub constant: i32,
}

impl Sum {
    /// Returns the sum that is only a constant.
    pub fn known(constant: i32) -> Self {
        Self { terms: Terms::new(), constant }
    }

    /// Returns the sum that is only the unknown with this number.
    pub fn term(number: u32) -> Self {
        Self { terms: Terms::from_slice(&[(number, 1)]), constant: 0 }
    }

    pub fn to_constant(&self) -> Option<i32> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// Adds a constant.
    pub fn offset(self, by: i32) -> Self {
        Self { constant: self.constant.wrapping_add(by), ..self }
    }

    /// Returns `self + other * factor`, or `None` if that has too many terms.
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
