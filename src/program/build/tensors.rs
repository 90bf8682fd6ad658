//! Lowers a module from tensors to memrefs, with upstream's passes.
//!
//! The module's own transform script runs first, so that it can schedule the ops. Then elementwise
//! ops are fused, and one-shot bufferization gives each tensor a buffer. The rest of this file
//! prepares the cases that those passes refuse, or lower to something that a caller would not
//! expect. The pipeline is described for users in docs/programs.md.

use super::cursor::Cursor;
use super::host::{Result, body_of, host_ops, run_passes};
use crate::mlir::{Context, Op, Place, Printed, TypeLike, ops};

/// The passes that fuse and bufferize. Named ops are not generalised first, because fusion would
/// then repeat a producer for each step of a reduction.
const PIPELINE: &str = "canonicalize,convert-elementwise-to-linalg,linalg-fuse-elementwise-ops,canonicalize,cse,\
    eliminate-empty-tensors,\
    one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map allow-return-allocs-from-loops},\
    canonicalize,cse";

/// The dialects whose ops upstream can bufferize.
const DIALECTS: &str =
    "arith bufferization cf complex func gpu linalg math ml_program scf tensor ub vector";

/// The ops of [`DIALECTS`] that upstream cannot bufferize.
const WITHOUT_BUFFERS: [&str; 3] =
    [ops::tensor::BITCAST, ops::tensor::GATHER, ops::tensor::SCATTER];

/// The ops that cannot be lowered to loops, each with the step of a transform script that rewrites
/// it as ops that can.
const COMPOUND_OPS: [(&str, &str); 3] = [
    (
        ops::other::LINALG_SOFTMAX,
        "%new = transform.structured.decompose_interface %op : (!transform.op<\"linalg.softmax\">) -> !transform.any_op",
    ),
    (
        ops::linalg::PACK,
        "%new:3 = transform.structured.lower_pack %op : (!transform.op<\"linalg.pack\">) -> (!transform.op<\"tensor.pad\">, !transform.op<\"tensor.expand_shape\">, !transform.op<\"linalg.transpose\">)",
    ),
    (
        ops::linalg::UNPACK,
        "%new:4 = transform.structured.lower_unpack %op : (!transform.op<\"linalg.unpack\">) -> (!transform.op<\"tensor.empty\">, !transform.op<\"linalg.transpose\">, !transform.op<\"tensor.collapse_shape\">, !transform.op<\"tensor.extract_slice\">)",
    ),
];

/// Runs the sequence `@__transform_main` if the module has it, and erases every script.
pub fn run_script<'c>(context: &Context<'c>, root: Op<'c>) -> Result {
    let is_script = |op: &Op| op.dialect() == "transform";
    let scripts =
        || Vec::from_iter(root.walk_into(|op| op.name() == ops::builtin::MODULE).filter(is_script));
    if scripts().iter().any(|op| op.symbol_name().is_some_and(|name| name == "__transform_main")) {
        run_passes(context, root, "transform-interpreter")?;
    } else if let Some(script) = scripts().first() {
        return Err(script.fail(invalid!(
            "a transform script must start at a transform.named_sequence @__transform_main"
        )));
    }
    context.builder.erase_all(&scripts());
    Ok(())
}

/// Replaces the tensors in host code with memrefs. `entries` are the functions that can be called
/// from outside, and their handles are stale afterwards.
pub fn bufferize<'c>(context: &Context<'c>, root: Op<'c>, entries: Vec<Op<'c>>) -> Result {
    let mut is_needed = host_ops(root).into_iter().any(has_tensors);
    for function in entries {
        // A tensor is a value, so the caller's array must stay as it is.
        for (number, _) in function.signature().0.iter().enumerate().filter(|it| it.1.is_tensor()) {
            let is_writable = context.parse_attribute("false").expect("MLIR has the attribute");
            context.set_argument_attribute(function, number, "bufferization.writable", is_writable);
            is_needed = true;
        }
    }
    if !is_needed {
        return Ok(());
    }
    decompose_compound_ops(context, root)?;
    let has_tm_tensor = host_ops(root).iter().any(|op| op.dialect() == "tm_tensor");
    if has_tm_tensor && context.has_op(ops::other::TM_TENSOR_YIELD) {
        bufferize_tm_tensor(context, root)?;
    }
    // Upstream's message for such an op does not say which it is.
    let is_foreign = |op: &Op<'c>| {
        has_tensors(*op)
            && (WITHOUT_BUFFERS.contains(&op.name())
                || !DIALECTS.split(' ').any(|it| it == op.dialect()))
    };
    if let Some(op) = host_ops(root).into_iter().find(is_foreign) {
        return Err(
            op.fail(unsupported!("cannot bufferize '{}'; lower it to linalg first", op.name()))
        );
    }
    copy_loaded_globals(context, root)?;
    run_passes(context, root, PIPELINE)?;
    if has_tm_tensor { run_passes(context, root, "func.func(tm-tensor-to-loops)") } else { Ok(()) }
}

fn has_tensors(op: Op) -> bool {
    op.value_types().any(|ty| ty.is_tensor())
}

/// Rewrites each of the [`COMPOUND_OPS`] that the module has, by adding a script and running that.
fn decompose_compound_ops<'c>(context: &Context<'c>, root: Op<'c>) -> Result {
    let ops = host_ops(root);
    let present = Vec::from_iter(
        COMPOUND_OPS.iter().filter(|it| ops.iter().any(|&op| op.name() == it.0 && has_tensors(op))),
    );
    for (name, step) in present {
        let script = context.parse_module(&format!(
            "module attributes {{transform.with_named_sequence}} {{
               transform.named_sequence @__transform_main(%root: !transform.any_op {{transform.readonly}}) {{
                 %op = transform.structured.match ops{{[\"{name}\"]}} in %root : (!transform.any_op) -> !transform.op<\"{name}\">
                 {step}
                 transform.yield
               }}
             }}"
        ));
        let script = script.ok_or_else(|| {
            root.fail(unsupported!("this MLIR cannot decompose {name}; do that first"))
        })?;
        script.insert(Place::EndOf(body_of(root)));
        run_script(context, root)?;
    }
    Ok(())
}

/// Copies each tensor that is loaded from a global. Upstream would give it the global's own buffer,
/// which a later store would change.
fn copy_loaded_globals<'c>(context: &Context<'c>, root: Op<'c>) -> Result {
    let is_load =
        |op: &Op| op.name() == ops::ml_program::GLOBAL_LOAD && op.result().ty().is_tensor();
    for load in host_ops(root).into_iter().filter(is_load) {
        let (loaded, uses) = (load.result(), load.result().uses());
        let text = format!("%r = bufferization.alloc_tensor() copy(%a0) : {}", loaded.ty().text());
        let after = Cursor::before(context, load.next().expect("a terminator follows"));
        let copy = after.parse(&text, &[loaded])?.result();
        uses.into_iter().for_each(|(user, number)| user.set_operand(number, copy));
    }
    Ok(())
}

/// Bufferizes the dialect in which torch-mlir keeps scans, scatters and sorts. Only torch-mlir's
/// own bindings have the pass.
fn bufferize_tm_tensor<'c>(context: &Context<'c>, root: Op<'c>) -> Result {
    run_passes(context, root, "func.func(tm-tensor-bufferize)")?;
    // That pass gives each result a new buffer, but does not mark it `restrict`, which one-shot
    // bufferization requires.
    let results =
        host_ops(root).into_iter().filter(|op| op.name() == ops::bufferization::TO_TENSOR);
    results.for_each(|op| op.set_attribute("restrict", context.unit()));
    Ok(())
}
