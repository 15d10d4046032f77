//! The backslash escapes of prompts, as in `PS4` and `${x@P}`.

use bstr::ByteSlice;
use wentle_commands::common::time::{Dialect, Zone};
use wentle_vfs::path;

use crate::builtins::number;
use crate::exec::{Flow, Interpreter, Unwind};
use crate::options::Opt;
use crate::syntax::parse_template;

impl Interpreter<'_> {
    /// The value of a prompt such as `PS4`: its backslash escapes, then its expansions.
    pub fn expand_prompt(&mut self, prompt: &[u8]) -> Flow<Vec<u8>> {
        let mut text = Vec::with_capacity(prompt.len());
        let mut rest = prompt;
        while let Some((before, after)) = rest.split_once_str("\\") {
            text.extend_from_slice(before);
            rest = after;
            self.push_prompt_escape(&mut rest, &mut text)?;
            self.make_room(text.len())?;
        }
        text.extend_from_slice(rest);
        if !self.is_on(Opt::PromptVars) || text.find_byteset(b"$`\\").is_none() {
            return Ok(text);
        }
        // Its parts stay in memory while they are expanded, which may expand another prompt.
        let mut held = self.task.budget().reservation();
        held.grow(3 * text.len() + 128 * text.iter().filter(|byte| b"$`\\".contains(byte)).count())?;
        let template = parse_template(&text.replace("\\\"", "\""), self.word_origin());
        let status = self.state.status;
        let expanded = self.expand_template(&template.parts);
        self.state.status = status;
        match expanded {
            Err(Unwind::Abandon) => Ok(text),
            expanded => expanded,
        }
    }

    /// Reads one escape, whose backslash is gone, from `rest`.
    fn push_prompt_escape(&mut self, rest: &mut &[u8], out: &mut Vec<u8>) -> Flow<()> {
        let whole = *rest;
        *rest = whole.get(1..).unwrap_or_default();
        let text: Vec<u8> = match whole {
            [b'a', ..] => b"\x07".into(),
            [b'e', ..] => b"\x1b".into(),
            [b'n', ..] => b"\n".into(),
            [b'r', ..] => b"\r".into(),
            [b'[', ..] if self.state.is_interactive => b"\x01".into(),
            [b']', ..] if self.state.is_interactive => b"\x02".into(),
            [b'[' | b']', ..] => Vec::new(),
            [b'$', ..] => b"$".into(),
            [b'u', ..] => b"agent".into(),
            [b'h' | b'H', ..] => b"wentle".into(),
            [b'l', ..] => b"tty".into(),
            [b'j' | b'#', ..] => b"0".into(),
            [b'!', ..] => self.state.history.last_number().to_string().into(),
            [b'v', ..] => b"5.2".into(),
            [b'V', ..] => b"5.2.37".into(),
            [b's', ..] => path::file_name(&self.state.name).into(),
            [letter @ (b'w' | b'W'), ..] => self.prompt_directory(*letter == b'W')?,
            [b'd', ..] => self.prompt_time(b"%a %b %d")?,
            [b't', ..] => self.prompt_time(b"%H:%M:%S")?,
            [b'T', ..] => self.prompt_time(b"%I:%M:%S")?,
            [b'@', ..] => self.prompt_time(b"%I:%M %p")?,
            [b'A', ..] => self.prompt_time(b"%H:%M")?,
            [b'D', b'{', inside @ ..] => {
                let (format, after) = inside.split_once_str("}").unwrap_or((inside, b""));
                *rest = after;
                self.prompt_time(if format.is_empty() { b"%X" } else { format })?
            }
            [b'0'..=b'7', ..] if let Some(byte) = octal(&whole[..whole.len().min(3)]) => {
                *rest = whole.get(3..).unwrap_or_default();
                out.extend(Some(byte).filter(|&byte| byte != 0));
                return Ok(());
            }
            _ => {
                *rest = whole.strip_prefix(b"\\").unwrap_or(whole);
                out.push(b'\\');
                return Ok(());
            }
        };
        for byte in text {
            if self.is_on(Opt::PromptVars) && b"$`\\".contains(&byte) {
                out.push(b'\\');
            }
            out.push(byte);
        }
        Ok(())
    }

    fn prompt_directory(&mut self, only_name: bool) -> Flow<Vec<u8>> {
        let directory = self.variable(b"PWD")?.unwrap_or_else(|| (*self.state.logical_cwd).into());
        let home = self.variable(b"HOME")?.filter(|home| home.len() > 1);
        let below_home = home.and_then(|home| directory.strip_prefix(&*home));
        let shown = match below_home.filter(|below| below.is_empty() || below.starts_with(b"/")) {
            Some(below) if below.is_empty() || !only_name => [b"~", below].concat(),
            _ if only_name && *directory != *b"/" => path::file_name(&directory).into(),
            _ => directory.into(),
        };
        let kept =
            self.state.variables.value(b"PROMPT_DIRTRIM").and_then(number).and_then(|kept| usize::try_from(kept).ok());
        Ok(kept.and_then(|kept| trimmed(&shown, kept)).unwrap_or(shown))
    }

    fn prompt_time(&self, format: &[u8]) -> Flow<Vec<u8>> {
        let zone = self.state.variables.exported(b"TZ").map_or(Zone::UTC, Zone::from_tz);
        Ok(zone.local(self.since_epoch().as_secs() as i64, 0).format(format, Dialect::Libc)?)
    }
}

/// `directory` with `...` for all but its last `kept` names, if that makes it shorter.
fn trimmed(directory: &[u8], kept: usize) -> Option<Vec<u8>> {
    let start = if directory.starts_with(b"~/") { 2 } else { 0 };
    let cut = directory.rfind_iter("/").nth(kept.checked_sub(1)?).filter(|&cut| cut > start + 3)?;
    Some([&directory[..start], b"...", &directory[cut..]].concat())
}

fn octal(digits: &[u8]) -> Option<u8> {
    let push = |value: u8, digit: &u8| matches!(digit, b'0'..=b'7').then(|| value << 3 | (digit - b'0'));
    digits.iter().try_fold(0, push)
}
