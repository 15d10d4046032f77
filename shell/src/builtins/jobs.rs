//! `wait`, `jobs`, `disown`, and job control as far as it goes without suspending anything.

use bstr::ByteSlice;
use wentle_commands::bytes;
use wentle_runtime::{Exit, Halt, Stop};

use super::arguments::Options;
use super::{Args, Builtin, Failure, Outcome, number};
use crate::exec::jobs::{Child, Job};
use crate::exec::process::Disposition;
use crate::exec::{Flow, Interpreter, Unwind, signal};
use crate::options::Opt;
use crate::variables::is_identifier;

pub static WAIT: Builtin = Builtin::new(
    "wait",
    "[-fn] [-p var] [id ...]",
    "Waits for the given background jobs, or for all of them; with -n, for the next one.",
    wait,
);

pub static JOBS: Builtin = Builtin::new(
    "jobs",
    "[-lnprs] [jobspec ...] or jobs -x command [args]",
    "Lists the background jobs of this call.",
    jobs,
)
.runs_commands();

pub static DISOWN: Builtin = Builtin::new(
    "disown",
    "[-h] [-ar] [jobspec ... | pid ...]",
    "Takes jobs off the list. The call still lasts until they end.",
    disown,
);

pub static FG: Builtin = Builtin::new("fg", "[job_spec]", "Under `set -m`, names a job and waits for it.", foreground);
pub static BG: Builtin = Builtin::new("bg", "[job_spec ...]", "Does nothing: no job is ever suspended.", background);
pub static SUSPEND: Builtin = Builtin::new("suspend", "[-f]", "Fails: a shell cannot be suspended.", suspend);

fn foreground(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let job = controlled_job(shell, args, control_operands(shell, args)?.first())?;
    shell.print(bytes![job.text(), "\n"])?;
    let (Waited::Ended(status, _) | Waited::Interrupted(status)) = wait_for_job(shell, &job)?;
    Ok(status)
}

fn background(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let operands = control_operands(shell, args)?;
    let mut status = 0;
    for index in 0..operands.len().max(1) {
        match controlled_job(shell, args, operands.get(index)) {
            Ok(job) => args.warn(shell, bytes!["job ", job.number, " already in background"])?,
            Err(Failure::Error(problem, _)) => status = args.warn(shell, problem).map(|()| 1)?,
            Err(failure) => return Err(failure),
        }
    }
    Ok(status)
}

/// The operands of `fg` or `bg`, if this shell controls jobs.
fn control_operands<'a>(shell: &Interpreter<'_>, args: Args<'a>) -> Outcome<&'a [Vec<u8>]> {
    args.operands()?;
    if !shell.is_on(Opt::Monitor) || shell.now.position.is_subshell {
        return Err(Failure::error("no job control"));
    }
    Ok(args.options("")?.operands)
}

/// The running job that `spec` names, or else the current one.
fn controlled_job(shell: &Interpreter<'_>, args: Args<'_>, spec: Option<&Vec<u8>>) -> Outcome<Job> {
    match find_job(shell, args, spec.map_or(b"%+", |spec| spec))? {
        None => Err(Failure::error(bytes![spec.map_or(&b"current"[..], |spec| spec), ": no such job"])),
        Some(job) if !job.is_monitored => {
            Err(Failure::error(bytes!["job ", job.number, " started without job control"]))
        }
        Some(job) if job.exit().is_some() => Err(Failure::error("job has terminated")),
        Some(job) => Ok(job),
    }
}

fn suspend(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("f")?;
    if !options.operands.is_empty() {
        args.warn(shell, "too many arguments")?;
        return Err(Unwind::Reset.into());
    }
    if options.has(b'f') || shell.is_on(Opt::Monitor) {
        return Err(Stop::unsupported("suspending a process", "").into());
    }
    Err(Failure::error("cannot suspend: no job control"))
}

