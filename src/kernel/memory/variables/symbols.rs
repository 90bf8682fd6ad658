//! Adds the symbols that variables need to a module.
//!
//! Those are global variables, and the specialization constants that initialise them. Each gets a
//! name that the module does not use yet. This is needed only while variables are being declared.

use rustc_hash::FxHashMap;

use super::variable::Pointer;
use crate::kernel::memory::cursor::Cursor;
use crate::mlir::{Attribute, AttributeExt, Context, NewOp, Op, Place, SYMBOL_NAME, ops};
use crate::passes::symbols::Symbols;
use crate::spirv::{self, StorageClass};

/// The names in a module, and the place for new symbols.
pub struct ModuleSymbols<'c> {
    names: Symbols,
    /// New symbols go before this op, in order.
    first: Option<Op<'c>>,
    /// A reference to the specialization constant for each word, so that each is declared once.
    words: FxHashMap<u32, Attribute<'c>>,
}

impl<'c> ModuleSymbols<'c> {
    pub fn new(module: Op<'c>) -> Self {
        Self {
            names: Symbols::of(&[module]),
            first: module.children().next(),
            words: FxHashMap::default(),
        }
    }

    /// Declares a `spirv.GlobalVariable`, and returns the op and its pointer.
    pub fn add_global(
        &mut self,
        cx: &Cursor<'_, 'c>,
        stem: &str,
        pointee: spirv::Type,
        class: StorageClass,
        attributes: &[(&'static str, Attribute<'c>)],
    ) -> (Op<'c>, Pointer<'c>) {
        let ty = cx.context.mlir_type(&pointee.pointer(class));
        let attributes = [attributes, &[("type", Attribute::of_type(ty))]].concat();
        let (op, name) = self.add(cx.context, ops::spirv::GLOBAL_VARIABLE, stem, &attributes);
        (op, Pointer::Global(name, ty))
    }

    /// Declares the initial value of a global variable, and returns a reference to it.
    ///
    /// The `spirv` dialect accepts only a symbol as an initializer, so the value is made of
    /// specialization constants. They have no SpecId, so the application cannot change them.
    pub fn add_initializer(
        &mut self,
        cx: &Cursor<'_, 'c>,
        words: &[u32],
        array: &spirv::Type,
        stem: &str,
    ) -> Attribute<'c> {
        let constituents = Vec::from_iter(words.iter().map(|&word| self.word_constant(cx, word)));
        let attributes = [
            ("type", Attribute::of_type(cx.context.mlir_type(array))),
            ("constituents", cx.context.array(&constituents)),
        ];
        let stem = format!("{stem}_value");
        let (_, name) =
            self.add(cx.context, ops::spirv::SPEC_CONSTANT_COMPOSITE, &stem, &attributes);
        cx.context.symbol_ref(&name)
    }

    fn word_constant(&mut self, cx: &Cursor<'_, 'c>, word: u32) -> Attribute<'c> {
        if let Some(&known) = self.words.get(&word) {
            return known;
        }
        let value = [("default_value", Attribute::integer(cx.emit.word.ty, (word as i32).into()))];
        let stem = format!("word_{word:x}");
        let (_, name) = self.add(cx.context, ops::spirv::SPEC_CONSTANT, &stem, &value);
        *self.words.entry(word).or_insert(cx.context.symbol_ref(&name))
    }

    /// Inserts an op of this `kind` with an unused name that starts with `stem`. Returns both.
    fn add(
        &mut self,
        context: &Context<'c>,
        kind: &'static str,
        stem: &str,
        attributes: &[(&'static str, Attribute<'c>)],
    ) -> (Op<'c>, String) {
        let (name, first) =
            (self.names.fresh(stem), self.first.expect("a module with variables has functions"));
        let attributes = [attributes, &[(SYMBOL_NAME, context.string(&name))]].concat();
        let symbol = NewOp::new(kind, &[]).attributes(&attributes);
        (context.builder.insert(symbol, first.location(), Place::Before(first)), name)
    }
}
