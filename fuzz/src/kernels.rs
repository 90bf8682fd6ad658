//! Generates a `gpu.module` of one or two kernels, for `spirvane-lower-memref` and `compile`.
//!
//! Each kernel reads an id, may have workgroup and private memory, and gets its ops from [`Body`].

use crate::Case;
use crate::body::Body;
use crate::dice::Dice;
use crate::memref::MemRef;

const SPACES: &str = "default default default default default global StorageBuffer Uniform 7
    workgroup workgroup Workgroup 3 private Function";

pub fn generate(dice: &mut Dice) -> Case {
    let target = dice.target("Shader");
    let count = if dice.one_in(8) { 2 } else { 1 };
    let kernels = String::from_iter((0..count).map(|_| kernel(dice)));
    let text = format!(
        "module attributes {{gpu.container_module, {target}}} {{\ngpu.module @kernels {{\n{kernels}}}\n}}"
    );
    Case { text, passes: vec!["spirvane-lower-memref"], has_kernels: true }
}

/// Returns the text of one kernel, after that of the globals and functions that it uses.
fn kernel(dice: &mut Dice) -> String {
    let name = dice.new_name("@kernel");
    let mut body = Body::new(dice, SPACES);
    let mut attributions = String::new();
    for space in ["workgroup", "private"] {
        if body.dice.one_in(4) {
            let mut memref = MemRef::new(body.dice, space);
            memref.make_static();
            attributions += &format!("{space}({} : {memref}) ", body.bind_memref(&memref));
        }
    }
    let id = body.dice.word("global_id thread_id block_id block_dim");
    body.define("index", format!("gpu.{id} x"));
    body.new_memref();
    body.ops();
    match body.dice.below(8) {
        0..=4 => {}
        5 | 6 => body.line("gpu.barrier"),
        _ => body.branch(),
    }
    body.ops();
    let (signature, Body { text, symbols, .. }) = (body.signature(), body);
    let abi = "spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [4, 1, 1]>";
    format!(
        "{symbols}gpu.func {name}({signature}) {attributions}kernel attributes {{{abi}}} {{\n\
         {text}gpu.return\n}}\n"
    )
}
