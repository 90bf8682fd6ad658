//! The OpenCL flavour: a module's header, its kernels, and OpenCL C's built-in functions.

mod auxiliary;
mod built_in;
mod extensions;
mod groups;
mod images;
mod kernels;
mod library;
mod mangling;
mod objects;
mod prepare;
mod queues;
mod signature;
mod spirv_calls;
mod synchronization;
mod work_items;

use khronos::{AddressingModel, BuiltIn, Capability, MemoryModel, SourceLanguage, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::built_in::name_of;
use self::built_in::{BuiltInFunction, Call};
pub use self::extensions::{BIT_OPS, CLOCKS, FLOATS_OF_8_BITS, NARROW_CONVERSION};
pub use self::groups::{EXTENTS, NON_UNIFORM, SIMPLE, UNIFORM};
pub use self::images::{FIRST_CHANNEL_ORDER, FIRST_CHANNEL_TYPE, image_name};
pub use self::library::CORE;
pub use self::prepare::prepare;
pub use self::queues::{BLOCK_QUERIES, DIRECT, ENQUEUES, IN_GROUPS};
pub use self::spirv_calls::{is_callable, takes_id};
pub use self::synchronization::{ATOMICS, FENCES, FLOAT_ATOMICS, ORDERS, SCOPES};
pub use self::work_items::FUNCTIONS as WORK_ITEM_FUNCTIONS;
use super::Result;
use super::ir::{Function, Global, Instruction, Module, Shape, Value};
use super::select::{self, Flavour, Hints, Pointee};
use crate::spirv::module::{Dialect, Extensions, Kind, Typed, TypedBuilder};
use crate::spirv::text::{OPENCL_STD, opcode_named};
use crate::spirv::words::{Id, Opcode, string_words};

/// By their numbers. 5 and 6 are SYCL's device and host memory.
const ADDRESS_SPACES: [StorageClass; 8] = {
    use StorageClass::*;
    [
        Function,
        CrossWorkgroup,
        UniformConstant,
        Workgroup,
        Generic,
        CrossWorkgroup,
        CrossWorkgroup,
        Input,
    ]
};

pub fn address_space(class: StorageClass) -> Option<u32> {
    ADDRESS_SPACES.iter().position(|&other| other == class).map(|space| space as u32)
}

/// Whether a device may fuse a multiplication and an addition.
#[derive(Clone, Copy, Default, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Contraction {
    /// Only in a kernel that has none that LLVM has left apart.
    #[default]
    On,
    /// Never.
    Off,
    /// Always.
    Fast,
}

/// How to translate.
#[derive(Default)]
pub struct Options {
    /// SPIR-V 1.x, by its minor number.
    pub max_version: u8,
    /// `--spirv-fp-contract`.
    pub contraction: Contraction,
    /// `--spirv-ext`.
    pub extensions: Extensions,
    /// Whether `llvm.fmuladd` is a product and a sum, rather than `mad`.
    pub splits_multiply_add: bool,
    /// `--spirv-mem2reg`.
    pub promotes_variables: bool,
    /// Whether the source's names for the types of kernels' arguments are kept.
    pub keeps_argument_types: bool,
    /// Whether attributes and metadata are kept in `NonSemantic.AuxData`.
    pub keeps_auxiliary_data: bool,
    /// Whether the binary is only to be read back, as for `-s`.
    pub is_read_back: bool,
    /// How the names start of the intrinsics that are imported if they have no translation.
    pub imported_intrinsics: Vec<String>,
}

struct OpenCl<'m> {
    module: &'m Module,
    options: &'m Options,
    built_ins: FxHashMap<Function<'m>, BuiltInFunction>,
    inputs: FxHashMap<BuiltIn, Typed>,
}

/// How wide the module's pointers are.
pub fn pointer_bits(module: &Module) -> Result<u32> {
    match module.triple().split('-').next().unwrap_or_default() {
        "spir" => Ok(32),
        // With no triple, pointers have 64 bits.
        "spir64" | "" => Ok(64),
        other if other.starts_with("spirv32") => Ok(32),
        other if other.starts_with("spirv64") => Ok(64),
        // Upstream's tests pin this text.
        _ => Err(untyped!(
            "InvalidTargetTriple: Expects spir-unknown-unknown or spir64-unknown-unknown. Actual target triple is {}",
            module.triple()
        )),
    }
}

