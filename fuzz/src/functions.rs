//! Generates a function of memref ops, for `map-memref-spirv-storage-class` and
//! `convert-memref-to-spirv`.
//!
//! Its target is for shaders, for OpenCL kernels, or missing. Its memory spaces are either numbers,
//! which the first pass maps, or mostly storage classes.

use crate::Case;
use crate::body::Body;
use crate::dice::Dice;

const NUMBERS: &str = "default default 0 1 3 3 4 5 6 6 7 8 9 10 11 12";
const SHADER_CLASSES: &str = "StorageBuffer StorageBuffer StorageBuffer Workgroup Function Uniform
    PushConstant PhysicalStorageBuffer Private Input Image UniformConstant default 13 workgroup";
const KERNEL_CLASSES: &str = "CrossWorkgroup Workgroup Function Generic UniformConstant";

pub fn generate(dice: &mut Dice) -> Case {
    let (base, classes) = dice.pick(&[
        ("Shader", SHADER_CLASSES),
        ("Shader, Image1D", SHADER_CLASSES),
        ("Kernel, Addresses, GenericPointer", KERNEL_CLASSES),
        ("Kernel", KERNEL_CLASSES),
    ]);
    let target = if dice.one_in(16) { String::new() } else { dice.target(base) };
    let is_numbered = dice.one_in(2);
    let mut passes = Vec::new();
    if is_numbered || dice.one_in(8) {
        passes.push(dice.word(
            "map-memref-spirv-storage-class map-memref-spirv-storage-class{client-api=opencl}",
        ));
    }
    passes.push(dice.word_or_rarely(
        "convert-memref-to-spirv convert-memref-to-spirv{use-64bit-index=true}
         func.func(convert-memref-to-spirv)",
        "convert-memref-to-spirv{bool-num-bits=32} convert-memref-to-spirv{bool-num-bits=0}",
    ));

    let mut body = Body::new(dice, if is_numbered { NUMBERS } else { classes });
    body.new_memref();
    body.ops();
    for _ in 0..body.dice.below(3) {
        body.branch();
        body.ops();
    }
    let (signature, Body { text, symbols, .. }) = (body.signature(), body);
    let text = format!(
        "module attributes {{{target}}} {{\n{symbols}func.func @main({signature}) {{\n{text}return\n}}\n}}"
    );
    Case { text, passes, has_kernels: false }
}
