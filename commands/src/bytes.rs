//! Joins text, names and numbers into bytes, since a name need not be UTF-8 and `format!` would change it.

use std::borrow::Cow;

use wentle_vfs::Errno;

/// Joins its arguments into a `Vec<u8>`: `bytes![name, ": ", errno]`.
#[macro_export]
macro_rules! bytes {
    ($($piece:expr),* $(,)?) => {{
        let mut joined = Vec::<u8>::new();
        $($crate::Piece::push_to(&$piece, &mut joined);)*
        joined
    }};
}

/// What [`bytes!`] can join. A `u8` is left out: it could mean a byte or a number.
pub trait Piece {
    /// Appends this piece.
    fn push_to(&self, out: &mut Vec<u8>);
}

impl<T: Piece + ?Sized> Piece for &T {
    fn push_to(&self, out: &mut Vec<u8>) {
        (**self).push_to(out);
    }
}

impl<const N: usize> Piece for [u8; N] {
    fn push_to(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self);
    }
}

macro_rules! pieces {
    ($($kind:ty),* => |$value:ident| $bytes:expr) => {$(
        impl Piece for $kind {
            fn push_to(&self, out: &mut Vec<u8>) {
                let $value = self;
                out.extend_from_slice($bytes);
            }
        }
    )*};
}

pieces!([u8], Vec<u8>, Box<[u8]>, Cow<'_, [u8]> => |value| value);
pieces!(str, String, Cow<'_, str> => |value| value.as_bytes());
pieces!(char, i32, i64, u32, u64, usize, Errno => |value| value.to_string().as_bytes());
