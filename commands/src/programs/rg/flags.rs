//! ripgrep's flags, and its way of reading them: no abbreviations, and suggestions for a name that is misspelled.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use crate::option::Takes;
use crate::{Failure, Options, Result, bytes, options};

// A second long name of a switch turns it off again.
options! {
    pub(super) enum Flag {
        Regexp "-e --regexp=PATTERN" "search for PATTERN; may be repeated";
        File "-f --file=FILE" "search for each line of FILE";
        After "-A --after-context=NUM" "print NUM lines after each match";
        AutoHybrid "--auto-hybrid-regex --no-auto-hybrid-regex" "the same as --engine auto";
        Before "-B --before-context=NUM" "print NUM lines before each match";
        Binary "--binary --no-binary" "say which binary files match";
        BlockBuffered "--block-buffered --no-block-buffered" "write the output in blocks, as usual";
        ByteOffset "-b --byte-offset --no-byte-offset" "print each line's offset in its file";
        CaseSensitive "-s --case-sensitive" "tell upper from lower case, as usual";
        Color "--color=WHEN" "use colours: never, auto, always or ansi";
        Colors "--colors=SPEC" "set a colour, as in match:fg:blue";
        Column "--column --no-column" "print the column of the first match";
        Context "-C --context=NUM" "print NUM lines around each match";
        ContextSeparator "--context-separator=TEXT" "print TEXT between groups of lines";
        NoContextSeparator "--no-context-separator" "print nothing between groups of lines";
        Count "-c --count" "count the matching lines of each file";
        CountMatches "--count-matches" "count the matches of each file";
        Crlf "--crlf --no-crlf" "let $ match before a carriage return";
        "--debug" "use `rg --files` to see what is searched, and -uu to search more";
        "--dfa-size-limit=SIZE" "leave it out";
        Encoding "-E --encoding=NAME" "read files as utf-8, utf-16le, utf-16be, latin1, none or auto";
        NoEncoding "--no-encoding" "go by each file's byte order mark, as usual";
        Engine "--engine=NAME" "read patterns as default, pcre2 or auto";
        FieldContextSeparator "--field-context-separator=TEXT" "print TEXT after the fields of a line of context";
        FieldMatchSeparator "--field-match-separator=TEXT" "print TEXT after the fields of a matching line";
        Files "--files" "list the files that would be searched";
        FilesWithMatches "-l --files-with-matches" "list the files that match";
        FilesWithoutMatch "--files-without-match" "list the files that do not match";
        Fixed "-F --fixed-strings --no-fixed-strings" "take patterns as plain text";
        Follow "-L --follow --no-follow" "follow symbolic links";
        "--generate=KIND" "use `rg --help`";
        Glob "-g --glob=GLOB" "search only paths that match GLOB, or with !GLOB leave them out";
        GlobCaseInsensitive "--glob-case-insensitive --no-glob-case-insensitive" "ignore case in every -g";
        Heading "--heading --no-heading" "print a file's name once, above its lines";
        Help "-h --help" "print this help";
        Hidden "-. --hidden --no-hidden" "also search names that start with a dot";
        "--hostname-bin=COMMAND" "leave it out";
        "--hyperlink-format=FORMAT" "leave it out";
        Iglob "--iglob=GLOB" "like -g, ignoring case";
        IgnoreCase "-i --ignore-case" "ignore case";
        IgnoreFile "--ignore-file=FILE" "also obey the ignore rules in FILE";
        IgnoreFileCaseInsensitive "--ignore-file-case-insensitive --no-ignore-file-case-insensitive"
            "ignore case in ignore rules";
        IncludeZero "--include-zero --no-include-zero" "also print counts of 0";
        Invert "-v --invert-match --no-invert-match" "select the lines that do not match";
        Json "--json --no-json" "print one JSON object for each event";
        LineBuffered "--line-buffered --no-line-buffered" "write each line at once";
        LineNumber "-n --line-number" "print line numbers";
        NoLineNumber "-N --no-line-number" "print no line numbers";
        LineRegexp "-x --line-regexp" "match whole lines";
        MaxColumns "-M --max-columns=NUM" "leave out the text of lines over NUM bytes";
        MaxColumnsPreview "--max-columns-preview --no-max-columns-preview" "print the start of such lines";
        MaxCount "-m --max-count=NUM" "stop after NUM matching lines in a file";
        MaxDepth "-d --max-depth=NUM --maxdepth=NUM" "go at most NUM levels down";
        MaxFilesize "--max-filesize=SIZE" "skip files over SIZE, which may end in K, M or G";
        "--mmap" "leave it out";
        NoMmap "--no-mmap" "read named files as streams";
        Multiline "-U --multiline --no-multiline" "let a match span lines";
        MultilineDotall "--multiline-dotall --no-multiline-dotall" "with -U, let . match a newline";
        NoConfig "--no-config" "read no configuration file";
        NoIgnore "--no-ignore --ignore" "obey no .gitignore, .ignore or .rgignore";
        NoIgnoreDot "--no-ignore-dot --ignore-dot" "obey no .ignore or .rgignore";
        NoIgnoreExclude "--no-ignore-exclude --ignore-exclude" "do not obey .git/info/exclude";
        NoIgnoreFiles "--no-ignore-files --ignore-files" "obey no --ignore-file";
        NoIgnoreGlobal "--no-ignore-global --ignore-global" "do not obey git's global ignore file";
        NoIgnoreMessages "--no-ignore-messages --ignore-messages" "say nothing of mistakes in ignore files";
        NoIgnoreParent "--no-ignore-parent --ignore-parent" "obey no ignore files above the paths";
        NoIgnoreVcs "--no-ignore-vcs --ignore-vcs" "obey none of git's ignore files";
        NoMessages "--no-messages --messages" "say nothing of files that cannot be read";
        NoPcre2Unicode "--no-pcre2-unicode --pcre2-unicode" "the same as --no-unicode";
        NoRequireGit "--no-require-git --require-git" "obey .gitignore outside a repository too";
        NoUnicode "--no-unicode --unicode" "match bytes, with ASCII classes";
        Null "-0 --null" "end file names with a NUL byte";
        NullData "--null-data" "lines end with a NUL byte";
        "--one-file-system --no-one-file-system" "leave it out, and exclude directories with -g '!DIR'";
        OnlyMatching "-o --only-matching" "print only the matches, one a line";
        PathSeparator "--path-separator=BYTE" "print BYTE in place of / in names";
        Passthru "--passthru --passthrough" "print every line, matching or not";
        Pcre2 "-P --pcre2 --no-pcre2" "use Perl's patterns, with look-around and back-references";
        "--pcre2-version" "`help` names the versions that these commands follow";
        "--pre=COMMAND" "pipe the command's output into rg";
        "--no-pre" "leave it out";
        "--pre-glob=GLOB" "pipe the command's output into rg";
        Pretty "-p --pretty" "the same as --color always --heading -n";
        Quiet "-q --quiet" "print nothing, and stop at the first match";
        "--regex-size-limit=SIZE" "leave it out";
        Replace "-r --replace=TEXT" "print TEXT in place of each match; $1 and $name are its groups";
        "-z --search-zip --no-search-zip" "use `zcat FILE | rg PATTERN`";
        SmartCase "-S --smart-case" "ignore case unless the pattern has a capital";
        Sort "--sort=KEY" "order files by path, modified, accessed or none";
        Sortr "--sortr=KEY" "the same, in reverse";
        Stats "--stats --no-stats" "print totals at the end";
        "--stop-on-nonmatch" "use `awk '/PATTERN/ {print; seen=1; next} seen {exit}'`";
        Text "-a --text --no-text" "search binary files as text";
        Threads "-j --threads=NUM" "has no effect: sorted output takes one thread";
        "--trace" "use `rg --files` to see what is searched, and -uu to search more";
        Trim "--trim --no-trim" "print lines without their indentation";
        Type "-t --type=TYPE" "search only files of TYPE, such as py";
        TypeNot "-T --type-not=TYPE" "skip files of TYPE";
        TypeAdd "--type-add=TYPE:GLOB" "add a glob to a type";
        TypeClear "--type-clear=TYPE" "forget a type's globs";
        TypeList "--type-list" "list the types";
        Unrestricted "-u --unrestricted" "search ignored files; twice, hidden ones too; three times, binary ones";
        "-V --version" "`help` names the versions that these commands follow";
        Vimgrep "--vimgrep" "print file, line and column for every match";
        WithFilename "-H --with-filename" "print file names";
        NoFilename "-I --no-filename" "print no file names";
        WordRegexp "-w --word-regexp" "match whole words";
        SortFiles "--sort-files --no-sort-files" "the same as --sort path";
    }
}

