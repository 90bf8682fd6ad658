//! Between MLIR's types and ours. SPIR-V types have no C API, so each distinct
//! one is printed or parsed, once.

use std::cell::RefCell;
use std::rc::Rc;

use melior::ir::{Attribute, Type, TypeLike};
use mlir_sys::MlirType;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{AttributeExt, Context, TypeExt};
use crate::spirv::{self, MAX_TYPE_DEPTH, Scalar, StorageClass, Target};

/// How many parts a type may have, counting a shared part at each use.
const MAX_TYPE_PARTS: usize = 1 << 20;

/// What the host does for types that text cannot carry.
#[derive(Clone, Copy)]
pub struct TypeHooks {
    /// A type's part by number, or null past the last. With it we can refuse a
    /// type that would overflow or hang MLIR's printer.
    pub part: unsafe extern "C" fn(MlirType, usize) -> MlirType,
    /// A type with each of its parts replaced, for those that MLIR's parser refuses.
    pub with_parts: unsafe extern "C" fn(MlirType, *const MlirType) -> MlirType,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum TypeLimit {
    #[error("it nests deeper than the limit of {MAX_TYPE_DEPTH} levels")]
    Depth,
    #[error("it expands past the limit of {MAX_TYPE_PARTS} parts")]
    Parts,
}

pub(super) struct Bridge<'c> {
    hooks: TypeHooks,
    read: RefCell<FxHashMap<Type<'c>, Result<spirv::Type, TypeLimit>>>,
    written: RefCell<FxHashMap<spirv::Type, Type<'c>>>,
    classes: RefCell<FxHashMap<Attribute<'c>, Option<StorageClass>>>,
    targets: RefCell<FxHashMap<Attribute<'c>, Option<Rc<Target>>>>,
}

impl Bridge<'_> {
    pub fn new(hooks: TypeHooks) -> Self {
        Self {
            hooks,
            read: RefCell::default(),
            written: RefCell::default(),
            classes: RefCell::default(),
            targets: RefCell::default(),
        }
    }
}

impl<'c> Context<'c> {
    /// Our form of `ty`, which is `Foreign` if SPIR-V has no such type.
    pub fn spirv_type(&self, ty: Type<'c>) -> Result<spirv::Type, TypeLimit> {
        let mut read = self.bridge.read.borrow_mut();
        let entry = read.entry(ty).or_insert_with(|| {
            Measure { hooks: self.bridge.hooks, enclosing: FxHashSet::default(), parts: 0 }
                .visit(ty)?;
            Ok(spirv::Type::parse(&ty.text()))
        });
        entry.clone()
    }

    pub fn mlir_type(&self, ty: &spirv::Type) -> Type<'c> {
        if let Some(&known) = self.bridge.written.borrow().get(ty) {
            return known;
        }
        let made = if parser_refuses(ty) { self.assemble(ty) } else { self.parse_own(ty) };
        self.bridge.written.borrow_mut().insert(ty.clone(), made);
        made
    }

    fn parse_own(&self, ty: &spirv::Type) -> Type<'c> {
        self.parse_type(&ty.to_string()).expect("MLIR reads the types that we write")
    }

    /// Parses `ty` with stand-ins for its parts, and has the host put the real ones in.
    fn assemble(&self, ty: &spirv::Type) -> Type<'c> {
        let mut parts = Vec::new();
        let shell = ty.map_parts(|part| {
            parts.push(self.mlir_type(part).to_raw());
            Scalar::Bool.into()
        });
        // SAFETY: the shell is a pointer, array or unnamed struct, with one type given for each part.
        unsafe {
            Type::from_raw((self.bridge.hooks.with_parts)(
                self.parse_own(&shell).to_raw(),
                parts.as_ptr(),
            ))
        }
    }

    /// None if `space` is no `#spirv.storage_class`.
    pub fn storage_class(&self, space: Attribute<'c>) -> Option<StorageClass> {
        *self.bridge.classes.borrow_mut().entry(space).or_insert_with(|| {
            space.text().strip_prefix("#spirv.storage_class<")?.strip_suffix('>')?.parse().ok()
        })
    }

    /// None if `attribute` is no `#spirv.target_env`.
    pub fn target(&self, attribute: Attribute<'c>) -> Option<Rc<Target>> {
        let mut targets = self.bridge.targets.borrow_mut();
        let parse = || Target::parse(&attribute.text()).map(Rc::new);
        targets.entry(attribute).or_insert_with(parse).clone()
    }
}

/// MLIR has vectors of 8 and 16, but will not parse a pointer to one or an array of them.
fn parser_refuses(ty: &spirv::Type) -> bool {
    match ty {
        spirv::Type::Pointer(part, _) | spirv::Type::Array { element: part, .. } => {
            matches!(**part, spirv::Type::Vector(_, 5..)) || parser_refuses(part)
        }
        spirv::Type::Struct(body) => {
            body.name.is_none() && body.members.iter().any(|member| parser_refuses(&member.ty))
        }
        _ => false,
    }
}

/// Follows the path that MLIR's printer would take, but gives up at the limits.
struct Measure<'c> {
    hooks: TypeHooks,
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
        unsafe { Type::from_option_raw((self.hooks.part)(ty.to_raw(), index)) }
    }
}
