//! Formats an array as NumPy's `print` does with its default options, for `spirvane run`.
//!
//! Users compare results with NumPy's, so the text is the same to the character. First the items
//! that are shown are formatted to one width, and then they are arranged in brackets and lines:
//!
//! ```text
//! [[ 1.5   0.25]
//!  [-3.   10.  ]]
//! ```

use super::array::Array;
use super::error::Result;
use crate::program::element::{Grouping, Lane};

/// The most characters in a line. This and the next three are NumPy's default print options.
const LINE_WIDTH: usize = 75;
/// An array with more elements than this is summarised.
const THRESHOLD: u64 = 1000;
/// A summary shows this many items at each end of each dimension.
const EDGE_ITEMS: usize = 3;
/// The most digits after the point.
const PRECISION: usize = 8;

impl Array {
    /// Returns what NumPy's `print` would write, without the last newline.
    pub fn to_numpy_text(&self) -> Result<String> {
        let array = self.without_bfloat16()?;
        let (lane, width) = (array.element.lane, array.element.lanes() as usize);
        if array.count()? == 0 {
            return Ok("[]".into());
        }
        let is_elided =
            |size: usize| array.count().is_ok_and(|it| it > THRESHOLD) && size > 2 * EDGE_ITEMS;
        let shown = |size: usize| {
            (0..size)
                .filter(move |it| !is_elided(size) || !(EDGE_ITEMS..size - EDGE_ITEMS).contains(it))
        };
        // Folding this over the shape gives the row-major position of each element that is shown.
        let deeper = |all: Vec<usize>, size| {
            all.into_iter().flat_map(|at| shown(size).map(move |it| at * size + it)).collect()
        };
        let (positions, lanes) = (array.shape().into_iter().fold(vec![0], deeper), array.lanes()?);
        // This returns one lane of each shown element: 0 is the real part, and 1 the imaginary.
        let part =
            |number: usize| Vec::from_iter(positions.iter().map(|at| lanes[at * width + number]));

        let is_scalar = array.sizes.is_empty();
        let items = match (lane, array.element.grouping) {
            (_, Grouping::Complex) if is_scalar => vec![complex_text(lane, [lanes[0], lanes[1]])],
            (_, Grouping::Complex) => {
                let pairs = float_texts(lane, &part(0), false).into_iter().zip(float_texts(
                    lane,
                    &part(1),
                    true,
                ));
                pairs
                    .map(|(real, it)| {
                        format!("{real}{}j{}", it.trim_end(), &it[it.trim_end().len()..])
                    })
                    .collect()
            }
            _ if lane.is_common_float() && is_scalar => {
                vec![scalar_text(lane, lane.to_float(lanes[0]))]
            }
            _ if lane.is_common_float() => float_texts(lane, &part(0), false),
            (Lane::Int(1), _) => {
                let texts = if is_scalar { ["False", "True"] } else { ["False", " True"] };
                part(0).into_iter().map(|bits| texts[bits as usize].into()).collect()
            }
            _ => {
                let texts = Vec::from_iter(
                    part(0).into_iter().map(|bits| lane.to_integer(bits).to_string()),
                );
                let widest = texts.iter().map(String::len).max().unwrap_or(0);
                texts.into_iter().map(|text| format!("{text:>widest$}")).collect()
            }
        };
        let sizes = Vec::from_iter(
            array.shape().into_iter().map(|size| (shown(size).count(), is_elided(size))),
        );
        Ok(arrange(&items, &sizes, 1))
    }
}

/// Puts `items` in nested brackets, and wraps their lines. Each of `sizes` is how many items a
/// dimension shows, and whether some between them are left out.
fn arrange(items: &[String], sizes: &[(usize, bool)], depth: usize) -> String {
    let Some((&(size, is_elided), inner)) = sizes.split_first() else { return items.concat() };
    let mut parts =
        Vec::from_iter(items.chunks(items.len() / size).map(|it| arrange(it, inner, depth + 1)));
    if is_elided {
        parts.insert(EDGE_ITEMS, "...".into());
    }
    let indent = " ".repeat(depth);
    if !inner.is_empty() {
        return format!("[{}]", parts.join(&("\n".repeat(inner.len()) + &indent)));
    }
    let (mut text, mut line) = (String::new(), indent.clone());
    for part in parts {
        if line.len() + part.len() > LINE_WIDTH.saturating_sub(depth) && line.len() > depth {
            text += &format!("{}\n", std::mem::replace(&mut line, indent.clone()).trim_end());
        }
        line += &format!("{part} ");
    }
    format!("[{}]", &(text + &line[..line.len() - 1])[depth..])
}

/// Returns how many digits after the point `number` needs in scientific notation to be told from
/// every other float of its type.
fn shortest_digits(lane: Lane, number: f64) -> usize {
    let is_enough = |&count: &usize| {
        format!("{number:.count$e}").parse().is_ok_and(|it| lane.round(it) == lane.round(number))
    };
    (0..17).find(is_enough).unwrap_or(17)
}

