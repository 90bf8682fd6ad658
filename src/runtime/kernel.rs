//! Launches a kernel, with each argument where the reflection says.

use std::ops::Range;
use std::sync::Arc;

use super::argument::Arguments;
use super::memory::Memory;
use super::vulkan::{Binding, Buffer, DescriptorType, Dispatch, Pipeline, Shader, Slot};
use super::{Array, Device, ErrorKind, Result, log};
use crate::program::code::{Parameter, Shaped};
use crate::program::element::{Element, Form};
use crate::reflection::{Access, BufferKind, Contents, EntryPoint, Quantity, Reflection};

/// One entry point, ready to run.
pub struct Kernel {
    device: Device,
    pipeline: Arc<Pipeline>,
    reflection: Arc<Reflection>,
    number: usize,
    /// None where the reflection is from a release that gave no types.
    parameters: Vec<Option<Parameter>>,
    label: Arc<str>,
    location: String,
}

fn descriptor_type(kind: BufferKind) -> DescriptorType {
    match kind {
        BufferKind::Storage => DescriptorType::STORAGE_BUFFER,
        BufferKind::Uniform => DescriptorType::UNIFORM_BUFFER,
    }
}

/// Each argument's number and what it holds.
fn contents(entry: &EntryPoint) -> impl Iterator<Item = (usize, &Contents)> {
    let pushed = entry.push_constants.arguments.iter().map(|it| (it.argument, &it.contents));
    let addressed = entry.push_constants.addresses.iter().map(|it| (it.argument, &it.contents));
    entry.bindings.iter().map(|it| (it.argument, &it.contents)).chain(pushed).chain(addressed)
}

/// What the pipeline of an entry point is made from, if the device has all that it needs.
pub(super) fn shader<'a>(
    device: &Device,
    binary: &'a [u8],
    reflection: &'a Reflection,
    entry: &'a EntryPoint,
) -> Result<Shader<'a>> {
    let (adapter, it) = (&device.gpu().adapter, reflection);
    let unsupported = |text| Err(ErrorKind::Unsupported.because(text));
    let mut names =
        it.device_features.iter().chain(&it.device_properties).chain(&it.subgroup_operations);
    let extensions = adapter.useful_extensions();
    let lacking = names.find(|&name| !adapter.offers.contains(name)).or_else(|| {
        // One that has become core need not be listed, and then its features are.
        it.device_extensions.iter().find(|&name| !extensions.contains(name) && adapter.minor < 3)
    });
    let version = Some(&it.vulkan_version).filter(|&it| *it > format!("1.{}", adapter.minor));
    if let Some(name) = lacking.cloned().or(version.map(|it| format!("Vulkan {it}"))) {
        return unsupported(format!(
            "the kernel needs {name}, which {} lacks; compile it for a target without that",
            adapter.name
        ));
    }
    let (limits, sizes) = (&adapter.limits, entry.workgroup_size);
    let least_subgroup = adapter.subgroup_sizes.map_or(adapter.subgroup_size, |it| it[1]);
    if sizes.iter().zip(limits.max_compute_work_group_size).any(|(&size, most)| size > most)
        || sizes.iter().map(|&size| u128::from(size)).product::<u128>()
            > limits.max_compute_work_group_invocations.into()
    {
        let (most, all) =
            (limits.max_compute_work_group_size, limits.max_compute_work_group_invocations);
        return unsupported(format!(
            "the kernel's workgroup is {sizes:?}, and the device allows {most:?} and {all} invocations; make it smaller"
        ));
    }
    if entry.shared_memory_size > limits.max_compute_shared_memory_size.into() {
        let (used, most) = (entry.shared_memory_size, limits.max_compute_shared_memory_size);
        return unsupported(format!(
            "the kernel has {used} bytes of shared memory, and the device allows {most}; use smaller tiles"
        ));
    }
    if let Some(size) = entry.min_subgroup_size.filter(|&size| size > least_subgroup) {
        return unsupported(format!(
            "the kernel needs subgroups of at least {size}; compile it for this device"
        ));
    }
    let slots = entry.bindings.iter().map(|it| Slot {
        set: it.set,
        binding: it.binding,
        kind: descriptor_type(it.kind),
    });
    let log = it.log.iter().map(|it| Slot {
        set: 0,
        binding: it.binding,
        kind: DescriptorType::STORAGE_BUFFER,
    });
    let shader = Shader {
        binary,
        entry: &entry.name,
        slots: slots.chain(log).collect(),
        push_bytes: entry.push_constants.size.saturating_add(3) & !3,
        subgroup_size: entry
            .subgroup_size
            .or(entry.min_subgroup_size.filter(|&it| it > adapter.subgroup_size)),
        has_full_subgroups: it.device_features.contains("computeFullSubgroups"),
    };
    shader.check(device.gpu()).map(|()| shader)
}

/// Part of an argument that has been copied, because its first byte is not aligned as a binding must be.
struct Moved<'a> {
    array: &'a Array,
    bytes: Range<u64>,
    copy: Arc<Buffer>,
    is_written: bool,
}

