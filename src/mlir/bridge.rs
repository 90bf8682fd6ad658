//! Between MLIR's types and ours. SPIR-V types have no C API, so each distinct
//! one is printed or parsed, once.

use std::cell::RefCell;
use std::rc::Rc;

use melior::ir::{Attribute, Type, TypeLike};
use mlir_sys::MlirType;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{AttributeExt, Context, TypeExt};
use crate::spirv::{self, MAX_TYPE_DEPTH, Target};

/// How many parts a type may have, counting a shared part at each use.
const MAX_TYPE_PARTS: usize = 1 << 20;

/// Gives a SPIR-V type's part by number, or null past the last. A host that
/// has C++ supplies it, so that we can refuse a type that would overflow or
/// hang MLIR's printer.
pub type TypePart = unsafe extern "C" fn(MlirType, usize) -> MlirType;

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum TypeLimit {
    #[error("it nests deeper than the limit of {MAX_TYPE_DEPTH} levels")]
    Depth,
    #[error("it expands past the limit of {MAX_TYPE_PARTS} parts")]
    Parts,
}

#[derive(Default)]
pub(super) struct Bridge<'c> {
    type_part: Option<TypePart>,
    read: RefCell<FxHashMap<Type<'c>, Result<spirv::Type, TypeLimit>>>,
    written: RefCell<FxHashMap<spirv::Type, Type<'c>>>,
    targets: RefCell<FxHashMap<Attribute<'c>, Option<Rc<Target>>>>,
}

impl Bridge<'_> {
    pub fn new(type_part: Option<TypePart>) -> Self {
        Self { type_part, ..Self::default() }
    }
}

impl<'c> Context<'c> {
    /// Our form of `ty`, which is `Foreign` if SPIR-V has no such type.
    pub fn spirv_type(&self, ty: Type<'c>) -> Result<spirv::Type, TypeLimit> {
        let mut read = self.bridge.read.borrow_mut();
        let entry = read.entry(ty).or_insert_with(|| {
            if let Some(type_part) = self.bridge.type_part {
                let mut measure = Measure { type_part, enclosing: FxHashSet::default(), parts: 0 };
                measure.visit(ty)?;
            }
            Ok(spirv::Type::parse(&ty.text()))
        });
        entry.clone()
    }

    pub fn mlir_type(&self, ty: &spirv::Type) -> Type<'c> {
        let mut written = self.bridge.written.borrow_mut();
        if let Some(&known) = written.get(ty) {
            return known;
        }
        let parsed = self.parse_type(&ty.to_string()).expect("MLIR reads the types that we write");
        written.insert(ty.clone(), parsed);
        parsed
    }

    /// None if `attribute` is no `#spirv.target_env`.
    pub fn target(&self, attribute: Attribute<'c>) -> Option<Rc<Target>> {
        let mut targets = self.bridge.targets.borrow_mut();
        let parse = || Target::parse(&attribute.text()).map(Rc::new);
        targets.entry(attribute).or_insert_with(parse).clone()
    }
}

/// Follows the path that MLIR's printer would take, but gives up at the limits.
struct Measure<'c> {
    type_part: TypePart,
    enclosing: FxHashSet<Type<'c>>,
    parts: usize,
}

impl<'c> Measure<'c> {
    fn visit(&mut self, ty: Type<'c>) -> Result<(), TypeLimit> {
        self.parts += 1;
        if self.parts > MAX_TYPE_PARTS {
            return Err(TypeLimit::Parts);
        }
        if self.enclosing.len() == MAX_TYPE_DEPTH {
            return Err(TypeLimit::Depth);
        }
        if self.part(ty, 0).is_none() || !self.enclosing.insert(ty) {
            return Ok(());
        }
        let mut index = 0;
        while let Some(part) = self.part(ty, index) {
            self.visit(part)?;
            index += 1;
        }
        self.enclosing.remove(&ty);
        Ok(())
    }

    fn part(&self, ty: Type<'c>, index: usize) -> Option<Type<'c>> {
        // SAFETY: the host's function takes any type and index, and gives a type or null.
        unsafe { Type::from_option_raw((self.type_part)(ty.to_raw(), index)) }
    }
}
