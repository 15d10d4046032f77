//! The options of `set` and `shopt`, in one table.

use wentle_runtime::Stop;

/// Which builtin an option belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Set,
    Shopt,
}

/// What is known about an option. One that matters only to an interactive shell can be switched and has no effect,
/// as in bash.
#[derive(Clone, Copy, Debug)]
pub struct About {
    pub name: &'static str,
    pub family: Family,
    pub letter: Option<u8>,
    pub is_on_by_default: bool,
    /// Only the default is supported: switching it stops the call.
    pub is_fixed: bool,
}

const fn set(name: &'static str) -> About {
    About { name, family: Family::Set, letter: None, is_on_by_default: false, is_fixed: false }
}

const fn shopt(name: &'static str) -> About {
    About { family: Family::Shopt, ..set(name) }
}

impl About {
    const fn letter(self, letter: u8) -> Self {
        Self { letter: Some(letter), ..self }
    }

    const fn on(self) -> Self {
        Self { is_on_by_default: true, ..self }
    }

    const fn fixed(self) -> Self {
        Self { is_fixed: true, ..self }
    }
}

macro_rules! options {
    ($($variant:ident = $about:expr,)*) => {
        /// An option of the shell.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Opt {
            $($variant,)*
        }

        /// In the order in which bash lists them.
        const TABLE: &[(Opt, About)] = &[$((Opt::$variant, $about),)*];
    };
}

options! {
    AllExport = set("allexport").letter(b'a'),
    BraceExpand = set("braceexpand").letter(b'B').on(),
    Emacs = set("emacs"),
    ErrExit = set("errexit").letter(b'e'),
    ErrTrace = set("errtrace").letter(b'E'),
    FuncTrace = set("functrace").letter(b'T'),
    HashAll = set("hashall").letter(b'h').on(),
    HistExpand = set("histexpand").letter(b'H'),
    History = set("history"),
    IgnoreEof = set("ignoreeof"),
    Comments = set("interactive-comments").on(),
    Keyword = set("keyword").letter(b'k'),
    Monitor = set("monitor").letter(b'm'),
    NoClobber = set("noclobber").letter(b'C'),
    NoExec = set("noexec").letter(b'n'),
    NoGlob = set("noglob").letter(b'f'),
    NoLog = set("nolog"),
    Notify = set("notify").letter(b'b'),
    NoUnset = set("nounset").letter(b'u'),
    OneCmd = set("onecmd").letter(b't'),
    Physical = set("physical").letter(b'P'),
    PipeFail = set("pipefail"),
    Posix = set("posix"),
    Privileged = set("privileged").letter(b'p'),
    Verbose = set("verbose").letter(b'v'),
    Vi = set("vi"),
    XTrace = set("xtrace").letter(b'x'),
    AutoCd = shopt("autocd"),
    AssocExpandOnce = shopt("assoc_expand_once"),
    CdableVars = shopt("cdable_vars"),
    CdSpell = shopt("cdspell"),
    CheckHash = shopt("checkhash"),
    CheckJobs = shopt("checkjobs"),
    CheckWinSize = shopt("checkwinsize").on(),
    CmdHist = shopt("cmdhist").on(),
    Compat31 = shopt("compat31").fixed(),
    Compat32 = shopt("compat32").fixed(),
    Compat40 = shopt("compat40").fixed(),
    Compat41 = shopt("compat41").fixed(),
    Compat42 = shopt("compat42").fixed(),
    Compat43 = shopt("compat43").fixed(),
    Compat44 = shopt("compat44").fixed(),
    CompleteFullQuote = shopt("complete_fullquote").on(),
    DirExpand = shopt("direxpand"),
    DirSpell = shopt("dirspell"),
    DotGlob = shopt("dotglob"),
    ExecFail = shopt("execfail"),
    ExpandAliases = shopt("expand_aliases"),
    ExtDebug = shopt("extdebug"),
    ExtGlob = shopt("extglob"),
    ExtQuote = shopt("extquote").on().fixed(),
    FailGlob = shopt("failglob"),
    ForceFignore = shopt("force_fignore").on(),
    GlobAsciiRanges = shopt("globasciiranges").on(),
    GlobSkipDots = shopt("globskipdots").on(),
    GlobStar = shopt("globstar"),
    GnuErrFmt = shopt("gnu_errfmt").fixed(),
    HistAppend = shopt("histappend"),
    HistReedit = shopt("histreedit"),
    HistVerify = shopt("histverify"),
    HostComplete = shopt("hostcomplete").on(),
    HupOnExit = shopt("huponexit"),
    InheritErrExit = shopt("inherit_errexit"),
    InteractiveComments = shopt("interactive_comments").on(),
    LastPipe = shopt("lastpipe"),
    LitHist = shopt("lithist"),
    LocalVarInherit = shopt("localvar_inherit"),
    LocalVarUnset = shopt("localvar_unset"),
    LoginShell = shopt("login_shell"),
    MailWarn = shopt("mailwarn"),
    NoEmptyCmdCompletion = shopt("no_empty_cmd_completion"),
    NoCaseGlob = shopt("nocaseglob"),
    NoCaseMatch = shopt("nocasematch"),
    NoExpandTranslation = shopt("noexpand_translation"),
    NullGlob = shopt("nullglob"),
    PatsubReplacement = shopt("patsub_replacement").on(),
    ProgComp = shopt("progcomp").on(),
    ProgCompAlias = shopt("progcomp_alias"),
    PromptVars = shopt("promptvars").on(),
    RestrictedShell = shopt("restricted_shell"),
    ShiftVerbose = shopt("shift_verbose"),
    SourcePath = shopt("sourcepath").on(),
    VarRedirClose = shopt("varredir_close"),
    XpgEcho = shopt("xpg_echo"),
}

