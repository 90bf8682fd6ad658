//! Runs one job.

#![allow(unsafe_code)]

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use spirvane::runtime::vulkan::{
    Binding, DescriptorSlot, DescriptorType, Dispatch, Format, Pipeline, PipelineDescription,
    Request, Stream,
};

/// A dispatch that takes longer than this is timed only once.
const SLOW: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Job {
    pub binary: Vec<u8>,
    pub entry: String,
    pub groups: [u32; 3],
    /// In set 0. Those with the same number are an array, and follow one another.
    pub bindings: Vec<Argument>,
    /// Buffers with no descriptor. Each one's number is where its address goes in the push constants.
    pub addressed: Vec<Argument>,
    /// Pairs of places in the two lists, as one: the first is to have the second's buffer.
    pub same: Vec<[usize; 2]>,
    pub push_constants: Vec<u8>,
    pub subgroup_size: Option<u32>,
    pub needs: Needs,
    /// How many dispatches to time.
    pub timed: Option<usize>,
}

#[derive(Default, PartialEq)]
pub struct Needs {
    /// The minor version. With none, the device gets every feature that it has.
    pub minor: Option<u32>,
    pub request: Request,
}

pub struct Argument {
    pub kind: DescriptorType,
    /// Undefined unless it is a buffer of texels.
    pub format: Format,
    pub number: u32,
    pub bytes: Vec<u8>,
}

impl Job {
    /// Gives each buffer's bytes after one dispatch, and the median time of more if the job is timed.
    pub fn run(&self, stream: &mut Stream) -> Result<(Vec<Vec<u8>>, Option<Duration>)> {
        let (arguments, mut buffers) = (self.bindings.iter().chain(&self.addressed), Vec::new());
        for Argument { bytes, format, .. } in arguments.clone() {
            let buffer = stream.allocate(bytes.len() as u64)?;
            stream.upload(bytes, &buffer, 0)?;
            if *format != Format::UNDEFINED {
                // SAFETY: the buffer is new, and every device has small buffers of these formats.
                unsafe { buffer.set_format(*format) }?;
            }
            buffers.push(buffer);
        }
        // The validation layer does not see that a cooperative matrix is loaded or stored, and then
        // finds a hazard whatever the barrier.
        stream.finish()?;
        for &[place, first] in &self.same {
            ensure!(first < place && place < buffers.len(), "there is no such earlier buffer");
            buffers[place] = buffers[first].clone();
        }
        let (bound, addressed) = buffers.split_at(self.bindings.len());
        // Every device has 128 bytes, so a job need not give those that it leaves at zero.
        let mut push = self.push_constants.clone();
        push.resize(push.len().next_multiple_of(4).max(128), 0);
        for (argument, buffer) in self.addressed.iter().zip(addressed) {
            let place = push.get_mut(argument.number as usize..).and_then(<[u8]>::first_chunk_mut);
            *place.context("an address is past the push constants")? =
                buffer.address()?.to_le_bytes();
        }
        let shader = PipelineDescription {
            binary: &self.binary,
            entry: &self.entry,
            slots: self
                .bindings
                .iter()
                .map(|it| DescriptorSlot { set: 0, binding: it.number, kind: it.kind })
                .collect(),
            push_bytes: push.len() as u32,
            subgroup_size: self.subgroup_size,
            has_full_subgroups: self
                .needs
                .request
                .features
                .iter()
                .any(|it| it == "computeFullSubgroups"),
        };
        let dispatch = Dispatch {
            // SAFETY: the tests validate the code before they run it.
            pipeline: &unsafe { Pipeline::new(stream.gpu(), &shader) }?,
            bindings: &Vec::from_iter(bound.iter().map(|it| Binding {
                buffer: it.clone(),
                offset: 0,
                length: it.size(),
            })),
            addressed,
            push_constants: &push,
            groups: self.groups,
            label: &"".into(),
        };
        let first = match self.timed {
            Some(_) => Some(time_each(stream, &dispatch, 1)?[0]),
            None => stream.dispatch(&dispatch).map(|()| None)?,
        };
        let mut contents = Vec::from_iter(arguments.map(|it| vec![0; it.bytes.len()]));
        contents
            .iter_mut()
            .zip(&buffers)
            .try_for_each(|(bytes, buffer)| stream.download(buffer, 0, bytes))?;
        let Some((count, first)) = self.timed.zip(first) else {
            return Ok(stream.finish().map(|()| (contents, None))?);
        };
        // As many dispatches as are timed come first, to warm the device up.
        let (warming, count) = if first > SLOW { (0, 1) } else { (count, count.max(1)) };
        let mut times = time_each(stream, &dispatch, warming + count)?.split_off(warming);
        times.sort_unstable();
        Ok((contents, Some(times[count / 2])))
    }
}

fn time_each(stream: &mut Stream, dispatch: &Dispatch, count: usize) -> Result<Vec<Duration>> {
    stream.start_timing()?;
    (0..count).try_for_each(|_| stream.dispatch(dispatch))?;
    Ok(stream.stop_timing()?.into_iter().map(|it| it.1).collect())
}
