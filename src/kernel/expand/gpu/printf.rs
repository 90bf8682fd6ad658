//! `gpu.printf`, as Vulkan's debug printf takes it.
//!
//! That has only numbers, of 32 or 64 bits, and marks the wide ones with `l`. So each conversion
//! is rewritten for its argument's type: `"%hhd %lld"` of an i8 and an i64 becomes `"%d %ld"`.

use khronos::Capability::{Float64, Int64};

use super::words::{bitcast, map_words, resize, resize_float};
use crate::kernel::expand::rewriter::{Rewriter, Values};
use crate::kernel::log::{LOG, is_under};
use crate::mlir::{NewOp, TypeExt, TypeLike, Value, ops};
use crate::spirv::{Extension, Scalar};

/// Printing changes no value, so it is dropped where the target cannot do it.
pub fn expand(rewriter: &mut Rewriter) {
    let op = rewriter.source;
    if rewriter.target.has_extension(Extension::SPV_KHR_non_semantic_info) || is_under(op, LOG) {
        let given = op.string("format").unwrap_or_default();
        let mut rest = given.split('\0').next().unwrap_or_default();
        let (mut format, mut printed, mut arguments) =
            (String::new(), Values::new(), op.operands());
        while let Some((text, after)) = rest.split_once('%') {
            format.push_str(text);
            let is_modifier = |c: char| c.is_ascii_digit() || "-+ #.*hlLjzt".contains(c);
            let tail = after.trim_start_matches(is_modifier);
            let modifiers = &after[..after.len() - tail.len()];
            let letter = tail.chars().next().filter(char::is_ascii_alphabetic);
            // A `*` takes a width from the arguments, which debug printf cannot.
            match letter
                .and_then(|letter| Some((letter, arguments.nth(modifiers.matches('*').count())?)))
            {
                Some((letter, argument)) => {
                    let modifiers = if modifiers.contains('*') { "" } else { modifiers };
                    let modifiers = modifiers.trim_end_matches(char::is_alphabetic);
                    format.push_str(&conversion(
                        rewriter,
                        modifiers,
                        letter,
                        argument,
                        &mut printed,
                    ));
                    rest = &tail[1..];
                }
                None => {
                    format.push_str("%%");
                    rest = after.strip_prefix('%').unwrap_or(after);
                }
            }
        }
        let format = [("format", rewriter.context.string(&(format + rest)))];
        rewriter.insert(NewOp::new(ops::gpu::PRINTF, &printed).attributes(&format));
    }
    rewriter.replace(&[]);
}

/// The text that prints `argument`, which is added to `printed`.
fn conversion<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    modifiers: &str,
    letter: char,
    argument: Value<'c>,
    printed: &mut Values<'c>,
) -> String {
    let (ty, bits) = (argument.ty(), argument.ty().bit_width().unwrap_or(32));
    let is_wide = bits > 32;
    let integers = if is_under(rewriter.source, LOG) { "udioxXc" } else { "udioxX" };
    let letters = if ty.is_float() { "fFeEgGaA" } else { integers };
    let letter = if letters.contains(letter) { letter } else { letters.as_bytes()[0].into() };
    let text = format!("%{modifiers}{}{letter}", if is_wide { "l" } else { "" });
    if is_wide && !rewriter.target.has(if ty.is_float() { Float64 } else { Int64 }) {
        let (first, is_logged) = (printed.len(), is_under(rewriter.source, LOG));
        map_words(rewriter, argument, |_, word| {
            printed.insert(if is_logged { printed.len() } else { first }, word);
            word
        });
        return if is_logged { text } else { "0x%08x%08x".into() };
    }
    let bits = if is_wide { 64 } else { 32 };
    printed.push(if ty.is_float() {
        resize_float(rewriter, argument, rewriter.context.mlir_type(&Scalar::Float(bits).into()))
    } else if let Some(own) = ty.bit_width() {
        let is_signed = matches!(letter, 'd' | 'i') && own > 1;
        let signless = bitcast(rewriter, argument, rewriter.integer_type(own));
        resize(
            rewriter,
            signless,
            bits.into(),
            if is_signed { ops::arith::EXTSI } else { ops::arith::EXTUI },
        )
    } else {
        rewriter.op(ops::arith::INDEX_CAST, &[argument], rewriter.word)
    });
    text
}
