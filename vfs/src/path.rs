//! Paths as bytes. Everything here is lexical: no link is followed and nothing has to exist.

/// The longest name of a directory entry.
pub const NAME_MAX: usize = 255;
/// A path given to the kernel must be shorter than this.
pub const PATH_MAX: usize = 4096;

/// Whether `path` starts at the root.
pub fn is_absolute(path: &[u8]) -> bool {
    path.starts_with(b"/")
}

/// The names in `path`, with `.` and `..` kept and empty names left out.
pub fn components(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> + Clone {
    path.split(|&byte| byte == b'/').filter(|name| !name.is_empty())
}

/// `path` as seen from `base`: `path` itself if it is absolute or `base` is empty.
pub fn join(base: &[u8], path: &[u8]) -> Vec<u8> {
    let mut joined = Vec::with_capacity(base.len() + 1 + path.len());
    if !is_absolute(path) {
        joined.extend_from_slice(base);
    }
    push(&mut joined, path);
    joined
}

/// Appends `name` to `path`, after a slash unless `path` is empty or ends in one.
pub fn push(path: &mut Vec<u8>, name: &[u8]) {
    if !path.is_empty() && !path.ends_with(b"/") {
        path.push(b'/');
    }
    path.extend_from_slice(name);
}

/// `path` without `.`, repeated and trailing slashes, and with each `..` taking away the name before it.
pub fn normalize(path: &[u8]) -> Vec<u8> {
    let mut names: Vec<&[u8]> = Vec::new();
    for name in components(path) {
        match (name, names.last()) {
            (b".", _) => {}
            (b"..", Some(&last)) if last != b".." => drop(names.pop()),
            (b"..", None) if is_absolute(path) => {}
            _ => names.push(name),
        }
    }
    let root: &[u8] = match (is_absolute(path), names.is_empty()) {
        (true, _) => b"/",
        (false, true) => b".",
        (false, false) => b"",
    };
    [root, &names.join(&b'/')].concat()
}

/// `path` without trailing slashes. The root stays `/`.
pub fn trim_slashes(path: &[u8]) -> &[u8] {
    let end = path.iter().rposition(|&byte| byte != b'/').map_or(path.len().min(1), |last| last + 1);
    &path[..end]
}

/// What `dirname` prints: `.` for a bare name, and `/` for the root.
pub fn parent(path: &[u8]) -> &[u8] {
    let path = trim_slashes(path);
    match memchr::memrchr(b'/', path) {
        Some(slash) => trim_slashes(&path[..=slash]),
        None => b".",
    }
}

/// What `basename` prints: the last name, and `/` for the root.
pub fn file_name(path: &[u8]) -> &[u8] {
    let path = trim_slashes(path);
    match memchr::memrchr(b'/', path) {
        Some(slash) if path.len() > 1 => &path[slash + 1..],
        _ => path,
    }
}

/// Whether `path` is `directory` or lies under it. Both are absolute and [normalized](normalize).
pub fn is_within(path: &[u8], directory: &[u8]) -> bool {
    strip_prefix(path, directory).is_some()
}

/// The part of `path` below `directory`, which is empty if they are the same. Both are absolute and
/// [normalized](normalize).
pub fn strip_prefix<'a>(path: &'a [u8], directory: &[u8]) -> Option<&'a [u8]> {
    match path.strip_prefix(directory)? {
        rest if rest.is_empty() || directory == b"/" => Some(rest),
        rest => rest.strip_prefix(b"/"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normalize_keeps_only_the_dots_that_leave_a_relative_path() {
        for (path, normal) in [("/../a/./b//../c/", "/a/c"), ("a/../..", ".."), ("../../a", "../../a"), ("a/..", ".")] {
            assert_eq!(normalize(path.as_bytes()), normal.as_bytes(), "{path}");
        }
    }

    #[test]
    fn parent_and_file_name_split_as_dirname_and_basename_do() {
        let cases = [("/a//b/", "/a", "b"), ("/a", "/", "a"), ("a", ".", "a"), ("///", "/", "/"), ("", ".", "")];
        for (path, directory, name) in cases {
            assert_eq!(parent(path.as_bytes()), directory.as_bytes(), "{path}");
            assert_eq!(file_name(path.as_bytes()), name.as_bytes(), "{path}");
        }
    }

    #[test]
    fn a_prefix_ends_at_a_slash() {
        assert_eq!(strip_prefix(b"/a/b/c", b"/a"), Some(&b"b/c"[..]));
        assert_eq!(strip_prefix(b"/a", b"/"), Some(&b"a"[..]));
        assert!(is_within(b"/a", b"/a"));
        assert!(!is_within(b"/ab", b"/a"));
    }

    #[test]
    fn join_starts_again_at_an_absolute_path() {
        assert_eq!(join(b"/a", b"b"), b"/a/b");
        assert_eq!(join(b"/", b"b"), b"/b");
        assert_eq!(join(b"/a", b"/b"), b"/b");
    }
}
