//! What the host can do with the state that a shell keeps from one call to the next.

use std::sync::Arc;

use bstr::ByteSlice;
use wentle_runtime::{Budget, Cancel};
use wentle_vfs::{StoreError, Tree, path};

use crate::call::Call;
use crate::exec::{self, Flow, Interpreter};
use crate::options::{Family, Opt};
use crate::state::State;
use crate::syntax::print;
use crate::variables::{Attributes, Indexed, Text, Value, Variable, is_identifier};
use crate::{Shell, Syntax};

/// Longer chains of namerefs lead nowhere in bash.
const LONGEST_CHAIN: usize = 9;

/// Why a shell's state could not be changed or restored. It is then as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StateError {
    /// The saved state is cut short or altered, or is something else.
    #[error("the saved state is damaged: {0}")]
    Damaged(&'static str),
    /// The state was saved in this later version of the format.
    #[error("the state was saved by a newer wentle, in format {0}; upgrade to restore it")]
    Newer(u64),
    /// The saved state would leave a call no memory.
    #[error("the saved state takes more than this shell's limit on memory")]
    TooLarge,
    /// The shell cannot take this name, value or definition, for the reason given.
    #[error("{0}")]
    Refused(String),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// The state between calls. None of these methods runs a command or asks a hook.
///
/// ```
/// # let mut shell = wentle::Shell::builder(wentle::Store::memory()?).build()?;
/// shell.set_variable("name", "$(Ada)")?;
/// shell.define_function(r#"greet() { echo "hello, $1"; }"#)?;
/// shell.set_option("pipefail", true)?;
/// shell.run(r#"greeting=$(greet "$name")"#)?;
/// assert_eq!(shell.variable("greeting").unwrap(), b"hello, $(Ada)");
///
/// shell.reset_state();
/// assert_eq!(shell.variable("greeting"), None);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl Shell {
    /// The working directory, as `pwd` prints it.
    pub fn current_dir(&self) -> &[u8] {
        &self.state.logical_cwd
    }

    /// Changes the working directory, with `PWD` and `OLDPWD`. A relative path starts at the present one.
    pub fn set_current_dir(&mut self, directory: impl AsRef<[u8]>) -> Result<(), StateError> {
        let logical = path::normalize(&path::join(self.current_dir(), directory.as_ref()));
        let refuse = |reason: String| StateError::Refused(format!("cannot enter '{}': {reason}", logical.as_bstr()));
        let target = logical.clone();
        let entered = self.setup.with_tree(move |fs| fs.enter(&target))?;
        let physical = entered.map_err(|stop| refuse(stop.to_string()))?.map_err(|errno| refuse(errno.to_string()))?;
        let state = &mut self.state;
        state.variables.store(b"OLDPWD", &*state.logical_cwd);
        state.variables.store(b"PWD", logical.as_slice());
        (state.logical_cwd, state.cwd) = (logical.into(), physical.into());
        Ok(())
    }

    /// The names of the variables that have a stored value, in byte order.
    pub fn variable_names(&self) -> Vec<&str> {
        let stored = self.state.variables.visible().into_iter().filter(|(_, found)| stored_value(found).is_some());
        stored.filter_map(|(name, _)| str::from_utf8(name).ok()).collect()
    }

    /// The value of `$name`, through namerefs to whole variables. What the shell computes, such as `RANDOM`, has none.
    pub fn variable(&self, name: &str) -> Option<&[u8]> {
        self.value_of(name)?.scalar().map(|text| &**text)
    }

    /// The keys and values of an array, in the order of `${!name[@]}`. A scalar has the one key `0`.
    pub fn array(&self, name: &str) -> Option<Vec<(Vec<u8>, Vec<u8>)>> {
        let array = self.value_of(name)?;
        Some(array.keys().into_iter().zip(array.values()).map(|(key, value)| (key.into(), value.into())).collect())
    }

    /// Makes `name` a variable with exactly this value, which is never expanded or evaluated.
    /// It stays exported or readonly if it was, and loses its other attributes.
    pub fn set_variable(&mut self, name: &str, value: impl AsRef<[u8]>) -> Result<(), StateError> {
        self.replace_variable(name, Some(Value::Scalar(text(name, value)?)), Attributes::NONE)
    }

    /// Like [`set_variable`](Self::set_variable), and passes the variable on to programs.
    pub fn export_variable(&mut self, name: &str, value: impl AsRef<[u8]>) -> Result<(), StateError> {
        self.replace_variable(name, Some(Value::Scalar(text(name, value)?)), Attributes::EXPORTED)
    }

    /// Like [`set_variable`](Self::set_variable), for an indexed array.
    pub fn set_array(&mut self, name: &str, values: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<(), StateError> {
        let values: Vec<_> = values.into_iter().map(|value| text(name, value)).collect::<Result<_, _>>()?;
        let array = Indexed::of(values, self.state.variables.meter());
        self.replace_variable(name, Some(Value::Indexed(Arc::new(array))), Attributes::NONE)
    }

    /// Removes a variable, even a readonly one.
    pub fn unset_variable(&mut self, name: &str) -> Result<(), StateError> {
        self.replace_variable(name, None, Attributes::NONE)
    }

    /// The names of the functions, in byte order.
    pub fn function_names(&self) -> Vec<&[u8]> {
        self.state.functions.keys().map(Vec::as_slice).collect()
    }

    /// A function's definition, as `declare -f` prints it.
    pub fn function(&self, name: impl AsRef<[u8]>) -> Option<Vec<u8>> {
        let function = self.state.functions.get(name.as_ref())?;
        Some(wentle_runtime::grow_stack(|| print::function(&function.definition)).into())
    }

    /// Defines a function from a text such as `name() { ...; }`, which must hold nothing else.
    pub fn define_function(&mut self, definition: impl AsRef<[u8]>) -> Result<(), StateError> {
        let text = definition.as_ref().to_vec();
        self.adjust(move |shell| shell.define_from_text(&text))
    }

    /// Removes a function, even a readonly one, and says whether there was one.
    pub fn unset_function(&mut self, name: impl AsRef<[u8]>) -> bool {
        Arc::make_mut(&mut self.state.functions).remove(name.as_ref()).is_some()
    }

    /// Whether an option of `set -o` or `shopt` is on. `None` if there is no such option.
    pub fn option(&self, name: &str) -> Option<bool> {
        option_named(name).map(|option| self.state.options.is_on(option))
    }

    /// Switches an option of `set -o` or `shopt`, such as `pipefail` or `globstar`.
    pub fn set_option(&mut self, name: &str, on: bool) -> Result<(), StateError> {
        match option_named(name) {
            None => Err(StateError::Refused(format!("there is no option '{name}'"))),
            Some(Opt::NoExec | Opt::OneCmd | Opt::LoginShell | Opt::RestrictedShell) if on => {
                Err(StateError::Refused(format!("the option '{name}' cannot be turned on between calls")))
            }
            Some(option) => self.adjust(move |shell| shell.switch(option, on)),
        }
    }

    /// Puts the state back as it was when the shell was built. Files are not touched.
    pub fn reset_state(&mut self) {
        self.state = self.first_state.clone();
    }

    /// All that lasts between calls, as bytes for [`restore_state`](Self::restore_state). Files and the builder's
    /// settings are not in it. The values of all variables are, and the whole text of each call that defined a function.
    ///
    /// ```
    /// use wentle::{Shell, Store};
    ///
    /// let store = Store::memory()?;
    /// let mut shell = Shell::builder(store.clone()).build()?;
    /// shell.run("cd /tmp; todo=(wash dry); next() { echo ${todo[1]}; }")?;
    /// let saved = shell.save_state();
    ///
    /// let mut restarted = Shell::builder(store).build()?;
    /// restarted.restore_state(&saved)?;
    /// assert_eq!(restarted.run("pwd; next")?.text(), "/tmp\ndry\n");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn save_state(&self) -> Vec<u8> {
        self.state.save(self.setup.clock.elapsed())
    }

    /// Replaces the whole state, the environment included, with a saved one. No command runs.
    /// A working directory that has gone meanwhile behaves as one that another writer has removed.
    pub fn restore_state(&mut self, saved: &[u8]) -> Result<(), StateError> {
        let state = State::restore(saved, self.setup.clock.elapsed(), self.setup.limits.memory)?;
        if self.setup.syntax == Syntax::Core && !state.functions.is_empty() {
            return Err(StateError::Refused("the saved state has functions, which the core syntax has not".into()));
        }
        self.state = state;
        Ok(())
    }

    fn value_of(&self, name: &str) -> Option<&Value> {
        let variables = &self.state.variables;
        let chain = std::iter::successors(variables.get(name.as_bytes()), |link| variables.get(link.value.scalar()?));
        stored_value(chain.take(LONGEST_CHAIN).find(|variable| !variable.is_nameref())?)
    }

    fn replace_variable(&mut self, name: &str, value: Option<Value>, added: Attributes) -> Result<(), StateError> {
        let old = self.state.variables.get(name.as_bytes());
        if !is_identifier(name.as_bytes()) {
            return Err(cannot_set(name, "a name is letters, digits and underscores"));
        } else if old.is_some_and(|old| old.special.is_some()) {
            return Err(cannot_set(name, "the shell computes it"));
        }
        let kept = old.map(|old| old.attributes.only(Attributes::EXPORTED.with(Attributes::READONLY)));
        let name = Text::from(name);
        self.adjust(move |shell| {
            let variables = &mut shell.state.variables;
            match value {
                Some(value) => variables.insert(0, &name, Variable::new(value, kept.unwrap_or_default().with(added))),
                None => drop(variables.remove(0, &name)),
            }
            shell.variable_changed(&name)
        })
    }

    fn adjust(&mut self, change: impl FnOnce(&mut Interpreter<'_>) -> Flow<()> + 'static) -> Result<(), StateError> {
        let setup = &self.setup;
        let budget = Budget::new(setup.limits, Arc::clone(&setup.clock), Cancel::new());
        let tree = Tree::begin(&setup.store, &setup.mounts, &budget, &setup.tree)?;
        let (call, state) = (Call::new(Arc::clone(setup), tree, 1, false), self.state.clone());
        let adjusted = wentle_runtime::run(&budget, move |task| exec::adjust(task, call, state, change));
        self.state = adjusted.flatten().map_err(|stop| StateError::Refused(stop.to_string()))?;
        Ok(())
    }
}

fn stored_value(variable: &Variable) -> Option<&Value> {
    (variable.special.is_none() && variable.value.is_set()).then_some(&variable.value)
}

fn text(name: &str, value: impl AsRef<[u8]>) -> Result<Text, StateError> {
    let value = value.as_ref();
    if value.contains(&0) { Err(cannot_set(name, "a value cannot hold a NUL")) } else { Ok(value.into()) }
}

fn cannot_set(name: &str, reason: &str) -> StateError {
    StateError::Refused(format!("cannot set the variable '{name}': {reason}"))
}

fn option_named(name: &str) -> Option<Opt> {
    [Family::Set, Family::Shopt].into_iter().find_map(|family| Opt::named(family, name.as_bytes()))
}