/// Returns the digits of a number before the point and after it, and its decimal exponent.
fn float_parts(
    lane: Lane,
    number: f64,
    is_scientific: bool,
    precision: usize,
) -> (String, String, i32) {
    let count = shortest_digits(lane, number);
    let shortest =
        format!("{number:.0$e}", if is_scientific { count.min(precision) } else { count });
    let (mantissa, exponent) =
        shortest.split_once('e').map_or(("", 0), |it| (it.0, it.1.parse().unwrap_or(0)));
    let places = (count as i32 - exponent).clamp(0, precision as i32) as usize;
    let text = if is_scientific { mantissa.into() } else { format!("{number:.places$}") };
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    (whole.into(), fraction.trim_end_matches('0').into(), exponent)
}

/// Formats an infinity or a NaN.
fn special_text(number: f64) -> String {
    if number.is_nan() { "nan".into() } else { number.to_string() }
}

/// Returns the magnitude from which a float of this type is written with an exponent.
fn positional_limit(lane: Lane) -> f64 {
    match lane {
        Lane::F16 => 1e3,
        Lane::F32 => 1e6,
        _ => 1e16,
    }
}

/// Formats a float that is not in an array, which NumPy does with all its digits.
fn scalar_text(lane: Lane, number: f64) -> String {
    let is_scientific = number != 0.0 && !(1e-4..positional_limit(lane)).contains(&number.abs());
    match float_parts(lane, number, is_scientific, 24) {
        _ if !number.is_finite() => special_text(number),
        (whole, fraction, _) if !is_scientific => format!("{whole}.{fraction:0<1}"),
        (whole, fraction, exponent) if fraction.is_empty() => format!("{whole}e{exponent:+03}"),
        (whole, fraction, exponent) => format!("{whole}.{fraction}e{exponent:+03}"),
    }
}

/// Formats a complex number that is not in an array.
fn complex_text(lane: Lane, bits: [u64; 2]) -> String {
    let [real, imaginary] =
        bits.map(|it| scalar_text(lane, lane.to_float(it)).trim_end_matches(".0").to_owned());
    match (&*real, imaginary.starts_with('-')) {
        ("0", _) => format!("{imaginary}j"),
        (_, is_negative) => format!("({real}{}{imaginary}j)", if is_negative { "" } else { "+" }),
    }
}

/// Formats the floats of an array, all to one width and with their points in line. With `has_plus`
/// each has a sign, as an imaginary part does.
fn float_texts(lane: Lane, bits: &[u64], has_plus: bool) -> Vec<String> {
    let numbers = Vec::from_iter(bits.iter().map(|&it| lane.to_float(it)));
    let sizes = numbers.iter().filter(|it| it.is_finite() && **it != 0.0).map(|it| it.abs());
    let (least, most) = (sizes.clone().fold(f64::INFINITY, f64::min), sizes.fold(0.0, f64::max));
    let rounded = |number| lane.to_float(lane.round(number));
    // These are the thresholds at which NumPy prints a whole array with exponents.
    let is_scientific = most >= positional_limit(lane).min(1e8)
        || least < rounded(1e-4)
        || rounded(most / least) > 1e3;
    let signed =
        |text: String| if has_plus && !text.starts_with('-') { format!("+{text}") } else { text };
    let finite = numbers.iter().filter(|it| it.is_finite());
    let all = Vec::from_iter(finite.map(|&it| float_parts(lane, it, is_scientific, PRECISION)));
    let widest = |length: &dyn Fn(&(String, String, i32)) -> usize| {
        all.iter().map(length).max().unwrap_or(0)
    };
    let (before, after) = (widest(&|it| signed(it.0.clone()).len()), widest(&|it| it.1.len()));
    let exponent_width = widest(&|it| it.2.abs().to_string().len()).max(2) + 1;

    let texts = Vec::from_iter(numbers.iter().map(|&number| {
        let (whole, fraction, exponent) = float_parts(lane, number, is_scientific, PRECISION);
        match (number.is_finite(), is_scientific) {
            (false, _) => signed(special_text(number)),
            (_, false) => format!("{:>before$}.{fraction:after$}", signed(whole)),
            (_, true) => {
                // Each mantissa has as many digits as the longest. A shorter one is extended with
                // more digits of its exact value, and not with zeros.
                let text = format!("{number:.after$e}");
                let mantissa = signed(text.split('e').next().unwrap_or_default().into());
                format!(
                    "{mantissa}{}e{exponent:+0exponent_width$}",
                    if after == 0 { "." } else { "" }
                )
            }
        }
    }));
    let width = texts.iter().map(String::len).max().unwrap_or(0);
    texts.into_iter().map(|text| format!("{text:>width$}")).collect()
}
