//! What a call gives back.

use bstr::ByteSlice;
use wentle_runtime::Stop;
use wentle_vfs::{Change, Diff};

use crate::call::Printed;
use crate::{Channel, Read};

const NOT_UTF8: &str =
    "the output has bytes that are not UTF-8, shown as U+FFFD; pipe it through `cat -v` or `xxd` to see them";
/// A notice can quote what the model typed, which can be any length.
const LONGEST_NOTICE: usize = 1000;

/// What a call printed, read and changed.
#[derive(Debug, Clone, Default)]
pub struct Outcome {
    pub(crate) printed: Printed,
    pub(crate) status: u8,
    pub(crate) notices: Vec<String>,
    pub(crate) stop: Option<Stop>,
    pub(crate) reads: Vec<Read>,
    pub(crate) diff: Diff,
    pub(crate) snapshot: Option<u64>,
    pub(crate) commit: Option<u64>,
    pub(crate) has_exited: bool,
}

impl Outcome {
    /// The standard output, within the cap.
    pub fn stdout(&self) -> &[u8] {
        &self.printed.stdout
    }

    /// The standard error, within the cap and without the notices.
    pub fn stderr(&self) -> &[u8] {
        &self.printed.stderr
    }

    /// The exit status.
    pub fn status(&self) -> u8 {
        self.status
    }

    /// What wentle itself has to say, one line each. They are shown after the standard error, behind `wentle: `.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// The notices to show beside output that has been turned into text: one more if that lost any bytes.
    pub fn text_notices(&self) -> Vec<&str> {
        let is_lossy = !self.stdout().is_utf8() || !self.stderr().is_utf8();
        self.notices.iter().map(String::as_str).chain(is_lossy.then_some(NOT_UTF8)).collect()
    }

    /// Why the call was stopped, if it was. It has then changed nothing.
    pub fn stopped(&self) -> Option<&Stop> {
        self.stop.as_ref()
    }

    /// Each path that was read or listed, once, in byte order.
    pub fn reads(&self) -> &[Read] {
        &self.reads
    }

    /// What the call changed, or in a dry run would have changed, in byte order of the paths.
    pub fn changes(&self) -> &[Change] {
        self.diff.changes()
    }

    /// The same changes, able to show themselves as a [unified diff](Diff::unified).
    pub fn diff(&self) -> &Diff {
        &self.diff
    }

    /// The number of the commit whose tree the call started from: [`Store::at`](crate::Store::at) shows the stored
    /// files as it found them. A call that was refused before it ran has none.
    pub fn snapshot(&self) -> Option<u64> {
        self.snapshot
    }

    /// The number of the commit that holds the changes. A dry run, or a call that changed nothing, has none.
    pub fn commit(&self) -> Option<u64> {
        self.commit
    }

    /// What the model should see: both streams in the order in which they were written, the notices, and the status
    /// unless it is 0. Output that was cut has the standard error last.
    pub fn text(&self) -> String {
        let (mut stdout, mut stderr) = (self.stdout(), self.stderr());
        let mut merged = Vec::with_capacity(stdout.len() + stderr.len());
        for &(channel, length) in &self.printed.order {
            let stream = if channel == Channel::Stdout { &mut stdout } else { &mut stderr };
            merged.extend_from_slice(stream.split_off(..length).unwrap_or_default());
        }
        let mut text = merged.to_str_lossy().into_owned();
        let notices = self.text_notices().into_iter().map(|notice| format!("wentle: {notice}\n"));
        for line in notices.chain((self.status != 0).then(|| format!("[exit status {}]\n", self.status))) {
            if !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            text.push_str(&line);
        }
        text
    }

    pub(crate) fn add_notice(&mut self, text: &str) {
        let mut line = String::new();
        for character in text.chars().take(LONGEST_NOTICE) {
            if character.is_control() {
                line.extend(character.escape_debug());
            } else {
                line.push(character);
            }
        }
        if text.chars().nth(LONGEST_NOTICE).is_some() {
            line.push_str("...");
        }
        self.notices.push(line);
    }
}
