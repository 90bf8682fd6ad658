//! Launches a kernel, with each argument where its reflection says.
//!
//! An array becomes a binding, an address or bytes in the push constants, and the dynamic parts of
//! its shape are pushed too. The hard case is a `memref.view` that starts at a byte where Vulkan
//! cannot start a binding. The kernel is then given an aligned copy, which is copied back if it may
//! have been written. On a device that aligns bindings to 16 bytes:
//!
//! ```text
//! a view from byte 32 of a buffer     that buffer is bound from byte 32
//! a view from byte 4 of a buffer      the bytes from 4 on are copied to a new buffer, which is
//!                                     bound from byte 0
//! ```

use std::ops::Range;
use std::sync::Arc;

use super::argument::Arguments;
use super::array::Array;
use super::device::Device;
use super::error::{Error, ErrorKind, Result};
use super::log;
use super::memory::Memory;
use super::requirements::descriptor_type;
use super::vulkan::{Binding, Buffer, Dispatch, Pipeline};
use crate::program::code::{Parameter, Shaped};
use crate::program::element::{Element, Grouping};
use crate::reflection::{
    Access, BufferKind, Contents, EntryPoint, MAX_DYNAMIC_UNIFORM_BYTES, Quantity, Reflection,
};

/// One entry point of a program, ready to launch.
pub struct Kernel {
    device: Device,
    pipeline: Arc<Pipeline>,
    reflection: Arc<Reflection>,
    /// The position of its entry point in the reflection.
    number: usize,
    /// The type of each argument, or `None` if the reflection is from a release that gave none.
    parameters: Vec<Option<Parameter>>,
    label: Arc<str>,
    location: String,
}

/// Returns each argument's position and what it holds, however it is passed.
fn contents(entry: &EntryPoint) -> impl Iterator<Item = (usize, &Contents)> {
    let pushed = entry.push_constants.arguments.iter().map(|it| (it.argument, &it.contents));
    let addressed = entry.push_constants.addresses.iter().map(|it| (it.argument, &it.contents));
    entry.bindings.iter().map(|it| (it.argument, &it.contents)).chain(pushed).chain(addressed)
}

/// A copy of an argument whose first byte is not aligned as a binding must be.
struct AlignedCopy<'a> {
    array: &'a Array,
    /// The extent of the argument in its own memory.
    bytes: Range<u64>,
    copy: Arc<Buffer>,
    is_written: bool,
}

impl Kernel {
    /// Makes the kernel for entry point `number`. It checks the reflection's positions and offsets,
    /// so that a launch can index by them.
    pub(super) fn new(
        device: &Device,
        pipeline: Arc<Pipeline>,
        reflection: Arc<Reflection>,
        number: usize,
        location: &str,
    ) -> Result<Self> {
        let entry = &reflection.entry_points[number];
        let (count, push) = (contents(entry).count(), &entry.push_constants);
        let ends = push
            .arguments
            .iter()
            .map(|it| (it.offset, it.size))
            .chain(push.shape.iter().map(|it| (it.offset, 4)))
            .chain(push.addresses.iter().map(|it| (it.offset, 8)));
        let numbers = contents(entry).map(|it| it.0).chain(push.shape.iter().map(|it| it.argument));
        if numbers.max() >= Some(count)
            || ends.map(|(offset, size)| offset.saturating_add(size)).max() > Some(push.size)
        {
            return Err(ErrorKind::Input.because(
                "the reflection is damaged: it places an argument where there is no room",
            ));
        }
        let mut parameters = vec![None; count];
        for (argument, it) in contents(entry) {
            parameters[argument] = it.element_type.parse().ok().map(|element: Element| Parameter {
                ty: Shaped { element, sizes: it.shape.clone(), layout: it.layout.clone() },
                // The reflection does not tell a number from a memref of rank 0, so any scalar that
                // the kernel does not write is converted as a number.
                is_value: it.shape.is_empty()
                    && matches!(it.access, Access::Read | Access::None)
                    && element.grouping == Grouping::Scalar,
            });
        }
        let label = if entry.module.is_empty() {
            entry.name.clone()
        } else {
            format!("{}::{}", entry.module, entry.kernel)
        };
        Ok(Self {
            device: device.clone(),
            pipeline,
            number,
            parameters,
            label: label.into(),
            location: location.into(),
            reflection,
        })
    }

    fn entry(&self) -> &EntryPoint {
        &self.reflection.entry_points[self.number]
    }

    /// Returns its name, as `module::kernel`, or the entry point's name if the reflection names no
    /// module.
    pub fn name(&self) -> &str {
        &self.label
    }

