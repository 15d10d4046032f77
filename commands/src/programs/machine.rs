//! `uname`, `hostname` and `nproc`. They describe the machine that commands seem to run on, never the host.

use crate::common::count::CountSyntax;
use crate::common::identity::HOST_NAME;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Spec, options};

pub(super) const UNAME: Spec =
    Spec::new("uname", "[OPTION]...", "Describe the system that is imitated here.", Part::TABLE, prepare_uname);
pub(super) const HOSTNAME: Spec =
    Spec::new("hostname", "[-s]", "Print the machine's name.", HostFlag::TABLE, prepare_hostname).trouble(255);
pub(super) const NPROC: Spec = Spec::new(
    "nproc",
    "[OPTION]...",
    "Print the number of processors that a call can use.",
    CountFlag::TABLE,
    prepare_nproc,
);

options! {
    enum Part {
        All "-a --all" "print all that is known";
        Kernel "-s --kernel-name --sysname" "print the kernel's name (the default)";
        Node "-n --nodename" "print the machine's name";
        Release "-r --kernel-release --release" "print the kernel's release";
        Version "-v --kernel-version" "print the kernel's version";
        Machine "-m --machine" "print the architecture";
        Processor "-p --processor" "print the processor's type";
        Platform "-i --hardware-platform" "print the hardware platform";
        System "-o --operating-system" "print the operating system";
    }
}

options! {
    enum HostFlag {
        "-a --alias" "there is no network here";
        "-A --all-fqdns" "there is no network here";
        "-b --boot" "the name is fixed";
        "-d --domain" "there is no network here";
        "-f --fqdn --long" "there is no domain; use plain `hostname`";
        "-F --file=FILE" "the name is fixed";
        "-i --ip-address" "there is no network here";
        "-I --all-ip-addresses" "there is no network here";
        Short "-s --short" "print the name up to its first dot, which is all of it";
        "-y --yp --nis" "there is no network here";
        "-h" "use --help";
        "-V" "there is no version to print";
    }
}

options! {
    enum CountFlag {
        All "--all" "take no notice of OMP_NUM_THREADS and OMP_THREAD_LIMIT";
        Ignore "--ignore=N" "count N fewer, but at least one";
    }
}

const UNKNOWN: &str = "unknown";
const PARTS: [(Part, &str); 8] = [
    (Part::Kernel, "Linux"),
    (Part::Node, HOST_NAME),
    (Part::Release, "6.1.0"),
    (Part::Version, "#1 SMP"),
    (Part::Machine, "x86_64"),
    (Part::Processor, UNKNOWN),
    (Part::Platform, UNKNOWN),
    (Part::System, "GNU/Linux"),
];

/// All the tasks of a call take turns on one thread.
const PROCESSORS: u64 = 1;

/// A program whose output and status follow from its arguments.
pub(super) struct Answer(String, u8);

impl Answer {
    pub(super) fn boxed(line: &str) -> Box<dyn Invocation> {
        Self::exactly(&format!("{line}\n"), 0)
    }

    pub(super) fn exactly(text: &str, status: u8) -> Box<dyn Invocation> {
        Box::new(Self(text.into(), status))
    }
}

impl Invocation for Answer {
    fn effects(&self, _: &mut Effects) {}

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        cx.out.write(self.0).map(|()| self.1)
    }
}

pub(super) fn no_operands(args: Args<'_>, operands: &[Vec<u8>]) -> Result<()> {
    operands.first().map_or(Ok(()), |extra| Err(Failure::usage(format!("extra operand {}", args.charset.quote(extra)))))
}

fn prepare_uname(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut getopt = args.getopt();
    let asked = std::iter::from_fn(|| getopt.next_flag().transpose()).collect::<Result<Vec<Part>>>()?;
    no_operands(args, &getopt.operands())?;
    let parts = PARTS.into_iter().filter(|&(part, text)| match &asked[..] {
        [] => part == Part::Kernel,
        asked if asked.contains(&Part::All) => text != UNKNOWN,
        asked => asked.contains(&part),
    });
    Ok(Answer::boxed(&parts.map(|(_, text)| text).collect::<Vec<_>>().join(" ")))
}

fn prepare_hostname(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut getopt = args.getopt();
    while let Some(HostFlag::Short) = getopt.next_flag()? {}
    if !getopt.operands().is_empty() {
        return Err(Failure::fatal("you must be root to change the host name").status(1));
    }
    Ok(Answer::boxed(HOST_NAME))
}

struct Nproc {
    heeds_environment: bool,
    ignored: u64,
}

fn prepare_nproc(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut nproc = Nproc { heeds_environment: true, ignored: 0 };
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            CountFlag::All => nproc.heeds_environment = false,
            CountFlag::Ignore => {
                let invalid = |_| Failure::fatal(format!("invalid number: {}", args.charset.quote(getopt.value())));
                nproc.ignored = CountSyntax::PLAIN.parse_saturating(getopt.value()).map_err(invalid)?;
            }
        }
    }
    no_operands(args, &getopt.operands())?;
    Ok(Box::new(nproc))
}

impl Invocation for Nproc {
    fn effects(&self, _: &mut Effects) {}

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let setting = |name| {
            let levels = cx.var(name).filter(|_| self.heeds_environment)?;
            String::from_utf8_lossy(&levels).split(',').next()?.trim().parse::<u64>().ok().filter(|&count| count > 0)
        };
        let count =
            setting("OMP_NUM_THREADS").unwrap_or(PROCESSORS).min(setting("OMP_THREAD_LIMIT").unwrap_or(u64::MAX));
        writeln!(cx.out, "{}", count.saturating_sub(self.ignored).max(1)).map(|()| 0)
    }
}
