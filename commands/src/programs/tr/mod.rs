//! `tr`: replaces, deletes and squeezes bytes. Like GNU's, it knows nothing of longer characters.

mod set;

use self::set::{Item, Run};
use crate::common::charset::Charset;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Spec, options};

pub(super) const SPEC: Spec = Spec::new(
    "tr",
    "[OPTION]... SET1 [SET2]",
    "Copy the standard input, with each byte of SET1 replaced by the one at its place in SET2.",
    Flag::TABLE,
    prepare,
)
.details("A set may hold \\n, \\t, \\NNN, a-z, [:class:], [=c=], [c*N] and, to fill SET2, [c*].");

options! {
    enum Flag {
        Complement "-c -C --complement" "use the bytes that are not in SET1";
        Delete "-d --delete" "delete the bytes of SET1";
        Squeeze "-s --squeeze-repeats" "print one byte for a run of the same one from the last set";
        Truncate "-t --truncate-set1" "cut SET1 to the length of SET2";
        Bytewise "-A" "changes nothing";
    }
}

#[derive(Default)]
struct Tr {
    complement: bool,
    delete: bool,
    squeeze: bool,
    truncate: bool,
    sets: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut tr = Tr::default();
    let mut getopt = args.getopt().in_order();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Complement => tr.complement = true,
            Flag::Delete => tr.delete = true,
            Flag::Squeeze => tr.squeeze = true,
            Flag::Truncate => tr.truncate = true,
            Flag::Bytewise => {}
        }
    }
    tr.sets = getopt.operands();
    let quote = |index: usize| args.charset.quote(&tr.sets[index]);
    let most = if tr.delete && !tr.squeeze { 1 } else { 2 };
    let complaint = match tr.sets.len() {
        0 => "missing operand".to_owned(),
        1 if tr.delete == tr.squeeze => {
            let task = if tr.delete { "both deleting and squeezing repeats" } else { "translating" };
            format!("missing operand after {}\nTwo strings must be given when {task}.", quote(0))
        }
        2 if most == 1 => {
            format!("extra operand {}\nOnly one string may be given when deleting without squeezing repeats.", quote(1))
        }
        1 | 2 => return Ok(Box::new(tr)),
        _ => format!("extra operand {}", quote(most)),
    };
    Err(Failure::usage(complaint))
}

/// What becomes of each byte.
struct Tables {
    deleted: [bool; 256],
    replacement: [u8; 256],
    squeezed: [bool; 256],
}

impl Invocation for Tr {
    fn effects(&self, _: &mut Effects) {}

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut warnings = Vec::new();
        let tables = self.tables(cx.charset, &mut warnings);
        warnings.iter().try_for_each(|warning| cx.warn(warning))?;
        let tables = tables?;
        let (mut input, mut last) = (cx.stdin(), None);
        while let Some(block) = input.block()? {
            cx.out.append(|out| {
                if self.delete || self.squeeze {
                    tables.filter(block, &mut last, out);
                } else {
                    out.extend(block.iter().map(|&byte| tables.replacement[usize::from(byte)]));
                }
            })?;
            cx.out.flush()?;
        }
        Ok(0)
    }
}

impl Tables {
    fn filter(&self, block: &[u8], last: &mut Option<u8>, out: &mut Vec<u8>) {
        for &byte in block.iter().filter(|&&byte| !self.deleted[usize::from(byte)]) {
            let byte = self.replacement[usize::from(byte)];
            if last.replace(byte) != Some(byte) || !self.squeezed[usize::from(byte)] {
                out.push(byte);
            }
        }
    }
}

