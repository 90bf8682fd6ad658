//! The C interface through which the Python package runs programs, with ctypes. The library that
//! exports it has no MLIR in it.
//!
//! Every function answers in the same way, so that Python needs only one wrapper. It leaves a reply
//! in a buffer of this thread, which `spirvane_reply` points at until the next call, and returns
//! that reply's length. After an error the reply is its text, and the result is `-1 - length`. The
//! reply for a new object is its address, and Python frees it with `spirvane_free`.
//!
//! # Safety
//! For all of these functions, an object must be of the right kind and not yet freed, a text must
//! be null or a C string, and a pointer must lead to as many items as its length says.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::json;

use super::array::Array;
use super::device::Device;
use super::error::{ErrorKind, Result};
use super::program::Program;

thread_local! {
    static REPLY: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Runs `work`, stores its reply, and returns the length. A panic becomes an error, because it must
/// not unwind into Python.
fn answer<T: Into<Vec<u8>>>(work: impl FnOnce() -> Result<T>) -> isize {
    let outcome = catch_unwind(AssertUnwindSafe(work));
    let outcome =
        outcome.unwrap_or_else(|_| Err(ErrorKind::Internal.because("internal error in spirvane")));
    let has_failed = outcome.is_err();
    let bytes = outcome.map_or_else(|error| error.to_string().into_bytes(), T::into);
    let length = bytes.len() as isize;
    REPLY.set(bytes);
    if has_failed { -1 - length } else { length }
}

/// Gives an object to Python to own, and returns its address as a reply.
fn address<T>(object: T) -> [u8; size_of::<usize>()] {
    Box::into_raw(Box::new(object)).expose_provenance().to_ne_bytes()
}

/// Borrows an array that Python has passed. An empty one may have a null pointer.
///
/// # Safety
/// See the top of the file.
unsafe fn items<'a, T>(first: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller upholds the rules at the top of the file.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } }
}

/// Borrows a C string, unless it is null or is not UTF-8.
///
/// # Safety
/// See the top of the file.
unsafe fn text<'a>(first: *const c_char) -> Option<&'a str> {
    // SAFETY: the caller upholds the rules at the top of the file.
    (!first.is_null()).then(|| unsafe { CStr::from_ptr(first) }.to_str().ok())?
}

/// Returns the start of this thread's last reply.
#[unsafe(no_mangle)]
extern "C" fn spirvane_reply() -> *const u8 {
    REPLY.with_borrow(|reply| reply.as_ptr())
}

/// Frees one object, by taking ownership of it. The other two arguments are null.
#[unsafe(no_mangle)]
extern "C" fn spirvane_free(
    _: Option<Box<Device>>,
    _: Option<Box<Program>>,
    _: Option<Box<Array>>,
) -> isize {
    0
}

/// Replies with the list of devices, as JSON.
#[unsafe(no_mangle)]
extern "C" fn spirvane_devices() -> isize {
    answer(|| Ok(json!(Device::list()?).to_string()))
}

/// Sends what programs print to a callback, so that it reaches Python's own `sys.stdout`.
struct Printer(extern "C" fn(*const u8, usize));

impl std::io::Write for Printer {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0(bytes.as_ptr(), bytes.len());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Opens a device, and replies with it.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvane_open(
    choice: *const c_char,
    print: extern "C" fn(*const u8, usize),
) -> isize {
    // SAFETY: see the top of the file.
    let choice = unsafe { text(choice) };
    answer(|| Device::open(choice).inspect(|it| it.set_output(Printer(print))).map(address))
}

/// Replies with a device's name and its Vulkan profile, as JSON.
#[unsafe(no_mangle)]
extern "C" fn spirvane_describe_device(device: &Device) -> isize {
    answer(|| Ok(json!([device.info().name, device.profile()]).to_string()))
}

/// Waits for all that has been launched on a device.
#[unsafe(no_mangle)]
extern "C" fn spirvane_finish(device: &Device) -> isize {
    answer(|| device.finish().map(|()| []))
}

/// Loads a program, and replies with it. `data` is a SPIR-V binary that `reflection` describes, or
/// a serialized program if `reflection` is null.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvane_load(
    device: &Device,
    data: *const u8,
    length: usize,
    reflection: *const c_char,
) -> isize {
    // SAFETY: see the top of the file. Python's callers are responsible for their kernels'
    // accesses, as they are for any native code.
    answer(|| unsafe {
        match text(reflection) {
            Some(reflection) => Program::from_binary(device, items(data, length), reflection),
            None => Program::from_built(device, items(data, length).into()),
        }
        .map(address)
    })
}

/// Replies with a program's functions, and its kernels with their workgroup sizes, as JSON.
#[unsafe(no_mangle)]
extern "C" fn spirvane_describe_program(program: &Program) -> isize {
    let kernels = program.kernels().iter().map(|it| (it.name(), it.workgroup_size()));
    answer(|| Ok(json!([Vec::from_iter(program.functions()), Vec::from_iter(kernels)]).to_string()))
}

/// Makes an array of the type that NumPy calls `dtype`, and replies with it.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvane_array(
    device: &Device,
    dtype: *const c_char,
    shape: *const usize,
    rank: usize,
    data: *const u8,
    length: usize,
) -> isize {
    // SAFETY: see the top of the file.
    let (name, shape, bytes) =
        unsafe { (text(dtype).unwrap_or_default(), items(shape, rank), items(data, length)) };
    let unknown = |_| ErrorKind::Input.because(format_args!("no kernel takes an array of {name}"));
    answer(|| device.array_of_bytes(name.parse().map_err(unknown)?, bytes, shape).map(address))
}

/// Replies with an array's type and shape, as JSON.
#[unsafe(no_mangle)]
extern "C" fn spirvane_describe_array(array: &Array) -> isize {
    answer(|| Ok(json!([array.dtype().to_string(), array.shape()]).to_string()))
}

/// Replies with an array's [`Array::version`], by which Python tells whether it was written.
#[unsafe(no_mangle)]
extern "C" fn spirvane_version(array: &Array) -> isize {
    answer(|| Ok(array.version().to_ne_bytes()))
}

/// Replies with an array's bytes.
#[unsafe(no_mangle)]
extern "C" fn spirvane_read(array: &Array) -> isize {
    answer(|| array.to_bytes())
}

/// Calls a function, and replies with its results.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvane_call(
    program: &Program,
    name: *const c_char,
    arguments: *const &Array,
    count: usize,
) -> isize {
    // SAFETY: see the top of the file.
    let (name, arguments) = unsafe { (text(name).unwrap_or_default(), items(arguments, count)) };
    answer(|| Ok(Vec::from_iter(program.call(name, arguments)?.into_iter().flat_map(address))))
}

/// Launches the kernel at this position in a program.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvane_launch(
    program: &Program,
    kernel: usize,
    groups: &[u32; 3],
    arguments: *const &Array,
    count: usize,
) -> isize {
    // SAFETY: see the top of the file.
    let arguments = unsafe { items(arguments, count) };
    answer(|| program.kernels()[kernel].launch(*groups, arguments).map(|()| []))
}
