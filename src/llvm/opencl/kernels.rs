//! Declares each kernel as an entry point, with its execution modes.
//!
//! Most modes come from the kernel's metadata, such as `reqd_work_group_size`. `ContractionOff` has
//! to be deduced. LLVM says for each sum whether it may be fused with a product, while SPIR-V can
//! forbid that only for a whole kernel. So by default a kernel gets the mode if it, or anything
//! that it calls, has a sum that must not be fused.
//!
//! ```text
//! define spir_kernel void @k(...)             OpEntryPoint Kernel %k "k"
//!     !reqd_work_group_size !{8, 4, 1} {      OpExecutionMode %k LocalSize 8 4 1
//!   %p = fmul float %a, %b
//!   %s = fadd float %p, %c                    OpExecutionMode %k ContractionOff
//! ```

use khronos::{ExecutionMode, ExecutionModel};
use rustc_hash::{FxHashMap, FxHashSet};

use super::options::{Contraction, Options};
use crate::llvm::Result;
use crate::llvm::ir::{
    Block, Function, Instruction, Module, Operation, Type, TypeKind, Value, ValueKind,
};
use crate::llvm::select::Summary;
use crate::spirv::module::{EntryPoint, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// Emits the execution modes of each kernel, and returns the entry points.
pub fn declare<'m>(
    module: &'m Module,
    out: &mut TypedBuilder,
    functions: &[Summary<'m>],
    &Options { contraction, keeps_argument_types, .. }: &Options,
) -> Result<Vec<EntryPoint>> {
    let unfused = unfused_functions(functions);
    let mut given_modes = given_modes(module);
    let mut kernels = Vec::new();
    for (list, mode) in [
        (c"llvm.global_ctors", ExecutionMode::Initializer),
        (c"llvm.global_dtors", ExecutionMode::Finalizer),
    ] {
        for function in module
            .list(list)
            .into_iter()
            .filter_map(|it| it.element(1)?.without_casts().as_function())
        {
            // Upstream's tests pin this text.
            if !out.may_use(1) {
                return Err(unsupported!(
                    "Feature requires SPIR-V 1.1 or greater: Initializer/Finalizer Execution Mode"
                ));
            }
            if !function.is_kernel() {
                return Err(invalid!("a constructor or destructor must be a spir_kernel")
                    .in_function(function));
            }
            given_modes.entry(function).or_default().push(vec![mode as u32]);
        }
    }
    for kernel in functions.iter().filter(|it| it.function.is_kernel()) {
        let mut modes = given_modes.remove(&kernel.function).unwrap_or_default();
        modes.extend(modes_of(kernel.function));
        let has_unfused = unfused.contains(&kernel.function);
        if contraction == Contraction::Off || contraction == Contraction::On && has_unfused {
            modes.push(vec![ExecutionMode::ContractionOff as u32]);
        }
        let mut declared = FxHashSet::default();
        for mode in modes.into_iter().filter(|mode| declared.insert(key_of(mode))) {
            declare_mode(out, kernel.id, &mode)
                .map_err(|cause| cause.in_function(kernel.function))?;
        }
        let name = String::from_utf8_lossy(kernel.function.value().name()).into();
        if keeps_argument_types {
            keep_argument_types(out, kernel.function)?;
        }
        kernels.push(EntryPoint { function: kernel.id, name, model: ExecutionModel::Kernel });
    }
    Ok(kernels)
}

/// Keeps the source's names for the types of a kernel's arguments, which host code can ask for.
/// SPIR-V has no place for them, so they go in `OpString`s, as Khronos's translator writes them.
fn keep_argument_types(out: &mut TypedBuilder, kernel: Function) -> Result {
    for key in [c"kernel_arg_type", c"kernel_arg_type_qual"] {
        if let Some(names) = kernel.metadata(key) {
            let mut text = [key.to_bytes(), b".", kernel.value().name(), b"."].concat();
            names.iter().for_each(|name| text.extend([name.string(), b","].concat()));
            out.module.string(&text)?;
        }
    }
    Ok(())
}

/// Whether it is one of the five modes of `SPV_KHR_float_controls`, which have consecutive numbers.
fn is_float_control(mode: u32) -> bool {
    (ExecutionMode::DenormPreserve as u32..=ExecutionMode::RoundingModeRTZ as u32).contains(&mode)
}

/// Returns the key by which repeated modes are dropped. A kernel has each mode once, but a float
/// control once for each width of float.
fn key_of(mode: &[u32]) -> Vec<u32> {
    if is_float_control(mode[0]) { mode.into() } else { vec![mode[0]] }
}

/// Returns the functions that may reach a sum which must not be fused. A callee whose body is in
/// another module is assumed to have one.
fn unfused_functions<'m>(functions: &[Summary<'m>]) -> FxHashSet<Function<'m>> {
    let mut callers = FxHashMap::<_, Vec<_>>::default();
    for caller in functions {
        for &callee in &caller.callees {
            callers.entry(callee).or_default().push(caller.function);
        }
    }
    let forbids_fusing = |it: &&Summary| {
        it.callees.iter().any(|callee| !callee.has_body())
            || it.function.instructions().any(is_unfused)
    };
    let mut pending = Vec::from_iter(functions.iter().filter(forbids_fusing).map(|it| it.function));
    let mut unfused = FxHashSet::default();
    while let Some(function) = pending.pop() {
        if unfused.insert(function) {
            pending.extend(callers.get(&function).into_iter().flatten());
        }
    }
    unfused
}

