//! `file`: names the kind of each file as version 5.44 does, for the common kinds. For others it stops the call.

mod binary;
mod elf;
mod languages;
mod structured;
mod text;

use bstr::ByteSlice;
use wentle_vfs::{Errno, Kind};

use self::text::Text;
use crate::common::charset::{Charset, Class};
use crate::common::identity::device_numbers;
use crate::{
    Args, Context, Effects, Failure, Input, Invocation, Options, Recover, Result, Shows, Spec, bytes, options,
};

pub(super) const SPEC: Spec =
    Spec::new("file", "[OPTION]... FILE...", "Tell what kind of file it is.", Flag::TABLE, prepare)
        .details("It knows text, scripts, source code, JSON, CSV, gzip, bzip2, tar, zip, PNG, Targa, JPEG, GIF, PDF, ELF and SQLite.")
        .usage_trailer(COMPLAINT)
        .shows(Shows::Marked);

/// Stands where the real tool answers a mistake in its arguments with its whole help.
const COMPLAINT: &str = "Usage: file [OPTION]... FILE...\n";
/// How much of a file is looked at.
const MOST_BYTES: usize = 7 << 20;

options! {
    enum Flag {
        Help "--help" "print this help";
        "-v --version" "`help file` describes this file";
        "-m --magic-file=LIST" "look at the first bytes with xxd";
        "-z --uncompress" "use `zcat FILE | file -`";
        "-Z --uncompress-noreport" "use `zcat FILE | file -`";
        Brief "-b --brief" "do not print names";
        "-c --checking-printout" "there are no magic files";
        "-e --exclude=TEST" "leave it out";
        "--exclude-quiet=TEST" "leave it out";
        "-f --files-from=FILE" "use xargs";
        Separator "-F --separator=TEXT" "put TEXT after each name, not a colon";
        Mime "-i --mime" "print the media type and the character set";
        "--apple" "use --mime-type";
        "--extension" "use --mime-type";
        MimeType "--mime-type" "print the media type";
        MimeEncoding "--mime-encoding" "print the character set";
        "-k --keep-going" "leave it out to get the best match";
        "-l --list" "there are no magic files";
        Follow "-L --dereference" "follow links";
        NoFollow "-h --no-dereference" "describe links themselves, as it does anyway";
        NoBuffer "-n --no-buffer" "changes nothing";
        NoPad "-N --no-pad" "do not align the descriptions";
        Nul "-0 --print0" "put a NUL after each name";
        "-p --preserve-date" "leave it out";
        "-P --parameter=SETTING" "leave it out";
        "-r --raw" "leave it out, or use -b";
        "-s --special-files" "leave it out";
        "-S --no-sandbox" "leave it out";
        "-C --compile" "there are no magic files";
        "-d --debug" "leave it out";
        Errors "-E" "fail if a file does not exist";
    }
}

#[derive(Default)]
struct File {
    is_brief: bool,
    prints_type: bool,
    prints_encoding: bool,
    follows: Option<bool>,
    is_unpadded: bool,
    nuls: usize,
    fails: bool,
    separator: Vec<u8>,
    names: Vec<Vec<u8>>,
}

/// What is known of a file. Where the real tool's words cannot be foreseen, there are none.
#[derive(Default)]
struct Verdict {
    description: Option<Vec<u8>>,
    media_type: Option<&'static str>,
}

impl Verdict {
    fn new(description: impl Into<Vec<u8>>, media_type: &'static str) -> Self {
        Self { description: Some(description.into()), media_type: Some(media_type) }
    }
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut file = File { separator: bytes![":"], ..File::default() };
    let (mut getopt, mut briefs) = (args.getopt(), 0);
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Help => return Err(Failure::Help),
            Flag::Brief => briefs += 1,
            Flag::Separator => file.separator = getopt.value().to_vec(),
            Flag::Mime => (file.prints_type, file.prints_encoding) = (true, true),
            Flag::MimeType => file.prints_type = true,
            Flag::MimeEncoding => file.prints_encoding = true,
            Flag::Follow | Flag::NoFollow => file.follows = Some(flag == Flag::Follow),
            Flag::NoBuffer => {}
            Flag::NoPad => file.is_unpadded = true,
            Flag::Nul => file.nuls += 1,
            Flag::Errors => file.fails = true,
        }
    }
    file.names = getopt.operands();
    file.is_brief = if briefs == 2 { file.names.len() == 1 } else { briefs > 0 };
    if file.names.is_empty() {
        return Err(Failure::verbatim(COMPLAINT).usage_is_short("file"));
    }
    Ok(Box::new(file))
}

impl Invocation for File {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.names);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let charset = cx.charset;
        let width = |name: &[u8]| charset.width(&visible(name, charset));
        let widest = self.names.iter().map(|name| width(name)).max().unwrap_or(0);
        let mut status = 0;
        for name in &self.names {
            let answer = self.examine(cx, name)?.unwrap_or_else(|error| {
                status = 1;
                bytes!["ERROR: ", error]
            });
            if !self.is_brief && widest > 0 {
                cx.out.write(visible(if name == b"-" { b"/dev/stdin" } else { name }, charset))?;
                cx.out.pad(0, self.nuls.min(1))?;
                if self.nuls < 2 {
                    cx.out.write(&self.separator)?;
                    cx.out.pad(b' ', 1 + if self.is_unpadded { 0 } else { widest - width(name) })?;
                }
            }
            cx.out.write(visible(&answer, charset))?;
            cx.out.write_byte(if self.nuls < 2 { b'\n' } else { 0 })?;
        }
        Ok(status)
    }
}

