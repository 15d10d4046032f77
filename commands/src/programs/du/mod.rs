//! `du`: adds up the space that trees use.

mod options;

use bstr::ByteSlice;
use foldhash::HashSet;
use wentle_runtime::Reservation;
use wentle_vfs::{Access, Metadata, Time};

use self::options::{Flag, Settings, Stamp};
use crate::common::identity::notice_system_walk;
use crate::common::pattern::{self, Pattern};
use crate::common::size::BlockSize;
use crate::common::time::{Dialect, Zone};
use crate::common::walk::{Links, Visit, Walk, tidy_root};
use crate::getopt::match_word;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Recover, Result, Shows, Spec, bytes};

pub(super) const SPEC: Spec =
    Spec::new("du", "[OPTION]... [FILE]...", "Print the space that each directory uses.", Flag::TABLE, prepare)
        .shows(Shows::Marked);

const TIME_STYLES: &[(&str, &str)] =
    &[("full-iso", "%Y-%m-%d %H:%M:%S.%N %z"), ("long-iso", "%Y-%m-%d %H:%M"), ("iso", "%Y-%m-%d")];

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    Ok(Box::new(Settings::read(args)?))
}

impl Invocation for Settings {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(self.exclude_files.iter().chain(&self.roots_from));
        if self.roots_from.is_some() {
            effects.unknown_paths(Access::List, "the trees that the list of --files0-from names");
        }
        self.roots.iter().for_each(|root| effects.subtree(Access::List, root));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut survey = Survey::new(cx, &self)?;
        for root in &self.roots {
            match root.as_slice() {
                b"" => cx.error("invalid zero-length file name")?,
                _ => survey.measure(cx, root)?,
            }
        }
        if let Some(list) = &self.roots_from {
            survey.measure_listed(cx, list)?;
        }
        if self.shows_total {
            survey.print(cx, survey.total, b"total")?;
        }
        Ok(cx.status())
    }
}

/// Bytes or inodes, and the latest time among them.
#[derive(Clone, Copy, Default)]
struct Usage {
    amount: u64,
    latest: Option<Time>,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        *self = Self { amount: self.amount.saturating_add(other.amount), latest: self.latest.max(other.latest) };
    }
}

struct Survey<'s> {
    settings: &'s Settings,
    excludes: Vec<Pattern>,
    unit: BlockSize,
    time_format: Option<(Zone, Vec<u8>)>,
    /// The inodes that have been counted, where one can be reached twice.
    seen: Option<HashSet<u64>>,
    memory: Reservation,
    total: Usage,
}

impl<'s> Survey<'s> {
    fn new(cx: &mut Context<'_>, settings: &'s Settings) -> Result<Self> {
        let mut memory = cx.reservation();
        let excludes = excludes(cx, settings, &mut memory)?;
        if settings.summarizes && settings.max_depth.is_some() {
            cx.warn("warning: summarizing is the same as using --max-depth=0")?;
        }
        if settings.counts_inodes && settings.is_apparent {
            cx.warn("warning: options --apparent-size and -b are ineffective with --inodes")?;
        }
        let mut unit =
            settings.unit.unwrap_or_else(|| BlockSize::from_environment("DU_BLOCK_SIZE", |name| cx.var(name)));
        if settings.counts_inodes && ![BlockSize::HUMAN, BlockSize::SI].contains(&unit) {
            if unit.format(1).ends_with('B') {
                return Err(Failure::unsupported("`du --inodes` with a unit of bytes", "leave out the block size"));
            }
            unit = BlockSize::BYTE;
        }
        let time_format =
            settings.stamp.map(|_| time_format(cx, settings).map(|format| (cx.zone(), format))).transpose()?;
        let may_repeat = settings.roots.len() != 1 || settings.links == Links::Always;
        let seen = (may_repeat && !settings.counts_again).then(HashSet::default);
        Ok(Self { settings, excludes, unit, time_format, seen, memory, total: Usage::default() })
    }

    fn measure_listed(&mut self, cx: &mut Context<'_>, list: &[u8]) -> Result<()> {
        let mut input = cx.open_operand(list)?.map_err(|errno| {
            Failure::fatal(bytes!["cannot open ", cx.charset.quote_always(list), " for reading: ", errno])
        })?;
        let name = cx.charset.quote_name(list);
        for number in 1u64.. {
            match input.line(0).read_error()?.map(|root| root.map(|root| root.strip_suffix(b"\0").unwrap_or(root))) {
                Ok(None) => break,
                Ok(Some(b"")) => cx.error(format!("{name}:{number}: invalid zero-length file name"))?,
                Ok(Some(b"-")) if list == b"-" => {
                    cx.error("when reading file names from standard input, no file name of '-' allowed")?;
                }
                Ok(Some(root)) => self.measure(cx, root)?,
                Err(errno) => return cx.error(bytes![name, ": read error: ", errno]),
            }
        }
        Ok(())
    }