    /// Returns where the source first launches it, in the form of [`Error::location`].
    pub fn location(&self) -> Option<&str> {
        Some(&*self.location).filter(|it| !it.is_empty())
    }

    /// Returns how many invocations a workgroup has along each axis.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.entry().workgroup_size
    }

    /// Starts this many workgroups along each axis, and does not wait for them. A number is passed
    /// as an array of no dimensions.
    pub fn launch(&self, groups: [u32; 3], arguments: &[&Array]) -> Result<()> {
        let parameters = self.parameters.iter().map(Option::as_ref);
        let arguments = Arguments::new(&self.device, &self.label, parameters, arguments)?;
        self.dispatch(groups.map(i64::from), &Vec::from_iter(&arguments.passed))?;
        arguments.copy_back()?;
        self.device.stream().submit()
    }

    /// Returns the most workgroups that one dispatch may have along each axis. The compiler relies
    /// on every invocation's global id fitting in an `index`, which is a signed 32-bit integer.
    pub(super) fn max_groups(&self) -> [u32; 3] {
        let limits = self.device.gpu().adapter.limits.max_compute_work_group_count;
        [0, 1, 2].map(|axis| limits[axis].min((1 << 31) / self.entry().workgroup_size[axis].max(1)))
    }

    /// Returns the element type of an argument, if the reflection gives it.
    pub(super) fn element_of(&self, argument: usize) -> Option<Element> {
        Some(self.parameters.get(argument)?.as_ref()?.ty.element)
    }

    /// Records a dispatch, unless it has no workgroups. The arguments must have the kernel's types
    /// already. If the kernel has a log, this also waits for the dispatch.
    pub(super) fn dispatch(&self, groups: [i64; 3], arguments: &[&Array]) -> Result<()> {
        let (entry, gpu) = (self.entry(), self.device.gpu());
        let groups = gpu.check_groups(groups)?;
        if groups.into_iter().zip(self.max_groups()).any(|(count, most)| count > most) {
            return Err(ErrorKind::Unsupported.because(format_args!(
                "{} is launched with more than 2^31 invocations along one axis, and their ids must \
                 fit in an index; spread them over the axes",
                self.label
            )));
        }
        if groups.contains(&0) {
            return Ok(());
        }
        self.check_overlaps(arguments)?;
        let named = |number| {
            move |error: Error| error.about(format_args!("argument {number} of {}", self.label))
        };
        let (mut bindings, mut addressed, mut copies) = (Vec::new(), Vec::new(), Vec::new());
        for it in &entry.bindings {
            let (alignment, mut most) =
                gpu.alignment_and_max_range(descriptor_type(it.kind)).unwrap_or((1, 0));
            if it.kind == BufferKind::Uniform && it.size.is_none() {
                most = most.min(MAX_DYNAMIC_UNIFORM_BYTES.into());
            }
            let bound = self.bind(
                arguments[it.argument],
                (it.size, &it.contents),
                (alignment, most),
                &mut copies,
            );
            bindings.push(bound.map_err(named(it.argument))?);
        }
        let mut push = self.push_constants(arguments)?;
        for it in &entry.push_constants.addresses {
            let rules = (u64::from(it.alignment).max(16), u64::MAX);
            let bound =
                self.bind(arguments[it.argument], (it.size, &it.contents), rules, &mut copies);
            let Binding { buffer, offset, .. } = bound.map_err(named(it.argument))?;
            push[it.offset as usize..][..8]
                .copy_from_slice(&(buffer.address()? + offset).to_le_bytes());
            addressed.push(buffer);
        }
        let dispatch = |bindings: &[Binding]| {
            let (pipeline, addressed, label) = (&self.pipeline, &addressed, &self.label);
            self.device.stream().dispatch(&Dispatch {
                pipeline,
                bindings,
                addressed,
                push_constants: &push,
                groups,
                label,
            })
        };
        match &self.reflection.log {
            None => dispatch(&bindings)?,
            Some(it) => log::with_log(&self.device, it, |log| {
                bindings.push(log);
                dispatch(&bindings)
            })?,
        }
        for AlignedCopy { array, bytes, copy, .. } in copies.into_iter().filter(|it| it.is_written)
        {
            let (from, to) = ((&copy, bytes.start - array.start), array.memory.buffer(true)?);
            self.device.stream().copy(from, (&to, bytes.start), bytes.end - bytes.start)?;
        }
        Ok(())
    }

    /// Returns the range of a buffer that holds an argument, given the `alignment` that its start
    /// needs and the `most` bytes that it may have.
    ///
    /// The range goes on to the buffer's end, as far as `most` allows, because a kernel may
    /// reinterpret its argument as a larger one. If its start is misaligned, the range is in a
    /// copy, which is added to `copies`.
    fn bind<'a>(
        &self,
        array: &'a Array,
        (size, contents): (Option<u64>, &Contents),
        (alignment, most): (u64, u64),
        copies: &mut Vec<AlignedCopy<'a>>,
    ) -> Result<Binding> {
        let bytes = array.extent().map_err(|error| error.about("is refused, as"))?;
        let (start, is_written) = (array.start.min(bytes.start), writes(contents));
        let needed = bytes.end - start;
        // Where the reflection gives no type, only the size can be checked.
        let is_wrong = |&size: &u64| {
            size != needed.next_multiple_of(4).max(4) && contents.element_type.is_empty()
        };
        if let Some(size) = size.filter(is_wrong) {
            return Err(
                ErrorKind::Input.because(format_args!("must have {size} bytes, and has {needed}"))
            );
        }
        // A kernel indexes a memref with signed 32-bit integers.
        if needed > most || needed.saturating_mul(8) / array.element.bits() > i32::MAX as u64 {
            return Err(ErrorKind::Unsupported.because(format_args!(
                "has {needed} bytes, and its binding takes at most {most}, of fewer than 2^31 elements; give it a static shape, so \
                 that it is passed by address, or split it"
            )));
        }
        let mut buffer = array.memory.buffer(is_written)?;
        let mut offset = start;
        if start % alignment != 0 {
            let is_same = |it: &&AlignedCopy| {
                Arc::ptr_eq(&it.array.memory, &array.memory) && it.array.start == start
            };
            let copy = match copies.iter().find(is_same) {
                Some(earlier) => earlier.copy.clone(),
                None => {
                    let (stream, size) = (
                        &mut *self.device.stream(),
                        array.memory.size.min(start.saturating_add(most)) - start,
                    );
                    let copy = stream.allocate(size)?;
                    stream.copy((&buffer, start), (&copy, 0), size).map(|()| copy)?
                }
            };
            copies.push(AlignedCopy { array, bytes, copy: copy.clone(), is_written });
            (buffer, offset) = (copy, 0);
        }
        Ok(Binding { offset, length: (buffer.size() - offset).min(most), buffer })
    }

    /// Refuses arguments that share written bytes but have different starts. The ABI does not allow
    /// that, as each might be given its own aligned copy.
    fn check_overlaps(&self, arguments: &[&Array]) -> Result<()> {
        let key = |it: &Array| Arc::<Memory>::as_ptr(&it.memory);
        for (shifted, own) in contents(self.entry()).filter(|it| arguments[it.0].start > 0) {
            for (number, _) in contents(self.entry()).filter(|it| writes(it.1) || writes(own)) {
                let (a, b) = (arguments[shifted], arguments[number]);
                let (first, second) = (a.extent()?, b.extent()?);
                if key(a) == key(b)
                    && a.start != b.start
                    && first.start < second.end
                    && second.start < first.end
                {
                    return Err(ErrorKind::Unsupported.because(format_args!(
                        "arguments {shifted} and {number} of {} overlap from different starts; make them subviews of one memref.view",
                        self.label
                    )));
                }
            }
        }
        Ok(())
    }

    /// Returns the push constants, with zeros where the addresses go.
    fn push_constants(&self, arguments: &[&Array]) -> Result<Vec<u8>> {
        let layout = &self.entry().push_constants;
        let mut push = vec![0; layout.size.next_multiple_of(4) as usize];
        for it in &layout.arguments {
            let array = arguments[it.argument];
            let length = array.extent()?.end.saturating_sub(array.start).min(it.size.into());
            array.memory.read(
                array.start.min(array.memory.size),
                &mut push[it.offset as usize..][..length as usize],
            )?;
        }
        for it in &layout.shape {
            let (array, dimension) = (arguments[it.argument], it.dimension.unwrap_or(0));
            let number = match it.quantity {
                Quantity::Size => array.sizes.get(dimension),
                Quantity::Offset => Some(&array.offset),
                Quantity::Stride => array.strides.get(dimension),
            };
            let word = number.and_then(|&it| i32::try_from(it).ok()).ok_or_else(|| {
                ErrorKind::Input.because(format_args!(
                    "argument {} of {} must have a dimension {dimension}, and a shape that fits in 32 bits",
                    it.argument, self.label
                ))
            })?;
            push[it.offset as usize..][..4].copy_from_slice(&word.to_le_bytes());
        }
        Ok(push)
    }
}

/// Returns whether the kernel may write an argument.
fn writes(contents: &Contents) -> bool {
    matches!(contents.access, Access::Write | Access::ReadWrite)
}
