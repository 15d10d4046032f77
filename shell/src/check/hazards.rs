//! What is harmless alone but not together with something else, wherever in the call that is.

use std::iter::successors;

use bstr::ByteSlice;
use foldhash::HashMap;
use wentle_commands::Reach;
use wentle_vfs::{Access, path};

use super::Fact;
use super::checker::Checker;
use super::memory::Setting;
use super::text::{Choices, Text};
use crate::options::Opt;
use crate::syntax::ast::Span;

#[derive(Default)]
pub struct Hazards {
    /// Where `xtrace` is turned on.
    tracing: Option<Span>,
    /// Whether tracing may run commands, or print where the output goes.
    has_live_trace: bool,
    /// The uses of names such as `/dev/stdout`, which open anew whatever file the descriptor has.
    pub reopenings: Vec<(Span, Access)>,
    /// Whether a descriptor may have a file other than for input on 0 and output on 1 and 2.
    pub has_odd_descriptor: bool,
    /// The paths at or below which a link may be made.
    pub links: Vec<(Vec<u8>, Link)>,
}

#[derive(Clone, Copy)]
pub struct Link {
    pub command: Span,
    /// How many findings there were by then.
    pub after: usize,
}

impl Hazards {
    pub fn note_value(&mut self, name: &[u8], values: &Choices) {
        let is_live = |value: &Text| value.known().is_none_or(|value| value.find_byteset(b"$`\\").is_some());
        self.has_live_trace |= name == b"BASH_XTRACEFD" || name == b"PS4" && values.texts().iter().any(is_live);
    }
}

impl Checker<'_> {
    pub fn note_assignment(&mut self, name: &[u8], values: &Choices) {
        self.hazards.note_value(name, values);
        match name {
            b"POSIXLY_CORRECT" => self.switch(Opt::Posix, true),
            b"BASH_ALIASES" | b"BASH_CMDS" | b"EXECIGNORE" => {
                self.lose(self.here, "this changes what commands' names stand for")
            }
            _ => {}
        }
    }

    /// Follows the turning on or off of an option.
    pub fn switch(&mut self, option: Opt, on: bool) {
        if let Err(stop) = option.check_switch(on) {
            return self.refuse(self.here, stop);
        }
        match (option, on) {
            (Opt::NullGlob, true) => self.memory.turn_on(Setting::NullGlob),
            (Opt::AllExport, true) => self.memory.turn_on(Setting::AllExport),
            (Opt::XTrace, true) => self.hazards.tracing = Some(self.here),
            (Opt::ExpandAliases | Opt::Posix, true) if !self.is_child && !self.state.aliases.is_empty() => {
                self.lose(self.here, "the check does not follow aliases");
            }
            (Opt::BraceExpand, false) | (Opt::CdableVars | Opt::ExtDebug | Opt::History | Opt::Keyword, true) => {
                self.lose(self.here, format!("the check does not follow the option `{}`", option.about().name));
            }
            _ => {}
        }
    }

    pub fn settle_hazards(&mut self) {
        if let Some(span) = self.hazards.tracing.filter(|_| self.hazards.has_live_trace) {
            self.unknown(span, "tracing expands PS4, which can run commands, and prints to BASH_XTRACEFD");
        }
        if self.hazards.has_odd_descriptor {
            for (span, access) in std::mem::take(&mut self.hazards.reopenings) {
                self.reopen(span, access);
            }
        }
        for (span, access) in self.through_links() {
            self.unknown_path(span, access, "the target of a link that this call makes");
        }
    }

    /// The findings whose paths may lead through a link that the call has made by then.
    fn through_links(&self) -> Vec<(Span, Access)> {
        // The first and the last command that may make a link at each path, and below each path.
        let (mut at, mut below) = (HashMap::default(), HashMap::default());
        for (link_path, link) in &self.hazards.links {
            at.entry(&link_path[..]).or_insert([*link; 2])[1] = *link;
            ancestors(link_path).for_each(|ancestor| below.entry(ancestor).or_insert([*link; 2])[1] = *link);
        }
        let mut through = Vec::new();
        for (index, found) in self.found.iter().enumerate().filter(|_| !at.is_empty()) {
            let Fact::Path(effect) = &found.fact else { continue };
            let inner = below.get(effect.path()).filter(|_| effect.reach() == Reach::Subtree);
            let mut links = ancestors(effect.path()).filter_map(|path| at.get(path)).chain(inner).flatten();
            let is_own = |link: &Link| (link.command.start..link.command.end).contains(&found.span.start);
            if links.any(|link| index >= link.after || found.is_unordered && !is_own(link)) {
                through.push((found.span, effect.access()));
            }
        }
        through
    }
}

/// An absolute path and the directories above it.
fn ancestors(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    successors(Some(path), |&path| (path.len() > 1).then(|| path::parent(path)))
}
