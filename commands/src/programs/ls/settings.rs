//! Completes a request from the environment and from the options that imply others.

use super::colors::{Key, Palette};
use super::name::Spelling;
use super::options::{self, Follow, Format, Marks, Order, Request};
use crate::common::charset::Charset;
use crate::common::quote::{Quoter, Style};
use crate::common::size::BlockSize;
use crate::common::time::Zone;
use crate::getopt::match_word;
use crate::{Context, Failure, Result};

/// All that decides what is listed and how.
pub(super) struct Settings {
    pub request: Request,
    pub follow: Follow,
    pub order: Order,
    /// The columns in a line, where 0 is no limit.
    pub width: usize,
    /// 0 means that columns are aligned with spaces alone.
    pub tab_size: usize,
    pub line_end: u8,
    pub dired: bool,
    pub block_unit: BlockSize,
    pub size_unit: BlockSize,
    pub times: TimeFormats,
    pub quoting: Style,
    pub names: Spelling,
    pub headings: Spelling,
    /// Whether names without quotes are moved one column to line up with those that have them.
    pub aligns_quotes: bool,
    pub palette: Option<Palette>,
}

/// How the long format writes times.
#[derive(Default)]
pub(super) struct TimeFormats {
    pub zone: Zone,
    pub old: Vec<u8>,
    /// For the last six months.
    pub recent: Vec<u8>,
}

impl Settings {
    pub fn resolve(request: Request, cx: &mut Context<'_>) -> Result<Self> {
        let is_long = request.format == Format::Long;
        let fills_lines = matches!(request.format, Format::Columns(_) | Format::Commas);
        let width = if fills_lines || request.color { width(&request, cx)? } else { 0 };
        let tab_size = if fills_lines { tab_size(&request, cx)? } else { 0 };
        let quoting = quoting(&request, cx)?;
        let dired = request.dired && is_long && !request.hyperlink;
        if dired && request.zero {
            return Err(Failure::fatal("--dired and --zero are incompatible"));
        }
        let times = if is_long { time_formats(&request, cx)? } else { TimeFormats::default() };
        let palette = if request.color { Palette::from_environment(cx)? } else { None };
        let (block_unit, size_unit) = units(&request, cx);
        let shows_links = is_long || request.directories_themselves || request.marks == Marks::TypesAndExecutables;
        let spelling = |special| Spelling {
            quoter: Quoter::new(quoting, cx.charset).also_special(special),
            is_literal: quoting == Style::Literal,
            hides_control: request.hide_control,
            charset: cx.charset,
        };
        Ok(Self {
            follow: request.follow.unwrap_or(if shows_links { Follow::None } else { Follow::DirectoryOperands }),
            order: request.order.unwrap_or(if request.time.is_some() && !is_long { Order::Time } else { Order::Name }),
            width,
            tab_size: if palette.is_some() { 0 } else { tab_size },
            line_end: if request.zero { b'\0' } else { b'\n' },
            dired,
            block_unit,
            size_unit,
            times,
            quoting,
            names: spelling(&special_in_names(quoting, request.marks)),
            headings: spelling(b":"),
            aligns_quotes: (is_long || matches!(request.format, Format::Columns(_)) && width > 0)
                && matches!(quoting, Style::Shell | Style::ShellEscape | Style::CMaybe),
            palette,
            request,
        })
    }

    pub fn is_long(&self) -> bool {
        self.request.format == Format::Long
    }

    /// Whether any of `keys` has a colour.
    pub fn colors(&self, keys: &[Key]) -> bool {
        self.palette.as_ref().is_some_and(|palette| keys.iter().any(|&key| palette.colors(key)))
    }

    /// Whether a link takes the colour of what it leads to.
    pub fn colors_links_as_targets(&self) -> bool {
        self.palette.as_ref().is_some_and(Palette::colors_links_as_targets)
    }

    /// Whether a link's place or colour depends on what it leads to.
    pub fn depends_on_targets(&self) -> bool {
        self.request.directories_first
            || self.colors(&[Key::Orphan])
            || self.colors(&[Key::Executable]) && self.colors_links_as_targets()
            || self.colors(&[Key::Missing]) && self.is_long()
    }
}

/// What could be taken for a separator or a mark if it were left bare in a name.
fn special_in_names(quoting: Style, marks: Marks) -> Vec<u8> {
    let marks: &[u8] = match marks {
        Marks::None | Marks::Directories => b"",
        Marks::Types => b"*=>@|",
        Marks::TypesAndExecutables => b"=>@|",
    };
    marks.iter().copied().chain((quoting == Style::Escape).then_some(b' ')).collect()
}

