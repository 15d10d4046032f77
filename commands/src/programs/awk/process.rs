//! `PROCINFO`: what a program can learn about the process that runs it.

use wentle_vfs::Errno;

use super::array::{Array, Cell, Key};
use super::machine::{Machine, Run};
use super::syntax::tree::Special;
use super::text::Text;
use super::value::Value;
use crate::Failure;
use crate::common::identity::USER_ID;

/// The format of `strftime` without arguments.
const TIME_FORMAT: &str = "%a %b %e %H:%M:%S %Z %Y";

impl Machine<'_, '_> {
    /// Fills `PROCINFO`. `words` is the command line after the name.
    pub fn describe_process(&mut self, words: &[Vec<u8>]) -> Run<()> {
        let facts = self.special_array(Special::Procinfo)?;
        if !self.program.uses_process_info {
            return Ok(facts.set(&Key::named("strftime"), Value::constant(TIME_FORMAT))?);
        }
        let (text, number) = (|text: &str| Value::constant(text), |number: u32| Value::Number(number.into()));
        // The order shows in `for (key in PROCINFO)`.
        let scalars = [
            ("pma", text("Avon 8-g1")),
            ("strftime", text(TIME_FORMAT)),
            ("pid", number(self.task.job().id())),
            ("euid", number(USER_ID)),
            ("prec_max", Value::Number(i64::MAX as f64)),
            ("uid", number(USER_ID)),
            ("FS", text("FS")),
            ("gmp_version", text("GNU MP 6.3.0")),
            ("version", text("5.4.1")),
            ("prec_min", number(1)),
            ("platform", text("posix")),
            ("egid", number(USER_ID)),
            ("mpfr_version", text("GNU MPFR 4.2.2")),
            ("gid", number(USER_ID)),
            ("api_minor", number(1)),
            ("api_major", number(4)),
            ("pgrpid", number(1)),
            ("ppid", number(1)),
        ];
        scalars.into_iter().try_for_each(|(name, value)| facts.set(&Key::named(name), value))?;
        if self.settings.is_csv() {
            facts.set(&Key::named("CSV"), true.into())?;
        }
        let arguments = self.subarray(&facts, "argv")?;
        for (index, word) in [self.cx.name().as_bytes()].into_iter().chain(words.iter().map(Vec::as_slice)).enumerate()
        {
            arguments.set(&Key::of_index(index), Value::Input(Text::new(word, self.budget)?))?;
        }
        self.identifiers = Some(self.subarray(&facts, "identifiers")?);
        Ok(())
    }

    fn subarray(&self, parent: &Array, name: &str) -> Run<Array> {
        let child = parent.child(&Key::named(name), self.budget)?;
        parent.with(&Key::named(name), |cell| *cell = Cell::Array(child.clone()))?;
        Ok(child)
    }

    /// Stops if `array` is `PROCINFO["identifiers"]`, which is there but left empty.
    pub fn refuse_identifiers(&self, array: &Array) -> Run<()> {
        if self.identifiers.as_ref().is_some_and(|identifiers| identifiers.is(array)) {
            return Err(Failure::unsupported("awk's PROCINFO[\"identifiers\"]", "use typeof()").into());
        }
        Ok(())
    }

    /// Sets or clears `PROCINFO["errno"]`.
    pub fn note_errno(&mut self, errno: Option<Errno>) -> Run<()> {
        if self.program.uses_process_info {
            let number = Value::Number(errno.map_or(0.0, |errno| f64::from(errno as u8)));
            self.special_array(Special::Procinfo)?.set(&Key::named("errno"), number)?;
        }
        Ok(())
    }
}
