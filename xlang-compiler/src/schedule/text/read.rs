//! From a call and the values of the parameters to a directive.

use super::print::list;
use super::rule::read_rule;
use super::{Argument, Call, Values, evaluate, idents};
use crate::ir::{Distribution, Tail, Unroll};
use crate::schedule::Directive;
use crate::schedule::apply::MAX_COPIES;
use quote::ToTokens;
use std::ops::RangeInclusive;

/// The largest block, distance or skewing factor.
const MAX_NUMBER: i64 = 1 << 20;

/// Every directive, as an example of its arguments.
const USAGES: [&str; 25] = [
    "unroll(j, 4)",
    "jam(i, 4)",
    "stripmine(i, 32, ii)",
    "tile(i = 32, j = 64)",
    "interchange(i, j)",
    "order(i, k, j)",
    "permute(i, j, k)",
    "reverse(i)",
    "skew(j, i, 1)",
    "shift(i, 1)",
    "peel(i, 1)",
    "split(k, i, 16)",
    "fuse(i.1, i.2)",
    "fission(i)",
    "coalesce(i, j)",
    "vectorize(j, width = 4, tail = fold)",
    "ordered(j)",
    "align(j)",
    "memoize(i)",
    "distinct(index)",
    "pack(b, i)",
    "prefetch(b, i, 8)",
    "parallel(i, block_cyclic(16))",
    "rewrite(for i in LO..HI { BODY } => ..)",
    "repeat(rewrite(..))",
];

pub fn directive_names() -> impl Iterator<Item = &'static str> {
    USAGES.into_iter().filter_map(|usage| usage.split('(').next())
}