impl File {
    /// What to print about a file. The inner error is one that `-E` asks for.
    fn examine(&self, cx: &Context<'_>, name: &[u8]) -> Result<Result<Vec<u8>, Vec<u8>>> {
        if name == b"-" {
            return self.examine_content(cx.stdin(), name).map(Ok);
        }
        let follows = self.follows.unwrap_or_else(|| cx.var("POSIXLY_CORRECT").is_some());
        let cannot = |verb: &str, errno: Errno| bytes!["cannot ", verb, " `", name, "' (", errno, ")"];
        let found = match if follows { cx.fs.stat(name)? } else { cx.fs.lstat(name)? } {
            Ok(found) => found,
            Err(errno) if self.fails => return Ok(Err(cannot("stat", errno))),
            Err(errno) => return Ok(Ok(cannot("open", errno))),
        };
        let (description, media_type) = match found.kind {
            Kind::Directory => (bytes!["directory"], "inode/directory"),
            Kind::Link => {
                let description = bytes!["symbolic link to ", cx.fs.read_link(name)?.unwrap_or_default()];
                match cx.fs.stat(name)? {
                    Ok(_) => (description, "inode/symlink"),
                    Err(errno) => return Ok(self.broken_link(&description, errno)),
                }
            }
            Kind::Device => {
                let (major, minor) = device_numbers(&found);
                (bytes!["character special (", major, "/", minor, ")"], "inode/chardevice")
            }
            Kind::File if found.size == 0 => (bytes!["empty"], "inode/x-empty"),
            Kind::File => match cx.open(name)? {
                Ok(input) if self.is_mime() || found.mode & 0o7000 == 0 => {
                    return self.examine_content(input, name).map(Ok);
                }
                Ok(_) => return Err(unknown(name)),
                Err(_) => {
                    let may = |bit: u32, word| if found.mode & bit == 0 { "" } else { word };
                    let rights = bytes![may(0o200, "writable, "), may(0o100, "executable, ")];
                    return Ok(Ok(bytes![rights, "regular file, no read permission"]));
                }
            },
            _ => return Err(unknown(name)),
        };
        let description = bytes![special_bits(found.mode), description];
        self.answer(Verdict::new(description, media_type), "binary", name).map(Ok)
    }

    fn broken_link(&self, description: &[u8], errno: Errno) -> Result<Vec<u8>, Vec<u8>> {
        match (self.prints_type, self.fails) {
            (true, _) => Ok(bytes!["inode/symlink"]),
            _ if self.prints_encoding => Err(bytes!["(null)"]),
            (_, true) => Err(bytes!["broken ", description, " (", errno, ")"]),
            _ => Ok(bytes!["broken ", description]),
        }
    }

    fn examine_content(&self, mut input: Input<'_>, name: &[u8]) -> Result<Vec<u8>> {
        let Ok(content) = input.peek(MOST_BYTES + 1).read_error()? else { return Err(unknown(name)) };
        let is_whole = content.len() <= MOST_BYTES;
        let content = &content[..content.len().min(MOST_BYTES)];
        let text = Text::decode(content).filter(|_| content.len() > 1);
        let verdict = match content {
            [] => Verdict::new("empty", "application/x-empty"),
            [_] => Verdict::new("very short file (no magic)", "application/octet-stream"),
            _ => binary::tar(content)
                .or_else(|| structured::json(content))
                .or_else(|| text.as_ref().and_then(|_| structured::csv(content)))
                .or_else(|| binary::identify(content, is_whole))
                .or_else(|| text::identify(content))
                .unwrap_or_else(|| binary::data(content)),
        };
        self.answer(verdict, text.map_or("binary", |text| text.charset), name)
    }

    fn is_mime(&self) -> bool {
        self.prints_type || self.prints_encoding
    }

    fn answer(&self, verdict: Verdict, charset: &str, name: &[u8]) -> Result<Vec<u8>> {
        let answer = match (self.prints_type, self.prints_encoding) {
            (false, false) => verdict.description,
            (true, false) => verdict.media_type.map(Vec::from),
            (false, true) => Some(charset.into()),
            (true, true) => verdict.media_type.map(|kind| bytes![kind, "; charset=", charset]),
        };
        answer.ok_or_else(|| unknown(name))
    }
}

fn unknown(name: &[u8]) -> Failure {
    Failure::unsupported(
        format_args!("telling the kind of {:?}", name.as_bstr()),
        "`file --mime-encoding` tells text from binary, and `xxd -l 64` shows how a file starts",
    )
}

/// The names of the bits above the permissions, each with a comma after it.
fn special_bits(mode: u32) -> String {
    let bits = [(0o4000, "setuid"), (0o2000, "setgid"), (0o1000, "sticky")];
    bits.into_iter().filter(|(bit, _)| mode & bit != 0).flat_map(|(_, name)| [name, ", "]).collect()
}

/// The text with octal escapes for what cannot be printed.
fn visible(mut text: &[u8], charset: Charset) -> Vec<u8> {
    let mut shown = Vec::new();
    while let Some(character) = charset.first(text) {
        let bytes;
        (bytes, text) = text.split_at(character.byte_len());
        if character.is(Class::Print) {
            shown.extend_from_slice(bytes);
        } else {
            shown.extend(bytes.iter().flat_map(|byte| format!("\\{byte:03o}").into_bytes()));
        }
    }
    shown
}