/// A flag as it was typed.
#[derive(Clone, Copy)]
pub(super) struct Given<'a> {
    pub(super) flag: Flag,
    pub(super) name: &'static str,
    pub(super) value: &'a [u8],
    /// False for the name that undoes a switch.
    pub(super) is_on: bool,
}

impl<'a> Given<'a> {
    pub(super) fn mistake(self, problem: impl AsRef<[u8]>) -> Failure {
        Failure::fatal(bytes!["error parsing flag ", self.name, ": ", problem.as_ref()])
    }

    pub(super) fn text(self) -> Result<&'a str> {
        str::from_utf8(self.value).map_err(|_| self.mistake("value is not valid UTF-8"))
    }

    pub(super) fn number(self) -> Result<u64> {
        self.text()?.parse().map_err(|error| self.mistake(format!("value is not a valid number: {error}")))
    }

    pub(super) fn size(self) -> Result<u64> {
        let text = self.text()?;
        let (digits, suffix) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let invalid = |problem: String| self.mistake(format!("invalid size: {problem}"));
        let power = ["", "K", "M", "G"].iter().position(|unit| *unit == suffix).filter(|_| !digits.is_empty());
        let power = power.ok_or_else(|| {
            invalid(format!(
                "invalid format for size '{text}', which should be a non-empty sequence of digits followed by an \
                 optional 'K', 'M' or 'G' suffix"
            ))
        })?;
        let number: u64 =
            digits.parse().map_err(|error| invalid(format!("invalid integer found in size '{text}': {error}")))?;
        number.checked_mul(1 << (10 * power)).ok_or_else(|| invalid(format!("size too big in '{text}'")))
    }

    pub(super) fn unknown_choice(self) -> Failure {
        self.mistake(bytes!["choice '", self.value, "' is unrecognized"])
    }
}

