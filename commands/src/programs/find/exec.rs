//! The commands that `find` runs: `-exec`, `-execdir`, `-ok` and `-okdir`.

use bstr::ByteSlice;
use wentle_runtime::Exit;
use wentle_vfs::path;

use super::options::Word;
use super::parser::{invalid_argument, missing_argument};
use crate::common::charset::Charset;
use crate::common::walk::Walk;
use crate::programs::xargs::COMMAND_BYTES;
use crate::{Context, Directory, Failure, Filling, Result, Started, Stream, bytes};

const BRACES: &[u8] = b"{}";

pub(super) struct Command {
    /// Its words, without the `{}` of a batch.
    pub words: Vec<Vec<u8>>,
    pub manner: Manner,
    /// Whether it runs in the directory of each file.
    pub is_local: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    EachFile,
    AfterAsking,
    Batched,
}

/// The paths that a command ending in `+` has yet to be run on.
#[derive(Default)]
pub(super) struct Batch {
    paths: Vec<Vec<u8>>,
    bytes: usize,
    directory: Option<Vec<u8>>,
    pub has_failed: bool,
}

impl Command {
    /// Takes a command and its end from `rest`.
    pub fn parse(word: Word, name: &[u8], rest: &mut &[Vec<u8>], charset: Charset) -> Result<Self> {
        let asks = matches!(word, Word::Ask | Word::AskInDir);
        let has_braces = |word: &&Vec<u8>| word.contains_str(BRACES);
        let ends_batch = |at: usize| !asks && rest[at] == b"+" && rest[..at].last().is_some_and(|w| has_braces(&w));
        let end =
            (0..rest.len()).find(|&at| rest[at] == b";" || ends_batch(at)).ok_or_else(|| missing_argument(name))?;
        let mut words = &rest[..end];
        let manner = match (ends_batch(end), words) {
            (_, []) => return Err(invalid_argument(b";", name)),
            (true, [fixed @ .., last]) => {
                if fixed.iter().any(|word| has_braces(&word)) {
                    return Err(Failure::fatal(bytes!["Only one instance of {} is supported with ", name, " ... +"]));
                }
                if last != BRACES {
                    let [form, braces, last] = [&bytes![name, " ... {} +"], BRACES, last].map(|t| charset.quote(t));
                    let message = format!("In {form} the {braces} must appear by itself, but you specified {last}");
                    return Err(Failure::fatal(message));
                }
                words = fixed;
                Manner::Batched
            }
            _ if asks => Manner::AfterAsking,
            _ => Manner::EachFile,
        };
        *rest = &rest[end + 1..];
        Ok(Self { words: words.to_vec(), manner, is_local: matches!(word, Word::ExecInDir | Word::AskInDir) })
    }

    /// The command as an effect, for files below `roots`.
    pub fn started(&self, roots: &[&[u8]]) -> Started {
        let marker = (self.manner != Manner::Batched).then(|| BRACES.to_vec());
        let (starts, directory) = match self.is_local {
            true => (vec![b"./".to_vec(), b"/".to_vec()], Directory::Unknown),
            false => (roots.iter().map(|root| root.to_vec()).collect(), Directory::Inherited),
        };
        let filling = Some(Filling { marker, starts, is_delimited: true });
        Started { filling, directory, ..Started::exactly(self.words.clone()) }
    }

    /// Runs the command on the walk's file, or adds the file to `batch`. It gives the truth of the action.
    pub fn apply(&self, cx: &mut Context<'_>, walk: &Walk<'_>, batch: &mut Batch) -> Result<bool> {
        let file = if self.is_local { local_name(walk.path()) } else { walk.path().to_vec() };
        if self.manner == Manner::Batched {
            let fixed: usize = self.words.iter().map(|word| word.len() + 1).sum();
            if fixed + batch.bytes + file.len() >= COMMAND_BYTES {
                self.flush(cx, batch)?;
            }
            if batch.paths.is_empty() {
                batch.directory = self.directory(cx, walk)?;
            }
            batch.bytes += file.len() + 1;
            batch.paths.push(file);
            return Ok(true);
        }
        if self.manner == Manner::AfterAsking && !ask(cx, &self.words[0], walk.path())? {
            return Ok(false);
        }
        let directory = self.directory(cx, walk)?;
        let length = |word: &Vec<u8>| word.len() + word.find_iter(BRACES).count() * file.len();
        cx.budget().fits(self.words.iter().map(length).sum())?;
        self.run(cx, self.words.iter().map(|word| word.replace(BRACES, &file)).collect(), directory)
    }

