//! The command line of `pr`, and the layout that its options come to.

use bstr::ByteSlice;

use super::row::{Controls, Layout, Marker};
use super::{Fill, Frame, Pr};
use crate::common::count::{CountError, CountSyntax, int_from};
use crate::{Args, Failure, Getopt, Invocation, Result, bytes, options};

options! {
    pub(super) enum Flag {
        Pages "--pages=FIRST[:LAST]" "print only these pages; +FIRST[:LAST] is the same";
        Columns "--columns=N" "print N columns, each filled before the next";
        Digit "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9" "-N is the same as --columns=N";
        Across "-a --across" "fill each row before the next";
        Balance "-b" "changes nothing: columns are always balanced";
        Carets "-c --show-control-chars" "show control characters as ^G, and other bytes in octal";
        Double "-d --double-space" "put an empty line after each line";
        Date "-D --date-format=FORMAT" "write the header's date like this";
        Expand "-e[SPEC] --expand-tabs[=SPEC]" "turn tabs into spaces; SPEC is [CHAR][WIDTH]";
        FormFeed "-F -f --form-feed" "end a page with a form feed, not with empty lines";
        Header "-h --header=TEXT" "put TEXT in the header, not the file's name";
        Tabs "-i[SPEC] --output-tabs[=SPEC]" "turn spaces into tabs; SPEC is [CHAR][WIDTH]";
        Join "-J --join-lines" "neither cut nor align the columns";
        Length "-l --length=LINES" "the length of a page, 66 by default; 10 or less implies -t";
        Merge "-m --merge" "print the files side by side";
        Number "-n[SPEC] --number-lines[=SPEC]" "number the lines; SPEC is [SEPARATOR][DIGITS]";
        First "-N --first-line-number=N" "start numbering at N";
        Indent "-o --indent=N" "indent each line by N";
        Quiet "-r --no-file-warnings" "do not report files that cannot be opened";
        Separator "-s[CHAR] --separator[=CHAR]" "put CHAR or a tab between columns; without -w, implies -J";
        Gap "-S[TEXT] --sep-string[=TEXT]" "put TEXT between columns";
        Bare "-t --omit-header" "print no header, and do not fill pages";
        Unpaged "-T --omit-pagination" "the same as -t";
        Octal "-v --show-nonprinting" "show unprintable bytes in octal";
        Width "-w --width=N" "the width of a page of several columns, 72 by default";
        PageWidth "-W --page-width=N" "the width of the page, even with one column";
    }
}

const TAB: Marker = Marker { byte: b'\t', width: 8 };

/// The lines of a page's header and trailer together.
const FRAME_LINES: usize = 10;

/// The options as they were given.
#[derive(Default)]
struct Settings<'a> {
    seen: Vec<Flag>,
    pages: Option<(u64, u64)>,
    columns: Option<Vec<u8>>,
    date_format: Option<&'a [u8]>,
    title: Option<&'a [u8]>,
    gap: &'a [u8],
    input_tab: Option<Marker>,
    output_tab: Option<Marker>,
    number: Option<Marker>,
    first_number: Option<i64>,
    length: Option<usize>,
    width: Option<usize>,
    margin: usize,
    /// Whether the last option was a digit, which the next digit continues.
    is_in_digits: bool,
}

pub(super) fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut settings, mut files) = (Settings::default(), Vec::new());
    let mut getopt = args.getopt();
    loop {
        while let Some(word) = getopt.next_word_if(|word| !matches!(word, [b'-', _, ..])) {
            settings.is_in_digits = false;
            match word.strip_prefix(b"+").filter(|_| settings.pages.is_none()).map(|range| pages("+", range)) {
                Some(Ok(Some(range))) => settings.pages = Some(range),
                Some(Err(failure)) => return Err(failure),
                _ => files.push(word.to_vec()),
            }
        }
        let Some(flag) = getopt.next_flag()? else { break };
        settings.apply(flag, &getopt, args)?;
    }
    files.extend(getopt.operands());
    if files.is_empty() {
        files.push(b"-".to_vec());
    }
    Ok(Box::new(settings.finish(files, args)?))
}