/// The job that `%N`, `%+`, `%-`, `%START` or `%?PART` names.
pub fn find_job(shell: &Interpreter<'_>, args: Args<'_>, spec: &[u8]) -> Flow<Option<Job>> {
    let mut jobs = shell.now.jobs.all();
    let spec = spec.strip_prefix(b"%").unwrap_or(spec);
    Ok(match (spec, number(spec)) {
        (b"" | b"%" | b"+", _) => jobs.next_back(),
        (b"-", _) => jobs.rev().take(2).last(),
        (_, Some(number)) => jobs.find(|job| i64::try_from(job.number) == Ok(number)),
        _ => {
            let part = spec.strip_prefix(b"?");
            let matches = |text: &Vec<u8>| part.map_or(text.starts_with(spec), |part| text.contains_str(part));
            let mut matching = jobs.filter(|job| job.texts().iter().any(matches));
            let first = matching.next();
            if matching.next().is_some() {
                return args.warn(shell, bytes![part.unwrap_or(spec), ": ambiguous job spec"]).map(|()| None);
            }
            first
        }
    }
    .cloned())
}

/// How waiting ended: with a status and the process that gave it, or because a trapped signal arrived.
enum Waited {
    Ended(u8, Option<u32>),
    Interrupted(u8),
}

fn wait(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("fnp:")?;
    let variable = options.value(b'p');
    if let Some(name) = variable {
        if !is_identifier(name.split_str("[").next().unwrap_or(name)) {
            return Err(Failure::error(bytes!["`", name, "': not a valid identifier"]));
        }
        if !shell.unset_variable(name)? {
            return Err(Failure::error(bytes![name, ": cannot unset: readonly variable"]));
        }
    }
    let mut waited = Waited::Ended(0, None);
    if options.has(b'n') {
        waited = wait_for_next(shell, args, options.operands)?;
    } else if options.operands.is_empty() {
        waited = wait_for_all(shell)?;
    } else {
        for operand in options.operands {
            if let Waited::Ended(..) = waited {
                waited = wait_for(shell, args, operand)?;
            }
        }
    }
    if let (Waited::Ended(_, Some(pid)), Some(name)) = (&waited, variable) {
        shell.set_variable(name, bytes![*pid])?;
    }
    let (Waited::Ended(status, _) | Waited::Interrupted(status)) = waited;
    Ok(status)
}

/// Waits until one of `children` has ended, unless a trapped signal comes first.
fn join_any<'a>(shell: &Interpreter<'_>, children: impl Iterator<Item = &'a Child>) -> Flow<Option<Waited>> {
    let process = &shell.now.process;
    let interruption =
        || process.pending().without(signal::CHLD).lowest().map(|signal| Waited::Interrupted(128 + signal.0));
    if let Some(interrupted) = interruption() {
        return Ok(Some(interrupted));
    }
    let tasks: Vec<_> = children.map(|child| child.job.clone()).collect();
    match process.interruptibly(|| shell.task.join_any(&tasks, None)) {
        Err(Halt::Killed(signal))
            if process.pending().contains(signal) && process.disposition(signal) == Disposition::Catch =>
        {
            Ok(interruption())
        }
        result => Ok(result.map(|_| None)?),
    }
}

fn join_all(shell: &Interpreter<'_>, children: &[Child]) -> Flow<Option<Waited>> {
    while let Some(child) = children.iter().find(|child| child.job.exit().is_none()) {
        if let Some(interrupted) = join_any(shell, [child].into_iter())? {
            return Ok(Some(interrupted));
        }
    }
    Ok(None)
}

fn wait_for_job(shell: &mut Interpreter<'_>, job: &Job) -> Flow<Waited> {
    match join_all(shell, &job.children)? {
        Some(interrupted) => Ok(interrupted),
        None => Ok(Waited::Ended(shell.reap(job)?, Some(job.pid()))),
    }
}

