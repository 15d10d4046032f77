//! Lets the host's own sources say which of their files a search has to read.

use foldhash::{HashMap, HashSet};
use wentle_runtime::Reservation;

use super::custom::CustomPath;
use super::fault::{Result, sys};
use super::file::Backing;
use super::node::Node;
use super::view::Foreign;
use super::walk::{End, Intent};
use super::{Access, Exposure, File, Fs, OpenMode, Opened, Sys};
use crate::content::Content;
use crate::{Search, mount};

/// The files that may contain one of some texts. Each source is asked when the first of its files comes up.
pub struct Shortlist {
    one_of: Vec<Search>,
    /// By mount. A source that cannot tell has `None`.
    answers: HashMap<Option<usize>, Option<Answer>>,
}

struct Answer {
    files: HashSet<Vec<u8>>,
    _held: Reservation,
}

impl Shortlist {
    /// For a pattern of which every match has one of these texts.
    pub fn new(one_of: Vec<Search>) -> Self {
        Self { one_of, answers: HashMap::default() }
    }

    fn has(&mut self, fs: Fs<'_>, mount: Option<usize>, at: CustomPath<'_>) -> Result<bool> {
        if !self.answers.contains_key(&mount) {
            self.answers.insert(mount, self.ask(fs, at)?);
        }
        Ok(self.answers[&mount].as_ref().is_none_or(|answer| answer.files.contains(at.below)))
    }

    fn ask(&self, fs: Fs<'_>, at: CustomPath<'_>) -> Result<Option<Answer>> {
        let (mut files, mut held) = (HashSet::default(), fs.tree.budget.reservation());
        for search in &self.one_of {
            let Some(found) = at.search(search, fs.task)? else { return Ok(None) };
            held.grow(found.iter().map(|file| size_of_val(file) + file.len()).sum())?;
            files.extend(found);
        }
        Ok(Some(Answer { files, _held: held }))
    }
}

impl Fs<'_> {
    /// If `path` is a file that its source leaves off the shortlist, opens it as an empty one, without fetching it.
    pub fn open_if_ruled_out(self, path: &[u8], shortlist: &mut Shortlist) -> Sys<Option<Opened>> {
        if !self.tree.mounts.all().iter().any(|mounted| matches!(mounted.backing, mount::Backing::Custom(_))) {
            return Ok(Ok(None));
        }
        sys(|| {
            let End::Found(place) = self.walk(path, Intent::Follow)? else { return Ok(None) };
            let (Node::Custom(metadata), Some(Foreign::Custom(at))) = (&place.node, self.tree.foreign(&place)) else {
                return Ok(None);
            };
            if metadata.is_dir() || shortlist.has(self, place.standing.mount, at)? {
                return Ok(None);
            }
            // That a file lacks a text is knowledge of its content.
            self.permit(Access::Read, &place)?;
            self.gate.witness(&place.path, None, Exposure::Scanned);
            let held = self.tree.budget.reservation();
            let backing = Backing::Fetched { content: Content::default(), metadata: **metadata, _held: held };
            Ok(Some(Opened::File(File::new(self.tree, place, backing, OpenMode::READ))))
        })
    }
}