pub fn translate(module: &Module, mut emitter: TypedBuilder, options: &Options) -> Result<Vec<u8>> {
    let out = &mut emitter;
    out.has_untyped_pointers =
        out.dialect == Dialect::Translator && out.permits("SPV_KHR_untyped_pointers");
    let addressing = if out.pointer_bits == 32 {
        AddressingModel::Physical32
    } else {
        AddressingModel::Physical64
    };
    out.module.import(OPENCL_STD)?;
    out.need(Capability::Addresses);
    out.need(Capability::Kernel);
    let memory = module.metadata(c"spirv.MemoryModel").concat().get(1).and_then(|it| it.word());
    let models = [addressing as u32, memory.unwrap_or(MemoryModel::OpenCL as u32)];
    out.module.memory_model.push(Opcode::MemoryModel, &models)?;
    describe_source(module, out)?;

    let mut flavour =
        OpenCl { module, options, built_ins: FxHashMap::default(), inputs: FxHashMap::default() };
    let (functions, origins) = select::translate(module, out, &mut flavour)?;
    if !functions.iter().any(|summary| summary.function.is_kernel()) {
        out.need(Capability::Linkage);
    }
    let entry_points = kernels::declare(module, out, &functions, options)?;
    functions.into_iter().for_each(|summary| out.module.functions.0.extend(summary.code.0));
    if options.keeps_auxiliary_data {
        auxiliary::permit(out);
        auxiliary::keep(module, out, &origins.symbols)?;
    }
    put_in_upstreams_order(out);
    drop_repeated_decorations(out);
    origins.finish(emitter, &entry_points)
}

fn describe_source(module: &Module, out: &mut TypedBuilder) -> Result {
    for name in module.metadata(c"opencl.used.extensions").concat().into_iter().map(Value::string) {
        if name == b"cl_khr_fp16" {
            out.need(Capability::Float16);
        }
        out.module.sources.push(Opcode::SourceExtension, &string_words(name)?)?;
    }
    let numbers = |name| {
        let first = module.metadata(name).into_iter().next()?;
        Some([first.first()?.word()?, first.get(1)?.word()?])
    };
    let languages = [
        (c"opencl.cxx.version", SourceLanguage::CPP_for_OpenCL),
        (c"opencl.ocl.version", SourceLanguage::OpenCL_C),
    ];
    let of_opencl = languages.into_iter().find_map(|(name, language)| {
        let [major, minor] = numbers(name)?;
        Some([language as u32, major.checked_mul(100)?.checked_add(minor)?.checked_mul(1000)?])
    });
    let unknown = if out.dialect == Dialect::Kernel {
        [SourceLanguage::OpenCL_CPP as u32, 100_000]
    } else {
        [0, 0]
    };
    let source = of_opencl.or_else(|| numbers(c"spirv.Source")).unwrap_or(unknown);
    Ok(out.module.sources.push(Opcode::Source, &source)?)
}

/// Upstream's tests, and its users', expect names by id, and integers before other types and constants.
fn put_in_upstreams_order(out: &mut TypedBuilder) {
    out.module.names.sort_by_key(|words| words[1]);
    let mut globals = std::mem::take(&mut out.module.globals);
    globals.sort_by_key(|words| match Opcode::from_u32(words[0] & 0xffff) {
        Some(Opcode::TypeInt) => 0,
        Some(Opcode::Constant | Opcode::SpecConstant)
            if matches!(out.kind(words[1]), Kind::Int(_)) =>
        {
            1
        }
        Some(opcode) if opcode.is_type() => 2,
        _ => 3,
    });
    out.module.globals = globals;
}

/// Metadata may give a decoration that an attribute has given already.
fn drop_repeated_decorations(out: &mut TypedBuilder) {
    let (all, mut seen) = (std::mem::take(&mut out.module.annotations), FxHashSet::default());
    out.module
        .annotations
        .0
        .extend(all.instructions().filter(|&words| seen.insert(words)).flatten());
}

