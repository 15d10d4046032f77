//! Decides which file a patch is for, and in which direction it goes.

use wentle_vfs::{Metadata, path};

use super::Verbosity;
use super::header::{Claim, Format, Header, Transfer};
use super::session::Session;
use crate::common::directories::leading_directories;
use crate::{Result, bytes};

impl Session<'_, '_> {
    /// The file to read. It may set the patch to be skipped or reversed.
    pub(super) fn choose_target(&mut self, header: &Header) -> Result<Option<Vec<u8>>> {
        if let Some(name) = &self.patch.target {
            let metadata = self.files.look(self.cx, name)?;
            self.check_direction(header, name, metadata)?;
            return Ok(Some(name.clone()));
        }
        let mut names: Vec<&[u8]> = header.sides.iter().filter_map(|side| side.name.as_deref()).collect();
        let has_both = names.len() == 2;
        if names.is_empty() {
            names.extend(header.index.as_deref());
        }
        let mut existing = Vec::new();
        for &name in &names {
            existing.extend(self.files.look(self.cx, name)?.map(|_| name));
        }
        let mut chosen = self.best_name(&existing)?;
        if let Some(name) = chosen.or(names.last().copied()) {
            let metadata = if chosen.is_some() { self.files.look(self.cx, name)? } else { None };
            if self.check_direction(header, name, metadata)? && (chosen.is_some() || self.is_safe(name)?) {
                chosen = Some(name);
            }
        }
        if chosen.is_none() && header.sides[usize::from(self.is_reversed)].claim != Claim::Nothing {
            chosen = self.name_to_create(&names)?;
        }
        if let Some(transfer) = header.transfer()
            && !(chosen.is_some() && has_both && self.is_safe(names[0])? && self.is_safe(names[1])?)
        {
            let verb = if transfer == Transfer::Rename { "rename" } else { "copy" };
            self.say(bytes!["Cannot ", verb, " file without two valid file names\n"])?;
            self.skip();
        }
        Ok(chosen.map(<[u8]>::to_vec))
    }

