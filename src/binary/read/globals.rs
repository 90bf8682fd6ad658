//! Brings what a binary declares outside its functions to the places where it is used.
//!
//! In SPIR-V a constant or a global variable is an id that any function can use. In the dialect a
//! function can use only values that are defined inside it, so each use gets an op of its own. This
//! is called *materializing* the id:
//!
//! ```text
//! OpConstant, or a composite of numbers    spirv.Constant
//! OpVariable                               spirv.mlir.addressof
//! OpSpecConstant                           spirv.mlir.referenceof
//! OpSpecConstantOp                         spirv.SpecConstantOperation
//! any other composite, such as a struct    spirv.CompositeConstruct of its parts
//! ```
//!
//! Types and constants depend on each other: a constant has a type, and the length of an array type
//! may be a specialization constant, which needs a function that materializes it. That recursion is
//! all in this file.

use rustc_hash::FxHashMap;

use super::builder::OpBuilder;
use super::constants::{Constants, scalar_value, zero};
use super::decorations::{check_undecorated, spec_id};
use super::error::{ReadResult, past_limit};
use super::imports::Imports;
use super::index::Index;
use super::operands::{OpReader, regular_op};
use super::types::{TypeReader, Types};
use crate::binary::notation::SIZE;
use crate::mlir::{Attribute, AttributeExt, NewOp, Op, Place, SYMBOL_NAME, Type, Value, ops};
use crate::spirv::grammar::{self, Code};
use crate::spirv::words::{Id, Instruction, Opcode};
use crate::spirv::{self, MAX_TYPE_DEPTH, MAX_TYPE_PARTS, TypeLimit};

/// Up to this depth, an `OpSpecConstantOp` is emitted again for each use within another, as
/// upstream does. Deeper ones are shared, so that the output stays linear.
const UNSHARED_DEPTH: usize = 2;

/// The composites that have been emitted for one use, so that a part that they share is emitted
/// once.
type Made<'c> = FxHashMap<Id, Value<'c>>;

/// The name of an op that has no operands, and its one attribute if it has any.
type SingleOp<'c> = (&'static str, Option<(&'static str, Attribute<'c>)>);

/// The types, constants and symbols of a module, as far as they have been read.
pub struct Globals<'r, 'c> {
    pub builder: OpBuilder<'r, 'c>,
    pub types: Types<'r, 'c>,
    pub imports: Imports<'c>,
    constants: Constants<'c>,
    /// A reference to the symbol of each constant that has one.
    spec_constants: FxHashMap<Id, Attribute<'c>>,
}

impl<'r, 'c> TypeReader<'r, 'c> for Globals<'r, 'c> {
    fn types(&mut self) -> &mut Types<'r, 'c> {
        &mut self.types
    }

    fn declare_size(&mut self, placeholder: u32, source: Instruction) -> ReadResult {
        let mark = (SIZE, self.builder.attributes.word(placeholder));
        self.constant_function(&format!("size_{placeholder}"), mark, source)
    }
}

impl<'r, 'c> OpReader<'r, 'c> for Globals<'r, 'c> {
    fn builder(&mut self) -> &mut OpBuilder<'r, 'c> {
        &mut self.builder
    }
}

impl<'r, 'c> Globals<'r, 'c> {
    pub fn new(builder: OpBuilder<'r, 'c>, types: Types<'r, 'c>) -> Self {
        Self {
            builder,
            types,
            imports: Imports::default(),
            constants: Constants::default(),
            spec_constants: FxHashMap::default(),
        }
    }

