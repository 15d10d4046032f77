//! The list of past commands, and how `set -o history` adds the lines that the shell reads.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;
use wentle_runtime::Stop;

use crate::builtins::number;
use crate::exec::{Flow, Interpreter};
use crate::options::Opt;
use crate::saved::{Decoded, Decoder, Encoder};

/// What an entry takes besides its text.
const ENTRY_SIZE: usize = 32;

/// The commands that `history` lists, from the oldest to the newest.
#[derive(Clone, Default)]
pub struct History {
    /// `None` stands for a command that bash would have rewritten in a way that is not known here.
    entries: VecDeque<Option<Vec<u8>>>,
    /// One less than the number of the first entry.
    dropped: usize,
    /// What the entries take.
    size: usize,
    /// How many of the newest entries `history -a` has yet to write.
    pub(super) unsaved: usize,
    /// How many lines of the file `history -n` passes over.
    pub(super) lines_in_file: usize,
    /// Whether the newest entry is the line that is running.
    pub(super) ends_with_own_line: bool,
}

impl History {
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn number_of(&self, index: usize) -> usize {
        self.dropped + index + 1
    }

    /// The number of the newest entry.
    pub fn last_number(&self) -> usize {
        (self.dropped + self.len()).max(1)
    }

    pub(super) fn index_of(&self, number: i64) -> Option<usize> {
        usize::try_from(number).ok()?.checked_sub(self.dropped + 1).filter(|&index| index < self.len())
    }

    pub(super) fn text(&self, index: usize) -> Result<&[u8], Stop> {
        let unknown = || Stop::unsupported("the history of a command with an alias or several lines", "");
        self.entries[index].as_deref().ok_or_else(unknown)
    }

    pub(super) fn remove(&mut self, range: Range<usize>) {
        self.unsaved = self.unsaved.saturating_sub(range.len());
        self.drain(range);
    }

    pub(super) fn remove_last(&mut self) {
        self.remove(self.len().saturating_sub(1)..self.len());
    }

    fn drain(&mut self, range: Range<usize>) {
        self.size -= self.entries.drain(range).map(|entry| size_of_entry(entry.as_deref())).sum::<usize>();
    }

    fn push(&mut self, text: Option<Vec<u8>>) {
        self.size += size_of_entry(text.as_deref());
        self.entries.push_back(text);
    }

    /// Drops all but the newest `most` entries, and says how many that were.
    fn keep(&mut self, most: usize) -> usize {
        let excess = self.len().saturating_sub(most);
        self.drain(0..excess);
        excess
    }

    pub fn save(&self, out: &mut Encoder) {
        [self.dropped, self.unsaved, self.lines_in_file].into_iter().for_each(|number| out.size(number));
        out.list(&self.entries, |out, entry| {
            out.number(entry.is_some());
            out.bytes(entry.as_deref().unwrap_or_default());
        });
    }

    pub fn restore(from: &mut Decoder<'_>) -> Decoded<Self> {
        let mut count = || from.number::<u32>().map(|count| count as usize);
        let mut history = Self { dropped: count()?, unsaved: count()?, lines_in_file: count()?, ..Self::default() };
        from.list::<_, ()>(|from| {
            let (is_known, text) = (from.flag()?, from.bytes()?);
            history.push(is_known.then(|| text.to_vec()));
            Ok(())
        })?;
        Ok(history)
    }
}

fn size_of_entry(text: Option<&[u8]>) -> usize {
    ENTRY_SIZE + text.map_or(0, <[u8]>::len)
}