impl Kernel {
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
                is_value: it.shape.is_empty()
                    && matches!(it.access, Access::Read | Access::None)
                    && element.form == Form::Scalar,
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

    /// As `module::kernel`.
    pub fn name(&self) -> &str {
        &self.label
    }

    /// Where the source first launches it, as [`Error::location`](super::Error::location) gives one.
    pub fn location(&self) -> Option<&str> {
        Some(&*self.location).filter(|it| !it.is_empty())
    }

    /// How many invocations a workgroup has along each axis.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.entry().workgroup_size
    }

    /// Starts so many workgroups, and does not wait for them. A number is an array of no dimensions.
    pub fn launch(&self, groups: [u32; 3], arguments: &[&Array]) -> Result<()> {
        let parameters = self.parameters.iter().map(Option::as_ref);
        let arguments = Arguments::new(&self.device, &self.label, parameters, arguments)?;
        self.dispatch(groups.map(i64::from), &Vec::from_iter(&arguments.passed))?;
        arguments.copy_back()?;
        self.device.stream().submit()
    }

    pub(super) fn element_of(&self, argument: usize) -> Option<Element> {
        Some(self.parameters.get(argument)?.as_ref()?.ty.element)
    }

    /// The arguments have the kernel's types.
    pub(super) fn dispatch(&self, groups: [i64; 3], arguments: &[&Array]) -> Result<()> {
        let (entry, gpu) = (self.entry(), self.device.gpu());
        let groups = gpu.check_groups(groups)?;
        if groups.contains(&0) {
            return Ok(());
        }
        self.check_overlaps(arguments)?;
        let named = |number| {
            move |error: super::Error| error.of(format_args!("argument {number} of {}", self.label))
        };
        let (mut bindings, mut addressed, mut moved) = (Vec::new(), Vec::new(), Vec::new());
        for it in &entry.bindings {
            let (alignment, most) = gpu.range_rules(descriptor_type(it.kind)).unwrap_or((1, 0));
            let bound = self.bind(
                arguments[it.argument],
                (it.size, &it.contents),
                (alignment, most),
                &mut moved,
            );
            bindings.push(bound.map_err(named(it.argument))?);
        }
        let mut push = self.push_constants(arguments)?;
        for it in &entry.push_constants.addresses {
            let rules = (u64::from(it.alignment).max(16), u64::MAX);
            let bound =
                self.bind(arguments[it.argument], (it.size, &it.contents), rules, &mut moved);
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
        for Moved { array, bytes, copy, .. } in moved.into_iter().filter(|it| it.is_written) {
            let (from, to) = ((&copy, bytes.start - array.start), array.memory.buffer(true)?);
            self.device.stream().copy(from, (&to, bytes.start), bytes.end - bytes.start)?;
        }
        Ok(())
    }

    /// The range goes on to the buffer's end, as a kernel may reinterpret its argument as a larger one.
    fn bind<'a>(
        &self,
        array: &'a Array,
        (size, contents): (Option<u64>, &Contents),
        (alignment, most): (u64, u64),
        moved: &mut Vec<Moved<'a>>,
    ) -> Result<Binding> {
        let bytes = array.extent().map_err(|error| error.of("is refused, as"))?;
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
        if needed > most || needed / array.element.bits().div_ceil(8) > i32::MAX as u64 {
            return Err(ErrorKind::Unsupported.because(format_args!(
                "has {needed} bytes, and the device binds at most {most}, of fewer than 2^31 elements; give it a static shape, so \
                 that it is passed by address, or split it"
            )));
        }
        let mut buffer = array.memory.buffer(is_written)?;
        let mut offset = start;
        if start % alignment != 0 {
            let is_same = |it: &&Moved| {
                Arc::ptr_eq(&it.array.memory, &array.memory) && it.array.start == start
            };
            let copy = match moved.iter().find(is_same) {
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
            moved.push(Moved { array, bytes, copy: copy.clone(), is_written });
            (buffer, offset) = (copy, 0);
        }
        Ok(Binding { offset, length: (buffer.size() - offset).min(most), buffer })
    }

    /// The ABI lets arguments share bytes that are written only if they have one start.
    fn check_overlaps(&self, arguments: &[&Array]) -> Result<()> {
        let key = |it: &Array| Arc::<Memory>::as_ptr(&it.memory);
        for (moved, own) in contents(self.entry()).filter(|it| arguments[it.0].start > 0) {
            for (number, _) in contents(self.entry()).filter(|it| writes(it.1) || writes(own)) {
                let (a, b) = (arguments[moved], arguments[number]);
                let (here, there) = (a.extent()?, b.extent()?);
                if key(a) == key(b)
                    && a.start != b.start
                    && here.start < there.end
                    && there.start < here.end
                {
                    return Err(ErrorKind::Unsupported.because(format_args!(
                        "arguments {moved} and {number} of {} overlap from different starts; make them subviews of one memref.view",
                        self.label
                    )));
                }
            }
        }
        Ok(())
    }

    /// All but the addresses.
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

fn writes(contents: &Contents) -> bool {
    matches!(contents.access, Access::Write | Access::ReadWrite)
}
