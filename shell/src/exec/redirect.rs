//! Redirections: their targets are expanded for the hooks to see, then opened from left to right, and undone afterwards.

use std::cell::Cell;

use wentle_commands::{Effects, Feed, Stream, bytes};
use wentle_runtime::{Halt, Reservation, Stop, Task};
use wentle_vfs::{Errno, OpenMode};

use super::{Flow, Interpreter};
use crate::call::Denied;
use crate::options::Opt;
use crate::syntax::ast::{Command, Descriptor, Direction, FileMode, Part, Redirect, RedirectKind, Word};

/// The lowest descriptor that `{name}>` takes, and in which bash keeps what a redirection replaces.
const FIRST_FREE: i32 = 10;
/// The kernel's usual ceiling on descriptors.
const DESCRIPTOR_LIMIT: i32 = 1 << 20;

/// A command's redirections, before any of them is performed.
#[derive(Default)]
pub(super) struct Plan<'a> {
    steps: Vec<(&'a Redirect, Target)>,
}

/// The word after a redirection's operator.
enum Target {
    /// It has to see the redirections before it, or has not been needed yet.
    Unexpanded,
    Field(Vec<u8>),
    Ambiguous,
}

/// A redirection has failed: the message, without the shell's prefix.
struct Failed(Vec<u8>);

type Step<T = ()> = Flow<Result<T, Failed>>;

/// How long redirections stay in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lasting {
    ForCommand,
    ForGood,
}

/// What descriptors referred to before they were redirected.
#[derive(Default)]
pub(super) struct Undo {
    replaced: Vec<(i32, Option<Stream>)>,
    backups: usize,
}

/// The text of a here-document or a here-string, which counts as memory while it is open.
struct Document {
    text: Cell<Vec<u8>>,
    _held: Reservation,
}

impl Feed for Document {
    fn read(&self, _: Task<'_>) -> Result<Result<Vec<u8>, Errno>, Halt> {
        Ok(Ok(self.text.take()))
    }
}

impl Plan<'_> {
    pub(super) fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Declares the files that will be opened. The gate asks about any that is not known yet when it is.
    pub(super) fn declare(&self, effects: &mut Effects) {
        for (redirect, target) in &self.steps {
            let Target::Field(path) = target else { continue };
            match redirect.kind {
                _ if is_device(path) => {}
                RedirectKind::File(FileMode::Read, _) => effects.read(path),
                RedirectKind::File(FileMode::ReadWrite, _) => {
                    effects.read(path);
                    effects.write(path);
                }
                RedirectKind::File(..) => effects.write(path),
                _ if writes_both(redirect) && !names_descriptor(path) => effects.write(path),
                _ => {}
            }
        }
    }
}

