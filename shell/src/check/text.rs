//! What is known of a string before the call runs.

/// A string with more alternatives than this is known only by how they all start.
pub const MOST_CHOICES: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Text {
    Known(Vec<u8>),
    /// Digits, perhaps after a minus.
    Number,
    /// These bytes, then anything.
    Starts(Vec<u8>),
}

impl Text {
    pub const ANY: Self = Self::Starts(Vec::new());
    pub const EMPTY: Self = Self::Known(Vec::new());

    pub fn of(bytes: &[u8]) -> Self {
        Self::Known(bytes.to_vec())
    }

    pub fn known(&self) -> Option<&[u8]> {
        if let Self::Known(bytes) = self { Some(bytes) } else { None }
    }

    /// What it surely starts with.
    pub fn start(&self) -> &[u8] {
        match self {
            Self::Known(bytes) | Self::Starts(bytes) => bytes,
            Self::Number => b"",
        }
    }

    pub fn may_start_with(&self, byte: u8) -> bool {
        match self {
            Self::Number => byte == b'-' || byte.is_ascii_digit(),
            Self::Starts(start) if start.is_empty() => true,
            _ => self.start().first() == Some(&byte),
        }
    }

    pub fn push(&mut self, next: &Self) {
        match (&mut *self, next) {
            (Self::Known(bytes), Self::Known(more)) => bytes.extend(more),
            (Self::Known(bytes), _) if bytes.is_empty() => *self = next.clone(),
            (Self::Known(bytes), _) => *self = Self::Starts([bytes, next.start()].concat()),
            (Self::Number, Self::Known(more)) if more.iter().all(u8::is_ascii_digit) => {}
            (Self::Number, _) => *self = Self::ANY,
            (Self::Starts(_), _) => {}
        }
    }

    fn is_number(&self) -> bool {
        let digits = |bytes: &[u8]| !bytes.is_empty() && bytes.iter().all(u8::is_ascii_digit);
        *self == Self::Number || self.known().is_some_and(|bytes| digits(bytes.strip_prefix(b"-").unwrap_or(bytes)))
    }

    fn includes(&self, other: &Self) -> bool {
        match self {
            Self::Known(_) => self == other,
            Self::Number => other.is_number(),
            Self::Starts(start) => other.start().starts_with(start),
        }
    }

    /// The narrowest text that includes both.
    fn blend(self, other: &Self) -> Self {
        if self.includes(other) {
            return self;
        } else if self.is_number() && other.is_number() {
            return Self::Number;
        }
        let common = self.start().iter().zip(other.start()).take_while(|(left, right)| left == right);
        Self::Starts(common.map(|(&byte, _)| byte).collect())
    }
}

/// The texts of which a string is one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choices(Vec<Text>);

impl Choices {
    pub fn add(&mut self, text: Text) {
        if self.0.iter().any(|choice| choice.includes(&text)) {
            return;
        }
        self.0.retain(|choice| !text.includes(choice));
        self.0.push(text);
        if self.0.len() > MOST_CHOICES {
            self.blur();
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        other.0.iter().for_each(|text| self.add(text.clone()));
    }

    pub fn texts(&self) -> &[Text] {
        &self.0
    }

    /// One text that includes them all.
    pub fn blended(&self) -> Text {
        let mut texts = self.0.iter();
        texts.next().map_or(Text::EMPTY, |first| texts.fold(first.clone(), Text::blend))
    }

    /// Gives up telling the choices apart. Being empty stays a choice, so that a number or nothing stays that.
    pub fn blur(&mut self) {
        let (empty, others): (Vec<_>, Vec<_>) = self.0.drain(..).partition(|text| *text == Text::EMPTY);
        self.0 = empty;
        if !others.is_empty() {
            self.add(Self(others).blended());
        }
    }

    /// Adds each choice of `next` to the end of each of these.
    pub fn push(&mut self, next: &Self) {
        if let ([text], [more]) = (&mut self.0[..], next.texts()) {
            return text.push(more);
        }
        let pairs = self.0.iter().flat_map(|text| next.0.iter().map(move |more| (text.clone(), more)));
        *self = pairs
            .map(|(mut text, more)| {
                text.push(more);
                text
            })
            .collect();
    }

    /// How many bytes they hold.
    pub fn size(&self) -> usize {
        self.0.iter().map(|text| text.start().len() + 1).sum()
    }
}

impl From<Text> for Choices {
    fn from(text: Text) -> Self {
        Self(vec![text])
    }
}

impl FromIterator<Text> for Choices {
    fn from_iter<I: IntoIterator<Item = Text>>(texts: I) -> Self {
        let mut choices = Self::default();
        texts.into_iter().for_each(|text| choices.add(text));
        choices
    }
}
