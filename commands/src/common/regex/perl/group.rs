//! Perl's groups, flags and references to groups.

use wentle_runtime::grow_stack;

use super::super::error::too_deep;
use super::super::gawk::number;
use super::super::tree::{MAX_DEPTH, Node, Special};
use super::{Error, Flags, NO_SUCH_GROUP, Parser, UNCLOSED_GROUP, invalid, unsupported};

/// The longest look-behind whose length may vary.
const MAX_LOOK_BEHIND: usize = 255;

const SPECIALS: [(&str, Special); 5] = [
    ("=", Special::Ahead),
    ("!", Special::NotAhead),
    ("<=", Special::Behind),
    ("<!", Special::NotBehind),
    (">", Special::Atomic),
];

impl<'a> Parser<'a> {
    /// Reads what follows a `(`. Setting flags gives no node.
    pub(super) fn group(&mut self) -> Result<Option<Node>, Error> {
        if matches!(self.rest, [b'*', next, ..] if next.is_ascii_alphabetic() || *next == b':') {
            return self.verb().map(Some);
        }
        if !self.accept("?") {
            let node =
                if self.flags.only_named_groups { Node::alternate(self.body(self.flags)?) } else { self.capture()? };
            return Ok(Some(node));
        }
        if let Some((_, special)) = SPECIALS.into_iter().find(|(opening, _)| self.accept(opening)) {
            return self.special(special).map(Some);
        }
        Ok(Some(if self.accept("<") || self.accept("P<") {
            self.named_capture(">")?
        } else if self.accept("'") {
            self.named_capture("'")?
        } else if self.accept("P=") {
            let group = self.group_called(")")?;
            self.back_reference(group)
        } else if self.accept("&") || self.accept("P>") {
            Node::Call(self.group_called(")")?)
        } else if self.accept("R)") {
            Node::Call(0)
        } else if let Some(group) = self.group_number()? {
            if self.accept(")") { Node::Call(group) } else { return invalid(UNCLOSED_GROUP) }
        } else if self.accept("(") {
            self.condition()?
        } else if self.rest == b"P" {
            return invalid(UNCLOSED_GROUP);
        } else if let Some(&kind @ (b'|' | b'C' | b'*' | b'[')) = self.rest.first() {
            return unsupported(&format!("`(?{}`", char::from(kind)));
        } else {
            return self.flags();
        }))
    }

    /// Reads a failure, or a skip and a failure at the end of an outermost alternative.
    fn verb(&mut self) -> Result<Node, Error> {
        let skips = self.accept("*SKIP)(");
        let fails = ["*FAIL)", "*F)", "?!)"].iter().any(|spelling| self.accept(spelling));
        match (skips, self.rest.first()) {
            (false, _) if fails => Ok(Node::alternate(Vec::new())),
            (true, None | Some(b'|')) if fails && self.depth == 0 => {
                self.parsed.skips = true;
                Ok(Node::ResetStart)
            }
            _ => unsupported("a verb other than in `A(*SKIP)(*FAIL)|B`"),
        }
    }

    /// Reads alternatives under `flags`, and the `)` after them.
    fn body(&mut self, flags: Flags) -> Result<Vec<Node>, Error> {
        if self.depth == MAX_DEPTH {
            return Err(too_deep().into());
        }
        let outer = std::mem::replace(&mut self.flags, flags);
        self.depth += 1;
        let branches = grow_stack(|| self.alternatives())?;
        self.depth -= 1;
        self.flags = outer;
        if self.accept(")") { Ok(branches) } else { invalid(UNCLOSED_GROUP) }
    }

    fn capture(&mut self) -> Result<Node, Error> {
        self.parsed.groups += 1;
        let number = self.parsed.groups;
        Ok(Node::Group(number, Box::new(Node::alternate(self.body(self.flags)?))))
    }

    fn named_capture(&mut self, closing: &str) -> Result<Node, Error> {
        let name = self.name(closing)?;
        if self.names.iter().any(|&(known, _)| known == name) {
            return invalid("two named subpatterns have the same name (PCRE2_DUPNAMES not set)");
        }
        self.names.push((name, self.parsed.groups + 1));
        self.capture()
    }

    fn special(&mut self, special: Special) -> Result<Node, Error> {
        let is_look = usize::from(special != Special::Atomic);
        self.look_arounds += is_look;
        let branches = self.body(self.flags)?;
        self.look_arounds -= is_look;
        for branch in branches.iter().filter(|_| matches!(special, Special::Behind | Special::NotBehind)) {
            match lengths(branch) {
                (_, usize::MAX) => return invalid("length of lookbehind assertion is not limited"),
                (min, max) if min != max && max > MAX_LOOK_BEHIND => {
                    return invalid("branch too long in variable-length lookbehind assertion");
                }
                _ => {}
            }
        }
        Ok(Node::Special(special, Box::new(Node::alternate(branches))))
    }

    fn condition(&mut self) -> Result<Node, Error> {
        let Some(group) = self.group_number()?.filter(|&group| group > 0 && self.accept(")")) else {
            return unsupported("a condition that is not a group's number");
        };
        let mut branches = self.body(self.flags)?.into_iter();
        if branches.len() > 2 {
            return invalid("conditional subpattern contains more than two branches");
        }
        Ok(Node::IfGroup(group, Box::new([(); 2].map(|()| branches.next().unwrap_or_default()))))
    }

