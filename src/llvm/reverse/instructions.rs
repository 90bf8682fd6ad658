//! Decides what each instruction in a function's body becomes.
//!
//! This file looks an instruction's operands up, and hands their values to the module for its
//! family: [`control`](super::control), [`arithmetic`], [`memory`], [`addresses`], [`composites`]
//! or [`matrices`]. Whatever LLVM has no instruction for goes to [`builtins`], and becomes a call:
//!
//! ```text
//! %x = OpLoad %uint %p        memory          %x = load i32, ptr %p
//! %y = OpIMul %uint %x %x     arithmetic      %y = mul i32 %x, %x
//! %z = OpBitCount %uint %y    builtins        %z = call spir_func i32 @_Z8popcounti(i32 %y)
//! ```

use std::ops::Range;

use khronos::Decoration;
use rspirv::grammar::{LogicalOperand, OPENCL_STD_100_INSTRUCTION_TABLE};
use rustc_hash::FxHashSet;

use super::annotations::{annotate_member, annotate_variable};
use super::builtins::{self, SampledImages};
use super::calls::{ATTRIBUTES, Caller};
use super::control::ControlFlow;
use super::definitions::{Definitions, VariableOperands};
use super::fault::{Result, invalid, unsupported, unsupported_operands};
use super::operations::binary_name;
use super::preamble::KnownHelper;
use super::text::list;
use super::types::Type;
use super::value::Value;
use super::{addresses, arithmetic, composites, grammar, matrices, memory};
use crate::llvm::opencl::{is_callable, takes_id};
use crate::spirv::is_vector_length;
use crate::spirv::words::Opcode::{self, *};
use crate::spirv::words::{Binary, Id, Instruction};

/// What is remembered about the values of one function, from one instruction to the next.
#[derive(Default)]
pub struct Locals {
    /// The pointers to whole local variables.
    variables: FxHashSet<Id>,
    /// The results of `OpIAddCarry` and `OpISubBorrow` that are only stored or taken apart. Nothing
    /// depends on the name of their struct type, so they get a literal struct instead.
    unpacked_pairs: FxHashSet<Id>,
    sampled_images: SampledImages,
}

impl Locals {
    /// Starts on the function that has this range of words.
    pub fn new(binary: &Binary, extent: &Range<usize>) -> Self {
        let all = || binary.instructions(extent.clone());
        let makers = all().filter(|it| matches!(it.opcode(), IAddCarry | ISubBorrow));
        let mut pairs = FxHashSet::from_iter(makers.filter_map(|it| it.words.get(1).copied()));
        if !pairs.is_empty() {
            let users = all().filter(|it| {
                !matches!(it.opcode(), IAddCarry | ISubBorrow | Store | CompositeExtract)
            });
            // A literal may be mistaken for an id here, which only keeps the named type.
            users.flat_map(|it| it.words).for_each(|id| _ = pairs.remove(id));
        }
        Self { unpacked_pairs: pairs, ..Self::default() }
    }
}

/// Translates one instruction, and records its result in `definitions`.
pub fn translate<'w>(
    source: Instruction<'w>,
    caller: Caller,
    definitions: &mut Definitions,
    locals: &mut Locals,
    flow: &mut ControlFlow<'w>,
) -> Result {
    let mut dispatcher = Dispatcher { caller, definitions, locals };
    if dispatcher.control_flow(source, flow)? { Ok(()) } else { dispatcher.instruction(source) }
}

/// Turns the ids of one instruction into values, and picks its translation.
struct Dispatcher<'a, 'b> {
    caller: Caller<'a>,
    definitions: &'b mut Definitions,
    locals: &'b mut Locals,
}

impl Dispatcher<'_, '_> {
    /// Returns an operand. LLVM has no constant samplers, and its only constant cooperative matrix
    /// is all zeros. So each use of any other such constant emits the call that makes it.
    fn value(&mut self, id: Id) -> Result<Value> {
        let caller = &mut self.caller;
        match self.definitions.value(id) {
            Ok(Value { ty, parts: Some(parts), .. }) if ty.is_cooperative() => {
                let arguments = caller.arguments(&parts, &[]);
                Ok(caller.call_with("__spirv_CompositeConstruct", ty, arguments, ATTRIBUTES))
            }
            Ok(value) => Ok(value),
            Err(undefined) => {
                let (ty, bits) = self.definitions.samplers.get(&id).cloned().ok_or(undefined)?;
                Ok(caller.intrinsic("__translate_sampler_initializer", ty, &[Value::i32(bits)]))
            }
        }
    }