/// Hands each flag to `take`, and returns the operands.
pub(super) fn read<'a>(words: &'a [Vec<u8>], mut take: impl FnMut(Given<'a>) -> Result<()>) -> Result<Vec<Vec<u8>>> {
    let mut words = words.iter();
    let mut operands = Vec::new();
    while let Some(word) = words.next() {
        match word.as_slice() {
            b"--" => operands.extend(words.by_ref().cloned()),
            [b'-', b'-', ..] => {
                let (name, value) =
                    word.split_once_str("=").map_or((&word[..], None), |(name, value)| (name, Some(value)));
                // A name of one letter is a short flag, however many dashes it has.
                take(Name::find(if name.len() == 3 { &name[1..] } else { name })?.given(value, &mut words)?)?;
            }
            [b'-', letters @ ..] if !letters.is_empty() => {
                for (start, end, _) in letters.char_indices() {
                    let name = Name::find(&bytes!["-", &letters[start..end]])?;
                    let rest = &letters[end..];
                    let value = rest.strip_prefix(b"=").or((name.takes_value && !rest.is_empty()).then_some(rest));
                    take(name.given(value, &mut words)?)?;
                    if value.is_some() {
                        break;
                    }
                }
            }
            _ => operands.push(word.clone()),
        }
    }
    Ok(operands)
}

#[derive(Clone, Copy)]
struct Name {
    row: usize,
    text: &'static str,
    takes_value: bool,
}

impl Name {
    fn find(typed: &[u8]) -> Result<Self> {
        let rows =
            Flag::TABLE.iter().enumerate().filter(|(_, option)| option.spelling().as_bytes().contains_str(typed));
        let mut names = rows.flat_map(|(row, option)| {
            option.forms().map(move |(text, takes)| Self { row, text, takes_value: takes != Takes::Nothing })
        });
        names.find(|name| name.text.as_bytes() == typed).ok_or_else(|| unrecognized(&typed.to_str_lossy()))
    }

    fn given<'a>(self, attached: Option<&'a [u8]>, words: &mut std::slice::Iter<'a, Vec<u8>>) -> Result<Given<'a>> {
        let (name, option) = (self.text, &Flag::TABLE[self.row]);
        let value = match (attached, self.takes_value) {
            (Some(value), true) => value,
            (None, true) => words.next().map(Vec::as_slice).ok_or_else(|| {
                Failure::fatal(format!("missing value for flag {name}: missing argument for option '{name}'"))
            })?,
            (Some(value), false) => {
                let problem = format!("unexpected argument for option '{name}': {:?}", value.as_bstr());
                return Err(Failure::fatal(format!("invalid CLI arguments: {problem}")));
            }
            (None, false) => &[],
        };
        let flag = Flag::FLAGS[self.row].ok_or_else(|| Failure::unsupported(format!("`rg {name}`"), option.text()))?;
        let is_on = option.names().filter(|name| name.starts_with("--")).nth(1) != Some(name);
        Ok(Given { flag, name, value, is_on })
    }
}

fn unrecognized(typed: &str) -> Failure {
    let mut message = format!("unrecognized flag {typed}");
    if let Some(typed) = typed.strip_prefix("--").map(trigrams) {
        let is_similar = |name: &&str| {
            let known = trigrams(&name[2..]);
            5 * known.intersection(&typed).count() >= 2 * known.union(&typed).count()
        };
        let long = Flag::TABLE.iter().flat_map(|option| option.names()).filter(|name| name.starts_with("--"));
        let similar: Vec<_> = long.filter(is_similar).collect();
        if !similar.is_empty() {
            message += &format!("\n\nsimilar flags that are available: {}", similar.join(", "));
        }
    }
    Failure::fatal(message)
}

fn trigrams(name: &str) -> BTreeSet<&[u8]> {
    name.as_bytes().windows(3).collect()
}
