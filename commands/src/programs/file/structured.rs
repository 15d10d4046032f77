//! JSON and CSV, which the real tool recognises by parsing, and leniently.

use super::Verdict;

/// Deeper values are not taken for JSON.
const MOST_DEPTH: usize = 250;
/// How many lines decide whether a file is CSV.
const CSV_LINES: usize = 10;

pub(super) fn json(content: &[u8]) -> Option<Verdict> {
    let mut json = Json(content.trim_ascii_start());
    let opening = *json.0.first().filter(|first| b"[{".contains(first))?;
    json.value(0)?;
    match json.0.first() {
        None => Some(Verdict::new("JSON text data", "application/json")),
        Some(&next) if next == opening => {
            json.value(1).map(|()| Verdict::new("New Line Delimited JSON text data", "application/x-ndjson"))
        }
        Some(_) => None,
    }
}

/// What is left to read.
struct Json<'t>(&'t [u8]);

impl Json<'_> {
    /// Takes a token and the space after it.
    fn take(&mut self, token: &[u8]) -> Option<()> {
        self.0 = self.0.strip_prefix(token)?.trim_ascii_start();
        Some(())
    }

    fn value(&mut self, depth: usize) -> Option<()> {
        match self.0.first().filter(|_| depth <= MOST_DEPTH)? {
            b'"' => self.string(),
            b'[' => self.list(b"[", b"]", |json| json.value(depth + 1)),
            b'{' => self.list(b"{", b"}", |json| {
                json.string()?;
                json.take(b":")?;
                json.value(depth + 1)
            }),
            b't' => self.take(b"true"),
            b'f' => self.take(b"false"),
            b'n' => self.take(b"null"),
            _ => self.number(),
        }
    }

    /// A comma may follow the last item.
    fn list(&mut self, open: &[u8], close: &[u8], item: impl Fn(&mut Self) -> Option<()>) -> Option<()> {
        self.take(open)?;
        while !self.0.starts_with(close) {
            item(self)?;
            if self.take(b",").is_none() {
                break;
            }
        }
        self.take(close)
    }

    fn string(&mut self) -> Option<()> {
        self.0 = self.0.strip_prefix(b"\"")?;
        loop {
            self.0 = match self.0 {
                [b'"', ..] => return self.take(b"\""),
                [b'\\', b'u', rest @ ..] if rest.get(..4)?.iter().all(u8::is_ascii_hexdigit) => rest,
                [b'\\', escape, rest @ ..] if b"\"\\/bfnrt".contains(escape) => rest,
                [] | [0 | b'\\', ..] => return None,
                [_, rest @ ..] => rest,
            };
        }
    }

    fn number(&mut self) -> Option<()> {
        self.skip_one_of(b"-");
        let has_whole = self.skip_digits();
        let has_fraction = self.skip_one_of(b".") && self.skip_digits();
        let mut is_number = has_whole || has_fraction;
        if is_number && self.skip_one_of(b"eE") {
            self.skip_one_of(b"+-");
            is_number = self.skip_digits();
        }
        self.take(b"").filter(|()| is_number)
    }

    fn skip_one_of(&mut self, bytes: &[u8]) -> bool {
        self.0.first().is_some_and(|first| bytes.contains(first)) && self.0.split_off_first().is_some()
    }

    fn skip_digits(&mut self) -> bool {
        let count = self.0.iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.0 = &self.0[count..];
        count > 0
    }
}

/// Text is CSV if it has three lines or more, and the first ones have as many commas outside quotes.
pub(super) fn csv(content: &[u8]) -> Option<Verdict> {
    let (mut lines, mut commas, mut is_quoted) = (Vec::new(), 0, false);
    for &byte in content {
        match byte {
            b'"' => is_quoted ^= true,
            b',' if !is_quoted => commas += 1,
            b'\n' if !is_quoted => lines.push(std::mem::take(&mut commas)),
            _ => {}
        }
        if lines.len() == CSV_LINES {
            break;
        }
    }
    let is_table = lines.len() > 2 && lines[0] > 0_usize && lines.iter().all(|&commas| commas == lines[0]);
    is_table.then(|| Verdict::new("CSV text", "text/csv"))
}
