//! A document's links and images, in the order in which they start.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Tag, TagEnd};

use super::document::{Document, one_line, visible_text, without_trailing_punctuation};
use super::{Checked, Problem};
use crate::{Context, bytes};

/// The parser resolves references until their targets add up to this or to the text's length, whichever is more.
const LEAST_REFERENCE_BYTES: usize = 100_000;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Inline,
    Reference,
    Auto,
    Image,
}

struct Link {
    offset: usize,
    kind: Kind,
    target: String,
    text: String,
}

#[derive(Default)]
struct Collector {
    links: Vec<Link>,
    /// The indexes of the links whose text is being read.
    open: Vec<usize>,
    /// The end of the last bare address, which may span several events.
    scanned: usize,
    reference_bytes: usize,
    last_reference: usize,
}

pub fn print(cx: &mut Context<'_>, document: &Document<'_>, prefix: &[u8]) -> Checked {
    let mut collector = Collector::default();
    let walked = document.walk(|event, place| collector.visit(document.body(), &event, place))?;
    for Link { offset, kind, target, text } in &collector.links {
        let (line, target, text) = (document.line_at(*offset), one_line(target), one_line(text));
        cx.out.write(bytes![prefix, line, "\t", kind.name(), "\t", target, "\t", text, "\n"])?;
    }
    if collector.reference_bytes >= document.body().len().max(LEAST_REFERENCE_BYTES) {
        let message = "the targets of reference links add up to more than the file; later ones are left out";
        return Ok(Err(Problem::at(document.line_at(collector.last_reference), message)));
    }
    Ok(walked)
}

impl Collector {
    fn visit(&mut self, body: &str, event: &Event<'_>, place: Range<usize>) {
        match (event, self.open.last()) {
            (Event::Start(tag), _) => self.start(tag, place.start),
            (Event::End(TagEnd::Link | TagEnd::Image), _) => self.end(),
            (_, Some(&innermost)) => self.links[innermost].text += visible_text(event),
            (Event::Text(_), None) => self.find_bare(body, place),
            _ => {}
        }
    }

    fn start(&mut self, tag: &Tag<'_>, offset: usize) {
        let (Tag::Link { link_type, dest_url, title, .. } | Tag::Image { link_type, dest_url, title, .. }) = tag else {
            return;
        };
        let (kind, scheme) = match link_type {
            LinkType::Inline => (Kind::Inline, ""),
            LinkType::Autolink => (Kind::Auto, ""),
            LinkType::Email => (Kind::Auto, "mailto:"),
            _ => (Kind::Reference, ""),
        };
        if kind == Kind::Reference {
            self.reference_bytes += dest_url.len() + title.len();
            self.last_reference = offset;
        }
        let kind = if matches!(tag, Tag::Image { .. }) { Kind::Image } else { kind };
        self.open.push(self.links.len());
        self.links.push(Link { offset, kind, target: format!("{scheme}{dest_url}"), text: String::new() });
    }

    /// A badge lends its text to the link around it. Images in images do not, as that would take quadratic time.
    fn end(&mut self) {
        if let (Some(inner), Some(&outer)) = (self.open.pop(), self.open.last())
            && self.links[outer].kind != Kind::Image
        {
            let text = self.links[inner].text.clone();
            self.links[outer].text += &text;
        }
    }

    /// Finds the addresses that GitHub links without brackets. It reads the source, where `_` and `*` are intact.
    fn find_bare(&mut self, body: &str, place: Range<usize>) {
        for (at, _) in body[place.clone()].match_indices("http") {
            let (before, rest) = body.split_at(place.start + at);
            let Some(scheme) = ["http://", "https://"].into_iter().find(|scheme| rest.starts_with(scheme)) else {
                continue;
            };
            if before.len() < self.scanned || before.ends_with(|c: char| c.is_ascii_alphanumeric()) {
                continue;
            }
            let word = rest.split(|c: char| c.is_whitespace() || "<>[]`|".contains(c)).next().unwrap_or(rest);
            self.scanned = before.len() + word.len();
            let target = without_trailing_punctuation(word);
            if target.len() > scheme.len() {
                self.links.push(Link {
                    offset: before.len(),
                    kind: Kind::Auto,
                    target: target.into(),
                    text: target.into(),
                });
            }
        }
    }
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Inline => "inline",
            Self::Reference => "reference",
            Self::Auto => "auto",
            Self::Image => "image",
        }
    }
}
