//! A regular expression with its source, in the two forms that `IGNORECASE` chooses between.

use std::cell::OnceCell;
use std::ops::Range;

use wentle_runtime::{Halt, Task};

use super::text::Text;
use crate::common::charset::Charset;
use crate::common::regex::{Dialect, Error, Options, Regex};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Case {
    Exact,
    Ignored,
}

pub(super) struct Pattern {
    pub source: Text,
    options: Options,
    exact: Regex,
    folded: OnceCell<Regex>,
}

impl Pattern {
    pub fn new(source: Text, charset: Charset) -> Result<Self, Error> {
        let options = Options::new(Dialect::Gawk, charset);
        Ok(Self { exact: Regex::new(&source, options)?, source, options, folded: OnceCell::new() })
    }

    #[inline]
    pub fn regex(&self, case: Case) -> Result<&Regex, Halt> {
        match (case, self.folded.get()) {
            (Case::Exact, _) => Ok(&self.exact),
            (Case::Ignored, Some(folded)) => Ok(folded),
            (Case::Ignored, None) => match Regex::new(&self.source, self.options.fold_case(true)) {
                Ok(folded) => Ok(self.folded.get_or_init(|| folded)),
                Err(Error::Stop(stop)) => Err(stop.into()),
                Err(Error::Invalid(invalid)) => Err(wentle_runtime::Stop::unsupported(
                    format_args!("this regular expression under IGNORECASE ({})", invalid.message()),
                    "match against tolower($0)",
                )
                .into()),
            },
        }
    }

    /// What gawk warns about.
    pub fn warnings(&self) -> impl Iterator<Item = Vec<u8>> {
        self.exact.warnings().iter().map(|warning| warning.message())
    }

    /// What gawk warns about in a pattern that it then rejects.
    pub fn warnings_before_mistake(source: &[u8], charset: Charset) -> impl Iterator<Item = Vec<u8>> + use<> {
        let warnings = Regex::warnings_before_mistake(source, Options::new(Dialect::Gawk, charset));
        warnings.into_iter().map(|warning| warning.message())
    }

    /// The first match from `start` on that is not empty, as a separator must be.
    pub fn find_separator(
        &self,
        text: &[u8],
        mut start: usize,
        case: Case,
        task: Task<'_>,
    ) -> Result<Option<Range<usize>>, Halt> {
        let regex = self.regex(case)?;
        loop {
            match regex.find_at(text, start, task)? {
                Some(found) if found.is_empty() => start = found.end + 1,
                found => return Ok(found),
            }
        }
    }
}
