//! How the elements of `$@`, `${a[*]}` and their kin are kept apart or joined. In bash that depends on what made the list.

use super::buffer::{Buffer, Origin, Purpose};
use super::parts::Quoting;
use crate::exec::{Flow, Interpreter};
use crate::syntax::ast::{Operator, Spread};
use crate::variables::Text;

pub struct List {
    pub values: Vec<Text>,
    pub spread: Spread,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Arguments,
    Elements,
}

/// What stands between two elements.
#[derive(Clone, Copy)]
enum Between {
    /// Nothing: they are separate fields.
    Break,
    Space,
    /// A space that does not split, even where the elements are unquoted.
    QuotedSpace,
    /// The first character of `IFS`, if it has one.
    Joiner,
}

impl List {
    fn between(&self, operator: Option<&Operator>, purpose: Purpose, quoting: Quoting, ifs: &[u8]) -> Between {
        let is_quoted = quoting == Quoting::Double;
        match (purpose, self.spread, operator) {
            (Purpose::Fields, Spread::Separate, _) if is_quoted => Between::Break,
            (Purpose::Fields, Spread::Separate, None)
                if quoting == Quoting::Operand && !ifs.is_empty() && !ifs.contains(&b' ') =>
            {
                Between::QuotedSpace
            }
            (Purpose::Fields, ..) if is_quoted || !ifs.is_empty() => Between::Joiner,
            (Purpose::Fields, Spread::Joined, Some(Operator::Names(_))) => Between::Joiner,
            (Purpose::Fields, Spread::Joined, Some(Operator::Keys)) => Between::Space,
            (Purpose::Fields, _, Some(Operator::Remove { .. })) if self.source == Source::Elements => Between::Space,
            (Purpose::Fields, ..) => Between::Break,

            (Purpose::HereDocument, Spread::Separate, _) => Between::Space,
            (Purpose::HereDocument, _, None) if self.source == Source::Arguments => Between::Space,
            (
                Purpose::HereDocument,
                _,
                Some(Operator::Slice { .. } | Operator::Remove { .. } | Operator::Keys | Operator::Transform(_)),
            ) => Between::Space,

            (Purpose::Text, _, None)
                if quoting == Quoting::Operand && ifs.is_empty() && self.source == Source::Arguments =>
            {
                Between::Space
            }
            (_, Spread::Joined, _) => Between::Joiner,
            (_, _, None) => Between::Space,
            _ if ifs.is_empty() => Between::Space,
            (_, _, Some(Operator::Remove { .. } | Operator::Transform(_) | Operator::Names(_))) => Between::Joiner,
            _ if is_quoted => Between::Joiner,
            _ => Between::Space,
        }
    }
}

impl<'t> Interpreter<'t> {
    /// Pushes a list, which is what `operator` gave if there is one.
    pub(super) fn push_list(
        &self,
        list: &List,
        operator: Option<&Operator>,
        quoting: Quoting,
        buffer: &mut Buffer<'t>,
    ) -> Flow<()> {
        self.task.tick_by(list.values.len())?;
        let ifs = self.ifs();
        let origin = quoting.origin();
        let (origin, joint, between): (_, _, &[u8]) = match list.between(operator, buffer.purpose, quoting, &ifs) {
            Between::Break => (origin, Origin::Break, b""),
            Between::Space => (origin, origin, b" "),
            Between::QuotedSpace => (Origin::Quoted, Origin::Quoted, b" "),
            Between::Joiner => {
                let joiner = &ifs[..self.charset_for(&ifs).first(&ifs).map_or(0, |first| first.byte_len())];
                // Bash forgets to protect what joins the results of an operator.
                let is_split = buffer.is_beside_list && buffer.purpose == Purpose::Fields && operator.is_some();
                (origin, if is_split { Origin::Substituted } else { origin }, joiner)
            }
        };
        buffer.has_empty_list |= list.values.is_empty() && list.spread == Spread::Separate;
        for (index, element) in list.values.iter().enumerate() {
            if index > 0 {
                buffer.push(joint, between)?;
            }
            if !element.is_empty() || origin == joint || joint == Origin::Break {
                buffer.push(origin, element)?;
            }
        }
        Ok(())
    }
}