impl Tr {
    fn tables(&self, charset: Charset, warnings: &mut Vec<String>) -> Result<Tables> {
        let first = set::parse(&self.sets[0], charset, warnings)?;
        let mut second = self.sets.get(1).map(|text| set::parse(text, charset, warnings)).transpose()?;
        let fills = |items: &[Item]| items.iter().filter(|item| matches!(item, Item::Fill(_))).count();
        require(fills(&first) == 0, "the [c*] repeat construct may not appear in string1")?;
        let mut from = runs(&first);
        if self.complement {
            let listed = members(&from);
            from = (0..=u8::MAX).filter(|&byte| !listed[usize::from(byte)]).map(|byte| (byte, 1)).collect();
        }
        let mut replacement = std::array::from_fn(|byte| byte as u8);
        if let Some(second) = &mut second {
            require(fills(second) <= 1, "only one [c*] repeat construct may appear in string2")?;
            if self.delete {
                require(fills(second) == 0, "the [c*] construct may appear in string2 only when translating")?;
            } else {
                self.fit(&first, length(&from), second)?;
                pair(&from, runs(second), &mut replacement);
            }
        }
        let deleted = members(if self.delete { &from } else { &[] });
        let last_set = second.as_deref().map_or(from, runs);
        Ok(Tables { deleted, replacement, squeezed: members(if self.squeeze { &last_set } else { &[] }) })
    }

    /// Checks that `second` can stand for `first`, which is `wanted` long, and makes it as long.
    fn fit(&self, first: &[Item], wanted: u128, second: &mut Vec<Item>) -> Result<()> {
        let missing = |items: &[Item]| u64::try_from(wanted.saturating_sub(length(&runs(items)))).unwrap_or(u64::MAX);
        let room = missing(second);
        for item in second.iter_mut() {
            if let Item::Fill(byte) = *item {
                *item = Item::Repeat(byte, room);
            }
        }
        require(
            !second.iter().any(|item| matches!(item, Item::Equivalent(_))),
            "[=c=] expressions may not appear in string2 when translating",
        )?;
        require(
            second.iter().all(|item| item.is_case_class() || !matches!(item, Item::Class(_))),
            "when translating, the only character classes that may appear in\nstring2 are 'upper' and 'lower'",
        )?;
        let aligned: Vec<_> = case_class_starts(first).collect();
        let is_aligned = |start| start > wanted || aligned.binary_search(&start).is_ok();
        require(
            self.complement || case_class_starts(second).all(is_aligned),
            "misaligned [:upper:] and/or [:lower:] construct",
        )?;
        if missing(second) > 0 && !self.truncate {
            let last = runs(second)
                .pop()
                .ok_or_else(|| Failure::fatal("when not truncating set1, string2 must be non-empty"))?;
            require(
                !matches!(second.last(), Some(Item::Class(_))),
                "when translating with string1 longer than string2,\nthe latter string must not end with a character class",
            )?;
            second.push(Item::Repeat(last.0, missing(second)));
        }
        let to = runs(second);
        require(
            !self.complement
                || !first.iter().any(|item| matches!(item, Item::Class(_)))
                || length(&to) == wanted && to.iter().all(|run| run.0 == to[0].0),
            "when translating with complemented character classes,\nstring2 must map all characters in the domain to one",
        )
    }
}

fn require(holds: bool, complaint: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Failure::fatal(complaint)) }
}

fn runs(items: &[Item]) -> Vec<Run> {
    items.iter().flat_map(|item| item.runs()).collect()
}

fn length(runs: &[Run]) -> u128 {
    runs.iter().map(|run| u128::from(run.1)).sum()
}

fn members(runs: &[Run]) -> [bool; 256] {
    let mut members = [false; 256];
    runs.iter().for_each(|run| members[usize::from(run.0)] = true);
    members
}

fn case_class_starts(items: &[Item]) -> impl Iterator<Item = u128> {
    let mut end = 0;
    items.iter().filter_map(move |item| {
        let start = end;
        end += item.len();
        item.is_case_class().then_some(start)
    })
}

/// Gives each byte of `from` the byte at its place in `to`. Of several places, the last one counts.
fn pair(from: &[Run], mut to: Vec<Run>, replacement: &mut [u8; 256]) {
    to.reverse();
    for &(byte, mut count) in from {
        while let Some((partner, left)) = to.last_mut().filter(|_| count > 0) {
            replacement[usize::from(byte)] = *partner;
            let shared = count.min(*left);
            (count, *left) = (count - shared, *left - shared);
            to.pop_if(|run| run.1 == 0);
        }
    }
}
