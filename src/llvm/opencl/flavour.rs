//! Answers the selector's questions for OpenCL.
//!
//! The selector knows nothing of storage classes, opaque types or built-in functions, and asks its
//! [`Flavour`]. This one hands each question to the file that has the answer.

use khronos::{BuiltIn, StorageClass};
use rustc_hash::FxHashMap;

use super::call::{BuiltInFunction, Call};
use super::options::Options;
use super::{address_spaces, built_in, extensions, images, library, objects, work_items};
use crate::llvm::Result;
use crate::llvm::ir::{Function, Global, Instruction, Module};
use crate::llvm::select::{DeferredConstant, Flavour, Helpers, Hints};
use crate::spirv::module::{Kind, Typed, TypedBuilder, ids};
use crate::spirv::text::opcode_named;
use crate::spirv::words::{Id, Opcode};

/// The OpenCL environment, with what it has learnt about one module.
pub struct OpenCl<'m> {
    module: &'m Module,
    options: &'m Options,
    /// The declarations that have been recognised as built-in functions.
    built_ins: FxHashMap<Function<'m>, BuiltInFunction>,
    /// The built-in variables that have been declared.
    variables: FxHashMap<BuiltIn, Typed>,
}

impl<'m> OpenCl<'m> {
    pub fn new(module: &'m Module, options: &'m Options) -> Self {
        Self { module, options, built_ins: FxHashMap::default(), variables: FxHashMap::default() }
    }
}

impl<'m> Flavour<'m> for OpenCl<'m> {
    fn storage_class(&self, address_space: u32) -> Result<StorageClass> {
        address_spaces::storage_class(address_space)
    }

    fn target_type(
        &mut self,
        out: &mut TypedBuilder,
        name: &str,
        types: &[Id],
        numbers: &[u32],
    ) -> Result<Id> {
        use Opcode::*;
        // `target("spirv.Image", ...)` has the operands of `OpTypeImage`, and so for the others.
        let opcode =
            name.strip_prefix("spirv.").and_then(|name| opcode_named(&format!("Type{name}")));
        match (opcode, types, numbers) {
            (Some(opcode @ (TypeImage | TypeSampledImage)), &[texel], &[_, _, _, _, _, _, _]) => {
                let image = out.ty(Kind::Other(TypeImage, [&[texel], numbers].concat().into()))?;
                if opcode == TypeImage {
                    Ok(image)
                } else {
                    out.ty(Kind::Other(opcode, [image].into()))
                }
            }
            (Some(opcode @ TypeCooperativeMatrixKHR), &[lane], [_, _, _, _]) => {
                let numbers = numbers.iter().map(|&it| Ok(out.word(it)?.id));
                let operands = [Ok(lane)].into_iter().chain(numbers).collect::<Result<_>>()?;
                out.ty(Kind::Other(opcode, operands))
            }
            (Some(opcode @ TypePipe), [], [_])
            | (
                Some(
                    opcode @ (TypeSampler | TypeEvent | TypeDeviceEvent | TypeQueue | TypeReserveId
                    | TypePipeStorage | TypeNamedBarrier),
                ),
                [],
                [],
            ) => out.ty(Kind::Other(opcode, numbers.into())),
            _ if name.contains("INTEL") => Err(unsupported!(
                "the type {name} is of a vendor's extension, and spirvane has only Khronos's"
            )),
            _ => Err(unsupported!(
                "spirvane has no SPIR-V for the type target({name:?}) with these parameters"
            )),
        }
    }

    fn hints(&mut self, function: Function<'m>) -> Hints<'m> {
        let Some(built_in) = built_in::recognize(self.module, function) else {
            return Hints {
                parameters: objects::of_kernel(self.module, function),
                ..Hints::default()
            };
        };
        let hints = built_in::hints(self.module, function, &built_in);
        self.built_ins.insert(function, built_in);
        hints
    }

    fn call_built_in(
        &mut self,
        out: &mut TypedBuilder,
        helpers: &mut Helpers,
        call: Instruction<'m>,
        arguments: Vec<Typed>,
        deferred: Vec<DeferredConstant>,
        result: Id,
    ) -> Result<Option<Typed>> {
        let callee = call.callee().expect("it calls a built-in function");
        let function = &self.built_ins[&callee];
        extensions::check_narrow_floats(out, callee, &function.name)?;
        let space = call.arguments().next().and_then(|it| it.without_casts().ty().address_space());
        let pointer_storage = space.and_then(|it| self.storage_class(it).ok());
        let variables = &mut self.variables;
        Call { out, helpers, variables, function, arguments, deferred, result, pointer_storage }
            .lower()
    }

    fn object_from_number(&self, out: &mut TypedBuilder, bits: u64) -> Result<Typed> {
        images::constant_sampler(out, bits as u32)
    }

    fn math(
        &mut self,
        out: &mut TypedBuilder,
        name: &str,
        ty: Id,
        operands: &[Typed],
    ) -> Result<Typed> {
        if let ("mad", true, &[a, b, c]) = (name, self.options.splits_multiply_add, operands) {
            return out.binary(Opcode::FMul, a, b).and_then(|it| out.binary(Opcode::FAdd, it, c));
        }
        library::extended_instruction(out, name, ty, &ids(operands))
    }

    fn imports_intrinsic(&self, name: &str) -> bool {
        self.options.imported_intrinsics.iter().any(|start| name.starts_with(start))
    }

    fn keeps_declarations(&self) -> bool {
        self.options.keeps_auxiliary_data
    }

    fn has_private_globals(&self) -> bool {
        self.options.is_read_back
    }

    fn is_input(&self, global: Global<'m>) -> bool {
        work_items::input_named(global.value().name()).is_some()
    }

    fn input(&mut self, out: &mut TypedBuilder, global: Global<'m>, ty: Id) -> Result<Typed> {
        let input = work_items::input_named(global.value().name()).expect("it is an input");
        work_items::variable(out, &mut self.variables, input, ty)
    }
}