impl<'m> Flavour<'m> for OpenCl<'m> {
    fn storage_class(&self, address_space: u32) -> Result<StorageClass> {
        let entry = ADDRESS_SPACES.get(address_space as usize).copied();
        entry.ok_or_else(|| untyped!("OpenCL has no address space {address_space}"))
    }

    fn target_type(
        &mut self,
        out: &mut TypedBuilder,
        name: &str,
        types: &[Id],
        numbers: &[u32],
    ) -> Result<Id> {
        use Opcode::*;
        let opcode =
            name.strip_prefix("spirv.").and_then(|name| opcode_named(&format!("Type{name}")));
        match (opcode, types, numbers) {
            (Some(opcode @ (TypeImage | TypeSampledImage)), &[texel], &[_, _, _, _, _, _, _]) => {
                let image = images::declare_type(out, texel, numbers)?;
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
            _ if name.contains("INTEL") => Err(untyped!(
                "the type {name} is of a vendor's extension, and spirvane has only Khronos's"
            )),
            _ => Err(untyped!(
                "spirvane has no SPIR-V for the type target({name:?}) with these parameters"
            )),
        }
    }

    fn hints(&mut self, function: Function<'m>) -> Hints<'m> {
        let Some(built_in) = BuiltInFunction::of(self.module, function) else {
            return Hints {
                parameters: objects::of_kernel(self.module, function),
                ..Hints::default()
            };
        };
        let mut parameters =
            Vec::from_iter(built_in.parameters.iter().map(|it| it.hint(self.module)));
        // SPIR-V compares and exchanges only integers.
        if built_in.name.starts_with("atomic_compare_exchange") {
            for hint in parameters.iter_mut().flatten() {
                if let Pointee::Plain(ty) = hint
                    && let Shape::Float(bits) = ty.shape()
                {
                    *ty = self.module.integer_type(bits);
                }
            }
        }
        // A result that is returned through a pointer is in no name.
        if let Some(result) = function.parameter_attributes(0).ty("sret") {
            parameters.drain(..usize::from(parameters.len() == function.parameters().count()));
            parameters.insert(0, Some(Pointee::Plain(result)));
        }
        if parameters.is_empty() {
            parameters = objects::of_plain_function(self.module, &built_in.name);
        }
        for number in 0..function.parameters().count() {
            if let Some(content) = function.parameter_attributes(number).ty("byval") {
                parameters.resize(parameters.len().max(number + 1), None);
                parameters[number] = Some(Pointee::Plain(content));
            }
        }
        let result = objects::of_result(self.module, &built_in.name);
        let defers_constants = synchronization::defers_constants(&built_in.name);
        self.built_ins.insert(function, built_in);
        Hints { is_built_in: true, defers_constants, parameters, result }
    }

    fn call_built_in(
        &mut self,
        out: &mut TypedBuilder,
        call: Instruction<'m>,
        arguments: Vec<Typed>,
        deferred: Vec<(Id, u64)>,
        result: Id,
    ) -> Result<Option<Typed>> {
        let callee = call.callee().expect("it calls a built-in function");
        let function = &self.built_ins[&callee];
        extensions::check_narrow_floats(out, callee, &function.name)?;
        let space = call.arguments().next().and_then(|it| it.without_casts().ty().address_space());
        let first_class = space.and_then(|it| self.storage_class(it).ok());
        let inputs = &mut self.inputs;
        Call { out, inputs, function, arguments, deferred, result, first_class }.lower()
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
        library::call(out, name, ty, &crate::spirv::module::ids(operands))
    }

    fn imports_intrinsic(&self, name: &str) -> bool {
        self.options.imported_intrinsics.iter().any(|start| name.starts_with(start))
    }

    fn has_private_globals(&self) -> bool {
        self.options.is_read_back
    }

    fn is_input(&self, global: Global<'m>) -> bool {
        work_items::input_named(global.value().name()).is_some()
    }

    fn input(&mut self, out: &mut TypedBuilder, global: Global<'m>, ty: Id) -> Result<Typed> {
        let input = work_items::input_named(global.value().name()).expect("it is an input");
        work_items::variable(out, &mut self.inputs, input, ty)
    }
}
