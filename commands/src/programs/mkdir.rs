//! `mkdir`: makes directories.

use crate::common::directories::{DirectoryMode, Maker, declare_parents};
use crate::common::mode_change::ModeChange;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Spec, bytes, options};

pub(super) const SPEC: Spec = Spec::new("mkdir", "[OPTION]... DIRECTORY...", "Make directories.", Flag::TABLE, prepare);

options! {
    enum Flag {
        "-Z --context[=CTX]" "there are no security contexts here";
        Mode "-m --mode=MODE" "the mode, as for chmod";
        Parents "-p --parents" "make missing parents too, and accept a directory that exists";
        Verbose "-v --verbose" "name each new directory";
    }
}

#[derive(Default)]
struct Mkdir {
    mode: Option<ModeChange>,
    makes_parents: bool,
    is_verbose: bool,
    directories: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut mkdir, mut mode) = (Mkdir::default(), None);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Mode => mode = Some(getopt.value()),
            Flag::Parents => mkdir.makes_parents = true,
            Flag::Verbose => mkdir.is_verbose = true,
        }
    }
    mkdir.directories = getopt.required_operands("missing operand")?;
    if let Some(text) = mode {
        let invalid = || Failure::fatal(bytes!["invalid mode ", args.charset.quote(text)]);
        mkdir.mode = Some(ModeChange::parse(text).ok_or_else(invalid)?);
    }
    Ok(Box::new(mkdir))
}

impl Invocation for Mkdir {
    fn effects(&self, effects: &mut Effects) {
        self.directories.iter().for_each(|directory| effects.write(directory));
        if self.makes_parents {
            self.directories.iter().for_each(|directory| declare_parents(directory, effects));
        }
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let usual = 0o777 & !cx.fs.umask;
        let (bits, decided) = self.mode.map_or((usual, 0), |change| change.apply_noting(0o777, true, cx.fs.umask));
        let maker = Maker {
            // Whatever the umask, the next directory has to fit into its parent.
            parent_mode: self.makes_parents.then_some(usual | 0o300),
            announcement: self.is_verbose.then_some("created directory"),
        };
        for directory in &self.directories {
            maker.make(cx, directory, DirectoryMode { bits, decided })?;
        }
        Ok(cx.status())
    }
}