impl Interpreter<'_> {
    /// Expands the targets that may be files.
    pub(super) fn plan<'a>(&mut self, redirects: &'a [Redirect]) -> Flow<Plan<'a>> {
        let mut steps = Vec::with_capacity(redirects.len());
        let mut sets_variable = false;
        for redirect in redirects {
            let word = match &redirect.kind {
                RedirectKind::File(_, word) => Some(word),
                RedirectKind::Duplicate(_, word) if writes_both(redirect) => Some(word),
                _ => None,
            };
            let target = match word.filter(|word| steps.is_empty() || !sets_variable && is_plain(&word.parts)) {
                Some(word) => self.expand_target(word)?.map_or(Target::Ambiguous, Target::Field),
                None => Target::Unexpanded,
            };
            sets_variable |= matches!(redirect.descriptor, Descriptor::Variable(_));
            steps.push((redirect, target));
        }
        Ok(Plan { steps })
    }

    /// Runs `work` under the redirections of a compound command, or gives the status with which they failed.
    pub(super) fn with_redirections(
        &mut self,
        command: &Command,
        lasting: Lasting,
        work: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow<Result<u8, u8>> {
        let plan = self.plan(&command.redirects)?;
        let mut effects = Effects::default();
        if self.has_hooks() {
            plan.declare(&mut effects);
        }
        let mut has_run = false;
        let redirected = |shell: &mut Self| {
            let mut undo = Undo::default();
            let had_own_stdin = shell.now.has_own_stdin;
            shell.now.has_own_stdin |= command.redirects.iter().any(|redirect| number_of(redirect) == Some(0));
            let result = shell.redirect(plan, &mut undo).and_then(|is_done| {
                has_run = is_done;
                if is_done { shell.unguarded(work) } else { Ok(1) }
            });
            if lasting == Lasting::ForCommand {
                shell.now.has_own_stdin = had_own_stdin;
            }
            shell.undo(undo, lasting);
            result
        };
        let status = match effects.paths.is_empty() {
            true => self.unguarded(redirected)?,
            false => self.admitted(b"", &[], effects.paths, redirected)?.unwrap_or(Denied::STATUS),
        };
        Ok(if has_run { Ok(status) } else { Err(status) })
    }

    /// Performs the redirections. It gives `false` after reporting one that failed; those before it are in force.
    pub(super) fn redirect(&mut self, plan: Plan<'_>, undo: &mut Undo) -> Flow<bool> {
        for (redirect, target) in plan.steps {
            if let Err(Failed(message)) = self.perform(redirect, target, undo)? {
                return self.error(message).map(|()| false);
            }
        }
        Ok(true)
    }

    /// Puts the descriptors back, unless the redirections are to last.
    #[inline]
    pub(super) fn undo(&mut self, undo: Undo, lasting: Lasting) {
        self.now.backups.truncate(self.now.backups.len() - undo.backups);
        if lasting == Lasting::ForCommand {
            for (number, stream) in undo.replaced.into_iter().rev() {
                self.descriptors.replace(number, stream);
            }
        }
    }

    fn perform(&mut self, redirect: &Redirect, target: Target, undo: &mut Undo) -> Step {
        let text = match &redirect.kind {
            RedirectKind::Close(_) => return self.close(redirect, undo),
            RedirectKind::HereDocument(document) => self.expand_template(document.parts())?,
            RedirectKind::HereString(word) => bytes![self.expand_string(word)?, "\n"],
            RedirectKind::File(_, word) | RedirectKind::Duplicate(_, word) | RedirectKind::Move(_, word) => {
                let field = match target {
                    Target::Unexpanded => self.expand_target(word)?,
                    Target::Field(field) => Some(field),
                    Target::Ambiguous => None,
                };
                return match (field, &redirect.kind) {
                    (None, _) => Ok(Err(ambiguous(word.text()))),
                    (Some(path), RedirectKind::File(mode, _)) => self.open_onto(redirect, *mode, &path, undo),
                    (Some(field), _) => self.duplicate(redirect, word, &field, undo),
                };
            }
        };
        let mut held = self.task.budget().reservation();
        held.grow(text.len())?;
        self.attach(redirect, Stream::of_feed(Document { text: Cell::new(text), _held: held }), undo)
    }

    fn open_onto(&mut self, redirect: &Redirect, mode: FileMode, path: &[u8], undo: &mut Undo) -> Step {
        if mode == FileMode::ReadWrite && number_of(redirect) == Some(1) && self.now.position.is_substitution {
            return Err(Stop::unsupported("`1<>` inside `$(…)`, where bash forgets the 1,", "use `3<>FILE >&3`").into());
        }
        let stream = match self.open_target(mode, path, variable_of(redirect))? {
            Ok(stream) => stream,
            Err(failed) => return Ok(Err(failed)),
        };
        if let FileMode::WriteBoth | FileMode::AppendBoth = mode {
            self.repoint(2, Some(stream.clone()), undo);
        }
        self.attach(redirect, stream, undo)
    }

    fn open_target(&self, mode: FileMode, path: &[u8], variable: Option<&[u8]>) -> Step<Stream> {
        if path.starts_with(b"/dev/tcp/") || path.starts_with(b"/dev/udp/") {
            return Err(Stop::unsupported("opening a socket", "there is no network").into());
        }
        if path == b"/dev/tty" {
            return Ok(Err(Failed(bytes![path, ": No such device or address"])));
        }
        self.with_fs(|fs| {
            let refusal = || Failed(bytes![variable.unwrap_or(path), ": cannot overwrite existing file"]);
            let mode = match mode {
                FileMode::Read => OpenMode::READ,
                FileMode::Append | FileMode::AppendBoth => OpenMode::APPEND,
                FileMode::ReadWrite => OpenMode::READ_WRITE,
                FileMode::Write | FileMode::WriteBoth if self.is_on(Opt::NoClobber) => match fs.stat(path)? {
                    Ok(metadata) if metadata.is_file() => return Ok(Err(refusal())),
                    Ok(_) => OpenMode::WRITE,
                    Err(_) => OpenMode::WRITE.exclusive(),
                },
                FileMode::Write | FileMode::WriteBoth | FileMode::Clobber => OpenMode::WRITE,
            };
            Ok(self.descriptors.open(fs, path, mode)?.map_err(|errno| match errno {
                Errno::Exists => refusal(),
                errno => Failed(bytes![path, ": ", errno]),
            }))
        })
    }

    /// Performs `>&field` or `<&field`, where `word` is how the field was written.
    fn duplicate(&mut self, redirect: &Redirect, word: &Word, field: &[u8], undo: &mut Undo) -> Step {
        let is_move = matches!(redirect.kind, RedirectKind::Move(..));
        if field == b"-" && !is_move {
            return self.close(redirect, undo);
        }
        if !field.iter().all(u8::is_ascii_digit) {
            return match writes_both(redirect) {
                true => self.open_onto(redirect, FileMode::WriteBoth, field, undo),
                false => Ok(Err(ambiguous(variable_of(redirect).unwrap_or(field)))),
            };
        }
        let source = parse_descriptor(field);
        let number = number_of(redirect);
        if source.is_some() && source == number {
            return Ok(Ok(()));
        }
        let Some((source, stream)) = source.and_then(|source| Some((source, self.descriptors.get(source)?.clone())))
        else {
            let name = match (source, number) {
                (Some(source), _) if word.literal().is_some() => bytes![source],
                (_, Some(number)) if number != default_number(redirect) => bytes![number],
                _ => word.text().to_vec(),
            };
            return Ok(Err(Failed(bytes![name, ": ", Errno::BadDescriptor])));
        };
        let was_open = number.is_some_and(|number| self.descriptors.get(number).is_some());
        let attached = self.attach(redirect, stream, undo)?;
        if is_move && attached.is_ok() {
            // Bash undoes the closing only if it has something to put back in the other descriptor too.
            let mut forgotten = Undo::default();
            self.repoint(source, None, if was_open { undo } else { &mut forgotten });
            self.now.backups.truncate(self.now.backups.len() - forgotten.backups);
            self.note_closed(source)?;
        }
        Ok(attached)
    }

    fn close(&mut self, redirect: &Redirect, undo: &mut Undo) -> Step {
        let number = match variable_of(redirect) {
            Some(name) => {
                let reference = crate::syntax::parse_word(&bytes!["${", name, "-}"], crate::syntax::Origin::CALL);
                match self.expand_string(&reference)? {
                    value if value.is_empty() => return Ok(Err(ambiguous(name))),
                    value => parse_descriptor(&value),
                }
            }
            None => number_of(redirect),
        };
        if let Some(number) = number {
            self.repoint(number, None, undo);
            self.note_closed(number)?;
        }
        Ok(Ok(()))
    }

    fn is_beyond_limit(&self, descriptor: i32) -> bool {
        let limit = self.state.limits.get(&b'n');
        descriptor >= DESCRIPTOR_LIMIT || limit.is_some_and(|limit| u64::from(descriptor.unsigned_abs()) >= limit.soft)
    }

    /// Makes the redirection's descriptor refer to `stream`.
    fn attach(&mut self, redirect: &Redirect, stream: Stream, undo: &mut Undo) -> Step {
        match (number_of(redirect), variable_of(redirect).unwrap_or_default()) {
            (Some(number), _) if self.is_beyond_limit(number) => {
                return Ok(Err(Failed(bytes![number, ": ", Errno::BadDescriptor])));
            }
            (Some(number), _) => self.repoint(number, Some(stream), undo),
            (None, name) => {
                let number = self.free_descriptor(FIRST_FREE..);
                if self.is_beyond_limit(number) {
                    return Err(Stop::unsupported("opening more files than `ulimit -n` allows", "close some").into());
                }
                if !self.set_variable(name, bytes![number])? {
                    return Ok(Err(Failed(bytes![name, ": cannot assign fd to variable"])));
                }
                self.descriptors.replace(number, Some(stream));
                if self.is_on(Opt::VarRedirClose) {
                    undo.replaced.push((number, None));
                }
            }
        }
        Ok(Ok(()))
    }

    fn repoint(&mut self, number: i32, stream: Option<Stream>, undo: &mut Undo) {
        let old = self.descriptors.replace(number, stream);
        if old.is_some() {
            // Counting on from the last one keeps a deep recursion linear.
            let backup = self.free_descriptor(self.now.backups.last().map_or(FIRST_FREE, |last| last + 1)..);
            self.now.backups.push(backup);
            undo.backups += 1;
        }
        undo.replaced.push((number, old));
    }

    /// The first of `candidates` that is not in use.
    pub(super) fn free_descriptor(&self, mut candidates: impl Iterator<Item = i32>) -> i32 {
        let is_free =
            |number: &i32| self.descriptors.get(*number).is_none() && self.now.backups.binary_search(number).is_err();
        candidates.find(is_free).unwrap_or(i32::MAX)
    }
}

