//! The global variables in a saved state.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use wentle_commands::common::charset::Charset;

use super::initial::special_named;
use super::random::Random;
use super::special::Memory;
use super::{ArrayKind, Associative, Attributes, Indexed, Meter, ScopeKind, Text, Value, Variable, Variables};
use crate::StateError;
use crate::saved::{Decoded, Decoder, Encoder, require};

impl Variables {
    pub fn save(&self, out: &mut Encoder, now: Duration) {
        let in_order: BTreeMap<_, _> = self.scope(0).map(|(name, variable)| (&**name, variable)).collect();
        out.list(in_order, |out, (name, variable)| {
            out.bytes(name);
            out.bytes(&variable.attributes.letters().collect::<Vec<_>>());
            out.number(variable.special.is_some());
            variable.value.save(out);
        });
        let Memory { last_charset, random, seconds } = &self.memory;
        out.number(*last_charset == Charset::Utf8);
        random.save(out);
        out.list(seconds, |out, &(then, value)| {
            out.number(value.cast_unsigned().wrapping_add(now.saturating_sub(then).as_secs()));
        });
    }

    pub fn restore(from: &mut Decoder<'_>, now: Duration, most_memory: usize) -> Decoded<Self> {
        let mut variables = Self { scopes: Vec::new(), meter: Meter::default(), memory: Memory::default() };
        variables.push_scope(ScopeKind::Global);
        from.list::<(), ()>(|from| {
            let name = from.bytes()?;
            let attributes = from
                .bytes()?
                .iter()
                .try_fold(Attributes::NONE, |all, &letter| Attributes::from_letter(letter).map(|one| all.with(one)));
            let attributes = attributes.ok_or(StateError::Damaged("an attribute is unknown"))?;
            let special = if from.flag()? { special_named(name) } else { None };
            let value = Value::restore(from, &variables.meter)?;
            variables.insert(0, name, Variable { value, attributes, special });
            if variables.meter.bytes() > most_memory { Err(StateError::TooLarge) } else { Ok(()) }
        })?;
        variables.memory = Memory {
            last_charset: if from.flag()? { Charset::Utf8 } else { Charset::Bytes },
            random: Random::restore(from)?,
            seconds: from.list::<_, Vec<u64>>(Decoder::number)?.pop().map(|value| (now, value.cast_signed())),
        };
        Ok(variables)
    }
}

impl Value {
    fn save(&self, out: &mut Encoder) {
        match self {
            Self::Unset => out.number(b'u'),
            Self::UnsetArray(ArrayKind::Indexed) => out.number(b'a'),
            Self::UnsetArray(ArrayKind::Associative) => out.number(b'A'),
            Self::Scalar(text) => {
                out.number(b's');
                out.bytes(text);
            }
            Self::Indexed(array) => {
                out.number(b'i');
                out.list(array.iter(), |out, (index, value)| {
                    out.number(index.cast_unsigned());
                    out.bytes(value);
                });
            }
            Self::Associative(array) => {
                out.number(b'k');
                out.number(array.buckets());
                // The newest key of a bucket is listed first, so inserting them backwards gives the same order.
                out.list(array.iter().collect::<Vec<_>>().into_iter().rev(), |out, (key, value)| {
                    out.bytes(key);
                    out.bytes(value);
                });
            }
        }
    }

    fn restore(from: &mut Decoder<'_>, meter: &Meter) -> Decoded<Self> {
        Ok(match from.number::<u8>()? {
            b'u' => Self::Unset,
            b'a' => Self::UnsetArray(ArrayKind::Indexed),
            b'A' => Self::UnsetArray(ArrayKind::Associative),
            b's' => Self::Scalar(from.bytes()?.into()),
            b'i' => {
                let mut array = Indexed::new(meter);
                from.list::<(), ()>(|from| {
                    let (index, value) = (from.number::<u64>()?.cast_signed(), Text::new(from.bytes()?));
                    array.update(index, |_| value);
                    Ok(())
                })?;
                Self::Indexed(Arc::new(array))
            }
            b'k' => {
                let buckets = from.number()?;
                require(buckets > 0, "an associative array has no buckets")?;
                let mut array = Associative::with_buckets(buckets, meter);
                from.list::<(), ()>(|from| {
                    array.insert(from.bytes()?.into(), from.bytes()?.into());
                    Ok(())
                })?;
                Self::Associative(Arc::new(array))
            }
            _ => return Err(StateError::Damaged("the kind of a variable is unknown")),
        })
    }
}
