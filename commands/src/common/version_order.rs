//! The order of `ls -v` and `sort -V`, in which runs of digits compare as numbers.

use std::cmp::Ordering;

/// Compares two names as versions. Names that differ only in leading zeros are equal, and the caller breaks the tie.
pub fn compare_versions(a: &[u8], b: &[u8]) -> Ordering {
    rank(a).cmp(&rank(b)).then_with(|| compare_runs(stem(a), stem(b))).then_with(|| compare_runs(a, b))
}

fn rank(name: &[u8]) -> u8 {
    match name {
        b"" => 0,
        b"." => 1,
        b".." => 2,
        [b'.', ..] => 3,
        _ => 4,
    }
}

/// `name` without its extensions, such as `.tar.gz`. An extension starts with a letter or `~`.
fn stem(mut name: &[u8]) -> &[u8] {
    while let Some(dot) = name.iter().rposition(|&byte| !byte.is_ascii_alphanumeric() && byte != b'~') {
        if dot == 0 || name[dot] != b'.' || name.get(dot + 1).is_none_or(u8::is_ascii_digit) {
            break;
        }
        name = &name[..dot];
    }
    name
}

fn compare_runs<'a>(mut a: &'a [u8], mut b: &'a [u8]) -> Ordering {
    while !a.is_empty() || !b.is_empty() {
        let [text_a, text_b] = [&mut a, &mut b].map(|rest| take_while(rest, |byte| !byte.is_ascii_digit()));
        let [number_a, number_b] = [&mut a, &mut b].map(|rest| {
            take_while(rest, |byte| byte == b'0');
            let digits = take_while(rest, |byte| byte.is_ascii_digit());
            (digits.len(), digits)
        });
        let order = weights(text_a).cmp(weights(text_b)).then(number_a.cmp(&number_b));
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}

/// A tilde comes first, then the end of the text, then letters, then everything else.
fn weights(text: &[u8]) -> impl Iterator<Item = i16> {
    let weight = |&byte: &u8| match byte {
        b'~' => -1,
        _ if byte.is_ascii_alphabetic() => i16::from(byte),
        _ => i16::from(byte) + 256,
    };
    text.iter().map(weight).chain([0])
}

fn take_while<'a>(rest: &mut &'a [u8], wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    let (run, after) = rest.split_at(rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len()));
    *rest = after;
    run
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_sort_as_the_manual_lists_them() {
        let names = ["", ".", "..", ".d3", ".d20", "1.0~rc1", "1.0", "1.2", "1.10", "a", "a-8.txt", "a-8.2.txt", "b"];
        for pair in names.windows(2) {
            assert_eq!(compare_versions(pair[0].as_bytes(), pair[1].as_bytes()), Ordering::Less, "{pair:?}");
        }
        assert_eq!(compare_versions(b"a07", b"a7"), Ordering::Equal);
    }
}
