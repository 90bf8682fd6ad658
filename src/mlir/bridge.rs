//! Converting between MLIR's SPIR-V types and [`spirv::Type`], and reading the dialect's attributes.
//!
//! The C API has no getters or constructors for the `spirv` dialect. It can only print and parse, so
//! the conversion goes through text, and each result is cached in the [`Context`]:
//!
//! ```text
//! MLIR type  <->  "!spirv.ptr<f32, Workgroup>"  <->  Type::Pointer(f32, Workgroup)
//! ```
//!
//! Text does not share parts, so it can be exponential in a type's depth. A caller that must stay
//! linear reads a type one level at a time, as a [`Shell`].

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use melior::ir::{Attribute, Type, TypeLike};
use rustc_hash::FxHashMap;

use super::shim::SHIM;
use super::{Context, Op, Printed, TARGET, TypeExt, no_shim, text};
use crate::Error;
use crate::spirv::syntax::Syntax;
use crate::spirv::{self, Scalar, StorageClass, Target, TypeLimit};

/// The outermost level of a type, with its parts left as MLIR types.
pub struct Shell<'c> {
    /// The type, with `i1` in place of each of its parts.
    pub outer: spirv::Type,
    /// Its pointee, element or members.
    pub parts: Vec<Type<'c>>,
}

/// A SPIR-V type's pointee, element or members.
fn parts_of(ty: Type) -> Vec<Type> {
    let Some(shim) = SHIM else { return no_shim::type_parts(ty).0 };
    // SAFETY: the function takes any type and index, and gives a type or null.
    (0..)
        .map_while(|index| unsafe { Type::from_option_raw((shim.type_part)(ty.to_raw(), index)) })
        .collect()
}

/// The caches of conversions in each direction, and of parsed attributes.
#[derive(Default)]
pub(super) struct Bridge<'c> {
    read: RefCell<FxHashMap<Type<'c>, Result<spirv::Type, TypeLimit>>>,
    written: RefCell<FxHashMap<spirv::Type, Type<'c>>>,
    classes: RefCell<FxHashMap<Attribute<'c>, Option<StorageClass>>>,
    syntax: RefCell<FxHashMap<Attribute<'c>, Rc<Syntax>>>,
    targets: RefCell<FxHashMap<Attribute<'c>, Option<Rc<Target>>>>,
}

impl<'c> Context<'c> {
    /// Converts `ty` to a `spirv::Type`, which is `Foreign` if SPIR-V has no such type.
    pub fn spirv_type(&self, ty: Type<'c>) -> Result<spirv::Type, TypeLimit> {
        let mut read = self.bridge.read.borrow_mut();
        read.entry(ty).or_insert_with(|| Ok(spirv::Type::parse(&ty.try_text()?))).clone()
    }

    /// Reads the outermost level of `ty`.
    pub fn shell(&self, ty: Type<'c>) -> Result<Shell<'c>, Error> {
        let Some(shim) = SHIM else { return self.shell_from_text(ty) };
        let mut name = text::borrow("");
        // SAFETY: the function takes any type.
        if !unsafe { (shim.type_is_container)(ty.to_raw(), &mut name) } {
            return Ok(Shell { outer: self.spirv_type(ty)?, parts: Vec::new() });
        }
        let parts = parts_of(ty);
        let dummies = vec![self.mlir_type(&Scalar::Bool.into()).to_raw(); parts.len()];
        // SAFETY: there is a type for each part, and the name lives as long as the context.
        let (bare, name) = unsafe {
            (
                Type::from_raw((shim.type_with_parts)(ty.to_raw(), dummies.as_ptr())),
                text::bytes(name),
            )
        };
        let mut outer = self.spirv_type(bare)?;
        if let (spirv::Type::Struct(body), [_, ..]) = (&mut outer, name) {
            Rc::make_mut(body).name = Some(String::from_utf8_lossy(name).into());
        }
        Ok(Shell { outer, parts })
    }

    fn shell_from_text(&self, ty: Type<'c>) -> Result<Shell<'c>, Error> {
        let mut definitions = spirv::Definitions::default();
        let open = definitions.open(&self.spirv_type(ty)?);
        let mut parts = Vec::new();
        let outer = definitions.resolve(&open).map_parts(|part| {
            parts.push(self.checked_mlir_type(&definitions.close(part)));
            Scalar::Bool.into()
        });
        Ok(Shell { outer, parts: parts.into_iter().collect::<Result<_, _>>()? })
    }

    /// MLIR's form of a type that every host can make: one with no named struct, and no vector of
    /// more than four lanes inside it. For a type from the input, use [`Self::checked_mlir_type`].
    pub fn mlir_type(&self, ty: &spirv::Type) -> Type<'c> {
        self.try_mlir_type(ty).unwrap_or_else(|| panic!("MLIR refuses the type {ty}"))
    }

    /// As [`Self::try_mlir_type`], with an error that gives the remedy.
    pub fn checked_mlir_type(&self, ty: &spirv::Type) -> Result<Type<'c>, Error> {
        self.try_mlir_type(ty).ok_or_else(|| {
            unsupported!(
                "this build of MLIR makes SPIR-V types only from text, and cannot parse {ty}; \
                 use the plugin"
            )
        })
    }