fn wait_for_all(shell: &mut Interpreter<'_>) -> Flow<Waited> {
    let jobs: Vec<_> = shell.now.jobs.own().cloned().collect();
    for job in &jobs {
        if let interrupted @ Waited::Interrupted(_) = wait_for_job(shell, job)? {
            return Ok(interrupted);
        }
    }
    shell.now.jobs.forget_statuses();
    let substitution = shell.now.jobs.substitution.clone().filter(|child| Some(child.pid) == shell.state.last_job);
    Ok(join_all(shell, substitution.as_slice())?.unwrap_or(Waited::Ended(0, None)))
}

/// The job of this shell that a number or a `%` names.
fn own_job(shell: &Interpreter<'_>, args: Args<'_>, operand: &[u8]) -> Flow<Option<Job>> {
    let named = if operand.starts_with(b"%") { find_job(shell, args, operand)? } else { None };
    let pid = named.map(|job| job.pid().into()).or_else(|| number(operand));
    Ok(shell.now.jobs.own().find(|job| job.children.iter().any(|child| Some(child.pid.into()) == pid)).cloned())
}

fn wait_for(shell: &mut Interpreter<'_>, args: Args<'_>, operand: &[u8]) -> Flow<Waited> {
    if let Some(job) = own_job(shell, args, operand)? {
        return wait_for_job(shell, &job);
    }
    let (problem, status) = match number(operand).and_then(|pid| u32::try_from(pid).ok()) {
        Some(pid) if let Some(status) = shell.now.jobs.remembered(pid) => return Ok(Waited::Ended(status, Some(pid))),
        Some(pid) if let Some(child) = shell.now.jobs.substitution.clone().filter(|child| child.pid == pid) => {
            let interrupted = join_all(shell, std::slice::from_ref(&child))?;
            return Ok(interrupted.unwrap_or(Waited::Ended(child.job.exit().map_or(0, Exit::status), Some(pid))));
        }
        Some(pid) => (bytes!["pid ", pid, " is not a child of this shell"], 127),
        None if operand.starts_with(b"%") => (bytes![operand, ": no such job"], 127),
        None => (bytes!["`", operand, "': not a pid or valid job spec"], 1),
    };
    args.warn(shell, problem).map(|()| Waited::Ended(status, None))
}

fn wait_for_next(shell: &mut Interpreter<'_>, args: Args<'_>, operands: &[Vec<u8>]) -> Flow<Waited> {
    let mut jobs: Vec<_> = shell.now.jobs.own().filter(|_| operands.is_empty()).cloned().collect();
    for operand in operands {
        match own_job(shell, args, operand)? {
            Some(job) => jobs.push(job),
            None => args.warn(shell, bytes![operand, ": no such job"])?,
        }
    }
    while !jobs.is_empty() {
        if let Some(job) = jobs.iter().find(|job| job.exit().is_some()) {
            return wait_for_job(shell, job);
        }
        let running = jobs.iter().flat_map(|job| &job.children).filter(|child| child.job.exit().is_none());
        if let Some(interrupted) = join_any(shell, running)? {
            return Ok(interrupted);
        }
    }
    Ok(Waited::Ended(127, None))
}

/// The jobs that the operands name, and the status that any wrong ones give.
fn named_jobs(shell: &Interpreter<'_>, args: Args<'_>, operands: &[Vec<u8>]) -> Flow<(Vec<Job>, u8)> {
    let (mut jobs, mut status) = (Vec::new(), 0);
    for operand in operands {
        let by_pid = if args.name == b"disown" { own_job(shell, args, operand)? } else { None };
        match by_pid.map_or_else(|| find_job(shell, args, operand), |job| Ok(Some(job)))? {
            Some(job) => jobs.push(job),
            None => status = args.warn(shell, bytes![operand, ": no such job"]).map(|()| 1)?,
        }
    }
    Ok((jobs, status))
}

