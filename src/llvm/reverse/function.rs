//! Translates the functions of a module.
//!
//! A function may call one that comes later, and a call needs the callee's symbol and attributes.
//! So all signatures are read first, and then each body is written, an instruction at a time.
//! Here the kernel `k` needs the `signext` of a parameter that is declared after the call:
//!
//! ```text
//!      OpDecorate %x FuncParamAttr Sext
//! %k = OpFunction %void None %type        define spir_kernel void @k(i8 %c) ...
//! %c = OpFunctionParameter %char
//!      ...
//! %r = OpFunctionCall %void %f %c           call spir_func void @f(i8 signext %c) ...
//!      ...
//! %f = OpFunction %void None %type        define internal spir_func void @f(i8 signext %x) ...
//! %x = OpFunctionParameter %char
//! ```

use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

use khronos::{Decoration, FunctionControl, FunctionParameterAttribute as Attribute};
use rustc_hash::{FxHashMap, FxHashSet};

use super::annotations::annotate_symbol;
use super::auxiliary::Auxiliary;
use super::body::Body;
use super::calls::{ATTRIBUTES, Caller};
use super::control::ControlFlow;
use super::definitions::{Definitions, Parameter, Signature};
use super::fault::{self, invalid};
use super::instructions::{self, Locals};
use super::metadata::kernel_metadata;
use super::options::{Environment, Options};
use super::output::Output;
use super::preamble::{KnownHelper, Preamble};
use super::text::list;
use super::types::Type;
use super::value::Value;
use crate::Error;
use crate::spirv::words::{Binary, Id, Instruction, Opcode};

/// How many of LLVM's value numbers, such as `%96`, are reserved for each word of a SPIR-V
/// instruction. The instruction must not expand into more values than that. See [`super::body`].
/// The product of two 4×4 matrices has the most: 104 values for five words.
const NUMBERS_FOR_A_WORD: usize = 32;

/// Writes the functions of a module whose types, constants and variables have been translated.
pub struct FunctionWriter<'a> {
    pub binary: &'a Binary,
    pub options: &'a Options,
    pub preamble: &'a Preamble<'a>,
    pub auxiliary: &'a Auxiliary,
    pub definitions: &'a mut Definitions,
    pub output: &'a mut Output,
}

impl<'a> FunctionWriter<'a> {
    /// Translates every function in this range of words.
    pub fn write_all(&mut self, extent: Range<usize>) -> Result<(), Error> {
        let mut all = function_extents(self.binary, extent.clone())?;
        self.drop_unused_intrinsics(&mut all, extent);
        for extent in &all {
            self.declare(extent).map_err(|fault| fault.at(self.binary.at(extent.start)))?;
        }
        all.iter().try_for_each(|extent| self.define(extent))
    }

    /// Removes from `all` each import of an intrinsic that nothing in `extent` calls. Such an
    /// import only owns preserved attributes, and LLVM gives an intrinsic its attributes anyway.
    fn drop_unused_intrinsics(&self, all: &mut Vec<Range<usize>>, extent: Range<usize>) {
        let intrinsic = |function: &Range<usize>| {
            let id = *self.binary.at(function.start).words.get(1)?;
            self.preamble.name(id)?.starts_with("llvm.").then_some(id)
        };
        if all.iter().all(|it| intrinsic(it).is_none()) {
            return;
        }
        let calls =
            self.binary.instructions(extent).filter(|it| it.opcode() == Opcode::FunctionCall);
        let callees = FxHashSet::from_iter(calls.filter_map(|it| it.words.get(2).copied()));
        all.retain(|it| intrinsic(it).is_none_or(|id| callees.contains(&id)));
    }

    /// Records a function's signature.
    fn declare(&mut self, extent: &Range<usize>) -> fault::Result {
        let [result, id, _, _] = self.binary.at(extent.start).exactly()?;
        let head = self.binary.instructions(extent.clone());
        let head = head.take_while(|it| it.opcode() != Opcode::Label);
        let mut parameters = Vec::new();
        for parameter in head.filter(|it| it.opcode() == Opcode::FunctionParameter) {
            let [ty, id] = parameter.exactly()?;
            let ty = self.definitions.ty(ty)?;
            parameters.push(Parameter { id, attributes: attributes(self.preamble, id, &ty), ty });
        }
        let kernel = self.preamble.kernels.get(&id).map(|kernel| &*kernel.name);
        let convention = if kernel.is_some() { "spir_kernel" } else { "spir_func" };
        let linkage = self.preamble.linkage(id)?;
        let name = kernel.or(linkage.as_ref().map(|(name, _)| &**name)).or(self.preamble.name(id));
        let symbol = self.output.symbol(name, extent.start);
        let result = self.definitions.ty(result)?;
        let result = format!("{} {result}", attributes(self.preamble, id, &result));
        let signature = Signature { symbol, convention, result, parameters };
        self.definitions.functions.insert(id, Rc::new(signature));
        Ok(())
    }

