//! The bytes of one allocation, which are wherever they were last needed.
//!
//! Host code works on a copy in the CPU's memory, and kernels on a Vulkan buffer. Each is made, or
//! brought up to date, only when it is used. So the data stays on the device between launches, and
//! a loop in host code that fills a memref costs one upload:
//!
//! ```text
//! host code stores %m[0], %m[1]    writes the CPU's copy
//! a kernel writes %m               uploads that copy to the buffer, and drops the copy
//! another kernel reads %m          moves nothing
//! host code loads %m[0]            waits for the device, and downloads
//! ```

use std::sync::{Arc, Mutex};

use super::device::{Device, lock};
use super::error::{ErrorKind, Result};
use super::vulkan::Buffer;

/// Memory of at most this many bytes is always fetched whole, because moving it takes about as long
/// as waiting for the device once.
const SMALL: u64 = 256 << 10;
/// Larger memory is accessed in its buffer, one range at a time, this many times before it is
/// fetched whole.
const SINGLE_ACCESSES: u32 = 8;

/// One allocation, which any number of arrays may view.
pub struct Memory {
    pub device: Device,
    pub size: u64,
    state: Mutex<State>,
}

/// Where the bytes are. New memory has neither a copy on the CPU nor a buffer.
#[derive(Default)]
struct State {
    /// The copy on the CPU, which is up to date whenever there is one.
    cpu: Option<Vec<u8>>,
    buffer: Option<Arc<Buffer>>,
    /// Whether the CPU has written its copy since the buffer was last brought up to date.
    is_buffer_stale: bool,
    /// How many accesses have gone straight to the buffer since the device last wrote it.
    single_accesses: u32,
    writes: u64,
}

/// Allocates zeros in the CPU's memory. A lack of memory is an error rather than an abort.
pub fn zeros(size: u64) -> Result<Vec<u8>> {
    let no_room =
        || ErrorKind::OutOfMemory.because(format_args!("the CPU has no memory for {size} bytes"));
    let (mut bytes, size) = (Vec::new(), usize::try_from(size).map_err(|_| no_room())?);
    bytes.try_reserve_exact(size).map_err(|_| no_room())?;
    bytes.resize(size, 0);
    Ok(bytes)
}

impl Memory {
    /// Returns memory whose content is undefined. Nothing is allocated until it is used.
    pub fn new(device: &Device, size: u64) -> Result<Arc<Self>> {
        let most = device.gpu().adapter.memory;
        if size > most {
            return Err(ErrorKind::OutOfMemory.because(format_args!(
                "the device has no memory for a buffer of {size} bytes; it has {most} in all"
            )));
        }
        Ok(Arc::new(Self { device: device.clone(), size, state: Mutex::default() }))
    }

    /// Returns how many times it may have been changed.
    pub fn writes(&self) -> u64 {
        lock(&self.state).writes
    }

    /// Reads a range of bytes, which must be inside it.
    pub fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        let state = &mut *lock(&self.state);
        match self.direct_buffer(state) {
            Some(buffer) => self.device.stream().download(&buffer, offset, bytes),
            None => self
                .cpu_copy(state)
                .map(|copy| bytes.copy_from_slice(&copy[offset as usize..][..bytes.len()])),
        }
    }

    /// Writes a range of bytes, which must be inside it.
    pub fn write(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        let state = &mut *lock(&self.state);
        state.writes += 1;
        // A large write that covers the whole memory is usually an argument or a constant, which
        // only kernels will read. So it goes straight to the buffer, and no copy is kept on the
        // CPU.
        if bytes.len() as u64 == self.size && self.size > SMALL {
            let buffer =
                state.buffer.take().map_or_else(|| self.device.stream().allocate(self.size), Ok)?;
            (state.cpu, state.is_buffer_stale) = (None, false);
            return self.device.stream().upload(bytes, state.buffer.insert(buffer), 0);
        }
        if let Some(buffer) = self.direct_buffer(state) {
            return self.device.stream().upload(bytes, &buffer, offset);
        }
        self.cpu_copy(state)?[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        state.is_buffer_stale = true;
        Ok(())
    }

    /// Returns its buffer if the next access should go there directly, and counts that access.
    /// Returns `None` if the access should use the CPU's copy, or if there is no buffer yet.
    fn direct_buffer(&self, state: &mut State) -> Option<Arc<Buffer>> {
        let is_direct =
            state.cpu.is_none() && self.size > SMALL && state.single_accesses < SINGLE_ACCESSES;
        state.single_accesses += u32::from(is_direct);
        is_direct.then(|| state.buffer.clone())?
    }

    /// Returns the copy on the CPU, which is fetched if there is none.
    fn cpu_copy<'s>(&self, state: &'s mut State) -> Result<&'s mut [u8]> {
        if state.cpu.is_none() {
            let mut copy = zeros(self.size)?;
            if let Some(buffer) = &state.buffer {
                self.device.stream().download(buffer, 0, &mut copy)?;
            }
            state.cpu = Some(copy);
        }
        Ok(state.cpu.get_or_insert_default())
    }

    /// Returns whether the CPU can read it without waiting for the device.
    pub fn is_on_cpu(&self) -> bool {
        lock(&self.state).cpu.is_some()
    }

    /// Returns its buffer, up to date, for the command that the stream is given next. If that
    /// command writes it, the copy on the CPU is dropped.
    pub fn buffer(&self, is_written: bool) -> Result<Arc<Buffer>> {
        let state = &mut *lock(&self.state);
        let buffer =
            state.buffer.clone().map_or_else(|| self.device.stream().allocate(self.size), Ok)?;
        if let Some(copy) =
            state.cpu.as_ref().filter(|_| state.is_buffer_stale || state.buffer.is_none())
        {
            self.device.stream().upload(copy, &buffer, 0)?;
        }
        state.is_buffer_stale = false;
        if is_written {
            (state.cpu, state.single_accesses) = (None, 0);
            state.writes += 1;
        }
        Ok(state.buffer.insert(buffer).clone())
    }
}
