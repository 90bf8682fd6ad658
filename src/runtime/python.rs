//! What the Python package calls, through ctypes, to run programs. This library has no MLIR in it.
//!
//! Each function gives the length of its reply, which `spirvane_reply` points at until this thread's
//! next call. A negative length is that of an error's text, less one. A new object is replied as its
//! address. For all of them, an object must be of the right kind and not yet freed, a text must be a
//! C string, and a pointer must lead to as many items as its length says.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::json;

use super::{Array, Device, ErrorKind, Program, Result};

thread_local! {
    static REPLY: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

fn answer<T: Into<Vec<u8>>>(work: impl FnOnce() -> Result<T>) -> isize {
    let outcome = catch_unwind(AssertUnwindSafe(work));
    let outcome =
        outcome.unwrap_or_else(|_| Err(ErrorKind::Driver.because("internal error in spirvane")));
    let has_failed = outcome.is_err();
    let bytes = outcome.map_or_else(|error| error.to_string().into_bytes(), T::into);
    let length = bytes.len() as isize;
    REPLY.set(bytes);
    if has_failed { -1 - length } else { length }
}

fn address<T>(object: T) -> [u8; size_of::<usize>()] {
    Box::into_raw(Box::new(object)).expose_provenance().to_ne_bytes()
}

/// # Safety
/// See the top of the file.
unsafe fn items<'a, T>(first: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller promises so.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } }
}

/// # Safety
/// See the top of the file.
unsafe fn text<'a>(first: *const c_char) -> Option<&'a str> {
    // SAFETY: the caller promises so.
    (!first.is_null()).then(|| unsafe { CStr::from_ptr(first) }.to_str().ok())?
}

#[unsafe(no_mangle)]
extern "C" fn spirvane_reply() -> *const u8 {
    REPLY.with_borrow(|reply| reply.as_ptr())
}

/// Two of the three are null.
#[unsafe(no_mangle)]
extern "C" fn spirvane_free(
    _: Option<Box<Device>>,
    _: Option<Box<Program>>,
    _: Option<Box<Array>>,
) -> isize {
    0
}

#[unsafe(no_mangle)]
extern "C" fn spirvane_devices() -> isize {
    answer(|| Ok(json!(Device::list()?).to_string()))
}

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

#[unsafe(no_mangle)]
unsafe extern "C" fn spirvane_open(
    choice: *const c_char,
    print: extern "C" fn(*const u8, usize),
) -> isize {
    // SAFETY: see the top of the file.
    let choice = unsafe { text(choice) };
    answer(|| Device::open(choice).inspect(|it| it.set_output(Printer(print))).map(address))
}

#[unsafe(no_mangle)]
extern "C" fn spirvane_describe_device(device: &Device) -> isize {
    answer(|| Ok(json!([device.info().name, device.profile()]).to_string()))
}

#[unsafe(no_mangle)]
extern "C" fn spirvane_finish(device: &Device) -> isize {
    answer(|| device.finish().map(|()| []))
}

/// With no reflection, the bytes are a built program rather than a binary.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvane_load(
    device: &Device,
    data: *const u8,
    length: usize,
    reflection: *const c_char,
) -> isize {
    // SAFETY: see the top of the file. Python's callers answer for their kernels, as for any native code.
    answer(|| unsafe {
        match text(reflection) {
            Some(reflection) => Program::from_binary(device, items(data, length), reflection),
            None => Program::from_built(device, items(data, length).into()),
        }
        .map(address)
    })
}

#[unsafe(no_mangle)]
extern "C" fn spirvane_describe_program(program: &Program) -> isize {
    let kernels = program.kernels().iter().map(|it| (it.name(), it.workgroup_size()));
    answer(|| Ok(json!([Vec::from_iter(program.functions()), Vec::from_iter(kernels)]).to_string()))
}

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

#[unsafe(no_mangle)]
extern "C" fn spirvane_describe_array(array: &Array) -> isize {
    answer(|| Ok(json!([array.dtype().to_string(), array.shape()]).to_string()))
}

#[unsafe(no_mangle)]
extern "C" fn spirvane_version(array: &Array) -> isize {
    answer(|| Ok(array.version().to_ne_bytes()))
}

#[unsafe(no_mangle)]
extern "C" fn spirvane_read(array: &Array) -> isize {
    answer(|| array.to_bytes())
}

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