fn jobs(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("lnprsx")?;
    if options.has(b'x') {
        return run_with_jobs(shell, args, &options);
    }
    let (mut jobs, status) = match options.operands {
        [] => (shell.now.jobs.all().cloned().collect(), 0),
        operands => named_jobs(shell, args, operands)?,
    };
    match options.last_of(b"rs") {
        Some(b'r') => jobs.retain(|job| job.exit().is_none()),
        Some(_) => jobs.clear(),
        None => {}
    }
    if options.last_of(b"lnp") == Some(b'n') {
        jobs.retain(|job| !job.is_announced || job.exit().is_some());
    }
    shell.print(jobs.iter().flat_map(|job| describe(shell, job, &options)).collect::<Vec<_>>())?;
    for job in jobs.iter().filter(|_| options.last_of(b"lp") != Some(b'p')) {
        match job.exit() {
            Some(_) => shell.now.jobs.remove(job.number),
            None => shell.now.jobs.announce(job.number),
        }
    }
    Ok(status)
}

/// `jobs -x`, which runs a command with the group of each job that it names.
fn run_with_jobs(shell: &mut Interpreter<'_>, args: Args<'_>, options: &Options<'_>) -> Outcome {
    if options.given.iter().take_while(|(letter, _)| *letter != b'x').any(|(letter, _)| b"lnp".contains(letter)) {
        return Err(Failure::error("no other options allowed with `-x'"));
    }
    let mut fields = options.operands.to_vec();
    for field in fields.iter_mut().filter(|field| field.starts_with(b"%")) {
        match find_job(shell, args, field)? {
            Some(job) if job.is_monitored => *field = bytes![job.leader()],
            Some(_) => return Err(Stop::unsupported("`jobs -x` on a job without `set -m`", "use `jobs -p`").into()),
            None => {}
        }
    }
    match fields.first().map(|name| shell.state.functions.get(name).cloned()) {
        None => Ok(0),
        Some(Some(function)) => Ok(shell.call_function(&function, &fields)?),
        Some(None) => Ok(shell.run_unshadowed(&fields, None)?),
    }
}

fn describe(shell: &Interpreter<'_>, job: &Job, options: &Options<'_>) -> Vec<u8> {
    let recency = shell.now.jobs.all().rev().take(2).position(|recent| recent.number == job.number);
    let label = format!("[{}]{} ", job.number, recency.map_or(' ', |recency| ['+', '-'][recency]));
    let state = match job.exit() {
        None => "Running".to_owned(),
        Some(Exit::Code(0)) => "Done".to_owned(),
        Some(Exit::Code(status)) => format!("Exit {status}"),
        Some(Exit::Signal(signal)) => signal::description(signal),
    };
    let end = if job.exit().is_none() { " &\n" } else { "\n" };
    match options.last_of(b"lp") {
        Some(b'p') => bytes![job.leader(), "\n"],
        Some(_) => {
            let lines = job.children.iter().zip(job.texts()).enumerate().map(|(index, (child, text))| match index {
                0 => bytes![format!("{label}{:5} {state:24}", child.pid), text],
                _ => bytes![format!("{:10}{:23}| ", child.pid, ""), text],
            });
            bytes![lines.collect::<Vec<_>>().join(&b'\n'), end]
        }
        None => bytes![format!("{label} {state:24}"), job.text(), end],
    }
}

fn disown(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("ahr")?;
    let (jobs, status) = match options.operands {
        [] if options.has(b'a') || options.has(b'r') => {
            (shell.now.jobs.all().filter(|job| !options.has(b'r') || job.exit().is_none()).cloned().collect(), 0)
        }
        [] => (vec![find_job(shell, args, b"%+")?.ok_or_else(|| Failure::error("current: no such job"))?], 0),
        operands => named_jobs(shell, args, operands)?,
    };
    for job in jobs.iter().filter(|_| !options.has(b'h')) {
        shell.now.jobs.remove(job.number);
    }
    Ok(status)
}
