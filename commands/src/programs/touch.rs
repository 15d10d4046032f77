//! `touch`: sets the times of files, and makes those that are missing.

use wentle_vfs::{Errno, Follow, OpenMode, Time};

use crate::common::time::{Civil, Resolved, days_in_month, parse_date};
use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Spec, bytes, options};

pub(super) const SPEC: Spec = Spec::new(
    "touch",
    "[OPTION]... FILE...",
    "Set the times of files, and make those that are missing.",
    Flag::TABLE,
    prepare,
);

options! {
    enum Flag {
        Accessed "-a" "set only the time of access";
        Modified "-m" "set only the time of modification";
        Which "--time=WHICH" "set only atime or mtime";
        NoCreate "-c --no-create" "make no file";
        Date "-d --date=DATE" "use DATE, as for `date -d`";
        Stamp "-t STAMP" "use [[CC]YY]MMDDhhmm[.ss]";
        Reference "-r --reference=FILE" "use the times of FILE";
        NoDereference "-h --no-dereference" "set a link's own times";
        Ignored "-f" "changes nothing";
    }
}

const WHICH: &[(&str, Flag)] = &[
    ("atime", Flag::Accessed),
    ("access", Flag::Accessed),
    ("use", Flag::Accessed),
    ("mtime", Flag::Modified),
    ("modify", Flag::Modified),
];

#[derive(Default)]
struct Touch {
    /// With neither of these, both times are set.
    sets_accessed: bool,
    sets_modified: bool,
    never_creates: bool,
    stays_on_links: bool,
    date: Option<Vec<u8>>,
    /// The last one counts, but each is checked.
    stamps: Vec<Vec<u8>>,
    reference: Option<Vec<u8>>,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut touch = Touch::default();
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match if flag == Flag::Which { getopt.choice("--time", WHICH)? } else { flag } {
            Flag::Accessed => touch.sets_accessed = true,
            Flag::Modified => touch.sets_modified = true,
            Flag::NoCreate => touch.never_creates = true,
            Flag::Date => touch.date = Some(getopt.value().to_vec()),
            Flag::Stamp => touch.stamps.push(getopt.value().to_vec()),
            Flag::Reference => touch.reference = Some(getopt.value().to_vec()),
            Flag::NoDereference => touch.stays_on_links = true,
            Flag::Which | Flag::Ignored => {}
        }
    }
    touch.files = getopt.operands();
    Ok(Box::new(touch))
}

impl Invocation for Touch {
    fn effects(&self, effects: &mut Effects) {
        self.reference.iter().for_each(|file| effects.list(file));
        self.files.iter().filter(|file| *file != b"-").for_each(|file| effects.write(file));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let (accessed, modified) = self.times(cx)?;
        let accessed = (self.sets_accessed || !self.sets_modified).then_some(accessed);
        let modified = (self.sets_modified || !self.sets_accessed).then_some(modified);
        if self.files.is_empty() {
            return Err(Failure::usage("missing file operand"));
        }
        for file in &self.files {
            self.touch(cx, file, accessed, modified)?;
        }
        Ok(cx.status())
    }
}

impl Touch {
    /// The times of access and of modification to set.
    fn times(&self, cx: &Context<'_>) -> Result<(Time, Time)> {
        let invalid = |text| Failure::fatal(bytes!["invalid date format ", cx.charset.quote(text)]);
        let mut stamps = self.stamps.iter();
        if let Some(seconds) = stamps
            .try_fold(None, |_, stamp| parse_stamp(cx, stamp).map(Some).ok_or(stamp))
            .map_err(|stamp| invalid(stamp))?
        {
            if self.date.is_some() || self.reference.is_some() {
                return Err(Failure::usage("cannot specify times from more than one source"));
            }
            return storable(seconds, 0).map(|time| (time, time));
        }
        let (accessed, modified) = match &self.reference {
            Some(file) => match if self.stays_on_links { cx.fs.lstat(file)? } else { cx.fs.stat(file)? } {
                Ok(found) => (found.accessed, found.modified),
                Err(errno) => {
                    return Err(Failure::fatal(cx.charset.failed_action("failed to get attributes of", file, errno)));
                }
            },
            None => (cx.now(), cx.now()),
        };
        let Some(date) = &self.date else { return Ok((accessed, modified)) };
        let zone = cx.zone();
        let from = |base: Time| {
            let moment = parse_date(date, base.into(), &zone).ok_or_else(|| invalid(date))?;
            storable(moment.seconds, moment.nanos)
        };
        Ok((from(accessed)?, from(modified)?))
    }

    fn touch(&self, cx: &mut Context<'_>, file: &[u8], accessed: Option<Time>, modified: Option<Time>) -> Result<()> {
        let follow = if self.stays_on_links { Follow::No } else { Follow::Yes };
        let mut opening = Ok(());
        let result = if file == b"-" {
            match cx.out.stream().file() {
                Some(output) => cx.fs.set_times(output.path(), Follow::Yes, accessed, modified)?,
                None if self.never_creates => Ok(()),
                None => cx.out.stream().metadata().map(drop),
            }
        } else {
            if !self.never_creates && !self.stays_on_links {
                opening = cx.fs.open(file, OpenMode::WRITE.keep_content())?.map(drop);
            }
            cx.fs.set_times(file, follow, accessed, modified)?
        };
        match (result, opening) {
            (Ok(()), _) => Ok(()),
            (Err(Errno::NotFound), _) if self.never_creates => Ok(()),
            (Err(errno), Ok(()) | Err(Errno::IsDirectory)) => cx.action_error("setting times of", file, errno),
            (Err(_), Err(errno)) => cx.action_error("cannot touch", file, errno),
        }
    }
}

/// A moment as ext4 keeps it, which is no earlier than 1901.
fn storable(seconds: i64, nanos: u32) -> Result<Time> {
    let earliest = i32::MIN.into();
    let time = if seconds <= earliest { Time::new(earliest, 0) } else { Time::new(seconds, nanos) };
    if time == Time(i64::MAX) {
        return Err(Failure::unsupported("a file time after April 2262", "use an earlier date"));
    }
    Ok(time)
}

/// Reads `[[CC]YY]MMDDhhmm[.ss]` as a local time, and gives its seconds since 1970.
fn parse_stamp(cx: &Context<'_>, stamp: &[u8]) -> Option<i64> {
    let pair = |digits: &[u8]| match *digits {
        [tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => Some((tens - b'0') * 10 + (ones - b'0')),
        _ => None,
    };
    let (digits, second) = match stamp {
        [digits @ .., b'.', tens, ones] => (digits, pair(&[*tens, *ones])?),
        digits => (digits, 0),
    };
    let pairs: Vec<u8> = digits.chunks(2).map(pair).collect::<Option<_>>()?;
    let (year, &[month, day, hour, minute]) = pairs.split_last_chunk()?;
    let zone = cx.zone();
    let year = match *year {
        [] => zone.local(cx.now().seconds(), 0).civil.year,
        [year] => i64::from(year) + if year < 69 { 2000 } else { 1900 },
        [century, year] => i64::from(century) * 100 + i64::from(year),
        _ => return None,
    };
    let is_date = (1..=12).contains(&month) && (1..=days_in_month(year, month)).contains(&day);
    if !is_date || hour > 23 || minute > 59 || second > 60 {
        return None;
    }
    match zone.resolve(&Civil { year, month, day, hour, minute, second: 0 }) {
        Resolved::Once(start) | Resolved::Twice { second: start, .. } => Some(start + i64::from(second)),
        Resolved::Skipped { .. } => None,
    }
}
