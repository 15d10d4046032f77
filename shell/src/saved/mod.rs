//! A shell's state as bytes, and back. The form is data and not a script, so restoring it runs nothing.

mod codec;
mod functions;

use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;
pub use codec::{Decoded, Decoder, Encoder, require};
use wentle_vfs::path;

use crate::StateError;
use crate::builtins::{Cluster, History, Limit, Recipe};
use crate::options::{Family, Opt, Options};
use crate::state::{Input, State};
use crate::variables::{Text, Variables};

const FAMILIES: [Family; 2] = [Family::Set, Family::Shopt];
const INPUTS: [Input; 3] = [Input::Argument, Input::Script, Input::Stdin];

impl State {
    /// `now` is the reading of the shell's clock.
    pub fn save(&self, now: Duration) -> Vec<u8> {
        // Every field is named, so that a new one cannot be forgotten.
        let Self {
            variables,
            functions,
            aliases,
            options,
            name,
            positional,
            logical_cwd,
            cwd,
            directories,
            clusters,
            completions,
            disabled,
            limits,
            history,
            umask,
            status,
            pipe_status,
            last_argument,
            subshell_level,
            input,
            first_arguments: _,
            last_job: _,
            pid: _,
            line: _,
            frame: _,
            is_interactive: _,
        } = self;
        let mut out = Encoder::new();
        out.bytes(logical_cwd);
        out.bytes(cwd);
        variables.save(&mut out, now);
        functions::save(&mut out, functions);
        out.list(aliases.iter(), |out, (name, value)| {
            out.bytes(name);
            out.bytes(value);
        });
        FAMILIES.iter().for_each(|&family| out.bytes(&options.names(family)));
        out.bytes(name);
        out.list(positional.iter(), |out, word| out.bytes(word));
        out.list(directories.iter(), |out, directory| out.bytes(directory));
        out.list(clusters, |out, cluster| cluster.save(out));
        out.list(completions.iter(), |out, (name, recipe)| {
            out.bytes(name);
            recipe.save(out);
        });
        out.list(disabled.iter(), |out, name| out.bytes(name));
        out.list(limits.iter(), |out, (&letter, limit)| {
            out.number(letter);
            out.number(limit.soft);
            out.number(limit.hard);
        });
        history.save(&mut out);
        out.number(*umask);
        out.number(*status);
        out.bytes(pipe_status);
        out.bytes(last_argument);
        out.number(*subshell_level);
        out.size(INPUTS.iter().take_while(|&other| other != input).count());
        out.finish()
    }

    /// `most_memory` bounds what the variables and functions may take.
    pub fn restore(saved: &[u8], now: Duration, most_memory: usize) -> Decoded<Self> {
        let mut from = Decoder::new(saved)?;
        let (logical_cwd, cwd) = (from.bytes()?, from.bytes()?);
        require(cwd.starts_with(b"/") && path::normalize(cwd) == cwd, "its working directory is not a plain path")?;
        let variables = Variables::restore(&mut from, now, most_memory)?;
        let state = Self {
            functions: Arc::new(functions::restore(&mut from, variables.meter(), most_memory)?),
            aliases: Arc::new(from.list(|from| Ok((from.bytes()?.to_vec(), from.bytes()?.into())))?),
            options: restore_options(&mut from)?,
            name: from.bytes()?.into(),
            positional: from.list::<_, Vec<_>>(|from| Ok(from.bytes()?.to_vec()))?.as_slice().into(),
            directories: Arc::new(from.list(|from| from.bytes().map(Text::new))?),
            clusters: from.list(Cluster::restore)?,
            completions: Arc::new(from.list(|from| Ok((from.bytes()?.to_vec(), Recipe::restore(from)?)))?),
            disabled: Arc::new(from.list(|from| from.bytes().map(<[u8]>::to_vec))?),
            limits: Arc::new(
                from.list(|from| Ok((from.number()?, Limit { soft: from.number()?, hard: from.number()? })))?,
            ),
            history: Arc::new(History::restore(&mut from)?),
            umask: from.number()?,
            status: from.number()?,
            pipe_status: from.bytes()?.to_vec(),
            last_argument: from.bytes()?.to_vec().into(),
            subshell_level: from.number()?,
            input: *INPUTS.get(from.number::<usize>()?).ok_or(StateError::Damaged("its kind of input is unknown"))?,
            ..Self::with_variables(variables, logical_cwd, cwd)
        };
        from.finish().map(|()| state)
    }
}

fn restore_options(from: &mut Decoder<'_>) -> Decoded<Options> {
    let mut options = Options::default();
    for family in FAMILIES {
        Opt::all(family).for_each(|option| options.set(option, false));
        for name in from.bytes()?.split_str(":").filter(|name| !name.is_empty()) {
            options.set(Opt::named(family, name).ok_or(StateError::Damaged("an option is unknown"))?, true);
        }
    }
    Ok(options)
}