    /// Emits the ops for one use of what `source` defines, which is outside the functions or is an
    /// `OpUndef`.
    pub fn materialize(&mut self, source: Instruction, user: Instruction) -> ReadResult<Value<'c>> {
        self.materialize_part(source, user, &mut Made::default(), 0)
    }

    /// Materializes `source`, which has `depth` composites or operations around it.
    fn materialize_part(
        &mut self,
        source: Instruction,
        user: Instruction,
        made: &mut Made<'c>,
        depth: usize,
    ) -> ReadResult<Value<'c>> {
        let &[type_id, id, ref rest @ ..] = source.words else {
            return Err(user.fail(format_args!("it uses {source} as a value")));
        };
        if let Some(&known) = made.get(&id) {
            return Ok(known);
        }
        if depth == MAX_TYPE_DEPTH {
            return Err(past_limit(source, TypeLimit::Depth));
        }
        let Some((name, attribute)) = self.single_op(source, user)? else {
            let value = self.compose(source, type_id, rest, made, depth + 1)?;
            if source.opcode() != Opcode::SpecConstantOp || depth >= UNSHARED_DEPTH {
                made.insert(id, value);
            }
            return Ok(value);
        };
        let ty = self.ty(type_id, source)?;
        Ok(self.emit(NewOp::new(name, &[]).attributes(attribute.as_slice()).result(ty), source))
    }

    /// Returns the op with no operands that stands for `source`, if there is one.
    fn single_op(
        &mut self,
        source: Instruction,
        user: Instruction,
    ) -> ReadResult<Option<SingleOp<'c>>> {
        let ([type_id, id], _) = source.leading()?;
        let op = |name, key, value| Ok(Some((name, Some((key, value)))));
        match source.opcode() {
            Opcode::Undef => return Ok(Some((ops::spirv::UNDEF, None))),
            Opcode::Variable => {
                let variable = self.builder.names.of(id, "var").reference;
                return op(ops::spirv::MLIR_ADDRESSOF, "variable", variable);
            }
            Opcode::GraphConstantARM => {
                let [_, _, number] = source.exactly()?;
                let number = self.builder.attributes.word(number);
                return op(ops::spirv::ARM_GRAPH_CONSTANT, "graph_constant_id", number);
            }
            Opcode::SpecConstant
            | Opcode::SpecConstantTrue
            | Opcode::SpecConstantFalse
            | Opcode::SpecConstantComposite
            | Opcode::SpecConstantCompositeReplicateEXT => {
                if let Some(symbol) = self.constant_symbol(source)? {
                    return op(ops::spirv::MLIR_REFERENCEOF, "spec_const", symbol);
                }
            }
            Opcode::ConstantNull
            | Opcode::ConstantComposite
            | Opcode::ConstantCompositeReplicateEXT => {
                // This declares the type's specialized sizes, which reading the value cannot do.
                self.open_type(type_id, source)?;
            }
            _ => {}
        }
        let (types, attributes) = (&mut self.types, &self.builder.attributes);
        if source.opcode() == Opcode::ConstantCompositeReplicateEXT
            && let Some(value) = self.constants.replicated(types, attributes, source, 0)?
        {
            return op(ops::spirv::EXT_CONSTANT_COMPOSITE_REPLICATE, "value", value);
        }
        let constant = self.constants.value(types, attributes, id, user, 0)?;
        constant.map_or(Ok(None), |constant| op(ops::spirv::CONSTANT, "value", constant.value))
    }

    /// Materializes a constant that no single op can stand for, from its `operands`.
    fn compose(
        &mut self,
        source: Instruction,
        type_id: Id,
        operands: &[Id],
        made: &mut Made<'c>,
        depth: usize,
    ) -> ReadResult<Value<'c>> {
        let ty = self.ty(type_id, source)?;
        let mut part = |this: &mut Self, id| {
            this.materialize_part(this.earlier_definition(id, source)?, source, made, depth)
        };
        let parts = match (source.opcode(), operands) {
            (Opcode::SpecConstantOp, &[code, ref words @ ..]) => {
                let inner = Instruction { code: code as u16, offset: source.offset, words };
                return self.spec_constant_operation(inner, ty, &mut part);
            }
            (Opcode::ConstantNull, _) => {
                let open = self.open_type(type_id, source)?;
                return self.zero_value(&open, source, &mut 0, 0);
            }
            (
                Opcode::ConstantCompositeReplicateEXT | Opcode::SpecConstantCompositeReplicateEXT,
                &[only],
            ) => {
                let open = self.open_type(type_id, source)?;
                vec![part(self, only)?; self.types.part_count(&open, source)?]
            }
            _ => operands.iter().map(|&id| part(self, id)).collect::<ReadResult<Vec<_>>>()?,
        };
        if self.is_specialized_array(type_id, source)? {
            return Ok(self.call_opcode(Opcode::CompositeConstruct, &parts, ty, source)?.result());
        }
        Ok(self.emit(NewOp::new(ops::spirv::COMPOSITE_CONSTRUCT, &parts).result(ty), source))
    }

    /// Returns the definition of a part of the constant `user`. It must come first, which rules out
    /// cycles.
    fn earlier_definition(&self, id: Id, user: Instruction) -> ReadResult<Instruction<'r>> {
        let source = self.builder.index.definition(id, user)?;
        (source.offset < user.offset)
            .then_some(source)
            .ok_or_else(|| user.fail(format_args!("%{id} is defined after it")))
    }

    /// Emits the instruction inside an `OpSpecConstantOp`. `part` materializes each of its
    /// operands.
    fn spec_constant_operation(
        &mut self,
        inner: Instruction,
        ty: Type<'c>,
        part: &mut dyn FnMut(&mut Self, Id) -> ReadResult<Value<'c>>,
    ) -> ReadResult<Value<'c>> {
        let info = Some(self.builder.index.op_info(inner)?)
            .filter(|info| info.has_result && inner.opcode() != Opcode::ExtInst);
        let info = info.ok_or_else(|| inner.fail("it cannot be in an OpSpecConstantOp"))?;
        let op = regular_op(self, info, inner.operands(), Some(ty), part)?;
        let is_constant = |value: Value| {
            let name = value.defining_op().map(|op| op.name());
            matches!(
                name,
                Some(
                    ops::spirv::CONSTANT
                        | ops::spirv::MLIR_REFERENCEOF
                        | ops::spirv::SPEC_CONSTANT_OPERATION
                )
            )
        };
        // If a `spirv.SpecConstantOperation` cannot hold the op, it stays as it is, and computes
        // the same value at run time.
        if !info.is_spec_constant_op || !op.operands().all(is_constant) {
            return Ok(op.result());
        }
        let body = [self.builder.context.builder.block(&[], op.location())];
        let (builder, at) = (&self.builder.context.builder, op.location());
        let wrapper =
            NewOp::new(ops::spirv::SPEC_CONSTANT_OPERATION, &[]).result(ty).regions(&body);
        let wrapper = builder.insert(wrapper, at, Place::After(op));
        op.move_to(Place::EndOf(body[0]));
        builder.insert(
            NewOp::new(ops::spirv::MLIR_YIELD, &[op.result()]),
            at,
            Place::EndOf(body[0]),
        );
        Ok(wrapper.result())
    }

    /// Materializes the null value of a type. `size` counts the parts so far, for the limit.
    fn zero_value(
        &mut self,
        open: &spirv::Type,
        source: Instruction,
        size: &mut usize,
        depth: usize,
    ) -> ReadResult<Value<'c>> {
        let ty = self.types.make(open, source)?;
        if let Some(value) = zero(&self.types, &self.builder.attributes, open, source)? {
            return Ok(self.emit(
                NewOp::new(ops::spirv::CONSTANT, &[]).attributes(&[("value", value)]).result(ty),
                source,
            ));
        }
        if self.types.placeholders.is_specialized(open) {
            return Ok(self.call_opcode(Opcode::ConstantNull, &[], ty, source)?.result());
        }
        let whole = self.types.definitions.resolve(open).clone();
        let count = self.types.part_count(&whole, source)?;
        *size += count;
        if *size > MAX_TYPE_PARTS || depth == MAX_TYPE_DEPTH {
            return Err(past_limit(source, TypeLimit::Parts));
        }
        // Only a struct's parts can differ. Any other composite repeats one zero.
        let distinct = (0..if matches!(whole, spirv::Type::Struct(_)) { count } else { 1 })
            .filter_map(|at| whole.part(Some(at)));
        let parts: Vec<_> = distinct
            .map(|part| self.zero_value(&part, source, size, depth + 1))
            .collect::<ReadResult<_>>()?;
        let parts = Vec::from_iter(parts.into_iter().cycle().take(count));
        Ok(self.emit(NewOp::new(ops::spirv::COMPOSITE_CONSTRUCT, &parts).result(ty), source))
    }

    /// Returns a reference to the specialization constant for `source`, and declares it if it is
    /// new.
    ///
    /// A plain constant that needs a symbol becomes one with no `spec_id`, which nobody can change.
    /// Returns `None` unless `source` is a scalar or a composite of scalars, because MLIR's
    /// verifier crashes on a composite of composites.
    pub fn constant_symbol(&mut self, source: Instruction) -> ReadResult<Option<Attribute<'c>>> {
        let &[type_id, id, ref parts @ ..] = source.words else {
            return Ok(None);
        };
        if let Some(&known) = self.spec_constants.get(&id) {
            return Ok(Some(known));
        }
        let is_replicated = matches!(
            source.opcode(),
            Opcode::SpecConstantCompositeReplicateEXT | Opcode::ConstantCompositeReplicateEXT
        );
        let (name, mut attributes) = if is_scalar_constant(self.builder.index, source) {
            (
                ops::spirv::SPEC_CONSTANT,
                vec![(
                    "default_value",
                    scalar_value(&mut self.types, &self.builder.attributes, source)?,
                )],
            )
        } else if is_replicated
            || matches!(source.opcode(), Opcode::SpecConstantComposite | Opcode::ConstantComposite)
        {
            if !is_replicated && self.is_specialized_array(type_id, source)? {
                return Ok(None);
            }
            let Some(symbols) = self.scalar_symbols(parts, source)? else {
                return Ok(None);
            };
            let ty = ("type", Attribute::of_type(self.ty(type_id, source)?));
            match symbols[..] {
                [only] if is_replicated => (
                    ops::spirv::EXT_SPEC_CONSTANT_COMPOSITE_REPLICATE,
                    vec![ty, ("constituent", only)],
                ),
                _ => (
                    ops::spirv::SPEC_CONSTANT_COMPOSITE,
                    vec![ty, ("constituents", self.builder.context.array(&symbols))],
                ),
            }
        } else {
            return Ok(None);
        };
        let symbol = self.builder.names.of(id, "spec_const");
        attributes.push((SYMBOL_NAME, symbol.name));
        let op = self.builder.declare(
            NewOp::new(name, &[]).attributes(&attributes),
            source,
            self.builder.unknown,
        );
        spec_id(self.builder.index, &self.builder.attributes, id)?
            .into_iter()
            .for_each(|number| op.set_attribute("spec_id", number));
        check_undecorated(self.builder.index, id)?;
        self.spec_constants.insert(id, symbol.reference);
        Ok(Some(symbol.reference))
    }

    /// Returns a reference to the symbol for each of `ids`, if they are all scalar constants.
    fn scalar_symbols(
        &mut self,
        ids: &[Id],
        user: Instruction,
    ) -> ReadResult<Option<Vec<Attribute<'c>>>> {
        let sources: Vec<_> = ids
            .iter()
            .map(|&id| self.builder.index.definition(id, user))
            .collect::<ReadResult<_>>()?;
        if !sources.iter().all(|&source| is_scalar_constant(self.builder.index, source)) {
            return Ok(None);
        }
        sources.into_iter().map(|source| self.constant_symbol(source)).collect()
    }

    /// Declares a function that returns the constant `source`, with the attribute `mark`. It may be
    /// called in the middle of another function's body.
    pub fn constant_function(
        &mut self,
        name: &str,
        mark: (&'static str, Attribute<'c>),
        source: Instruction,
    ) -> ReadResult {
        let ty = self.ty(source.words[0], source)?;
        let attributes = [
            ("function_type", Attribute::of_type(self.builder.context.function_type(&[], &[ty]))),
            (SYMBOL_NAME, self.builder.names.fresh(name).name),
            (
                "function_control",
                self.builder.attributes.enum_case(&grammar::FUNCTION_CONTROL, 0, source)?,
            ),
        ];
        let function = NewOp::new(ops::spirv::FUNC, &[]).attributes(&attributes).empty_region();
        let function = self.builder.declare(function, source, self.builder.unknown);
        function.set_attribute(mark.0, mark.1);
        let outer = (self.builder.block, self.builder.line);
        self.builder.block = function.append_block(&[], self.builder.unknown);
        self.builder.line = self.builder.unknown;
        let value = self.materialize(source, source)?;
        self.builder.insert(NewOp::new(ops::spirv::RETURN_VALUE, &[value]), source);
        (self.builder.block, self.builder.line) = outer;
        // The writer needs this function to follow those for the sizes that it uses.
        function.move_to(Place::EndOf(self.builder.top));
        Ok(())
    }

    /// Emits an op for a part of `source`, and returns its result.
    fn emit(&self, op: NewOp<'_, 'c>, source: Instruction) -> Value<'c> {
        self.builder.insert_unlocated(op, source).result()
    }

    /// Emits a call that stands for the instruction `opcode`, where its op cannot be used.
    pub fn call_opcode(
        &mut self,
        opcode: Opcode,
        operands: &[Value<'c>],
        ty: Type<'c>,
        source: Instruction,
    ) -> ReadResult<Op<'c>> {
        self.imports.call(&mut self.builder, Code::Core(opcode as u16), operands, Some(ty), source)
    }
}

fn is_scalar_constant(index: &Index, source: Instruction) -> bool {
    use Opcode::*;
    match source.opcode() {
        Constant | ConstantTrue | ConstantFalse | SpecConstant | SpecConstantTrue
        | SpecConstantFalse => true,
        ConstantNull => index
            .find(source.words[0])
            .is_some_and(|ty| matches!(ty.opcode(), TypeBool | TypeInt | TypeFloat)),
        _ => false,
    }
}