/// Whether a term is a product, or a call to a function that returns one.
fn is_product(term: Instruction) -> bool {
    let returned = term.callee().into_iter().flat_map(Function::blocks).map(Block::terminator);
    let returned =
        returned.filter(|it| it.operation() == Operation::LLVMRet).flat_map(Instruction::operands);
    returned
        .filter_map(Value::as_instruction)
        .chain([term])
        .any(|it| it.operation() == Operation::LLVMFMul)
}

/// Whether it adds or subtracts a product that it must not be fused with. Where the source allows
/// fusing, clang emits `llvm.fmuladd` or the flag `contract`.
fn is_unfused(sum: Instruction) -> bool {
    const CONTRACT: u32 = 1 << 5;
    let mut terms = sum.operands().filter_map(|term| term.as_instruction());
    matches!(sum.operation(), Operation::LLVMFAdd | Operation::LLVMFSub)
        && sum.fast_math_flags() & CONTRACT == 0
        && terms.any(is_product)
}

/// Returns the modes that `!spirv.ExecutionMode` gives each function. Here and below, a mode is its
/// number and then its operands.
fn given_modes(module: &Module) -> FxHashMap<Function<'_>, Vec<Vec<u32>>> {
    let mut modes = FxHashMap::<_, Vec<_>>::default();
    for node in module.metadata(c"spirv.ExecutionMode") {
        if let [function, numbers @ ..] = &node[..]
            && let ValueKind::Function(function) = function.kind()
            && let Some(mode) = numbers.iter().map(|it| it.word()).collect::<Option<Vec<_>>>()
            && !mode.is_empty()
        {
            modes.entry(function).or_default().push(mode);
        }
    }
    modes
}

/// Returns the modes for a kernel's attributes in the source.
fn modes_of(kernel: Function) -> impl Iterator<Item = Vec<u32>> {
    let sizes = [
        (c"reqd_work_group_size", ExecutionMode::LocalSize, 3),
        (c"work_group_size_hint", ExecutionMode::LocalSizeHint, 3),
        (c"intel_reqd_sub_group_size", ExecutionMode::SubgroupSize, 1),
    ];
    let sizes = sizes.into_iter().filter_map(move |(name, mode, count)| {
        let given = kernel.metadata(name)?.into_iter().filter_map(|it| it.word());
        Some([mode as u32].into_iter().chain(given.chain([1; 3]).take(count)).collect())
    });
    let hint = kernel.metadata(c"vec_type_hint").and_then(|node| type_hint(node.first()?.ty()));
    sizes.chain(hint.map(|hint| vec![ExecutionMode::VecTypeHint as u32, hint]))
}

/// Encodes a type as the operand of `VecTypeHint`: the lane count in the high 16 bits, and in the
/// low ones 0 to 3 for integers or 4 to 6 for floats.
fn type_hint(ty: Type) -> Option<u32> {
    match ty.kind() {
        TypeKind::Int(bits @ (8 | 16 | 32 | 64)) => Some(bits.ilog2() - 3),
        TypeKind::Float(bits) => Some(bits.ilog2()),
        TypeKind::Vector(lane, lanes @ ..=16) => Some(lanes << 16 | type_hint(lane)?),
        _ => None,
    }
}

/// Emits one mode, and refuses one that is unknown or has the wrong number of operands.
fn declare_mode(out: &mut TypedBuilder, kernel: Id, mode: &[u32]) -> Result {
    use ExecutionMode::*;
    match (ExecutionMode::from_u32(mode[0]), mode.len() - 1) {
        (Some(LocalSize | LocalSizeHint), 3)
        | (Some(VecTypeHint | SubgroupSize | SubgroupsPerWorkgroup), 1)
        | (Some(ContractionOff | Initializer | Finalizer), 0) => {}
        // As in Khronos's translator, a float control is dropped if its extension is not permitted.
        (_, 1) if is_float_control(mode[0]) && !out.permits("SPV_KHR_float_controls") => {
            return Ok(());
        }
        (_, 1) if is_float_control(mode[0]) => {}
        _ => {
            return Err(unsupported!(
                "spirvane has no execution mode {} with these operands",
                mode[0]
            ));
        }
    }
    Ok(out.module.execution_modes.push_parts(Opcode::ExecutionMode as u16, &[&[kernel], mode])?)
}