    /// Runs the command on the paths of `batch`, if it has any.
    pub fn flush(&self, cx: &mut Context<'_>, batch: &mut Batch) -> Result<()> {
        if !batch.paths.is_empty() {
            batch.bytes = 0;
            let argv = self.words.iter().cloned().chain(batch.paths.drain(..)).collect();
            batch.has_failed |= !self.run(cx, argv, batch.directory.take())?;
        }
        Ok(())
    }

    /// Where the command runs for the walk's file, if that is not the working directory.
    fn directory(&self, cx: &Context<'_>, walk: &Walk<'_>) -> Result<Option<Vec<u8>>> {
        if !self.is_local {
            return Ok(None);
        }
        cx.fs.enter(path::parent(walk.path()))?.map(Some).map_err(|errno| {
            let name = cx.charset.quote(walk.name());
            Failure::fatal(format!("Failed to save working directory in order to run a command on {name}: {errno}"))
        })
    }

    fn run(&self, cx: &mut Context<'_>, argv: Vec<Vec<u8>>, directory: Option<Vec<u8>>) -> Result<bool> {
        let name = cx.charset.quote(&argv[0]);
        let mut launch = cx.launch(argv);
        launch.cwd = directory;
        if self.manner == Manner::AfterAsking {
            launch.descriptors.replace(0, Some(Stream::null()));
        }
        match cx.run(launch)? {
            Ok(Exit::Code(status)) => return Ok(status == 0),
            Ok(Exit::Signal(signal)) => cx.warn(format!("{name} terminated by signal {}", signal.0))?,
            Err(errno) => cx.warn(bytes![name, ": ", errno])?,
        }
        Ok(false)
    }
}

/// A file's name as seen from its directory.
fn local_name(file: &[u8]) -> Vec<u8> {
    match path::file_name(file) {
        b"/" => b"/".to_vec(),
        name => bytes!["./", name, if file.ends_with(b"/") { "/" } else { "" }],
    }
}

fn ask(cx: &mut Context<'_>, program: &[u8], file: &[u8]) -> Result<bool> {
    cx.write_stderr(bytes!["< ", program, " ... ", file, " > ? "])?;
    let (stdin, mut piece) = (cx.descriptors.stream(0), Vec::new());
    let mut first = None;
    while piece.last() != Some(&b'\n') {
        piece.clear();

        if stdin.read_through(cx.task, &mut piece, 4096, b'\n')?.unwrap_or(0) == 0 {
            break;
        }
        first = first.or(piece.first().copied());
    }
    Ok(matches!(first, Some(b'y' | b'Y')))
}

/// Refuses a `PATH` in which a command could be found in the directory of a file.
pub(super) fn check_path(cx: &Context<'_>, action: &[u8]) -> Result<()> {
    let Some(search_path) = cx.var("PATH") else { return Ok(()) };
    let Some(entry) = search_path.split_str(":").find(|entry| !path::is_absolute(entry)) else { return Ok(()) };
    let (what, advice) = match entry {
        b"" | b"." => (
            "The current directory".into(),
            "the current directory from your $PATH (that is, remove \".\", doubled colons, or leading or trailing colons)",
        ),
        _ => (format!("The relative path {}", cx.charset.quote(entry)), "that entry from $PATH"),
    };
    let insecure = " is included in the PATH environment variable, which is insecure in combination with the ";
    Err(Failure::fatal(bytes![what, insecure, action, " action of find.  Please remove ", advice]))
}