/// Whether performing the redirections can neither change the shell's state nor depend on that of a child.
pub(super) fn are_plain(redirects: &[Redirect]) -> bool {
    redirects.iter().all(|redirect| {
        let parts = match &redirect.kind {
            RedirectKind::Close(_) => &[],
            RedirectKind::HereDocument(document) => document.parts(),
            RedirectKind::File(_, word)
            | RedirectKind::Duplicate(_, word)
            | RedirectKind::Move(_, word)
            | RedirectKind::HereString(word) => &word.parts[..],
        };
        is_plain(parts) && variable_of(redirect).is_none()
    })
}

/// Whether expanding `parts` runs no command and assigns no variable.
fn is_plain(parts: &[Part]) -> bool {
    parts.iter().all(|part| match part {
        Part::Literal(_) | Part::Quoted(_) | Part::Tilde(_) | Part::Variable(_) => true,
        Part::DoubleQuoted(parts) => is_plain(parts),
        Part::Parameter(parameter) => parameter.operator.is_none() && parameter.subscript.is_none(),
        _ => false,
    })
}

/// The descriptor that is redirected, unless a variable is to get a new one.
fn number_of(redirect: &Redirect) -> Option<i32> {
    match redirect.descriptor {
        Descriptor::Default => Some(default_number(redirect)),
        Descriptor::Number(number) => Some(number),
        Descriptor::Variable(_) => None,
    }
}