    /// Writes a function's definition, or its declaration if it has no blocks.
    fn define(&mut self, extent: &Range<usize>) -> Result<(), Error> {
        let source = self.binary.at(extent.start);
        let [_, id, control, _] = source.exactly()?;
        // Each call to one of these helpers becomes the intrinsic again, so its body is dropped.
        if matches!(self.preamble.helper(id), Some(KnownHelper::ByteSwap | KnownHelper::MemorySet))
        {
            return Ok(());
        }
        let signature = self.definitions.functions[&id].clone();
        let mut body = Body::new(signature.parameters.len());
        let head = self.head(&mut body, id, &signature, control);
        let labels = self.name_blocks(&mut body, extent, signature.parameters.len())?;
        let symbol = Value::new(Type::opaque_pointer(), &signature.symbol);
        annotate_symbol(self.preamble, self.output, id, &symbol);
        if labels.is_empty() {
            let metadata = self.auxiliary.metadata(self.definitions, self.output, id, "").join(" ");
            _ = writeln!(self.output.functions, "declare {metadata} {head}");
            return Ok(());
        }

        let (linkage, metadata) =
            self.linkage_and_metadata(id, &signature).map_err(|fault| fault.at(source))?;
        let code = self.translate_blocks(&mut body, extent, ControlFlow::new(labels))?;
        let (label, rest) = code.split_once('\n').unwrap_or_default();
        _ = write!(
            self.output.functions,
            "define {linkage} {head}{metadata} {{\n{label}\n{}{rest}}}\n",
            body.temporaries
        );
        // Upstream's tests expect these declarations right after their first caller.
        if self.options.environment == Environment::SpirvIr {
            self.output.functions += &std::mem::take(&mut self.output.declarations);
        }
        Ok(())
    }

    /// Defines the parameters, and returns the text from the calling convention to the attributes.
    fn head(&mut self, body: &mut Body, id: Id, signature: &Signature, control: u32) -> String {
        let Signature { symbol, convention, result, .. } = signature;
        let mut parameters = Vec::new();
        for (number, Parameter { id, ty, attributes }) in signature.parameters.iter().enumerate() {
            let name = body.local_name(self.preamble.name(*id), number);
            parameters.push(format!("{ty} {attributes} {name}"));
            self.definitions.values.insert(*id, Value::new(ty.clone(), name));
        }
        // If attributes were preserved and this function has none, it was not `convergent`.
        let defaults = if self.auxiliary.has_attributes() { "nounwind" } else { ATTRIBUTES };
        let attributes = (self.auxiliary.attributes(id))
            .unwrap_or_else(|| format!("{defaults} {}", control_attributes(control)));
        format!("{convention} {result} {symbol}({}) {attributes}", list(parameters))
    }

    /// Returns the `%name` of each block. An unnamed entry block has `entry_number`.
    fn name_blocks(
        &self,
        body: &mut Body,
        extent: &Range<usize>,
        entry_number: usize,
    ) -> Result<FxHashMap<Id, String>, Error> {
        let mut labels = FxHashMap::default();
        for label in
            self.binary.instructions(extent.clone()).filter(|it| it.opcode() == Opcode::Label)
        {
            let [id] = label.exactly()?;
            let number = if labels.is_empty() { entry_number } else { first_number(extent, label) };
            labels.insert(id, body.local_name(self.preamble.name(id), number));
        }
        Ok(labels)
    }

    /// Returns the linkage of a definition, and the metadata that is attached to it.
    fn linkage_and_metadata(
        &mut self,
        id: Id,
        signature: &Signature,
    ) -> fault::Result<(&'static str, String)> {
        let Self { options, preamble, auxiliary, definitions, output, .. } = self;
        let own = kernel_metadata(options, preamble, definitions, output, id, signature)?;
        let kept = auxiliary.metadata(definitions, output, id, &own).join(" ");
        let is_kernel = preamble.kernels.contains_key(&id);
        Ok((if is_kernel { "" } else { preamble.linkage_keyword(id)? }, format!("{own} {kept}")))
    }