    /// The best of the names that need the fewest new directories.
    fn name_to_create<'n>(&mut self, names: &[&'n [u8]]) -> Result<Option<&'n [u8]>> {
        let mut costs = Vec::new();
        for &name in names {
            let mut missing = 0;
            for directory in leading_directories(name) {
                missing += usize::from(self.cx.fs.stat(&self.patch.at(directory))?.is_err());
            }
            costs.push((missing, name));
        }
        let least = costs.iter().map(|cost| cost.0).min();
        self.best_name(&costs.iter().filter(|cost| Some(cost.0) == least).map(|cost| cost.1).collect::<Vec<_>>())
    }

    /// The first safe name among those with the fewest directories, then the shortest last name, then the shortest.
    fn best_name<'n>(&mut self, names: &[&'n [u8]]) -> Result<Option<&'n [u8]>> {
        let rank = |name: &[u8]| (path::components(name).count(), path::file_name(name).len(), name.len());
        let best = names.iter().map(|name| rank(name)).min();
        for &name in names {
            if Some(rank(name)) == best && self.is_safe(name)? {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    /// A diff may not name a file outside the working directory.
    fn is_safe(&mut self, name: &[u8]) -> Result<bool> {
        let leaves = path::is_absolute(name) || path::components(name).any(|part| part == b"..");
        if !leaves || self.cx.fs.canonicalize(&self.patch.at(b"."))?.is_ok_and(|home| home == b"/") {
            return Ok(true);
        }
        if !self.dangerous.iter().any(|known| known == name) {
            self.dangerous.push(name.to_vec());
            self.say(bytes!["Ignoring potentially dangerous file name ", self.files.quote(name), "\n"])?;
        }
        Ok(false)
    }

    /// Says whether the patch would create a file that exists or remove one that does not, and asks what to do then.
    fn check_direction(&mut self, header: &Header, name: &[u8], metadata: Option<Metadata>) -> Result<bool> {
        let [before, after] = [self.is_reversed, !self.is_reversed].map(|side| header.sides[usize::from(side)].claim);
        let (verb, state) = match metadata {
            Some(found) if found.is_dir() || found.is_link() != header.is_for_link() => return Ok(false),
            None if after != Claim::Nothing && (before, after) != (Claim::Absent, Claim::Empty) => {
                ("delete", "does not exist")
            }
            Some(Metadata { size: 0, .. })
                if after != Claim::Nothing && (before, after) != (Claim::Empty, Claim::Absent) =>
            {
                ("empty out", "is already empty")
            }
            Some(Metadata { size: 1.., .. }) if before == Claim::Absent => ("create", "already exists"),
            _ => return Ok(false),
        };
        let aside = if self.is_reversed { ", when reversed," } else { "" };
        let name = self.files.quote(name);
        self.offer_reversal(&bytes![
            "The next patch",
            aside,
            " would ",
            verb,
            " the file ",
            name,
            ",\nwhich ",
            state,
            "!"
        ])?;
        Ok(true)
    }

    /// Reverses the patch, skips it or lets it go on, as the options say. The result is whether it was reversed.
    pub(super) fn offer_reversal(&mut self, reason: &[u8]) -> Result<bool> {
        if self.patch.forward {
            self.say(bytes![reason, "  Skipping patch.\n"])?;
            self.skip();
        } else if self.patch.force {
            self.mention(bytes![reason, "  Applying it anyway.\n"])?;
        } else if self.patch.batch {
            self.say(bytes![reason, if self.is_reversed { "  Ignoring -R.\n" } else { "  Assuming -R.\n" }])?;
            self.is_reversed = !self.is_reversed;
            return Ok(true);
        } else {
            let verb = if self.is_reversed { "Ignore" } else { "Assume" };
            self.say(bytes![reason, "  ", verb, " -R? [n] \nApply anyway? [n] \n"])?;
            self.mention("Skipping patch.\n")?;
            self.skip();
        }
        Ok(false)
    }

    /// Says what kind of patch this is, and skips it if it has no file. `preamble` is the text before its hunks.
    pub(super) fn introduce(&mut self, header: &Header, preamble: &[u8], is_first: bool, has_file: bool) -> Result<()> {
        let kind = match header.format {
            Format::Unified => "unified",
            Format::Context => "new-style context",
            Format::Normal => "normal",
            Format::GitBinary => "git binary",
        };
        let subject = if is_first { "Looks" } else { "The next patch looks" };
        self.detail(format!("  {subject} like a {kind} diff to me...\n"))?;
        if let indent @ 1.. = header.margins.indent {
            self.mention(format!("(Patch is indented {indent} space{}.)\n", if indent == 1 { "" } else { "s" }))?;
        }
        if header.margins.strips_returns {
            self.mention("(Stripping trailing CRs from patch; use --binary to disable.)\n")?;
        }
        if !has_file {
            self.mention(format!("can't find file to patch at input line {}\n", header.start_line))?;
            if header.format != Format::Normal {
                let guess = if self.patch.strip.is_none() { "should have used the" } else { "used the wrong" };
                self.mention(format!("Perhaps you {guess} -p or --strip option?\n"))?;
            }
        }
        if !preamble.is_empty() && (!has_file || self.patch.verbosity == Verbosity::Verbose) {
            const RULE: &str = "--------------------------\n";
            self.say(bytes!["The text leading up to this was:\n", RULE])?;
            preamble.split_inclusive(|&byte| byte == b'\n').try_for_each(|line| self.say(bytes!["|", line]))?;
            self.say(RULE)?;
        }
        if has_file {
            return Ok(());
        }
        self.skip();
        if self.patch.force || self.patch.batch {
            return self.say("No file to patch.  Skipping patch.\n");
        }
        self.say("File to patch: \nSkip this patch? [y] \n")?;
        self.mention("Skipping patch.\n")
    }
}

impl Header {
    pub(super) fn is_for_link(&self) -> bool {
        self.sides.iter().any(|side| side.mode.is_some_and(|mode| mode & 0o170000 == 0o120000))
    }
}