pub fn read_directive(call: &Call, values: &Values) -> syn::Result<Directive> {
    let number = |argument: &Argument, what: &str, range: RangeInclusive<i64>| {
        let value = evaluate(&syn::parse2(argument.to_token_stream())?, values)?;
        if !range.contains(&value) {
            let (least, most) = range.into_inner();
            return Err(
                argument.error(format!("{what} must be from {least} to {most}, not {value}"))
            );
        }
        Ok(value)
    };
    let factor =
        |argument| Ok::<_, syn::Error>(number(argument, "a factor", 1..=MAX_COPIES.into())? as u32);
    let positive = |argument: &Argument, what| {
        Ok::<_, syn::Error>(number(argument, what, 1..=MAX_NUMBER)? as u32)
    };
    let signed = |argument, what| number(argument, what, -MAX_NUMBER..=MAX_NUMBER);
    Ok(match (call.name.to_string().as_str(), &call.arguments[..]) {
        ("unroll", [l, by]) if by.is_word("full") => {
            Directive::Unroll(l.loop_name()?, Unroll::Full)
        }
        ("unroll", [l, by]) => Directive::Unroll(l.loop_name()?, Unroll::By(factor(by)?)),
        ("jam", [l, by]) => Directive::Jam(l.loop_name()?, factor(by)?),
        ("stripmine", [l, size, inner]) => {
            let name =
                inner.as_ident().ok_or_else(|| inner.error("expected a name for the new loop"));
            Directive::Stripmine(l.loop_name()?, positive(size, "a block size")?, name?.to_string())
        }
        ("tile", sizes @ [_, ..]) => {
            let sizes = sizes.iter().map(|setting| {
                let (l, size) = setting.as_setting().ok_or_else(|| misuse(call))?;
                Ok((l.loop_name()?, positive(&size, "a block size")?))
            });
            Directive::Tile(sizes.collect::<syn::Result<_>>()?)
        }
        ("interchange", [a, b]) => Directive::Interchange(a.loop_name()?, b.loop_name()?),
        ("order", loops @ [_, ..]) => {
            Directive::Order(loops.iter().map(Argument::loop_name).collect::<syn::Result<_>>()?)
        }
        ("reverse", [l]) => Directive::Reverse(l.loop_name()?),
        // A parameter may pass through zero.
        ("skew", [_, _, by])
            if idents(by.to_token_stream()).is_empty()
                && matches!(signed(by, "a factor"), Ok(0)) =>
        {
            return Err(by.error("a factor of 0 skews nothing"));
        }
        ("skew", [l, outer, by]) => Directive::Skew {
            target: l.loop_name()?,
            outer: outer.loop_name()?,
            factor: signed(by, "a factor")?,
        },
        ("shift", [l, by]) => Directive::Shift(l.loop_name()?, signed(by, "a distance")?),
        ("peel", [l, count]) => Directive::Peel(l.loop_name()?, signed(count, "a count")?),
        ("split", [l, outer, by]) => Directive::Split {
            target: l.loop_name()?,
            outer: outer.loop_name()?,
            factor: signed(by, "a factor")?,
        },
        ("align", [l]) => Directive::Align(l.loop_name()?),
        ("ordered", [l]) => Directive::Ordered(l.loop_name()?),
        ("fuse", [a, b]) => Directive::Fuse(a.loop_name()?, b.loop_name()?),
        ("fission", [l]) => Directive::Fission(l.loop_name()?),
        ("coalesce", [a, b]) => Directive::Coalesce(a.loop_name()?, b.loop_name()?),
        ("vectorize", [l, options @ ..]) if l.as_setting().is_none() => {
            let (mut width, mut tail) = (None, None);
            for option in options {
                let (key, value) = option.as_setting().ok_or_else(|| misuse(call))?;
                let repeated = if key.is_word("width") {
                    let lanes = number(&value, "a width", 1..=64)? as u32;
                    if !lanes.is_power_of_two() {
                        return Err(value.error(format!("a width is a power of two, not {lanes}")));
                    }
                    width.replace(lanes).is_some()
                } else if key.is_word("tail") {
                    tail.replace(read_tail(&value)?).is_some()
                } else {
                    return Err(key.error("the options of `vectorize` are `width` and `tail`"));
                };
                if repeated {
                    return Err(key.error("this option is given twice"));
                }
            }
            Directive::Vectorize { target: l.loop_name()?, width, tail: tail.unwrap_or_default() }
        }
        ("memoize", [l]) => Directive::Memoize(l.loop_name()?),
        ("distinct", [array]) => Directive::Distinct(array.array_name()),
        ("pack", [array, l]) => {
            Directive::Pack { array: array.array_name(), before: l.loop_name()? }
        }
        ("prefetch", [array, l, distance]) => Directive::Prefetch {
            array: array.array_name(),
            within: l.loop_name()?,
            distance: positive(distance, "a distance")?,
        },
        ("rewrite", [rule]) => Directive::Rewrite(read_rule(rule, values)?),
        ("repeat", rules @ [_, ..]) => {
            let rules = rules.iter().map(|item| match Call::parse(item)? {
                Call { name, arguments, .. } if name == "rewrite" && arguments.len() == 1 => {
                    read_rule(&arguments[0], values)
                }
                _ => Err(call.extent.error("only rewrite rules can be repeated")),
            });
            Directive::Repeat(rules.collect::<syn::Result<_>>()?)
        }
        ("parallel", [l]) => Directive::Parallel(l.loop_name()?, Distribution::Block),
        ("parallel", [l, how]) => {
            let distribution = match Call::parse(how) {
                _ if how.is_word("block") => Distribution::Block,
                _ if how.is_word("cyclic") => Distribution::Cyclic,
                Ok(Call { name, arguments, .. })
                    if name == "block_cyclic" && arguments.len() == 1 =>
                {
                    Distribution::BlockCyclic(positive(&arguments[0], "a block size")?)
                }
                _ => {
                    return Err(
                        how.error("a distribution is `block`, `cyclic` or `block_cyclic(n)`")
                    );
                }
            };
            Directive::Parallel(l.loop_name()?, distribution)
        }
        _ => return Err(misuse(call)),
    })
}

fn read_tail(value: &Argument) -> syn::Result<Tail> {
    let tails = [
        ("mask", Tail::Mask),
        ("fold", Tail::Fold),
        ("split", Tail::Split),
        ("scalar", Tail::Scalar),
    ];
    let found = tails.into_iter().find(|(name, _)| value.is_word(name)).map(|(_, tail)| tail);
    found.ok_or_else(|| value.error("a tail is `mask`, `fold`, `split` or `scalar`"))
}

/// Says how a directive is called, or which directives there are.
fn misuse(call: &Call) -> syn::Error {
    let name = &call.name;
    match directive_names().zip(USAGES).find(|(known, _)| name == known) {
        Some((_, usage)) => call.extent.error(format!("expected arguments as in `{usage}`")),
        None => syn::Error::new(
            name.span(),
            format!(
                "there is no directive `{name}`; there are {}\n\
                 help: a transformation of your own is called as `{name}!(..)`",
                list(directive_names())
            ),
        ),
    }
}
