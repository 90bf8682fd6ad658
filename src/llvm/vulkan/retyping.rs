//! Records which variables must be declared with other types than the source gives them.
//!
//! To store to a part of a number, a shader must load all of it and store it back, which undoes
//! what other invocations have stored to its other parts. Atomics avoid that, but Vulkan is sure to
//! have them only for 32-bit integers. Nor can an integer atomic be applied to a number of another
//! type. And SPIR-V keeps nothing in the padding of a struct, while in LLVM that is ordinary memory.
//!
//! An access that meets one of these problems files a request here. The module is then translated again,
//! with the variable declared as on the right:
//!
//! ```text
//! store i8 into a buffer of { float, i32 }         the buffer is of { i32, i32 }
//! store i32 into a buffer of double                the buffer is of [2 x i32]
//! store i8 into a workgroup's [8 x half]           the variable is a [4 x i32]
//! store and load i64 in a local { i16, i32 }       the variable is a [2 x i32]
//! ```
//!
//! A buffer keeps its offsets and strides, so the application sees no difference.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::ir::{Module, Type, Value};

/// Memory that a shader can write, and whose SPIR-V type is ours to choose.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Retypable<'m> {
    Buffer {
        set: u32,
        binding: u32,
    },
    /// A global variable or an `alloca`. If any type is replaced in it, all of it becomes words.
    Variable(Value<'m>),
}

/// The types of numbers that each variable must keep as integers.
#[derive(Default)]
pub struct Retyping<'m> {
    /// The requests of earlier translations, which this one follows.
    granted: FxHashMap<Retypable<'m>, Vec<Type<'m>>>,
    pending: Vec<(Retypable<'m>, Type<'m>)>,
    /// The variables whose padding may be accessed, and whether by a write.
    padding_accesses: FxHashSet<(Value<'m>, bool)>,
}

impl<'m> Retyping<'m> {
    /// Returns the types that are replaced in a variable.
    pub fn replaced_in(&self, variable: Retypable<'m>) -> &[Type<'m>] {
        self.granted.get(&variable).map_or(&[], |it| it)
    }

    /// Asks for a type to be replaced in the next translation. Returns false if this translation
    /// has replaced it already, so that another would not help.
    pub fn request(&mut self, variable: Retypable<'m>, ty: Type<'m>) -> bool {
        let is_new = !self.replaced_in(variable).contains(&ty);
        self.pending.extend(is_new.then_some((variable, ty)));
        is_new
    }

    /// Notes that an access may reach a variable's padding. That needs storage only once it may be
    /// both written and read, as padding that is never written may read as zero.
    pub fn note_padding(
        &mut self,
        module: &'m Module,
        object: Option<Retypable<'m>>,
        is_write: bool,
    ) {
        // A buffer keeps the application's layout, padding included.
        let Some(Retypable::Variable(variable)) = object else { return };
        self.padding_accesses.insert((variable, is_write));
        if self.padding_accesses.contains(&(variable, !is_write)) {
            self.request(Retypable::Variable(variable), module.integer_type(8));
        }
    }

    /// Grants the pending requests. Returns whether there were any, in which case the module must
    /// be translated again.
    pub fn grant(&mut self) -> bool {
        let has_requests = !self.pending.is_empty();
        for (variable, ty) in self.pending.drain(..) {
            let replaced = self.granted.entry(variable).or_default();
            if !replaced.contains(&ty) {
                replaced.push(ty);
            }
        }
        has_requests
    }
}
