//! The long format: one line of attributes for each entry.

use wentle_vfs::Time;

use super::entry::{Alignment, Entry, Figure, mark};
use super::printer::{Label, Printer};
use crate::common::identity::{USER_ID, USER_NAME};
use crate::common::mode::{permission_letters, type_letter};
use crate::common::time::Dialect;
use crate::{Context, Failure, Result};

/// Half of the mean Gregorian year, in nanoseconds.
const SIX_MONTHS: i64 = 31_556_952 / 2 * 1_000_000_000;
/// GNU's `ls` garbles a longer time.
const LONGEST_TIME: usize = 1000;

impl Printer<'_> {
    pub fn long(&mut self, entries: &[Entry], alignment: &Alignment, cx: &mut Context<'_>) -> Result<()> {
        let now = cx.now();
        let (owners, unknown_owners) = self.owners(alignment);
        for entry in entries {
            self.normal_color();
            self.start_line();
            let line_start = self.text.len();
            self.leading_figures(entry, alignment);
            self.text.push(type_letter(entry.kind));
            self.text.extend(entry.metadata.map_or([b'?'; 9], |metadata| permission_letters(metadata.mode)));
            self.text.push(b' ');
            self.figure(Figure::Links, entry, alignment);
            self.text.extend_from_slice(if entry.metadata.is_some() { &owners } else { &unknown_owners }.as_bytes());
            // To tell whether a coloured name wraps, GNU counts the columns from the owners on.
            let counted_from = if owners.is_empty() { line_start } else { self.text.len() };
            self.figure(Figure::Size, entry, alignment);
            self.time(entry, now)?;
            self.text.push(b' ');
            self.name_and_target(entry, alignment, self.text.len() - counted_from);
            self.end_line(cx)?;
        }
        Ok(())
    }

    /// The owner, group, author and context of every file, and of one that could not be examined.
    fn owners(&self, alignment: &Alignment) -> (String, String) {
        let request = &self.settings.request;
        let owner = if request.numeric { USER_ID.to_string() } else { USER_NAME.to_owned() };
        let width = if alignment.has_owner { owner.len() } else { 0 };
        let count = [!request.no_owner, !request.no_group, request.author].into_iter().filter(|&shown| shown).count();
        let fields = |name: &str| format!("{name:width$} ").repeat(count) + if request.context { "? " } else { "" };
        (fields(&owner), fields("?"))
    }

    fn time(&mut self, entry: &Entry, now: Time) -> Result<()> {
        let times = &self.settings.times;
        let Some(time) = entry.time(self.settings.request.time.unwrap_or_default()) else {
            let sample = times.zone.local(0, 0).format(&times.old, Dialect::Coreutils)?;
            let width = self.settings.names.charset.width(&sample);
            self.text.extend(std::iter::repeat_n(b' ', width.saturating_sub(1)).chain([b'?']));
            return Ok(());
        };
        let is_recent = (0..SIX_MONTHS).contains(&now.0.saturating_sub(time.0));
        let format = if is_recent { &times.recent } else { &times.old };
        let start = self.text.len();
        times.zone.local(time.seconds(), time.nanos()).push_format(format, Dialect::Coreutils, &mut self.text)?;
        if self.text.len() - start > LONGEST_TIME {
            return Err(Failure::unsupported(
                format_args!("a time of over {LONGEST_TIME} bytes in `ls`"),
                "use a shorter style",
            ));
        }
        Ok(())
    }

    fn name_and_target(&mut self, entry: &Entry, alignment: &Alignment, column: usize) {
        let marks = self.settings.request.marks;
        let length = self.entry_name(entry, alignment, column);
        let Some(target) = &entry.target else {
            // The mode says that it is a link, even where the target is unknown.
            return self.text.extend(entry.mark(marks).filter(|&mark| mark != b'@'));
        };
        let arrow = b" -> ";
        self.text.extend_from_slice(arrow);
        let metadata = target.metadata.as_ref();
        let label = Label {
            name: &target.name,
            color: self.settings.palette.as_ref().and_then(|palette| palette.for_target(&target.name.raw, metadata)),
            location: entry.location.as_deref(),
            column: column + length + arrow.len(),
        };
        self.label(&label, alignment);
        self.text.extend(metadata.and_then(|metadata| mark(metadata.kind, metadata.mode, marks)));
    }
}