    /// Reads the rest of `(?i)` or `(?i:…)`.
    fn flags(&mut self) -> Result<Option<Node>, Error> {
        let mut flags = self.flags;
        if self.accept("^") {
            flags = Flags { prefer_short: flags.prefer_short, ..Flags::default() };
        }
        let mut value = true;
        loop {
            match self.next() {
                Some('-') if value => value = false,
                Some('i') => flags.fold_case = value,
                Some('m') => flags.multiline = value,
                Some('s') => flags.dot_all = value,
                Some('x') if self.accept("x") => return unsupported("the flag `xx`"),
                Some('x') => flags.ignore_space = value,
                Some('n') => flags.only_named_groups = value,
                Some('U') => flags.prefer_short = value,
                Some(flag @ ('a' | 'r' | 'J')) => return unsupported(&format!("the flag `{flag}`")),
                Some(':') => return Ok(Some(Node::alternate(self.body(flags)?))),
                Some(')') => {
                    self.flags = flags;
                    return Ok(None);
                }
                Some(_) => return invalid("unrecognized character after (? or (?-"),
                None => return invalid(UNCLOSED_GROUP),
            }
        }
    }

    /// Reads what follows `\g` or `\k`.
    pub(super) fn named_reference(&mut self, letter: char) -> Result<Node, Error> {
        let brackets = [("{", "}"), ("<", ">"), ("'", "'")].into_iter().find(|(opening, _)| self.accept(opening));
        let closing = brackets.map(|(_, closing)| closing);
        let number = if letter == 'g' { self.group_number()? } else { None };
        let group = match (number, closing) {
            (Some(group), _) if self.accept(closing.unwrap_or("")) => group,
            (None, Some(closing)) => self.group_called(closing)?,
            _ if letter == 'k' => return invalid(r"\k is not followed by a braced, angle-bracketed, or quoted name"),
            _ => {
                return invalid(
                    r"\g is not followed by a braced, angle-bracketed, or quoted name/number or by a plain number",
                );
            }
        };
        match (letter, closing) {
            ('g', Some(">" | "'")) => Ok(Node::Call(group)),
            _ if group == 0 => invalid(NO_SUCH_GROUP),
            _ => Ok(self.back_reference(group)),
        }
    }

    /// Reads `2`, `-1` or `+1`, if that comes next.
    fn group_number(&mut self) -> Result<Option<usize>, Error> {
        let sign = self.rest.first().copied().filter(|sign| matches!(sign, b'+' | b'-'));
        let mut rest = &self.rest[usize::from(sign.is_some())..];
        let Some(count) = number(&mut rest, 10, usize::MAX).map(|count| count as usize) else { return Ok(None) };
        self.rest = rest;
        let group = match sign {
            None => count,
            Some(_) if count == 0 => return invalid("a relative value of zero is not allowed"),
            Some(b'+') => self.parsed.groups.saturating_add(count),
            Some(_) if count > self.parsed.groups => return invalid(NO_SUCH_GROUP),
            Some(_) => self.parsed.groups + 1 - count,
        };
        self.highest_reference = self.highest_reference.max(group);
        Ok(Some(group))
    }

    fn name(&mut self, closing: &str) -> Result<&'a [u8], Error> {
        let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_' || !byte.is_ascii();
        let name;
        (name, self.rest) = self.rest.split_at(self.rest.iter().take_while(is_in_name).count());
        match name.first() {
            None => invalid("subpattern name expected"),
            Some(b'0'..=b'9') => invalid("subpattern name must start with a non-digit"),
            Some(_) if self.accept(closing) => Ok(name),
            Some(_) => invalid("syntax error in subpattern name (missing terminator?)"),
        }
    }

    /// Reads a name, and gives the number of its group.
    fn group_called(&mut self, closing: &str) -> Result<usize, Error> {
        let name = self.name(closing)?;
        match self.names.iter().find(|&&(known, _)| known == name) {
            Some(&(_, group)) => Ok(group),
            None if memchr::memmem::find(self.rest, name).is_some() => {
                unsupported("naming a group before it is defined")
            }
            None => invalid(NO_SUCH_GROUP),
        }
    }
}

/// The fewest and the most bytes or characters that `node` takes. What depends on another group counts as one.
pub(super) fn lengths(node: &Node) -> (usize, usize) {
    let children = node.children().iter().map(|child| grow_stack(|| lengths(child)));
    match node {
        Node::Text(text) => (text.len(), text.len()),
        Node::Set(_) | Node::BackReference { .. } | Node::Call(_) => (1, 1),
        Node::Special(special, _) if *special != Special::Atomic => (0, 0),
        Node::Alternate(_) | Node::IfGroup(..) => {
            children.fold((usize::MAX, 0), |all, one| (all.0.min(one.0), all.1.max(one.1)))
        }
        Node::Repeat(repeat, _) => children.fold((0, 0), |_, (min, max)| {
            let most = repeat.max.map_or(usize::MAX, |most| most as usize);
            (min.saturating_mul(repeat.min as usize), max.saturating_mul(most))
        }),
        _ => children.fold((0, 0), |all, one| (all.0.saturating_add(one.0), all.1.saturating_add(one.1))),
    }
}