/// Reads a variable's value, or warns that it cannot.
fn read_variable<T>(
    cx: &mut Context<'_>,
    value: Option<Vec<u8>>,
    what: &str,
    read: impl FnOnce(&[u8]) -> Option<T>,
) -> Result<Option<T>> {
    let Some(value) = value else { return Ok(None) };
    let read = read(&value);
    if read.is_none() {
        cx.warn(format!("ignoring invalid {what}: {}", cx.charset.quote(&value)))?;
    }
    Ok(read)
}

fn width(request: &Request, cx: &mut Context<'_>) -> Result<usize> {
    let value = cx.var("COLUMNS").filter(|value| request.width.is_none() && !value.is_empty());
    let inherited = read_variable(cx, value, "width in environment variable COLUMNS", options::line_width)?;
    Ok(request.width.or(inherited).unwrap_or(80))
}

fn tab_size(request: &Request, cx: &mut Context<'_>) -> Result<usize> {
    let value = cx.var("TABSIZE").filter(|_| request.tab_size.is_none());
    let inherited = read_variable(cx, value, "tab size in environment variable TABSIZE", options::tab_size)?;
    Ok(request.tab_size.or(inherited).unwrap_or(8))
}

fn quoting(request: &Request, cx: &mut Context<'_>) -> Result<Style> {
    let value = cx.var("QUOTING_STYLE").filter(|_| request.quoting.is_none());
    let read = |name: &[u8]| match_word(name, Style::NAMED).ok();
    let inherited = read_variable(cx, value, "value of environment variable QUOTING_STYLE", read)?;
    Ok(request.quoting.or(inherited).or(request.usual_quoting).unwrap_or(Style::Literal))
}

/// The units for counts of blocks and for sizes.
fn units(request: &Request, cx: &Context<'_>) -> (BlockSize, BlockSize) {
    if let Some(unit) = request.unit {
        return (unit, unit);
    }
    let inherited = BlockSize::from_environment("LS_BLOCK_SIZE", |name| cx.var(name));
    let scales_sizes = ["LS_BLOCK_SIZE", "BLOCK_SIZE"].iter().any(|name| cx.var(name).is_some());
    (if request.kibibytes { BlockSize::KIB } else { inherited }, if scales_sizes { inherited } else { BlockSize::BYTE })
}

const LOCALE_FORMATS: [&str; 2] = ["%b %e  %Y", "%b %e %H:%M"];

/// Each style's formats for old and for recent times.
const TIME_STYLES: &[(&str, [&str; 2])] = &[
    ("full-iso", ["%Y-%m-%d %H:%M:%S.%N %z"; 2]),
    ("long-iso", ["%Y-%m-%d %H:%M"; 2]),
    ("iso", ["%Y-%m-%d ", "%m-%d %H:%M"]),
    ("locale", LOCALE_FORMATS),
];

fn time_formats(request: &Request, cx: &Context<'_>) -> Result<TimeFormats> {
    let asked = request.time_style.clone().or_else(|| cx.var("TIME_STYLE"));
    let mut style = asked.as_deref().unwrap_or(b"locale");
    while let Some(rest) = style.strip_prefix(b"posix-") {
        style = if times_are_posix(cx) { b"locale" } else { rest };
    }
    let [old, recent] = match style.strip_prefix(b"+") {
        Some(formats) => match *formats.splitn(3, |&byte| byte == b'\n').collect::<Vec<_>>() {
            [both] => [both; 2],
            [old, recent] => [old, recent],
            _ => return Err(Failure::fatal(format!("invalid time style format {}", cx.charset.quote(formats)))),
        },
        None => {
            match_word(style, TIME_STYLES).map_err(|problem| bad_time_style(problem, style, cx))?.map(str::as_bytes)
        }
    };
    Ok(TimeFormats { zone: cx.zone(), old: old.into(), recent: recent.into() })
}

fn times_are_posix(cx: &Context<'_>) -> bool {
    let locale = ["LC_ALL", "LC_TIME", "LANG"].iter().find_map(|name| cx.var(name).filter(|value| !value.is_empty()));
    locale.is_none_or(|locale| Charset::of_locale(&locale) == Charset::Bytes)
}

fn bad_time_style(problem: &str, style: &[u8], cx: &Context<'_>) -> Failure {
    let names: String = TIME_STYLES.iter().map(|(name, _)| format!("  - [posix-]{name}\n")).collect();
    Failure::usage(format!(
        "{problem} argument {} for {}\nValid arguments are:\n{names}  - +FORMAT (e.g., +%H:%M) for a 'date'-style format",
        cx.charset.quote(style),
        cx.charset.quote(b"time style"),
    ))
}