/// Reads `FIRST[:LAST]`. Numbers that make no range give `None`.
fn pages(option: &str, text: &[u8]) -> Result<Option<(u64, u64)>> {
    let number = |part: &[u8]| match CountSyntax::PLAIN.parse(part) {
        Ok(number) => Ok(Some(number)),
        Err(_) if part.first().is_some_and(u8::is_ascii_digit) && !part.iter().all(u8::is_ascii_digit) => Ok(None),
        Err(_) if part.first().is_some_and(u8::is_ascii_digit) => {
            Err(Failure::fatal(bytes![option, " argument '", text, "' too large"]))
        }
        Err(_) => Err(Failure::fatal(bytes!["invalid ", option, " argument '", text, "'"])),
    };
    let (first, last) = text.split_once_str(":").map_or((text, None), |(first, last)| (first, Some(last)));
    let Some(first @ 1..) = number(first)? else { return Ok(None) };
    Ok(last.map_or(Ok(Some(u64::MAX)), number)?.filter(|&last| last >= first).map(|last| (first, last)))
}

/// Reads the `[CHAR][WIDTH]` of `-e`, `-i` or `-n`.
fn marker(letter: char, text: Option<&[u8]>, mut marker: Marker, args: Args<'_>) -> Result<Marker> {
    let Some(mut text) = text else { return Ok(marker) };
    match text {
        [] => return Err(Failure::usage(format!("'-{letter}': Invalid argument: {}", args.charset.quote(text)))),
        [b'0'..=b'9', ..] => {}
        [byte, rest @ ..] => (marker.byte, text) = (*byte, rest),
    }
    if !text.is_empty() {
        let complaint = format!("'-{letter}' extra characters or invalid number in the argument");
        let invalid = |reason| Failure::usage(format!("{complaint}: {}{reason}", args.charset.quote(text)));
        let width = CountSyntax::PLAIN.parse_signed(text);
        marker.width = match width.and_then(|width| i32::try_from(width).map_err(|_| CountError::Overflow)) {
            Ok(width @ 1..=4096) => width as usize,
            Ok(4097..) => return Err(Failure::unsupported(format_args!("`pr -{letter}` beyond 4096"), "")),
            Ok(_) => return Err(invalid("")),
            Err(error) => return Err(invalid(error.reason())),
        };
    }
    Ok(marker)
}

impl<'a> Settings<'a> {
    fn has(&self, flag: Flag) -> bool {
        self.seen.contains(&flag)
    }

    fn apply(&mut self, flag: Flag, getopt: &Getopt<'a, Flag>, args: Args<'_>) -> Result<()> {
        let (value, spec) = (getopt.value(), getopt.optional_value());
        let size = |least, what| int_from(least, value, what, args.charset).map(|size| size as usize);
        match flag {
            Flag::Pages => {
                let invalid = || Failure::fatal(format!("invalid page range {}", args.charset.quote(value)));
                self.pages = Some(pages("--pages", value)?.ok_or_else(invalid)?);
            }
            Flag::Columns => self.columns = size(1, "invalid number of columns").map(|_| Some(value.to_vec()))?,
            Flag::Digit => {
                let so_far = self.columns.take().filter(|_| self.is_in_digits).unwrap_or_default();
                self.columns = Some(bytes![so_far, getopt.name()[1..]]);
            }
            Flag::Date => self.date_format = Some(value),
            Flag::Header => self.title = Some(value),
            Flag::Expand => self.input_tab = Some(marker('e', spec, self.input_tab.unwrap_or(TAB), args)?),
            Flag::Tabs => self.output_tab = Some(marker('i', spec, self.output_tab.unwrap_or(TAB), args)?),
            Flag::Number => {
                self.number = Some(marker('n', spec, self.number.unwrap_or(Marker { width: 5, ..TAB }), args)?);
            }
            Flag::Length => self.length = Some(size(1, "'-l PAGE_LENGTH' invalid number of lines")?),
            Flag::First => {
                let what = "'-N NUMBER' invalid starting line number";
                self.first_number = Some(int_from(i32::MIN, value, what, args.charset)?.into());
            }
            Flag::Indent => self.margin = size(0, "'-o MARGIN' invalid line offset")?,
            Flag::Separator if !self.has(Flag::Gap) => self.gap = spec.unwrap_or(self.gap),
            Flag::Gap => self.gap = value,
            Flag::Width => {
                let width = size(1, "'-w PAGE_WIDTH' invalid number of characters")?;
                self.width = if self.has(Flag::PageWidth) { self.width } else { Some(width) };
            }
            Flag::PageWidth => {
                self.width = Some(size(1, "'-W PAGE_WIDTH' invalid number of characters")?);
                self.seen.retain(|&seen| seen != Flag::Width);
            }
            _ => {}
        }
        self.is_in_digits = flag == Flag::Digit;
        if !self.has(flag) {
            self.seen.push(flag);
        }
        Ok(())
    }

