//! The colours of `--color=always`, from `GREP_COLORS`.

use crate::{Context, Result, bytes};

/// Each colour is the parameters of an SGR sequence, and empty for none.
#[derive(Default)]
pub(super) struct Palette {
    pub(super) selected_match: Vec<u8>,
    pub(super) context_match: Vec<u8>,
    pub(super) selected_line: Vec<u8>,
    pub(super) context_line: Vec<u8>,
    pub(super) name: Vec<u8>,
    pub(super) number: Vec<u8>,
    pub(super) offset: Vec<u8>,
    pub(super) separator: Vec<u8>,
    /// Whether `-v` swaps the colours of the lines.
    pub(super) follows_invert: bool,
    keeps_background: bool,
}

impl Palette {
    pub(super) fn from_environment(cx: &mut Context<'_>) -> Result<Self> {
        let mut palette = Self::default();
        palette.read(b"fn=35:ln=32:bn=32:se=36");
        // No colour can be this, so it shows which of the two `GREP_COLORS` leaves alone.
        let unset = b"?";
        (palette.selected_match, palette.context_match) = (unset.into(), unset.into());
        palette.read(&cx.var("GREP_COLORS").unwrap_or_default());
        let legacy = cx.var("GREP_COLOR").filter(|color| !color.is_empty() && is_color(color));
        if let Some(color) =
            legacy.as_ref().filter(|_| palette.selected_match == unset || palette.context_match == unset)
        {
            cx.warn(bytes!["warning: GREP_COLOR='", color, "' is deprecated; use GREP_COLORS='mt=", color, "'"])?;
        }
        for color in [&mut palette.selected_match, &mut palette.context_match] {
            if color == unset {
                *color = legacy.clone().unwrap_or_else(|| b"01;31".into());
            }
        }
        Ok(palette)
    }

    /// Reads settings up to the first that is malformed.
    fn read(&mut self, settings: &[u8]) {
        for setting in settings.split(|&byte| byte == b':') {
            let mut halves = setting.splitn(2, |&byte| byte == b'=');
            match (halves.next().unwrap_or_default(), halves.next()) {
                (name, Some(color)) if name.is_empty() || !is_color(color) => return,
                (b"rv", _) => self.follows_invert = true,
                (b"ne", _) => self.keeps_background = true,
                (b"mt", Some(color)) => (self.selected_match, self.context_match) = (color.into(), color.into()),
                (b"ms", Some(color)) => self.selected_match = color.into(),
                (b"mc", Some(color)) => self.context_match = color.into(),
                (b"sl", Some(color)) => self.selected_line = color.into(),
                (b"cx", Some(color)) => self.context_line = color.into(),
                (b"fn", Some(color)) => self.name = color.into(),
                (b"ln", Some(color)) => self.number = color.into(),
                (b"bn", Some(color)) => self.offset = color.into(),
                (b"se", Some(color)) => self.separator = color.into(),
                _ => {}
            }
        }
    }

    #[inline]
    pub(super) fn start(&self, color: &[u8], out: &mut Vec<u8>) {
        if !color.is_empty() {
            self.push_sequence(color, out);
        }
    }

    #[inline]
    pub(super) fn end(&self, color: &[u8], out: &mut Vec<u8>) {
        if !color.is_empty() {
            self.push_sequence(b"", out);
        }
    }

    #[inline]
    pub(super) fn paint(&self, color: &[u8], text: &[u8], out: &mut Vec<u8>) {
        self.start(color, out);
        out.extend_from_slice(text);
        self.end(color, out);
    }

    fn push_sequence(&self, parameters: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(b"\x1b[");
        out.extend_from_slice(parameters);
        out.extend_from_slice(if self.keeps_background { b"m" } else { b"m\x1b[K" });
    }
}

fn is_color(text: &[u8]) -> bool {
    text.iter().all(|byte| byte.is_ascii_digit() || *byte == b';')
}
