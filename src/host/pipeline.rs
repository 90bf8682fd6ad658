//! Parsing a textual pass pipeline for MLIR's Python bindings.
//!
//! Registering a pass takes C++, which the Python library does not have. So the parser of the
//! *host*, the build of MLIR in those bindings, would take `convert-memref-to-spirv` for upstream's
//! pass, and would not know `spirvane-lower-memref` at all. This file parses the nesting and our
//! own passes, and hands each other pass to the host's parser as it was written. For example, in
//! `func.func(cse, convert-memref-to-spirv{bool-num-bits=8})` the host sees only `cse`.

use mlir_sys::*;

use super::external;
use super::instance::{Entry, PASSES};
use crate::Error;
use crate::mlir::text;
use crate::passes::OptionKind;

/// MLIR runs, prints and frees nested pipelines recursively, so a deeper one could overflow the
/// stack.
const MAX_NESTING: usize = 256;

/// Returns the length of `text` up to the first character that `stops` accepts outside all braces
/// and quotes, or its whole length if there is none.
fn length_before(text: &str, stops: impl Fn(char) -> bool) -> Result<usize, Error> {
    let (mut depth, mut quote) = (0_usize, None);
    for (at, next) in text.char_indices() {
        match next {
            _ if quote.is_some() => quote = quote.filter(|&open| open != next),
            _ if depth == 0 && stops(next) => return Ok(at),
            '"' | '\'' => quote = Some(next),
            '{' => depth += 1,
            '}' => depth = depth.checked_sub(1).ok_or_else(|| invalid!("a '}}' closes nothing"))?,
            _ => {}
        }
    }
    match (depth, quote) {
        (0, None) => Ok(text.len()),
        (_, open) => Err(invalid!("a {} is never closed", open.unwrap_or('{'))),
    }
}

/// Returns one value for each of the pass's options, from the text between its braces. An option
/// that is not given there has its default.
fn option_values(entry: &Entry, mut text: &str) -> Result<Vec<String>, Error> {
    let (pass, declared) = (entry.declared.argument, entry.declared.options);
    let mut values = Vec::from_iter(declared.iter().map(|option| option.default.to_owned()));
    loop {
        text = text.trim_start();
        if text.is_empty() {
            return Ok(values);
        }
        let item;
        (item, text) = text.split_at(length_before(text, char::is_whitespace)?);
        let (flag, value) = item.split_once('=').unwrap_or((item, ""));
        let number =
            declared.iter().position(|option| option.argument == flag).ok_or_else(|| {
                let flags =
                    Vec::from_iter(declared.iter().map(|option| option.argument)).join(", ");
                invalid!(
                    "{pass} has no option '{flag}'; it has {}",
                    if flags.is_empty() { "none" } else { &flags }
                )
            })?;
        let mut wrappings = [('"', '"'), ('\'', '\''), ('{', '}')].into_iter();
        let inner =
            wrappings.find_map(|(open, close)| value.strip_prefix(open)?.strip_suffix(close));
        values[number] = match (&declared[number].kind, inner.unwrap_or(value)) {
            (OptionKind::Bool, "" | "1" | "True" | "TRUE") => "true",
            (OptionKind::Bool, "0" | "False" | "FALSE") => "false",
            (_, value) => value,
        }
        .to_owned();
    }
}

/// Adds one pass with its options, as an external pass if it is ours.
///
/// # Safety
/// The manager must be alive, and no other thread may be using it.
unsafe fn add_pass(manager: MlirOpPassManager, pass: &str) -> Result<(), Error> {
    // A pass with no options is read as if it had an empty pair of braces.
    let (name, options) = pass.split_once('{').unwrap_or((pass, "}"));
    if let Some(entry) = Entry::named(name.trim_end()) {
        let options =
            options.strip_suffix('}').ok_or_else(|| invalid!("expected ',' in '{pass}'"))?;
        // SAFETY: the caller guarantees that the manager is alive and that no other thread uses it.
        return unsafe { external::add(manager, entry, option_values(entry, options)?) };
    }
    // A pass such as `inline` takes a pipeline as an option. The host's parser reads that, and
    // would not find our passes in it.
    let mut words = options.split(|it: char| !it.is_alphanumeric() && it != '-');
    if let Some(ours) = words.find(|&word| PASSES.iter().any(|it| it.declared.argument == word)) {
        return Err(unsupported!(
            "the host reads the options of {name} itself, so {ours} cannot be spirvane's there; \
             move it out into the pipeline"
        ));
    }
    let mut is_added = false;
    let complaint = text::collect(|write, data| {
        // SAFETY: the text is copied, and `collect` gives a callback with its matching data.
        is_added =
            unsafe { mlirOpPassManagerAddPipeline(manager, text::borrow(pass), write, data) }.value
                != 0;
    });
    if is_added { Ok(()) } else { Err(invalid!("{complaint}")) }
}

/// Adds a list of passes and nested pipelines. On failure, some may have been added.
///
/// # Safety
/// The manager must be alive, and no other thread may be using it.
pub unsafe fn add(outermost: MlirOpPassManager, mut text: &str) -> Result<(), Error> {
    // `enclosing` is the stack of managers around the current one, and `follows_nest` says whether
    // the last delimiter was a `)`.
    let (mut manager, mut enclosing, mut follows_nest) = (outermost, Vec::new(), false);
    loop {
        let (item, rest) = text.split_at(length_before(text, |it| matches!(it, ',' | '(' | ')'))?);
        let (item, stop) = (item.trim(), rest.chars().next());
        if follows_nest && !item.is_empty() {
            return Err(invalid!("expected ',' before '{item}'"));
        }
        if stop == Some('(') {
            let is_name = item.chars().all(|it| it.is_ascii_alphanumeric() || "_.$".contains(it));
            if item.is_empty() || !is_name {
                return Err(invalid!("a '(' must follow an op's name"));
            }
            if enclosing.len() == MAX_NESTING {
                return Err(over_limit!("a pipeline may be at most {MAX_NESTING} levels deep"));
            }
            enclosing.push(manager);
            // SAFETY: a nested manager lives as long as the one around it.
            manager = unsafe { mlirOpPassManagerGetNestedUnder(manager, text::borrow(item)) };
        } else if !item.is_empty() {
            // SAFETY: the caller guarantees that `outermost` is alive and that no other thread uses
            // it. `manager` is either that one or nested in it, and so owned by it.
            unsafe { add_pass(manager, item) }?;
        }
        follows_nest = stop == Some(')');
        match stop {
            None if enclosing.is_empty() => return Ok(()),
            None => return Err(invalid!("a '(' is never closed")),
            Some(')') => {
                manager = enclosing.pop().ok_or_else(|| invalid!("a ')' closes nothing"))?
            }
            Some(_) => {}
        }
        text = &rest[1..];
    }
}