    /// Converts `ty` to MLIR's form. None if MLIR refuses it, as it does a second body for a named struct.
    pub fn try_mlir_type(&self, ty: &spirv::Type) -> Option<Type<'c>> {
        if let Some(&known) = self.bridge.written.borrow().get(ty) {
            return Some(known);
        }
        let is_block = |part: &spirv::Type| part.is_decorated("Block");
        let made = match ty {
            _ if ty.mentions(&is_block) && self.is_before_release_22() => {
                self.try_mlir_type(&without_blocks(ty))
            }
            _ if parser_refuses(ty) => self.assemble(ty),
            _ => self.parse_type(&ty.to_string()),
        }?;
        self.bridge.written.borrow_mut().insert(ty.clone(), made);
        Some(made)
    }

    /// Parses `ty` with dummies for its parts, and has the host put the real ones in.
    fn assemble(&self, ty: &spirv::Type) -> Option<Type<'c>> {
        let mut parts = Vec::new();
        let shell = ty.map_parts(|part| {
            parts.push(self.try_mlir_type(part).map(|part| part.to_raw()));
            Scalar::Bool.into()
        });
        let parts: Vec<_> = parts.into_iter().collect::<Option<_>>()?;
        let parsed = self.parse_type(&shell.to_string())?.to_raw();
        // SAFETY: the shell is a pointer, array or unnamed struct, with one type given for each part.
        unsafe {
            Some(Type::from_raw(match SHIM {
                Some(shim) => (shim.type_with_parts)(parsed, parts.as_ptr()),
                None => no_shim::container(&shell, &parts)?,
            }))
        }
    }

    /// A lower bound on the bytes of a pointer's pointee, which visits each distinct type once.
    pub fn least_bytes(&self, pointer: Type<'c>) -> u64 {
        let mut known = FxHashMap::default();
        let mut pending =
            Vec::from_iter(parts_of(pointer).first().map(|&pointee| (pointee, false)));
        let mut bytes = 0;
        while let Some((ty, has_parts)) = pending.pop() {
            let parts = parts_of(ty).into_iter().filter(|_| ty.id() != pointer.id());
            if has_parts {
                let own = ty.lanes().map_or(ty, |(lane, _)| lane).bit_width().unwrap_or(0) / 8;
                bytes = parts.map(|part| known[&part]).fold(own.into(), u64::saturating_add);
                known.insert(ty, bytes);
            } else if let Entry::Vacant(entry) = known.entry(ty) {
                entry.insert(0);
                pending.push((ty, true));
                pending.extend(parts.map(|part| (part, false)));
            }
        }
        bytes
    }

    /// The parts of a dialect's attribute, for which the C API has only text.
    pub fn syntax(&self, attribute: Attribute<'c>) -> Rc<Syntax> {
        let parse = || Rc::new(Syntax::parse(&attribute.text()));
        self.bridge.syntax.borrow_mut().entry(attribute).or_insert_with(parse).clone()
    }

    /// As [`Self::syntax`], for an op's attribute. One that is absent has no parts.
    pub fn syntax_of(&self, op: Op<'c>, name: &str) -> Rc<Syntax> {
        op.attribute(name).map_or_else(Rc::default, |attribute| self.syntax(attribute))
    }

    /// None if `space` is no `#spirv.storage_class`.
    pub fn storage_class(&self, space: Attribute<'c>) -> Option<StorageClass> {
        let read = || self.syntax(space).of_kind("#spirv.storage_class")?.keyword().parse().ok();
        *self.bridge.classes.borrow_mut().entry(space).or_insert_with(read)
    }

    /// None if `attribute` is no `#spirv.target_env`.
    pub fn target(&self, attribute: Attribute<'c>) -> Option<Rc<Target>> {
        let mut targets = self.bridge.targets.borrow_mut();
        let parse = || Target::parse(&attribute.text()).map(Rc::new);
        targets.entry(attribute).or_insert_with(parse).clone()
    }

    /// Returns the target of the nearest symbol table, at or above `op`, that declares one.
    pub fn declared_target(&self, op: Op<'c>) -> Option<Rc<Target>> {
        op.ancestors().find_map(|op| {
            let target = self.target(op.attribute(TARGET)?)?;
            op.is_symbol_table().then_some(target)
        })
    }
}

/// Removes each `Block` decoration, which releases before 22 cannot spell.
fn without_blocks(ty: &spirv::Type) -> spirv::Type {
    let mut ty = ty.map_parts(without_blocks);
    if let spirv::Type::Struct(body) = &mut ty {
        Rc::make_mut(body).decorations.retain(|decoration| &**decoration != "Block");
    }
    ty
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
