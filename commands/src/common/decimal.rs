//! Prints a number at the start of every line without the cost of `format!`.

/// Appends `number` to `out`, right-aligned with spaces in at least `width` columns.
#[inline]
pub fn push_decimal(out: &mut Vec<u8>, mut number: u64, width: usize) {
    let mut field = [b' '; 20];
    let mut start = field.len();
    loop {
        start -= 1;
        field[start] = b'0' + (number % 10) as u8;
        number /= 10;
        if number == 0 {
            break;
        }
    }
    if width > field.len() {
        out.resize(out.len() + width - field.len(), b' ');
    }
    out.extend_from_slice(&field[start.min(field.len().saturating_sub(width))..]);
}
