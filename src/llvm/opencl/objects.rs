//! Recognises *objects*, which are images, samplers, events, pipes and the like, where the IR has
//! only a pointer or an integer for one.
//!
//! Older clangs write such IR, and so does `-r` by default. The kind of each object shows in the
//! names of the functions that take or return it, and in a kernel's metadata. The result is a hint
//! for the selector, which then gives the value the target type that a newer clang would have.

use super::image_names::image_numbers;
use crate::llvm::ir::{Function, Module, Type};
use crate::llvm::select::Pointee;

type Hint<'m> = Option<Pointee<'m>>;

/// Returns the target type for an object's mangled name without `ocl_`, such as `image2d_ro`.
pub fn named<'m>(module: &'m Module, name: &str) -> Option<Type<'m>> {
    let (name, is_image, numbers) = match name {
        "sampler" => (c"spirv.Sampler", false, vec![]),
        "event" => (c"spirv.Event", false, vec![]),
        "clkevent" | "clk_event" => (c"spirv.DeviceEvent", false, vec![]),
        "queue" => (c"spirv.Queue", false, vec![]),
        "reserveid" | "reserve_id" => (c"spirv.ReserveId", false, vec![]),
        "pipestorage" => (c"spirv.PipeStorage", false, vec![]),
        "namedbarrier" => (c"spirv.NamedBarrier", false, vec![]),
        "pipe_ro" | "pipe_wo" => (c"spirv.Pipe", false, vec![(name == "pipe_wo").into()]),
        _ => (c"spirv.Image", true, image_numbers(name)?),
    };
    Some(module.object_type(name, is_image, numbers))
}

fn hint<'m>(module: &'m Module, name: &str) -> Hint<'m> {
    named(module, name).map(Pointee::Object)
}

/// Returns a hint for each parameter of a kernel, from its `kernel_arg_` metadata.
pub fn of_kernel<'m>(module: &'m Module, kernel: Function<'m>) -> Vec<Hint<'m>> {
    let strings = |name| {
        let all = kernel.metadata(name).into_iter().flatten();
        all.map(|it| str::from_utf8(it.string()).unwrap_or_default())
    };
    let described = strings(c"kernel_arg_base_type").zip(strings(c"kernel_arg_access_qual"));
    let hints =
        described.zip(strings(c"kernel_arg_type_qual")).map(|((ty, access), qualifiers)| {
            let name = if qualifiers.contains("pipe") { "pipe" } else { ty.strip_suffix("_t")? };
            let access = match access {
                "read_only" => "_ro",
                "write_only" => "_wo",
                "read_write" => "_rw",
                _ => "",
            };
            hint(module, &format!("{name}{access}"))
        });
    hints.collect()
}

/// Returns hints for the first parameters of a function on pipes or queues, whose name clang does
/// not mangle.
pub fn of_plain_function<'m>(module: &'m Module, name: &str) -> Vec<Hint<'m>> {
    if name.starts_with("__enqueue_kernel") {
        return vec![hint(module, "queue")];
    }
    let is_written = name.contains("write_pipe") || name.ends_with("_wo");
    let pipe = hint(module, if is_written { "pipe_wo" } else { "pipe_ro" })
        .filter(|_| name.contains("_pipe"));
    vec![
        pipe,
        hint(module, "reserveid").filter(|_| name.contains("commit") || name.ends_with("pipe_4")),
    ]
}

/// Returns the hint for the result of a built-in function that returns an object.
pub fn of_result<'m>(module: &'m Module, function: &str) -> Hint<'m> {
    let name = match function {
        "__translate_sampler_initializer" => "sampler",
        "get_default_queue" => "queue",
        "create_user_event" => "clkevent",
        "__spirv_CreatePipeFromPipeStorage_read" => "pipe_ro",
        "__spirv_CreatePipeFromPipeStorage_write" => "pipe_wo",
        "__spirv_NamedBarrierInitialize" => "namedbarrier",
        _ if function.starts_with("async_work_group") => "event",
        _ if function.starts_with("__") && function.contains("_reserve_") => "reserveid",
        _ => return None,
    };
    hint(module, name)
}
