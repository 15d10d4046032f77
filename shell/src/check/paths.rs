//! Turns paths as they are written into findings, and follows redirections and changes of directory.

use wentle_commands::{Effect, Reach};
use wentle_vfs::{Access, AccessLevel, path};

use super::Fact;
use super::checker::Checker;
use super::fields::Field;
use super::report::quoted;
use super::text::{Choices, Text};
use crate::syntax::ast::{Descriptor, Direction, FileMode, Redirect, RedirectKind, Span};

impl Checker<'_> {
    /// Notes an effect whose path is as it was written.
    pub fn touch(&mut self, span: Span, effect: &Effect) {
        let (access, written) = (effect.access(), effect.path());
        if written.is_empty() || self.is_device(span, access, written) {
            return;
        }
        if access != Access::List && self.may_climb_from_link(written) {
            self.unknown_path(span, access, "another path, if what is before the `..` is a link");
        }
        let places = self.absolute(written);
        // Where a `cd` may have failed, one directory that can be written is enough to give the call a chance.
        let is_shut = |place: &Text| place.known().is_some_and(|path| !self.may_write(path));
        let is_refused = access == Access::Write && places.texts().iter().all(is_shut);
        for place in places.texts() {
            let Some(absolute) = place.known() else {
                self.unknown_path(span, access, format!("{}, in a directory that is not known", quoted(written)));
                continue;
            };
            self.note(span, Fact::Path(Effect::new(access, effect.reach(), absolute)));
            if is_refused {
                self.refuse(span, format!("{} cannot be written here", quoted(absolute)));
            }
        }
    }

    pub fn touch_unknown(&mut self, span: Span, access: Access) {
        self.unknown_path(span, access, "a path that is known only at run time");
    }

    /// Whether a path has a `..` after a name that could be a link. None is on the way to the first working directory.
    fn may_climb_from_link(&self, written: &[u8]) -> bool {
        let names: Vec<_> = path::components(written).collect();
        let leading = names.iter().take_while(|name| matches!(**name, b"." | b"..")).count();
        let is_physical = |directory: &Text| directory.known().is_none_or(|it| path::is_within(&self.state.cwd, it));
        let climbs = |names: &[&[u8]]| names.contains(&&b".."[..]);
        climbs(&names[leading..])
            || climbs(&names[..leading]) && !self.memory.directories().texts().iter().all(is_physical)
    }

    fn may_write(&self, path: &[u8]) -> bool {
        let tree = &self.setup.tree;
        !tree.read_only && self.setup.mounts.level_at(path, &tree.actor) >= AccessLevel::Append
    }

    /// Where a path leads if it has no link in it.
    pub fn absolute(&self, written: &[u8]) -> Choices {
        let from = |directory: &Text| match directory.known().or(path::is_absolute(written).then_some(b"/")) {
            Some(directory) if directory.len() < path::PATH_MAX => {
                Text::Known(path::normalize(&path::join(directory, written)))
            }
            _ => Text::ANY,
        };
        self.memory.directories().texts().iter().map(from).collect()
    }

    /// Deals with a path that plainly names a device, and says whether it does.
    fn is_device(&mut self, span: Span, access: Access, path: &[u8]) -> bool {
        let natural = match path.strip_prefix(b"/dev/") {
            Some(b"null" | b"zero" | b"full" | b"random" | b"urandom") => return true,
            Some(b"stdin" | b"fd/0") => Access::Read,
            Some(b"stdout" | b"stderr" | b"fd/1" | b"fd/2") => Access::Write,
            Some([b'f', b'd', b'/', b'1'..=b'9', rest @ ..]) if rest.iter().all(u8::is_ascii_digit) => access,
            _ => return false,
        };
        match access {
            Access::List => {}
            _ if access == natural => self.hazards.reopenings.push((span, access)),
            _ => self.reopen(span, access),
        }
        true
    }

    pub fn reopen(&mut self, span: Span, access: Access) {
        self.unknown_path(span, access, "the file that this descriptor is open on");
    }

    pub fn redirects(&mut self, redirects: &[Redirect]) {
        // Those of a program are expanded in its own process.
        self.maybe(|checker| {
            for redirect in redirects.iter().filter(|redirect| !redirect.implicit) {
                checker.at(checker.locate(redirect.span), |checker| checker.redirect(redirect));
            }
        });
    }

    fn redirect(&mut self, redirect: &Redirect) {
        if let Descriptor::Variable(name) = &redirect.descriptor {
            self.fill(&Text::of(name), false, Text::Number);
        }
        let is_usual = |direction| match redirect.descriptor {
            Descriptor::Default => true,
            Descriptor::Number(0) => direction == Direction::Input,
            Descriptor::Number(1 | 2) => direction == Direction::Output,
            _ => false,
        };
        match &redirect.kind {
            RedirectKind::Close(_) => {}
            RedirectKind::HereString(word) => _ = self.string(word),
            RedirectKind::HereDocument(document) => {
                let span = self.locate(document.span());
                document.body().into_iter().for_each(|body| _ = self.at(span, |checker| checker.string(body)));
            }
            RedirectKind::File(mode, word) => {
                let direction = if *mode == FileMode::Read { Direction::Input } else { Direction::Output };
                self.hazards.has_odd_descriptor |= !is_usual(direction);
                self.fields(word).iter().flatten().for_each(|target| self.open(*mode, target));
            }
            RedirectKind::Duplicate(direction, word) | RedirectKind::Move(direction, word) => {
                let is_output = *direction == Direction::Output && is_usual(*direction);
                for target in self.fields(word).iter().flatten() {
                    self.hazards.has_odd_descriptor |= !(is_output && matches!(target.known(), Some(b"1" | b"2")));
                    let is_descriptor = |text: &[u8]| text == b"-" || text.iter().all(u8::is_ascii_digit);
                    if is_output && !target.known().is_some_and(is_descriptor) {
                        self.open(FileMode::WriteBoth, target);
                    }
                }
            }
        }
    }

    fn open(&mut self, mode: FileMode, target: &Field) {
        let accesses: &[Access] = match mode {
            FileMode::Read => &[Access::Read],
            FileMode::ReadWrite => &[Access::Read, Access::Write],
            _ => &[Access::Write],
        };
        match target.known() {
            Some(path) if path.starts_with(b"/dev/tcp/") || path.starts_with(b"/dev/udp/") => {
                self.refuse(target.span, "opening a socket is not supported; there is no network");
            }
            Some(path) => {
                accesses.iter().for_each(|&access| self.touch(target.span, &Effect::new(access, Reach::Path, path)));
            }
            None => accesses.iter().for_each(|&access| self.touch_unknown(target.span, access)),
        }
    }

    /// Follows a `cd` that may fail.
    pub fn change_directory(&mut self, span: Span, operands: &Choices) {
        let has_search_path = !self.variable(b"CDPATH").values.texts().is_empty();
        let mut directories = Choices::default();
        for operand in operands.texts() {
            let is_anchored = |path: &&[u8]| path.starts_with(b"/") || path.starts_with(b"./");
            match operand.known().filter(|path| !has_search_path || is_anchored(path)) {
                Some(path) => {
                    self.touch(span, &Effect::new(Access::List, Reach::Path, path));
                    directories.add_all(&self.absolute(path));
                }
                None => {
                    self.touch_unknown(span, Access::List);
                    directories.add(Text::ANY);
                }
            }
        }
        if directories.texts().is_empty() {
            return;
        }
        let previous = self.variable(b"PWD").expansions();
        self.maybe(|checker| {
            checker.assign_scalar(b"OLDPWD", previous);
            checker.enter(directories.clone());
        });
        self.entered = Some(directories);
    }

    /// Follows a `cd` that has succeeded.
    pub fn enter(&mut self, directories: Choices) {
        self.assign_scalar(b"PWD", directories.clone());
        self.memory.set_directories(directories);
    }
}
