//! Writes what a module says about itself before any code: its addressing and memory models, and
//! its source language. They come from the target triple and from clang's named metadata.

use khronos::{AddressingModel, Capability, MemoryModel, SourceLanguage};

use crate::llvm::Result;
use crate::llvm::ir::{Module, Value};
use crate::spirv::module::{Convention, TypedBuilder};
use crate::spirv::text::OPENCL_STD;
use crate::spirv::words::{Opcode, string_words};

/// Returns the width of a pointer, as the module's target triple gives it.
pub fn pointer_bits(module: &Module) -> Result<u32> {
    match module.triple().split('-').next().unwrap_or_default() {
        "spir" => Ok(32),
        // With no triple, pointers have 64 bits.
        "spir64" | "" => Ok(64),
        other if other.starts_with("spirv32") => Ok(32),
        other if other.starts_with("spirv64") => Ok(64),
        // Upstream's tests pin this text.
        _ => Err(invalid!(
            "InvalidTargetTriple: Expects spir-unknown-unknown or spir64-unknown-unknown. Actual target triple is {}",
            module.triple()
        )),
    }
}

/// Writes the header, with the capabilities and the instruction set that every such module has.
pub fn write(module: &Module, out: &mut TypedBuilder) -> Result {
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
    describe_source(module, out)
}

/// Writes `OpSource` and `OpSourceExtension`. The version is `(major * 100 + minor) * 1000`, so
/// OpenCL C 2.0 is 200000.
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
    // Where the module names no language, llc and llvm-spirv have different defaults.
    let unknown = if out.convention == Convention::Kernel {
        [SourceLanguage::OpenCL_CPP as u32, 100_000]
    } else {
        [0, 0]
    };
    let source = of_opencl.or_else(|| numbers(c"spirv.Source")).unwrap_or(unknown);
    Ok(out.module.sources.push(Opcode::Source, &source)?)
}