    fn values_of(&mut self, ids: &[Id]) -> Result<Vec<Value>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    /// Returns the operands of an instruction with this grammar. A literal becomes an `i32`.
    fn operands(&mut self, grammar: &[LogicalOperand], words: &[u32]) -> Result<Vec<Value>> {
        let operand = |(number, &word)| match takes_id(grammar, number) {
            Some(true) => self.value(word),
            Some(false) => Ok(Value::i32(word)),
            None => Err(unsupported_operands()),
        };
        words.iter().enumerate().map(operand).collect()
    }

    /// Translates a label, a terminator, a loop's merge or a phi. Returns false for anything else.
    fn control_flow<'w>(
        &mut self,
        source: Instruction<'w>,
        flow: &mut ControlFlow<'w>,
    ) -> Result<bool> {
        let text = match (source.opcode(), source.words) {
            (Label, &[id]) => flow.enter(id)?,
            (Return, []) => "ret void".into(),
            (Unreachable, []) => "unreachable".into(),
            (ReturnValue, &[value]) => format!("ret {}", self.value(value)?),
            (Branch, &[target]) => flow.branch(None, &[target])?,
            (BranchConditional, &[condition, then, otherwise, ..]) => {
                flow.branch(Some(self.value(condition)?), &[then, otherwise])?
            }
            (Switch, _) => {
                let ([selector, default], cases) = source.leading()?;
                flow.switch(self.value(selector)?, default, cases)?
            }
            (LoopMerge, &[_, _, control, ref literals @ ..]) => {
                flow.start_loop(self.caller.output, control, literals);
                return Ok(true);
            }
            (Phi, &[ty, id, ..]) => {
                let phi = flow.phi(self.caller.body, source, self.definitions.ty(ty)?);
                self.definitions.values.insert(id, phi);
                return Ok(true);
            }
            _ => return Ok(false),
        };
        self.caller.body.statement(text);
        Ok(true)
    }

    /// Translates any instruction but those of control flow.
    fn instruction(&mut self, source: Instruction) -> Result {
        let preamble = self.caller.preamble;
        let opcode = Opcode::from_u32(source.code.into())
            .ok_or_else(|| invalid("SPIR-V has no such instruction"))?;
        if source.words.len() < grammar::fewest_words(opcode) {
            return Err(invalid("it has too few operands"));
        }
        match (opcode, source.words) {
            // LLVM marks the lifetime only of a whole variable.
            (LifetimeStart | LifetimeStop, &[pointer, _])
                if self.locals.variables.contains(&pointer) =>
            {
                let event = if opcode == LifetimeStart { "start" } else { "end" };
                let pointer = self.value(pointer)?;
                self.caller.intrinsic(&format!("llvm.lifetime.{event}.p0"), Type::Void, &[pointer]);
            }
            (Nop | Line | NoLine | SelectionMerge | LifetimeStart | LifetimeStop, _) => {}
            (ExtInst, [_, _, set, ..]) if preamble.ignored_sets.contains(set) => {}
            (Undef, &[ty, id, ..]) => {
                let undefined = Value::new(self.definitions.ty(ty)?, "undef");
                self.definitions.values.insert(id, undefined);
            }
            (Store, &[pointer, value, ref access @ ..]) => {
                let (pointer, value) = (self.value(pointer)?, self.value(value)?);
                memory::store(self.caller.body, &pointer, &value, access);
            }
            (CopyMemory, &[to, from, ref access @ ..]) => {
                // At least one of the two is typed, and its pointee is what is copied.
                let typed =
                    self.value(if preamble.untyped_pointers.contains(&to) { from } else { to })?;
                let pointers = [self.value(to)?, self.value(from)?];
                let size = preamble.size_type().number(memory::pointee_size(preamble, &typed.ty)?);
                memory::copy(&mut self.caller, pointers, size, access);
            }
            (CopyMemorySized, &[to, from, size, ref access @ ..]) => {
                let (pointers, size) = ([self.value(to)?, self.value(from)?], self.value(size)?);
                memory::copy(&mut self.caller, pointers, size, access);
            }
            (_, &[ty, id, ref rest @ ..]) if grammar::has_result(opcode) => {
                if !addresses::follow_input(self.definitions, opcode, [ty, id], rest)? {
                    let result = self.computation(opcode, self.definitions.ty(ty)?, id, rest)?;
                    self.definitions.values.insert(id, result);
                }
            }
            (_, words) => _ = self.built_in(opcode, Type::Void, words)?,
        }
        Ok(())
    }

    /// Translates an instruction that has the result `id`. `words` are the operands after that.
    fn computation(&mut self, opcode: Opcode, ty: Type, id: Id, words: &[u32]) -> Result<Value> {
        if let Some(result) = self.on_foreign_type(opcode, &ty, id, words)? {
            return Ok(result);
        }
        if let (Some(name), &[left, right]) = (binary_name(opcode), words) {
            let operands = [self.value(left)?, self.value(right)?];
            return Ok(arithmetic::binary(&mut self.caller, opcode, name, ty, id, operands));
        }
        let preamble = self.caller.preamble;
        match (opcode, words) {
            (Variable | UntypedVariableKHR, _) => self.variable(),
            (Load, &[variable, ..]) if self.definitions.samplers.contains_key(&variable) => {
                self.value(variable)
            }
            (Load, &[pointer, ref access @ ..]) => match self.definitions.inputs.get(&pointer) {
                Some(input) => builtins::read_input(&mut self.caller, input.clone(), ty),
                None => {
                    self.value(pointer).map(|it| memory::load(self.caller.body, ty, &it, access))
                }
            },
            _ if addresses::is_chain(opcode) => self.access_chain(opcode, ty, words),
            _ if builtins::takes_block(opcode) => {
                builtins::call_with_block(&mut self.caller, self.definitions, opcode, ty, words)
            }
            (
                MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix
                | OuterProduct | Transpose,
                _,
            ) => {
                let operands = self.values_of(words)?;
                matrices::translate(self.caller.body, opcode, ty, &operands)
            }
            // An early draft of the extension took a matrix rather than its type.
            (CooperativeMatrixLengthKHR, &[matrix]) => {
                let zeros = self.definitions.ty(matrix).map(|it| it.zero());
                let matrix = zeros.or_else(|_| self.value(matrix))?;
                builtins::spirv_call(&mut self.caller, opcode, ty, vec![matrix])
            }
            // `OpSizeOf` takes a pointer, but some producers give it the pointer's type.
            (SizeOf, &[id]) => {
                let pointer =
                    self.definitions.ty(id).or_else(|_| self.value(id).map(|it| it.ty))?;
                Ok(ty.number(memory::pointee_size(preamble, &pointer)?))
            }
            (FunctionCall, &[callee, ref arguments @ ..]) => self.call(callee, ty, arguments),
            (CompositeExtract, &[whole, ref path @ ..]) => {
                let whole = self.value(whole)?;
                composites::extract(self.caller.body, whole, path)
            }
            (CompositeInsert, &[part, whole, ref path @ ..]) => {
                let (part, whole) = (self.value(part)?, self.value(whole)?);
                composites::insert(self.caller.body, whole, part, path)
            }
            (VectorShuffle, &[first, second, ref lanes @ ..]) => {
                let (first, second) = (self.value(first)?, self.value(second)?);
                Ok(composites::shuffle(self.caller.body, first, second, lanes))
            }
            // LLVM's casts neither saturate nor take a rounding mode.
            _ if preamble.has_decoration(id, Decoration::SaturatedConversion)
                || preamble.has_decoration(id, Decoration::FPRoundingMode) =>
            {
                self.built_in(opcode, ty, words)
            }
            (SConvert, &[value]) if self.narrows_by_call(value, &ty) => {
                self.built_in(opcode, ty, words)
            }
            (CompositeConstruct, _) => {
                let parts = self.values_of(words)?;
                composites::construct(self.caller.body, ty, &parts)
            }
            (CopyLogical, &[value]) => {
                let value = self.value(value)?;
                composites::copy_logical(self.caller.body, ty, &value, preamble.pointer_bytes())
            }
            (IAddCarry | ISubBorrow, &[a, b]) => {
                let operands = [self.value(a)?, self.value(b)?];
                let is_unpacked = self.locals.unpacked_pairs.contains(&id);
                let ty = if is_unpacked {
                    Type::literal_struct(vec![operands[0].ty.clone(); 2])
                } else {
                    ty
                };
                Ok(arithmetic::with_carry(&mut self.caller, opcode, ty, operands))
            }
            (CopyLogical | IAddCarry | ISubBorrow, _) => Err(unsupported_operands()),
            _ if arithmetic::handles(opcode) => {
                let operands = self.values_of(words)?;
                arithmetic::translate(&mut self.caller, opcode, ty, id, &operands)
            }
            _ => self.built_in(opcode, ty, words),
        }
    }

    /// Translates an instruction whose usual form does not apply, because it is on a type that
    /// LLVM lacks: an 8-bit float, a typed pointer, a cooperative matrix or an image. Returns
    /// `None` if the usual form applies.
    fn on_foreign_type(
        &mut self,
        opcode: Opcode,
        ty: &Type,
        id: Id,
        words: &[u32],
    ) -> Result<Option<Value>> {
        let first = words.first().and_then(|it| self.definitions.values.get(it));
        let from = first.map_or(Type::Void, |it| it.ty.clone());
        let has_float8 = [ty, &from].iter().any(|it| matches!(it.component(), Type::Float8(_)));
        let retyped = |value| Value { ty: ty.clone(), ..value };
        Ok(Some(match (opcode, words) {
            (FConvert, &[value]) if has_float8 => {
                let value = self.value(value)?;
                builtins::convert_float8(&mut self.caller, ty.clone(), &value)?
            }
            (Bitcast, &[value]) if has_float8 && from.is_spelled_as(ty) => {
                retyped(self.value(value)?)
            }
            // Such a cast is there only because some instruction cannot take an untyped pointer.
            (Bitcast, &[value])
                if self.restores_pointee() && ty.pointee().is_some() && from.is_spelled_as(ty) =>
            {
                if self.locals.variables.contains(&value) {
                    self.locals.variables.insert(id);
                }
                retyped(self.value(value)?)
            }
            // These only move a value, so they keep their usual form even on a cooperative matrix.
            (Load | FunctionCall | CopyObject | Select | CompositeExtract, _) => return Ok(None),
            _ if ty.is_cooperative() => self.built_in(opcode, ty.clone(), words)?,
            (ConvertPtrToU, _) if from.object().is_some() && !from.is_pointer() => {
                self.built_in(opcode, ty.clone(), words)?
            }
            _ => return Ok(None),
        }))
    }

    /// Returns whether an `OpSConvert` of `value` to `ty` is a call to `convert_T`. The forward
    /// translation turns `trunc` into `OpUConvert`, so a narrowing `OpSConvert` usually came from
    /// such a call. Upstream's tests expect the call back.
    fn narrows_by_call(&self, value: Id, ty: &Type) -> bool {
        let is_in_opencl_c = |ty: &Type| {
            let (lane, count) = ty.lanes();
            matches!(lane, Type::Int(8 | 16 | 32 | 64)) && (count == 1 || is_vector_length(count))
        };
        let from = self.definitions.values.get(&value).map(|it| &it.ty);
        !self.caller.has_spirv_names()
            && is_in_opencl_c(ty)
            && from.is_some_and(|from| is_in_opencl_c(from) && from.bits() > ty.bits())
    }

    /// Returns whether the module has untyped pointers, and the result type of the current
    /// instruction is not one of them.
    fn restores_pointee(&self) -> bool {
        let untyped = &self.caller.preamble.untyped_pointers;
        !untyped.is_empty() && !untyped.contains(&self.caller.source.words[0])
    }

    /// Translates a local variable.
    fn variable(&mut self) -> Result<Value> {
        let VariableOperands { ty, id, initializer } =
            self.definitions.variable_operands(self.caller.source)?;
        let content = ty.pointee().ok_or_else(unsupported_operands)?;
        let text = format!("alloca {content}{}", self.caller.preamble.alignment(id));
        let variable = self.caller.body.result().emit(ty, text);
        if let Some(initializer) = initializer {
            let value = self.value(initializer)?;
            memory::store(self.caller.body, &variable, &value, &[]);
        }
        annotate_variable(&mut self.caller, id, &variable);
        self.locals.variables.insert(id);
        Ok(variable)
    }

    fn access_chain(&mut self, opcode: Opcode, ty: Type, words: &[u32]) -> Result<Value> {
        let operands = addresses::chain_operands(self.definitions, opcode, words)?;
        let whole = operands.first().and_then(|it| it.ty.pointee());
        // LLVM cannot index into a cooperative matrix.
        if whole.is_some_and(Type::is_cooperative)
            && matches!(opcode, AccessChain | UntypedAccessChainKHR)
        {
            return builtins::spirv_call(&mut self.caller, opcode, ty, operands);
        }
        let address = addresses::Address::new(opcode, &ty, &operands)?;
        let text = format!("{} {}", address.keyword, address.operands);
        let pointer = self.caller.body.result().emit(address.ty, text);
        Ok(match address.member {
            Some((whole, member)) => annotate_member(&mut self.caller, pointer, whole, member),
            None => pointer,
        })
    }

    /// Translates an `OpFunctionCall`. A helper that stands for an intrinsic becomes that again.
    fn call(&mut self, callee: Id, ty: Type, arguments: &[Id]) -> Result<Value> {
        let arguments = self.values_of(arguments)?;
        let intrinsic = match (self.caller.preamble.helper(callee), &arguments[..]) {
            (Some(KnownHelper::ByteSwap), [_]) => format!("llvm.bswap.{}", ty.suffix()),
            (Some(KnownHelper::MemorySet), [target, _, count, _]) => {
                format!("llvm.memset.{}.{}", target.ty.suffix(), count.ty.suffix())
            }
            (Some(KnownHelper::ScopeMap), [original]) => {
                let scope = self.call_function(callee, ty, &arguments)?;
                self.caller.body.original_scopes.insert(scope.text.clone(), original.clone());
                return Ok(scope);
            }
            _ => return self.call_function(callee, ty, &arguments),
        };
        Ok(self.caller.for_result().intrinsic(&intrinsic, ty, &arguments))
    }

    /// Calls a function of the module.
    fn call_function(&mut self, callee: Id, ty: Type, arguments: &[Value]) -> Result<Value> {
        let callee = self.definitions.functions.get(&callee).cloned();
        let callee = callee.ok_or_else(|| invalid("it calls what is no function"))?;
        if arguments.len() != callee.parameters.len() {
            return Err(invalid("it has not one argument for each parameter"));
        }
        let pairs = arguments.iter().zip(&callee.parameters);
        let arguments =
            list(pairs.map(|(value, to)| format!("{} {} {}", value.ty, to.attributes, value.text)));
        let text = format!(
            "call {} {} {}({arguments}) {ATTRIBUTES}",
            callee.convention, callee.result, callee.symbol
        );
        Ok(self.caller.body.result().emit_call(ty, &text))
    }

    /// Translates an instruction as a call. `words` are the operands after its result, if any.
    fn built_in(&mut self, opcode: Opcode, ty: Type, words: &[u32]) -> Result<Value> {
        match (opcode, words) {
            (ExtInst, [set, number, rest @ ..])
                if self.caller.preamble.opencl_sets.contains(set) =>
            {
                let entry = OPENCL_STD_100_INSTRUCTION_TABLE.lookup_opcode(*number);
                let entry = entry.ok_or_else(unsupported_operands)?;
                let operands = self.operands(entry.operands, rest)?;
                builtins::opencl_std(&mut self.caller, entry.opname, ty, operands)
            }
            (ExtInst, _) => {
                Err(unsupported("spirvane has LLVM IR only for the instructions of OpenCL.std"))
            }
            _ if !is_callable(opcode) => Err(unsupported("spirvane has no LLVM IR for it")),
            _ => {
                let operands = self.operands(grammar::operands(opcode), words)?;
                builtins::call(
                    &mut self.caller,
                    &mut self.locals.sampled_images,
                    opcode,
                    ty,
                    operands,
                )
            }
        }
    }
}