    fn finish(self, files: Vec<Vec<u8>>, args: Args<'_>) -> Result<Pr> {
        let asked = self.columns.as_ref().map(|text| int_from(1, text, "invalid number of columns", args.charset));
        let (fill, columns) = match (self.has(Flag::Merge), asked.transpose()?, self.has(Flag::Across)) {
            (true, Some(_), _) => Err(Failure::fatal("cannot specify number of columns when printing in parallel")),
            (true, _, true) => Err(Failure::fatal("cannot specify both printing across and printing in parallel")),
            (true, ..) => Ok((Fill::Merge, files.len())),
            (false, Some(count @ 2..), false) => Ok((Fill::Down, count as usize)),
            (false, count, _) => Ok((Fill::Across, count.unwrap_or(1) as usize)),
        }?;
        let length = self.length.unwrap_or(66);
        let frame = match length <= FRAME_LINES || self.has(Flag::Bare) || self.has(Flag::Unpaged) {
            true => Frame::None,
            false if self.has(Flag::FormFeed) => Frame::FormFeed,
            false => Frame::Lines,
        };
        let body = if frame == Frame::None { length } else { length - FRAME_LINES };
        let spacing = if self.has(Flag::Double) { 2 } else { 1 };
        Ok(Pr {
            layout: self.layout(fill, columns)?,
            frame,
            rows: (body / spacing).max(1),
            spacing,
            pages: self.pages.unwrap_or((1, u64::MAX)),
            first_number: self.first_number,
            date_format: self.date_format.unwrap_or(b"%Y-%m-%d %H:%M").to_vec(),
            title: self.title.map(Vec::from),
            is_quiet: self.has(Flag::Quiet),
            files,
        })
    }

    fn layout(&self, fill: Fill, columns: usize) -> Result<Layout> {
        let asks_for_columns = fill == Fill::Merge || self.columns.is_some();
        let has_width = self.has(Flag::Width) || self.has(Flag::PageWidth);
        let joins = self.has(Flag::Join)
            || if asks_for_columns {
                self.has(Flag::Separator) && !self.has(Flag::Gap) && !has_width
            } else {
                self.has(Flag::Width)
            };
        let has_gap = self.has(Flag::Gap) || self.has(Flag::Separator) && (has_width || !self.gap.is_empty());
        let gap: &[u8] = match (has_gap, joins) {
            (false, true) => b"\t",
            (false, false) => b" ",
            (true, false) if self.gap == b"\t" => b" ",
            (true, _) => self.gap,
        };
        let page_width = self.width.unwrap_or(72);
        let row_number = self.number.filter(|_| fill == Fill::Merge).map_or(0, Marker::number_width);
        let column_width = page_width.saturating_sub(row_number + (columns - 1).saturating_mul(gap.len())) / columns;
        if column_width == 0 {
            return Err(Failure::fatal("page width too narrow"));
        }
        Ok(Layout {
            columns,
            page_width,
            column_width: (!joins && (columns > 1 || has_width)).then_some(column_width),
            margin: self.margin,
            gap: gap.to_vec(),
            input_tab: self.input_tab.or((columns > 1 && gap != b"\t").then_some(TAB)),
            output_tab: self.output_tab.or((columns > 1).then_some(TAB)),
            number: self.number,
            fill,
            controls: match (self.has(Flag::Octal), self.has(Flag::Carets)) {
                (true, _) => Controls::Octal,
                (false, true) => Controls::Carets,
                (false, false) => Controls::Raw,
            },
        })
    }
}
