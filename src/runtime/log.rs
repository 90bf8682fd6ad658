//! Runs a dispatch that prints or is checked, and reads what it has left in its [`Log`].
//!
//! Such a dispatch is waited for at once, so that its output stays in order with that of host code,
//! and a fault stops the program at the right launch. All kernels of a device share one buffer for
//! this.

use super::device::Device;
use super::error::{ErrorKind, Result};
use super::printf::format_words;
use super::vulkan::Binding;
use crate::reflection::{Area, FAULTS, Log, PRINTS, Site};

/// Gives `dispatch` an empty log, and waits for it. Then prints what the kernel printed, and fails
/// with its first fault, if it had one.
pub fn with_log(
    device: &Device,
    log: &Log,
    dispatch: impl FnOnce(Binding) -> Result<()>,
) -> Result<()> {
    let (mut shared, length) = (device.log(), 4 * u64::from(PRINTS.start + PRINTS.length));
    let buffer = shared.take().map_or_else(|| device.stream().allocate(length), Ok)?;
    let buffer = &*shared.insert(buffer);
    let read = |start: u32, count: u32| {
        let mut words = vec![0_u32; count as usize];
        device
            .stream()
            .download(buffer, 4 * u64::from(start), bytemuck::cast_slice_mut(&mut words))
            .map(|()| words)
    };
    // The words before the area for prints hold both counts and the fault, and only they need
    // clearing.
    device.stream().upload(&[0; 4 * PRINTS.start as usize], buffer, 0)?;
    dispatch(Binding { buffer: buffer.clone(), offset: 0, length })?;

    let head = read(0, PRINTS.start)?;
    let count = |area: Area| head[area.count_at as usize];
    // After an overflow, the area may end in stale words, where a record did not fit. So as many
    // words as the longest record has are left unread.
    let longest = log.sites.iter().map(|site| 1 + site.words).max().unwrap_or(0);
    let (has_overflowed, intact) =
        (count(PRINTS) > PRINTS.length, PRINTS.length.saturating_sub(longest));
    let printed = read(PRINTS.start, if has_overflowed { intact } else { count(PRINTS) })?;
    device.print(&String::from_iter(records(log, &printed).map(|(_, text)| text)))?;
    if let Some((site, text)) =
        records(log, &head[FAULTS.start as usize..]).next().filter(|_| count(FAULTS) > 0)
    {
        return Err(ErrorKind::Fault.because(text).at(&site.location));
    }
    match has_overflowed {
        true => Err(ErrorKind::Unsupported.because(format_args!(
            "one launch printed more than the limit of {} words; print from fewer invocations",
            PRINTS.length
        ))),
        false => Ok(()),
    }
}

/// Decodes records, and returns each one's site and formatted text.
fn records<'a>(log: &'a Log, mut words: &[u32]) -> impl Iterator<Item = (&'a Site, String)> {
    std::iter::from_fn(move || {
        let site = log.sites.get(*words.split_off_first()? as usize)?;
        Some((site, format_words(&site.format, words.split_off(..site.words as usize)?)))
    })
}
