//! Puts the passes into MLIR's registry, and stands between them and C++.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;
use std::{ptr, slice};

use mlir_sys::{MlirOperation, MlirStringCallback, MlirStringRef, mlirOperationGetContext};

use super::shim;
use crate::mlir::text::{borrow, bytes};
use crate::mlir::{Context, Op, TypeHooks};
use crate::passes::vulkan::{self, FinishModule, IsolateKernels};
use crate::passes::{
    CompositeLayout, DecorateLayout, LowerMemRef, MapStorageClass, MemRefToSpirv, OptionKind,
    Options, Pass,
};

pub(super) const TYPE_HOOKS: TypeHooks = TypeHooks {
    part: shim::spirvaneTypePart,
    with_parts: shim::spirvaneTypeWithParts,
    is_container: shim::spirvaneTypeIsContainer,
};

/// Registers spirvane's passes with MLIR, in place of upstream's of the same names.
///
/// Call it after registering upstream's passes, if you do, and before any
/// thread parses a pipeline.
pub fn register_passes() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        register::<MapStorageClass>();
        register::<MemRefToSpirv>();
        register::<CompositeLayout>();
        register::<DecorateLayout>();
        register::<LowerMemRef>();
        register::<IsolateKernels>();
        register::<FinishModule>();
        // SAFETY: the shim copies the three strings.
        unsafe {
            shim::spirvaneRegisterPipeline(
                borrow(vulkan::PIPELINE_NAME),
                borrow(vulkan::PIPELINE_SUMMARY),
                borrow(vulkan::PIPELINE),
            )
        }
    });
}

pub(super) extern "C" fn register_from_c() {
    register_passes();
}

fn register<P: Pass>() {
    let declared = P::Options::PASS;
    let options = declared.options.iter().map(|option| shim::SpirvaneOption {
        argument: borrow(option.argument),
        help: borrow(option.help),
        defaultValue: borrow(option.default),
        kind: match option.kind {
            OptionKind::Bool => shim::SpirvaneOptionBool,
            OptionKind::Int => shim::SpirvaneOptionInt,
            OptionKind::Text => shim::SpirvaneOptionText,
        },
    });
    let pass = Box::new(shim::SpirvanePass {
        name: borrow(declared.name),
        argument: borrow(declared.argument),
        summary: borrow(declared.summary),
        anchor: borrow(declared.anchor.unwrap_or_default()),
        options: Vec::from_iter(options).leak().as_ptr(),
        optionCount: declared.options.len(),
        create: Some(create::<P>),
        run: Some(run::<P>),
        destroy: Some(destroy::<P>),
    });
    // SAFETY: the description is leaked and its strings are static, as the shim requires.
    unsafe { shim::spirvaneRegisterPass(Box::leak(pass)) }
}

/// A pass in a pipeline. MLIR clones one for each thread, and runs it in one context only.
struct Instance<P> {
    pass: P,
    context: Option<Context<'static>>,
}

unsafe extern "C" fn create<P: Pass>(
    values: *const MlirStringRef,
    report: MlirStringCallback,
    report_data: *mut c_void,
) -> *mut c_void {
    let values: Vec<_> = match P::Options::PASS.options.len() {
        0 => Vec::new(),
        // SAFETY: the shim gives one string for each option, alive for this call.
        count => unsafe {
            let values = slice::from_raw_parts(values, count).iter();
            values.map(|&value| String::from_utf8_lossy(bytes(value))).collect()
        },
    };
    let created = contain(|| {
        let options = P::Options::parse(&mut values.iter().map(AsRef::as_ref));
        P::new(options.ok_or("an option has a value of the wrong type")?)
    });
    match created.and_then(|pass| pass) {
        Ok(pass) => Box::into_raw(Box::new(Instance { pass, context: None })).cast(),
        Err(message) => {
            if let Some(report) = report {
                // SAFETY: the callback comes with its data, and copies the message.
                unsafe { report(borrow(&message), report_data) };
            }
            ptr::null_mut()
        }
    }
}

unsafe extern "C" fn run<P: Pass>(instance: *mut c_void, op: MlirOperation) -> bool {
    // SAFETY: the instance is from `create`, and the pass manager gives it and
    // the op to this thread alone.
    let (Instance { pass, context }, root) =
        unsafe { (&mut *instance.cast::<Instance<P>>(), Op::from_raw(op)) };
    let context = context.get_or_insert_with(|| {
        // SAFETY: a pass manager's context outlives its runs, and the shim has
        // declared the spirv dialect as a dependency.
        unsafe { Context::from_raw(mlirOperationGetContext(op), TYPE_HOOKS) }
    });
    contain(|| pass.run(context, root)).unwrap_or_else(|message| Err(root.fail(message))).is_ok()
}

unsafe extern "C" fn destroy<P: Pass>(instance: *mut c_void) {
    // SAFETY: the instance is from `create`, and the shim destroys it once.
    drop(unsafe { Box::from_raw(instance.cast::<Instance<P>>()) });
}

/// Turns a panic, which must not unwind into C++, into a message.
pub(super) fn contain<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        format!("internal error in spirvane: {}", text.unwrap_or("a panic"))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_a_message() {
        let outcome = super::contain(|| panic!("broken {}", 1 + 1));
        assert_eq!(outcome, Err::<(), _>("internal error in spirvane: broken 2".into()));
    }
}
