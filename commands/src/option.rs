//! Option tables. A program's one table feeds its getopt, its help and the docs.

/// Declares a program's options: an enum with a variant for each supported one, and the table behind it.
///
/// List every option that the real tool has. Long names that share a prefix go in the real tool's order, which
/// shows when the prefix is ambiguous. A row without a variant is unsupported, and its text is the advice that a
/// model gets. `--help` and `--version` follow by themselves unless a row names them.
///
/// ```
/// wentle_commands::options! {
///     enum Flag {
///         Quiet "-q --quiet --silent" "print no headers";
///         Width "-w --width=COLS" "wrap at COLS";
///         Only "-I PATTERN" "a short option that needs a value";
///         Classify "-F --classify[=WHEN]" "only the long form takes the optional value";
///         InPlace "-i[SUFFIX] --in-place[=SUFFIX]" "both forms do";
///         "-Z --context" "there are no security contexts here";
///     }
/// }
/// ```
#[macro_export]
macro_rules! options {
    ($visibility:vis enum $name:ident { $($($variant:ident)? $spelling:literal $text:literal;)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        $visibility enum $name { $($($variant,)?)* }

        impl $crate::Options for $name {
            const TABLE: &'static [$crate::Opt] =
                &[$($crate::Opt::new($spelling, $text, !stringify!($($variant)?).is_empty()),)*];
            const FLAGS: &'static [Option<Self>] = &[$($crate::options!(@flag $($variant)?),)*];
        }
    };
    (@flag) => { None };
    (@flag $variant:ident) => { Some(Self::$variant) };
}

/// An enum declared by [`options!`].
pub trait Options: Copy + 'static {
    /// Every option.
    const TABLE: &'static [Opt];
    /// For each row of the table, its variant if it is supported.
    const FLAGS: &'static [Option<Self>];
}

options! {
    pub(crate) enum NoOptions {}
}

/// One row of an option table.
#[derive(Debug)]
pub struct Opt {
    spelling: &'static str,
    text: &'static str,
    supported: bool,
}

/// Whether an option takes a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Takes {
    Nothing,
    Required,
    /// Only when it is attached: `-i.bak`, `--in-place=.bak`.
    Optional,
}

impl Opt {
    #[doc(hidden)]
    pub const fn new(spelling: &'static str, text: &'static str, supported: bool) -> Self {
        Self { spelling, text, supported }
    }

    /// All its forms as the help shows them, such as `-w --width=COLS`.
    pub fn spelling(&self) -> &'static str {
        self.spelling
    }

    /// What it does or, if it is unsupported, what to do instead.
    pub fn text(&self) -> &'static str {
        self.text
    }

    /// Whether wentle runs it. An unsupported option stops the call.
    pub fn is_supported(&self) -> bool {
        self.supported
    }

    /// Its names with their dashes, such as `-w` and `--width`.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.forms().map(|(name, _)| name)
    }

    pub(crate) fn forms(&self) -> impl Iterator<Item = (&'static str, Takes)> + use<> {
        let words = self.spelling.split(' ');
        let required = words.clone().any(|word| !word.starts_with('-') || word.contains('=') && !word.contains("[="));
        words.filter(|word| word.starts_with('-')).map(move |word| {
            let name = word.split(['=', '[']).next().unwrap_or(word);
            match word.as_bytes().get(name.len()) {
                Some(b'[') => (name, Takes::Optional),
                _ if required => (name, Takes::Required),
                _ => (name, Takes::Nothing),
            }
        })
    }
}
