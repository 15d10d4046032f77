//! `rm`: removes files and trees.

use wentle_vfs::Access;

use crate::common::prompt::Prompt;
use crate::common::remove::{Directories, Removal};
use crate::failure::Form;
use crate::{Args, Context, Effects, Failure, Fatal, Invocation, Options, Reach, Result, Spec, bytes, options};

pub(super) const SPEC: Spec = Spec::new("rm", "[OPTION]... FILE...", "Remove files.", Flag::TABLE, prepare);

options! {
    enum Flag {
        Force "-f --force" "never ask, and pass over what is missing";
        AskAlways "-i" "ask about each file";
        AskOnce "-I" "ask once, under -r or for more than three files";
        Interactive "--interactive[=WHEN]" "ask always, once or never";
        OneFileSystem "--one-file-system" "changes nothing: the tree is one filesystem";
        NoPreserveRoot "--no-preserve-root" "allow -r on /";
        PreserveRoot "--preserve-root[=all]" "refuse -r on /, as is the default";
        "---presume-input-tty" "use -i";
        Recursive "-r -R --recursive" "remove directories with all that is in them";
        Dir "-d --dir" "remove empty directories";
        Verbose "-v --verbose" "name each file that is removed";
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Ask {
    Never,
    Once,
    Always,
}

const WHEN: &[(&str, Ask)] = &[
    ("never", Ask::Never),
    ("no", Ask::Never),
    ("none", Ask::Never),
    ("once", Ask::Once),
    ("always", Ask::Always),
    ("yes", Ask::Always),
];

struct Rm {
    removal: Removal,
    asks_once: bool,
    files: Vec<Vec<u8>>,
}

/// A wrong option, which may be a file whose name starts with a dash.
struct WrongOption {
    complaint: Box<Fatal>,
    suspects: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    match read_options(args) {
        Ok(rm) => Ok(Box::new(rm)),
        Err(Failure::Fatal(complaint)) if complaint.form == Form::BadOption => {
            let suspects = args.words.iter().filter(|word| matches!(word[..], [b'-', _, ..])).cloned().collect();
            Ok(Box::new(WrongOption { complaint, suspects }))
        }
        Err(failure) => Err(failure),
    }
}

fn read_options(args: Args<'_>) -> Result<Rm> {
    let (mut removal, mut ask) = (Removal::default(), Ask::Never);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Force => (ask, removal.ignores_missing) = (Ask::Never, true),
            Flag::AskAlways => ask = Ask::Always,
            Flag::AskOnce => ask = Ask::Once,
            Flag::Interactive => ask = args.choice("--interactive", getopt.optional_value().unwrap_or(b"yes"), WHEN)?,
            Flag::OneFileSystem => {}
            Flag::NoPreserveRoot if args.words[getopt.words_read() - 1] == b"--no-preserve-root" => {
                removal.allows_root = true;
            }
            Flag::NoPreserveRoot => return Err(Failure::fatal("you may not abbreviate the --no-preserve-root option")),
            Flag::PreserveRoot => match getopt.optional_value() {
                None | Some(b"all") => removal.allows_root = false,
                Some(other) => {
                    let value = args.charset.quote_always(other);
                    return Err(Failure::fatal(bytes!["unrecognized --preserve-root argument: ", value]));
                }
            },
            Flag::Recursive => removal.directories = Directories::All,
            Flag::Dir => removal.directories = removal.directories.max(Directories::Empty),
            Flag::Verbose => removal.is_verbose = true,
        }
        removal.ignores_missing &= ask == Ask::Never;
    }
    removal.asks = ask == Ask::Always;
    let files =
        if removal.ignores_missing { getopt.operands() } else { getopt.required_operands("missing operand")? };
    Ok(Rm { removal, asks_once: ask == Ask::Once, files })
}

impl Invocation for Rm {
    fn effects(&self, effects: &mut Effects) {
        let reach = if self.removal.directories == Directories::All { Reach::Subtree } else { Reach::Path };
        self.files.iter().for_each(|file| effects.add(Access::Write, reach, file));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut prompt = Prompt::new(cx);
        let (count, is_recursive) = (self.files.len(), self.removal.directories == Directories::All);
        if self.asks_once && (is_recursive || count > 3) {
            let (plural, how) = (if count == 1 { "" } else { "s" }, if is_recursive { " recursively" } else { "" });
            if !prompt.ask(cx, format!("remove {count} argument{plural}{how}"))? {
                return Ok(0);
            }
        }
        for file in &self.files {
            self.removal.remove(cx, &mut prompt, file)?;
        }
        Ok(cx.status())
    }
}

impl Invocation for WrongOption {
    fn effects(&self, effects: &mut Effects) {
        self.suspects.iter().for_each(|word| effects.list(word));
    }

    fn run(mut self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        for word in &self.suspects {
            if cx.fs.lstat(word)?.is_ok() {
                let (typed, name) = (cx.charset.quote_name(word), cx.charset.quote_always(word));
                self.complaint.message.extend(bytes!["\nTry 'rm ./", typed, "' to remove the file ", name, "."]);
                break;
            }
        }
        Err(Failure::Fatal(self.complaint))
    }
}
