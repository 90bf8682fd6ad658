//! An MLIR context, with what we have already asked of it.

use std::cell::RefCell;

use melior::ContextRef;
use melior::ir::attribute::{
    ArrayAttribute, DenseI32ArrayAttribute, FlatSymbolRefAttribute, StringAttribute,
};
use melior::ir::r#type::FunctionType;
use melior::ir::{Attribute, Module, Type};
use mlir_sys::{MlirContext, mlirModuleGetOperation};
use rustc_hash::FxHashMap;

use super::Op;
use super::bridge::{Bridge, TypeHooks};

/// Belongs to one instance of a pass, and so to one thread at a time.
pub struct Context<'c> {
    inner: ContextRef<'c>,
    pub(super) bridge: Bridge<'c>,
    cases: RefCell<FxHashMap<(&'static str, &'static str), Attribute<'c>>>,
}

impl<'c> Context<'c> {
    /// # Safety
    /// `raw` must outlive every use of the result, and have the `spirv` dialect loaded.
    pub unsafe fn from_raw(raw: MlirContext, hooks: TypeHooks) -> Self {
        Self {
            // SAFETY: the caller keeps `raw` alive.
            inner: unsafe { ContextRef::from_raw(raw) },
            bridge: Bridge::new(hooks),
            cases: RefCell::default(),
        }
    }

    /// Only for the length of one call: the reference really points into `self`.
    pub(super) fn melior(&self) -> &'c melior::Context {
        // SAFETY: callers pass it to a constructor, which keeps only the raw context.
        unsafe { self.inner.to_ref() }
    }

    /// `#spirv.family<case>`.
    pub fn enum_case(&self, family: &'static str, case: &'static str) -> Attribute<'c> {
        *self.cases.borrow_mut().entry((family, case)).or_insert_with(|| {
            self.parse_attribute(&format!("#spirv.{family}<{case}>"))
                .expect("the spirv dialect has every enum case that we name")
        })
    }

    pub fn parse_attribute(&self, text: &str) -> Option<Attribute<'c>> {
        Attribute::parse(self.melior(), text)
    }

    pub fn parse_type(&self, text: &str) -> Option<Type<'c>> {
        Type::parse(self.melior(), text)
    }

    pub fn string(&self, text: &str) -> Attribute<'c> {
        StringAttribute::new(self.melior(), text).into()
    }

    pub fn symbol_ref(&self, name: &str) -> Attribute<'c> {
        FlatSymbolRefAttribute::new(self.melior(), name).into()
    }

    pub fn array(&self, elements: &[Attribute<'c>]) -> Attribute<'c> {
        ArrayAttribute::new(self.melior(), elements).into()
    }

    pub fn unit(&self) -> Attribute<'c> {
        Attribute::unit(self.melior())
    }

    /// `array<i32: ...>`.
    pub fn dense_words(&self, words: &[i32]) -> Attribute<'c> {
        DenseI32ArrayAttribute::new(self.melior(), words).into()
    }

    /// A graph's type has no C API, and no spelling but in a graph.
    pub fn graph_type(&self, inputs: &[Type<'c>], results: &[Type<'c>]) -> Option<Type<'c>> {
        let [inputs, results] = [inputs, results]
            .map(|types| Vec::from_iter(types.iter().map(Type::to_string)).join(", "));
        let module =
            Module::parse(self.melior(), &format!("spirv.ARM.Graph @g({inputs}) -> ({results})"))?;
        // SAFETY: the module outlives the handles, and the type is the context's.
        let root = unsafe { Op::from_raw(mlirModuleGetOperation(module.to_raw())) };
        root.children().next()?.type_attribute("function_type")
    }

    pub fn function_type(&self, inputs: &[Type<'c>], results: &[Type<'c>]) -> Type<'c> {
        FunctionType::new(self.melior(), inputs, results).into()
    }
}
