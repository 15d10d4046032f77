//! A file's type and permissions, written as `ls -l` writes them.

use wentle_vfs::Kind;

/// The letter that starts a mode string.
pub fn type_letter(kind: Kind) -> u8 {
    match kind {
        Kind::File => b'-',
        Kind::Directory => b'd',
        Kind::Link => b'l',
        Kind::Device => b'c',
        Kind::Pipe => b'p',
    }
}

/// The permission bits alone, as in `rwxr-xr-x`.
pub fn permission_letters(mode: u32) -> [u8; 9] {
    let mut letters = *b"rwxrwxrwx";
    for (at, letter) in letters.iter_mut().enumerate() {
        if mode & (0o400 >> at) == 0 {
            *letter = b'-';
        }
    }
    for (bit, at, letter) in [(0o4000, 2, b's'), (0o2000, 5, b's'), (0o1000, 8, b't')] {
        if mode & bit != 0 {
            letters[at] = if letters[at] == b'x' { letter } else { letter.to_ascii_uppercase() };
        }
    }
    letters
}

/// The type and the permission bits, as in `drwxr-xr-x`.
pub fn mode_string(kind: Kind, mode: u32) -> String {
    std::iter::once(type_letter(kind)).chain(permission_letters(mode)).map(char::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn special_bits_are_capitals_without_execute() {
        assert_eq!(mode_string(Kind::Directory, 0o1777), "drwxrwxrwt");
        assert_eq!(mode_string(Kind::File, 0o7740), "-rwsr-S--T");
    }
}