fn variable_of(redirect: &Redirect) -> Option<&[u8]> {
    match &redirect.descriptor {
        Descriptor::Variable(name) => Some(name),
        _ => None,
    }
}

fn default_number(redirect: &Redirect) -> i32 {
    match redirect.kind {
        RedirectKind::File(mode, _) => i32::from(!matches!(mode, FileMode::Read | FileMode::ReadWrite)),
        RedirectKind::Duplicate(direction, _) | RedirectKind::Move(direction, _) | RedirectKind::Close(direction) => {
            i32::from(direction == Direction::Output)
        }
        RedirectKind::HereDocument(_) | RedirectKind::HereString(_) => 0,
    }
}

/// Whether this is a `>&word` that means `&>word` if the word is no descriptor.
fn writes_both(redirect: &Redirect) -> bool {
    matches!(redirect.kind, RedirectKind::Duplicate(Direction::Output, _)) && number_of(redirect) == Some(1)
}

fn names_descriptor(field: &[u8]) -> bool {
    field == b"-" || field.iter().all(u8::is_ascii_digit)
}

fn is_device(path: &[u8]) -> bool {
    path.strip_prefix(b"/dev/").is_some_and(|name| !name.contains(&b'.'))
}

fn parse_descriptor(text: &[u8]) -> Option<i32> {
    i32::try_from(crate::builtins::number(text)?).ok()
}

fn ambiguous(name: &[u8]) -> Failed {
    Failed(bytes![name, ": ambiguous redirect"])
}