impl Opt {
    pub fn about(self) -> &'static About {
        &TABLE[self as usize].1
    }

    /// Refuses to take a fixed option from its default.
    pub fn check_switch(self, on: bool) -> Result<(), Stop> {
        let about = self.about();
        if about.is_fixed && on != about.is_on_by_default {
            let what = format_args!("turning {} the option `{}`", if on { "on" } else { "off" }, about.name);
            return Err(Stop::unsupported(what, "leave it as it is"));
        }
        Ok(())
    }

    pub fn all(family: Family) -> impl Iterator<Item = Self> {
        TABLE.iter().filter(move |(_, about)| about.family == family).map(|&(option, _)| option)
    }

    pub fn named(family: Family, name: &[u8]) -> Option<Self> {
        Self::all(family).find(|option| option.about().name.as_bytes() == name)
    }

    pub fn with_letter(letter: u8) -> Option<Self> {
        Self::all(Family::Set).find(|option| option.about().letter == Some(letter))
    }
}

/// The options that are on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options(u128);

impl Default for Options {
    fn default() -> Self {
        let defaults = TABLE.iter().filter(|(_, about)| about.is_on_by_default);
        Self(defaults.fold(0, |bits, &(option, _)| bits | 1 << option as u32))
    }
}

impl Options {
    #[inline]
    pub fn is_on(&self, option: Opt) -> bool {
        self.0 & 1 << option as u32 != 0
    }

    pub fn set(&mut self, option: Opt, on: bool) {
        self.0 = self.0 & !(1 << option as u32) | u128::from(on) << option as u32;
    }

    /// The value of `SHELLOPTS` or `BASHOPTS`.
    pub fn names(&self, family: Family) -> Vec<u8> {
        let names: Vec<_> = Opt::all(family).filter(|&on| self.is_on(on)).map(|on| on.about().name).collect();
        names.join(":").into_bytes()
    }

    /// The letters of `$-`, without the one that says where the commands come from.
    pub fn letters(&self) -> Vec<u8> {
        let is_on = |letter: &u8| Opt::with_letter(*letter).is_some_and(|option| self.is_on(option));
        b"abefhkmnptuvxBCEHPT".iter().copied().filter(is_on).collect()
    }
}