    fn measure(&mut self, cx: &mut Context<'_>, root: &[u8]) -> Result<()> {
        notice_system_walk(cx, root);
        let mut walk = Walk::new(cx.fs, tidy_root(root), self.settings.links);
        // What has been found so far in each directory that the walk is in.
        let mut open: Vec<Usage> = Vec::new();
        while let Some(visit) = walk.advance()? {
            if !matches!(visit, Visit::Leave | Visit::Unreadable(_)) && !self.counts(cx, &walk, visit)? {
                walk.prune();
                if visit == Visit::Enter {
                    walk.advance()?;
                }
                continue;
            }
            let mut usage = walk.metadata().map(|file| self.usage_of(file)).unwrap_or_default();
            if visit == Visit::Enter {
                open.push(Usage::default());
                continue;
            }
            if let Visit::Unreadable(errno) = visit {
                cx.error(bytes!["cannot read directory ", cx.charset.quote_always(walk.path()), ": ", errno])?;
            }
            self.total += usage;
            let is_dir = visit != Visit::Leaf;
            if is_dir {
                usage += open.pop().unwrap_or_default();
            }
            if let Some(above) = open.last_mut().filter(|_| !(is_dir && self.settings.is_separate)) {
                *above += usage;
            }
            if self.shows(walk.depth(), is_dir, usage.amount) {
                self.print(cx, usage, walk.path())?;
            }
        }
        Ok(())
    }

    /// Whether a file is neither excluded, nor out of reach, nor counted already.
    fn counts(&mut self, cx: &mut Context<'_>, walk: &Walk<'_>, visit: Visit) -> Result<bool> {
        let path = walk.path();
        for pattern in &self.excludes {
            for start in [0].into_iter().chain(memchr::memchr_iter(b'/', path).map(|slash| slash + 1)) {
                if (start == 0 || path.get(start) != Some(&b'/')) && pattern.matches(&path[start..], cx.task)? {
                    return Ok(false);
                }
            }
        }
        let reason = match (visit, &mut self.seen, walk.metadata()) {
            (Visit::Missing(errno), ..) => bytes![": ", errno],
            (Visit::Dangling, ..) => Vec::new(),
            (Visit::Cycle, ..) => return Ok(false),
            (_, Some(seen), Some(file)) => {
                self.memory.grow(2 * size_of::<u64>())?;
                return Ok(seen.insert(file.inode));
            }
            _ => return Ok(true),
        };
        cx.error(bytes!["cannot access ", cx.charset.quote_always(path), reason]).map(|()| false)
    }

    fn usage_of(&self, file: &Metadata) -> Usage {
        let amount = match self.settings {
            Settings { counts_inodes: true, .. } => 1,
            Settings { is_apparent: false, .. } => file.blocks() * 512,
            _ if file.is_dir() => 0,
            _ => file.size,
        };
        let latest = self.settings.stamp.map(|stamp| match stamp {
            Stamp::Modified => file.modified,
            Stamp::Accessed => file.accessed,
            Stamp::Changed => file.changed,
        });
        Usage { amount, latest }
    }

    fn shows(&self, depth: usize, is_dir: bool, amount: u64) -> bool {
        let Settings { summarizes, max_depth, shows_files, threshold, .. } = *self.settings;
        let is_near = !summarizes && max_depth.is_none_or(|most| depth as i64 <= most);
        let bound = threshold.unsigned_abs();
        (depth == 0 || is_near && (is_dir || shows_files))
            && if threshold < 0 { amount <= bound } else { amount >= bound }
    }

    fn print(&self, cx: &mut Context<'_>, usage: Usage, name: &[u8]) -> Result<()> {
        cx.out.append(|out| self.unit.push(usage.amount, out))?;
        if let Some((zone, format)) = &self.time_format {
            let time = usage.latest.unwrap_or_default();
            cx.out.write_byte(b'\t')?;
            cx.out.write(zone.local(time.seconds(), time.nanos()).format(format, Dialect::Coreutils)?)?;
        }
        cx.out.write_byte(b'\t')?;
        cx.out.write(name)?;
        cx.out.write_byte(self.settings.end)
    }
}

fn excludes(cx: &Context<'_>, settings: &Settings, memory: &mut Reservation) -> Result<Vec<Pattern>> {
    let mut patterns = Vec::new();
    let mut add = |source: &[u8]| -> Result<()> {
        memory.grow(size_of::<Pattern>() + 2 * source.len())?;
        patterns.push(Pattern::new(source, pattern::Options::fnmatch(cx.charset))?);
        Ok(())
    };
    settings.excludes.iter().try_for_each(|source| add(source))?;
    for file in &settings.exclude_files {
        let failure = |errno| Failure::usage(bytes![cx.charset.quote_name(file), ": ", errno]);
        let mut input = cx.open_operand(file)?.map_err(failure)?;
        let lines = input.read_to_end().read_error()?.map_err(failure)?.lines();
        lines.map(<[u8]>::trim_ascii_end).filter(|line| !line.is_empty()).try_for_each(&mut add)?;
    }
    Ok(patterns)
}

fn time_format(cx: &Context<'_>, settings: &Settings) -> Result<Vec<u8>> {
    // The variable is meant for ls, which has more styles, and two formats in one.
    let variable = cx.var("TIME_STYLE").filter(|style| style != b"locale");
    let mut inherited = variable.as_deref().and_then(|style| style.split_str("\n").next()).unwrap_or(b"long-iso");
    while let Some(rest) = inherited.strip_prefix(b"posix-") {
        inherited = rest;
    }
    let style = settings.time_style.as_deref().unwrap_or(inherited);
    if let Some(format) = style.strip_prefix(b"+") {
        return Ok(format.to_vec());
    }
    match_word(style, TIME_STYLES).map(Vec::from).map_err(|problem| {
        let names: String = TIME_STYLES.iter().map(|(name, _)| format!("  - {name}\n")).collect();
        let [style, option] = [style, b"time style"].map(|text| cx.charset.quote(text));
        let own = "  - +FORMAT (e.g., +%H:%M) for a 'date'-style format";
        Failure::usage(format!("{problem} argument {style} for {option}\nValid arguments are:\n{names}{own}"))
    })
}