    /// Returns the code of a function's blocks.
    fn translate_blocks(
        &mut self,
        body: &mut Body,
        extent: &Range<usize>,
        mut flow: ControlFlow<'a>,
    ) -> Result<String, Error> {
        let mut locals = Locals::new(self.binary, extent);
        let all = self.binary.instructions(extent.clone());
        let mut rest = all.skip_while(|it| it.opcode() != Opcode::Label).peekable();
        while let Some(source) = rest.next() {
            let result = source.words.get(1).copied();
            body.begin(first_number(extent, source), result.and_then(|id| self.preamble.name(id)));
            let store = rest.peek().filter(|next| next.opcode() == Opcode::Store);
            let destination = store.and_then(|store| match *store.words {
                [pointer, value, ..] if Some(value) == result => {
                    self.definitions.values.get(&pointer).cloned()
                }
                _ => None,
            });
            let (options, preamble) = (self.options, self.preamble);
            let caller =
                Caller { options, preamble, output: self.output, body, source, destination };
            instructions::translate(source, caller, self.definitions, &mut locals, &mut flow)
                .map_err(|fault| fault.at(source))?;
        }
        flow.finish(&body.code, self.definitions)
    }
}

/// Returns the range of words that each function takes, without its `OpFunctionEnd`.
fn function_extents(binary: &Binary, extent: Range<usize>) -> Result<Vec<Range<usize>>, Error> {
    let (mut all, mut open) = (Vec::new(), None);
    for instruction in binary.instructions(extent) {
        match (instruction.opcode(), open) {
            (Opcode::Function, None) => open = Some(instruction.offset),
            (Opcode::FunctionEnd, Some(start)) => {
                all.push(start..instruction.offset);
                open = None;
            }
            (_, Some(_)) | (Opcode::Line | Opcode::NoLine | Opcode::ExtInst, _) => {}
            _ => return Err(invalid("it must be in a function").at(instruction)),
        }
    }
    match open {
        Some(start) => Err(invalid("the module ends inside it").at(binary.at(start))),
        None => Ok(all),
    }
}

/// Returns the first number that is reserved for an instruction of the function at `extent`. The
/// lowest numbers, as many as all the instructions have together, are left for parameters and
/// temporaries.
fn first_number(extent: &Range<usize>, instruction: Instruction) -> usize {
    (extent.len() + instruction.offset - extent.start) * NUMBERS_FOR_A_WORD
}

/// Returns the attributes that a Function Control mask asks for.
fn control_attributes(control: u32) -> String {
    let control = FunctionControl::from_bits_truncate(control);
    let inlining =
        [(FunctionControl::DONT_INLINE, "noinline"), (FunctionControl::INLINE, "alwaysinline")];
    let effects =
        [(FunctionControl::CONST, "memory(none)"), (FunctionControl::PURE, "memory(read)")];
    let [inlining, effects] = [inlining, effects]
        .map(|all| all.into_iter().find(|it| control.contains(it.0)).map_or("", |it| it.1));
    format!("{inlining} {effects}")
}

/// Returns the attributes of a parameter, or of a function's result, from its decorations.
fn attributes(preamble: &Preamble, id: Id, ty: &Type) -> String {
    let attribute = |number| {
        Some(match (Attribute::from_u32(number)?, ty.pointee()) {
            (Attribute::Zext, None) => "zeroext".into(),
            (Attribute::Sext, None) => "signext".into(),
            (Attribute::ByVal, Some(pointee)) => format!("byval({pointee})"),
            (Attribute::Sret, Some(pointee)) => format!("sret({pointee})"),
            (Attribute::NoAlias, Some(_)) => "noalias".into(),
            (Attribute::NoCapture, Some(_)) => "captures(none)".into(),
            (Attribute::NoWrite, Some(_)) => "readonly".into(),
            (Attribute::NoReadWrite, Some(_)) => "readnone".into(),
            _ => return None,
        })
    };
    let given = preamble
        .decorations(id, Decoration::FuncParamAttr)
        .filter_map(|mut it| attribute(it.optional()?));
    let alignment =
        preamble.decoration(id, Decoration::Alignment).filter(|_| ty.pointee().is_some());
    let extent = preamble
        .decoration(id, Decoration::MaxByteOffset)
        .filter(|&it| it > 0 && ty.pointee().is_some());
    let numbered = [
        alignment.map(|it| format!("align {it}")),
        extent.map(|it| format!("dereferenceable({it})")),
    ];
    Vec::from_iter(given.chain(numbered.into_iter().flatten())).join(" ")
}
