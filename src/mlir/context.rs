//! An MLIR context, as a pass sees it during a run.
//!
//! It makes attributes and types, and answers questions about the host: which dialects are loaded and
//! which release of MLIR it is. Much of that needs MLIR's parser, so the answers are cached.

use std::cell::RefCell;
use std::rc::Rc;

use melior::ir::attribute::{
    ArrayAttribute, DenseI32ArrayAttribute, FlatSymbolRefAttribute, StringAttribute,
};
use melior::ir::r#type::FunctionType;
use melior::ir::{Attribute, Module, Type};
use mlir_sys::{MlirContext, mlirModuleGetOperation};
use rustc_hash::FxHashMap;

use super::bridge::Bridge;
use super::stand_in::Pair;
use super::{Builder, Failure, Location, Op, Printed, ops};

/// An MLIR context with our caches. Each thread has its own, so the caches need no locks.
pub struct Context<'c> {
    melior: &'c melior::Context,
    pub(super) bridge: Bridge<'c>,
    pub builder: Builder<'c>,
    /// The stand-ins of this run, if its root is nested.
    pub(super) stand_ins: RefCell<Vec<Pair<'c>>>,
    /// Whether it belongs to one of the threads that [`super::parallel`] starts.
    pub(super) is_threaded: bool,
    cases: RefCell<FxHashMap<(&'static str, &'static str), Attribute<'c>>>,
    spelled_cases: RefCell<FxHashMap<String, Option<Attribute<'c>>>>,
    samples: RefCell<FxHashMap<&'static str, Rc<[Attribute<'c>]>>>,
}

impl<'c> Context<'c> {
    pub(super) fn new(melior: &'c melior::Context) -> Self {
        Self {
            melior,
            bridge: Bridge::default(),
            builder: Builder::new(melior.to_raw()),
            stand_ins: RefCell::default(),
            is_threaded: false,
            cases: RefCell::default(),
            spelled_cases: RefCell::default(),
            samples: RefCell::default(),
        }
    }

    pub(super) fn melior(&self) -> &'c melior::Context {
        self.melior
    }

    pub(super) fn to_raw(&self) -> MlirContext {
        self.melior().to_raw()
    }

    /// Whether the op's dialect is loaded, in a release that has it.
    pub fn has_op(&self, name: &str) -> bool {
        self.melior().is_registered_operation(name)
    }

    /// Fails unless the dialects that we make ops of are loaded. `user` is what needs them.
    pub fn require_dialects(&self, location: Location<'c>, user: &str) -> Result<(), Failure> {
        match [ops::spirv::MODULE, ops::arith::CONSTANT, ops::scf::IF]
            .into_iter()
            .find(|op| !self.has_op(op))
        {
            Some(op) => Err(self.fail(
                location,
                unsupported!(
                    "{user} needs the '{}' dialect, which this context has not loaded",
                    op.split('.').next().unwrap_or(op)
                ),
            )),
            None => Ok(()),
        }
    }

    /// Whether the host is older than MLIR 22. Its structs then have no decorations, and its
    /// serializer adds `Block` by itself. The C API has no version, so a new op tells.
    pub fn is_before_release_22(&self) -> bool {
        !self.has_op(ops::spirv::ARM_GRAPH)
    }

    /// Whether the host is newer than MLIR 22, as the builds that follow its main branch are.
    pub fn is_after_release_22(&self) -> bool {
        self.has_op(ops::other::SPIRV_TOSA_ARG_MAX)
    }

    /// Whether `spirv.mlir.selection` and `spirv.mlir.loop` can have results, as they can from release 21.
    pub fn has_construct_results(&self) -> bool {
        const PROBE: &str = "spirv.func @f(%x: i1) \"None\" {
            %y = spirv.mlir.selection -> i1 { spirv.Branch ^end ^end: spirv.mlir.merge %x : i1 }
            spirv.Return
        }";
        !self.is_before_release_22() || self.quietly(|| self.parse_module(PROBE)).0.is_some()
    }

    /// The attribute of this name on each op in some text that has one. The text is parsed once.
    /// This tells the host's numbers for an enum's keywords, which differ between releases.
    pub fn sample_attributes(
        &self,
        name: &'static str,
        text: impl FnOnce() -> String,
    ) -> Rc<[Attribute<'c>]> {
        let read = || {
            let root = self.parse_module(&text())?;
            Some(root.children().filter_map(|op| op.attribute(name)).collect())
        };
        self.samples.borrow_mut().entry(name).or_insert_with(|| read().unwrap_or_default()).clone()
    }

    /// The module that some text of ours spells. Parsing loads the dialects that it names.
    pub fn parse_module(&self, text: &str) -> Option<super::OwnedOp<'c>> {
        self.assert_may_parse(text);
        let module = Module::parse(self.melior(), text)?;
        // SAFETY: the module is alive while it is copied, and its handle goes nowhere else.
        Some(self.builder.copy(unsafe { Op::from_raw(mlirModuleGetOperation(module.to_raw())) }))
    }

    /// The attribute `#spirv.family<case>`.
    pub fn enum_case(&self, family: &'static str, case: &'static str) -> Attribute<'c> {
        *self.cases.borrow_mut().entry((family, case)).or_insert_with(|| {
            self.parse_attribute(&format!("#spirv.{family}<{case}>"))
                .expect("the spirv dialect has every enum case that we name")
        })
    }

    /// A case of any dialect's enum. Some were spelled `#gpu<dim x>` until release 22, and are
    /// `#gpu.dim<x>` after it.
    pub fn dialect_case(&self, dialect: &str, family: &str, case: &str) -> Option<Attribute<'c>> {
        let text = format!("#{dialect}.{family}<{case}>");
        if let Some(&known) = self.spelled_cases.borrow().get(&text) {
            return known;
        }
        let older = || self.parse_attribute(&format!("#{dialect}<{family} {case}>"));
        let (found, _) = self.quietly(|| self.parse_attribute(&text).or_else(older));
        *self.spelled_cases.borrow_mut().entry(text).or_insert(found)
    }

    pub fn parse_attribute(&self, text: &str) -> Option<Attribute<'c>> {
        self.assert_may_parse(text);
        Attribute::parse(self.melior(), text)
    }

    pub fn parse_type(&self, text: &str) -> Option<Type<'c>> {
        self.assert_may_parse(text);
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

    /// The attribute `array<i32: ...>`.
    pub fn dense_words(&self, words: &[i32]) -> Attribute<'c> {
        DenseI32ArrayAttribute::new(self.melior(), words).into()
    }

    /// The type of a `spirv.ARM.Graph`. It has no C API, and can be spelled only inside that op.
    pub fn graph_type(&self, inputs: &[Type<'c>], results: &[Type<'c>]) -> Option<Type<'c>> {
        let [inputs, results] = [inputs, results]
            .map(|types| Vec::from_iter(types.iter().map(|ty| ty.text())).join(", "));
        let text = format!("spirv.ARM.Graph @g({inputs}) -> ({results})");
        self.parse_module(&text)?.children().next()?.type_attribute("function_type")
    }

    pub fn function_type(&self, inputs: &[Type<'c>], results: &[Type<'c>]) -> Type<'c> {
        FunctionType::new(self.melior(), inputs, results).into()
    }
}
