//! Modes as chmod reads them: `644`, `u+x,go-w`, `a=rX`, `g=u`, `+111`.

const ALL: u32 = 0o7777;
const SET_ID: u32 = 0o6000;
const EXECUTE: u32 = 0o111;

/// A change to permission bits.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ModeChange(Vec<Step>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Step {
    operator: Operator,
    /// The bits of the users named. With none named it is all users, less the umask.
    who: Option<u32>,
    bits: Bits,
    /// The set-ID bits that a directory keeps, because the step does not name them.
    unnamed: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Operator {
    Add,
    Remove,
    Set,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Bits {
    These(u32),
    /// With `X`: execute too, for a directory or if someone may execute already.
    TheseAndSearch(u32),
    /// What the user whose bits lie this far to the left has now.
    CopyFrom(u32),
}

impl ModeChange {
    /// Reads an octal or symbolic mode, or gives `None` if it is not valid.
    pub fn parse(text: &[u8]) -> Option<Self> {
        if text.first()?.is_ascii_digit() {
            let bits = octal(text)?;
            let unnamed = if text.len() < 5 { SET_ID & !bits } else { 0 };
            return Some(Self(vec![Step {
                operator: Operator::Set,
                who: Some(ALL),
                bits: Bits::These(bits),
                unnamed,
            }]));
        }
        let mut steps = Vec::new();
        text.split(|&byte| byte == b',').try_for_each(|clause| parse_clause(clause, &mut steps))?;
        Some(Self(steps))
    }

    /// The change that gives exactly `mode`, as `--reference` does.
    pub fn exactly(mode: u32) -> Self {
        Self(vec![Step { operator: Operator::Set, who: Some(ALL), bits: Bits::These(mode & ALL), unnamed: 0 }])
    }

    /// The mode of a file or directory after the change.
    pub fn apply(&self, mode: u32, is_dir: bool, umask: u32) -> u32 {
        self.apply_noting(mode, is_dir, umask).0
    }

    /// The mode after the change, and the bits that the change decides: `mkdir -m` leaves the others alone.
    pub fn apply_noting(&self, mode: u32, is_dir: bool, umask: u32) -> (u32, u32) {
        let (mut mode, mut decided) = (mode & ALL, 0);
        for step in &self.0 {
            let open = if is_dir { ALL & !step.unnamed } else { ALL };
            let bits = open
                & step.who.unwrap_or(!umask)
                & match step.bits {
                    Bits::TheseAndSearch(bits) if is_dir || mode & EXECUTE != 0 => bits | EXECUTE,
                    Bits::These(bits) | Bits::TheseAndSearch(bits) => bits,
                    Bits::CopyFrom(shift) => (mode >> shift & 7) * EXECUTE,
                };
            let (cleared, set) = match step.operator {
                Operator::Add => (0, bits),
                Operator::Remove => (bits, 0),
                Operator::Set => (step.who.unwrap_or(ALL) & open, bits),
            };
            mode = mode & !cleared | set;
            decided |= cleared | set;
        }
        (mode, decided)
    }
}

fn octal(text: &[u8]) -> Option<u32> {
    text.iter().try_fold(0, |value, &digit| Some(value * 8 + char::from(digit).to_digit(8)?).filter(|&sum| sum <= ALL))
}

fn operator(byte: u8) -> Option<Operator> {
    match byte {
        b'+' => Some(Operator::Add),
        b'-' => Some(Operator::Remove),
        b'=' => Some(Operator::Set),
        _ => None,
    }
}

fn parse_clause(clause: &[u8], steps: &mut Vec<Step>) -> Option<()> {
    let (users, mut rest) = clause.split_at(clause.iter().position(|&byte| operator(byte).is_some())?);
    let who = letter_bits(users, &[(b'u', 0o4700), (b'g', 0o2070), (b'o', 0o1007), (b'a', ALL)])?;
    let who = (who != 0).then_some(who);
    while let Some((&sign, after)) = rest.split_first() {
        let letters;
        (letters, rest) = after.split_at(after.iter().take_while(|&&byte| operator(byte).is_none()).count());
        let (who, bits, named) = match letters {
            b"u" => (who, Bits::CopyFrom(6), 0),
            b"g" => (who, Bits::CopyFrom(3), 0),
            b"o" => (who, Bits::CopyFrom(0), 0),
            [b'0'..=b'7', ..] if who.is_none() && rest.is_empty() => (Some(ALL), Bits::These(octal(letters)?), ALL),
            _ => {
                let table = [(b'r', 0o444), (b'w', 0o222), (b'x', EXECUTE), (b'X', 0), (b's', SET_ID), (b't', 0o1000)];
                let bits = letter_bits(letters, &table)?;
                let kind = if letters.contains(&b'X') { Bits::TheseAndSearch } else { Bits::These };
                (who, kind(bits), bits & who.unwrap_or(ALL))
            }
        };
        steps.push(Step { operator: operator(sign)?, who, bits, unnamed: SET_ID & !named });
    }
    Some(())
}

fn letter_bits(letters: &[u8], table: &[(u8, u32)]) -> Option<u32> {
    letters.iter().try_fold(0, |bits, letter| Some(bits | table.iter().find(|(known, _)| known == letter)?.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modes_change_as_chmod_changes_them() {
        for (text, before, is_dir, after) in [
            ("640", 0o6777, false, 0o640),
            ("755", 0o2700, true, 0o2755),
            ("00755", 0o2700, true, 0o755),
            ("=755", 0o2700, true, 0o755),
            ("+w", 0o444, false, 0o644),
            ("=rw", 0o777, false, 0o644),
            ("a=rX", 0o600, false, 0o444),
            ("a=rX", 0o700, false, 0o555),
            ("go=u-w,u+s", 0o700, false, 0o4755),
            ("g=", 0o2775, true, 0o2705),
            ("g-s,+t", 0o2775, true, 0o1775),
        ] {
            assert_eq!(ModeChange::parse(text.as_bytes()).unwrap().apply(before, is_dir, 0o022), after, "{text}");
        }
    }

    #[test]
    fn malformed_modes_are_refused() {
        for text in ["", "8", "17777", "u", "u+x,", "z+x", "u+ug", "u+7", "+7+x", "644,u+x"] {
            assert_eq!(ModeChange::parse(text.as_bytes()), None, "{text}");
        }
    }
}