impl Interpreter<'_> {
    pub(super) fn history_mut(&mut self) -> &mut History {
        Arc::make_mut(&mut self.state.history)
    }

    /// Does what turning the option `history` on does.
    pub fn start_history(&mut self) -> Flow<()> {
        self.refuse_history_file()?;
        for name in [&b"HISTSIZE"[..], b"HISTFILESIZE"] {
            if self.state.variables.value(name).is_none() {
                self.state.variables.store(name, "500");
            }
        }
        Ok(())
    }

    /// Bash would read that file at the start, and write it at the end.
    fn refuse_history_file(&self) -> Result<(), Stop> {
        match self.state.variables.value(b"HISTFILE") {
            None | Some(b"" | b"/dev/null") => Ok(()),
            Some(_) => Err(Stop::unsupported("`set -o history` with HISTFILE", "use `history -r` and `history -a`")),
        }
    }

    /// Acts on a new `HISTSIZE`. Bash then numbers the first entry by how many it has dropped.
    pub fn history_size_changed(&mut self) {
        let most = self.history_size();
        if let Some(dropped) = self.history_mut().keep(most).checked_sub(1) {
            self.history_mut().dropped = dropped;
        }
    }

    fn history_size(&self) -> usize {
        let size = self.state.variables.value(b"HISTSIZE").and_then(number);
        size.and_then(|size| usize::try_from(size).ok()).unwrap_or(usize::MAX)
    }

    /// Adds what the shell has just read: any comments, then one command, which may have lost its aliases.
    #[cold]
    pub fn record_input(&mut self, mut text: &[u8], is_rewritten: bool) -> Flow<()> {
        self.refuse_history_file()?;
        while let Some(line) = text.lines_with_terminator().next().filter(|line| is_remark(line)) {
            text = &text[line.len()..];
            if line != b"\n" {
                self.offer_history(Some(line.strip_suffix(b"\n").unwrap_or(line).to_vec()))?;
            }
        }
        if self.is_on(Opt::HistExpand) && may_expand(text) {
            return Err(Stop::unsupported("history expansion with `!` or `^`", "turn it off with `set +H`").into());
        }
        if !text.is_empty() {
            let joins = self.is_on(Opt::CmdHist) && !self.is_on(Opt::LitHist);
            let lines: Vec<_> = text.lines().collect();
            let entry = on_one_line(&lines).filter(|_| !is_rewritten && (joins || lines.len() == 1));
            self.history_mut().ends_with_own_line = self.offer_history(entry)?;
        }
        Ok(())
    }

    /// Adds an entry unless `HISTCONTROL` or `HISTIGNORE` rules it out, and says whether it did.
    pub(super) fn offer_history(&mut self, text: Option<Vec<u8>>) -> Flow<bool> {
        self.refuse_if_interactive("adding to the history")?;
        if let Some(text) = &text {
            if self.ignores_history(text)? {
                return Ok(false);
            }
            if self.history_control(b"erasedups") {
                self.task.tick_by(self.state.history.len())?;
                let history = self.history_mut();
                while let Some(index) = history.entries.iter().position(|entry| entry.as_ref() == Some(text)) {
                    history.drain(index..index + 1);
                }
            }
        }
        self.history_mut().unsaved += 1;
        self.add_history(text).map(|()| true)
    }

    pub(super) fn add_history(&mut self, text: Option<Vec<u8>>) -> Flow<()> {
        self.make_room(self.state.history.size + size_of_entry(text.as_deref()))?;
        let most = self.history_size();
        let history = self.history_mut();
        history.push(text);
        history.dropped += history.keep(most).min(most);
        Ok(())
    }

    fn history_control(&self, word: &[u8]) -> bool {
        self.state.variables.value(b"HISTCONTROL").is_some_and(|words| words.split_str(":").any(|given| given == word))
    }

    fn ignores_history(&self, text: &[u8]) -> Flow<bool> {
        let repeats = self.state.history.entries.back().is_some_and(|last| last.as_deref() == Some(text));
        let asks = |word: &[u8]| self.history_control(word) || self.history_control(b"ignoreboth");
        if text.starts_with(b" ") && asks(b"ignorespace") || repeats && asks(b"ignoredups") {
            return Ok(true);
        }
        let patterns = self.state.variables.value(b"HISTIGNORE").unwrap_or_default();
        Ok(repeats && patterns.split_str(":").any(|pattern| pattern == b"&") || self.matches_list(patterns, text)?)
    }
}

fn is_remark(line: &[u8]) -> bool {
    matches!(line.trim_ascii_start(), [] | [b'#', ..])
}

/// Whether history expansion may change `text`. It errs on the side of yes.
pub(super) fn may_expand(text: &[u8]) -> bool {
    let names_event =
        |three: &[u8]| three[1] == b'!' && !b"\\$[{".contains(&three[0]) && !b" \t\n=".contains(&three[2]);
    text.starts_with(b"^") || [b" ", text].concat().windows(3).any(names_event)
}

/// The lines of a command as bash joins them, if that can be told without reading them as bash does.
fn on_one_line(lines: &[&[u8]]) -> Option<Vec<u8>> {
    let (last, others) = lines.split_last()?;
    let mut joined = Vec::new();
    for line in others.iter().filter(|line| !line.is_empty()) {
        let count = |byte: u8| line.iter().filter(|&&other| other == byte).count();
        let is_open = b"'\"`".iter().any(|&quote| count(quote) % 2 == 1) || count(b'(') != count(b')');
        if is_open
            || is_remark(line)
            || line.ends_with(b"\\")
            || ["<<", " #", "[["].iter().any(|s| line.contains_str(s))
        {
            return None;
        }
        let tail = line.rsplit_str(";").next().unwrap_or_default().trim_ascii();
        let goes_on = matches!(tail, [] | [.., b'{' | b'&' | b'|'] | [.., b'(', b')'] | b"do" | b"then" | b"else")
            || tail.starts_with(b"case ");
        joined.extend_from_slice(line);
        joined.extend_from_slice(if goes_on { b" " } else { b"; " });
    }
    joined.extend_from_slice(last);
    Some(joined)
}
