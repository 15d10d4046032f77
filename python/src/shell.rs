//! A shell. Python lets one `Call` at a time have it, and passes that to each method that may need a callback.

use std::borrow::Cow;
use std::io;
use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use wentle::CallOptions;

use crate::callbacks::{Input, listener};
use crate::convert::{Text, texts, variant};
use crate::errors::{IntoException, OrRaise};
use crate::host::{Cancel, Host, lock};
use crate::outcome::Outcome;
use crate::records::{self, Made};
use crate::store::Store;
use crate::{settings, text};

#[pyclass(frozen, module = "wentle._native")]
pub struct Shell {
    shell: Mutex<wentle::Shell>,
    host: Host,
}

/// The options that few calls have.
#[derive(FromPyObject)]
struct Extras(Option<Text>, bool, bool, Option<(Text, Vec<Text>)>);

impl Shell {
    /// Does `work` without the GIL.
    fn serve<T: Send, E: IntoException + Send>(
        &self,
        call: Bound<'_, PyAny>,
        work: impl FnOnce(&mut wentle::Shell) -> Result<T, E> + Send,
    ) -> PyResult<T> {
        let py = call.py();
        let _visit = self.host.receive(call.unbind());
        py.detach(|| work(&mut lock(&self.shell))).or_raise()
    }
}

#[pymethods]
impl Shell {
    #[new]
    fn new(call: Bound<'_, PyAny>, store: &Store, settings: &Bound<'_, PyDict>) -> PyResult<Self> {
        let (py, host) = (call.py(), Host::default());
        let builder = settings::builder(store.0.clone(), settings, &host)?;
        let visit = host.receive(call.unbind());
        let shell = py.detach(|| builder.build()).or_raise()?;
        drop(visit);
        Ok(Self { shell: Mutex::new(shell), host })
    }

    fn run(
        &self,
        call: Bound<'_, PyAny>,
        command: Text,
        cancel: Option<&Cancel>,
        dry_run: bool,
        extras: Extras,
    ) -> PyResult<Outcome> {
        let cancel = self.host.watching_signals(&cancel.map(|cancel| cancel.0.clone()).unwrap_or_default());
        let mut options = CallOptions::new().cancel(cancel).dry_run(dry_run);
        let Extras(input, has_input_file, has_listener, script) = extras;
        if let Some(Text(input)) = input {
            options = options.stdin(io::Cursor::new(input));
        }
        if has_input_file {
            options = options.stdin(Input::new(&self.host));
        }
        if has_listener {
            options = options.on_output(listener(&self.host));
        }
        if let Some((name, args)) = script {
            options = options.script(name, args);
        }
        self.serve(call, |shell| shell.run_with(command, options)).map(Outcome)
    }

    fn check<'py>(&self, call: Bound<'py, PyAny>, command: Text, script: bool) -> Made<'py> {
        let py = call.py();
        let _visit = self.host.receive(call.unbind());
        let report = py.detach(|| {
            let shell = lock(&self.shell);
            if script { shell.check_script(&command) } else { shell.check(&command) }
        });
        text::report(py, &command.0, &report)
    }

    fn tool_definition<'py>(&self, py: Python<'py>) -> Made<'py> {
        let tool = lock(&self.shell).tool_definition();
        let shapes = (tool.anthropic_json(), tool.openai_chat_json(), tool.openai_responses_json(), tool.mcp_json());
        records::make(py, "ToolDefinition", (tool.name(), tool.description(), tool.input_schema(), shapes))
    }

    fn set_group(&self, group: &str, on: bool) -> PyResult<()> {
        lock(&self.shell).set_group(group, on).or_raise()
    }

    fn read_file(&self, call: Bound<'_, PyAny>, path: Text) -> PyResult<Cow<'static, [u8]>> {
        self.serve(call, |shell| shell.read_file(path)).map(Cow::Owned)
    }

    fn list_dir(&self, call: Bound<'_, PyAny>, path: Text) -> PyResult<Vec<(Text, String)>> {
        let entries = self.serve(call, |shell| shell.list_dir(path))?;
        Ok(entries.into_iter().map(|(name, kind)| (Text(name), variant(kind))).collect())
    }

    fn write_file(&self, call: Bound<'_, PyAny>, path: Text, content: Text) -> PyResult<()> {
        self.serve(call, |shell| shell.write_file(path, content))
    }

    fn append_file(&self, call: Bound<'_, PyAny>, path: Text, content: Text) -> PyResult<()> {
        self.serve(call, |shell| shell.append_file(path, content))
    }

    fn remove_file(&self, call: Bound<'_, PyAny>, path: Text) -> PyResult<()> {
        self.serve(call, |shell| shell.remove_file(path))
    }

    fn current_dir(&self) -> Text {
        Text(lock(&self.shell).current_dir().to_vec())
    }

    fn set_current_dir(&self, call: Bound<'_, PyAny>, directory: Text) -> PyResult<()> {
        self.serve(call, |shell| shell.set_current_dir(directory))
    }

    fn variable_names(&self) -> Vec<String> {
        lock(&self.shell).variable_names().into_iter().map(String::from).collect()
    }

    fn variable(&self, name: &str) -> Option<Text> {
        lock(&self.shell).variable(name).map(|value| Text(value.to_vec()))
    }

    fn array(&self, name: &str) -> Option<Vec<(Text, Text)>> {
        Some(lock(&self.shell).array(name)?.into_iter().map(|(key, value)| (Text(key), Text(value))).collect())
    }

    fn set_variable(&self, call: Bound<'_, PyAny>, name: &str, value: Text, export: bool) -> PyResult<()> {
        self.serve(
            call,
            |shell| if export { shell.export_variable(name, value) } else { shell.set_variable(name, value) },
        )
    }

    fn set_array(&self, call: Bound<'_, PyAny>, name: &str, values: Vec<Text>) -> PyResult<()> {
        self.serve(call, |shell| shell.set_array(name, values))
    }

    fn unset_variable(&self, call: Bound<'_, PyAny>, name: &str) -> PyResult<()> {
        self.serve(call, |shell| shell.unset_variable(name))
    }

    fn function_names(&self) -> Vec<Text> {
        texts(lock(&self.shell).function_names().into_iter().map(<[u8]>::to_vec))
    }

    fn function(&self, name: Text) -> Option<Text> {
        lock(&self.shell).function(name).map(Text)
    }

    fn define_function(&self, call: Bound<'_, PyAny>, definition: Text) -> PyResult<()> {
        self.serve(call, |shell| shell.define_function(definition))
    }

    fn unset_function(&self, name: Text) -> bool {
        lock(&self.shell).unset_function(name)
    }

    fn option(&self, name: &str) -> Option<bool> {
        lock(&self.shell).option(name)
    }

    fn set_option(&self, call: Bound<'_, PyAny>, name: &str, on: bool) -> PyResult<()> {
        self.serve(call, |shell| shell.set_option(name, on))
    }

    fn save_state(&self) -> Cow<'static, [u8]> {
        lock(&self.shell).save_state().into()
    }

    fn restore_state(&self, call: Bound<'_, PyAny>, saved: &[u8]) -> PyResult<()> {
        self.serve(call, |shell| shell.restore_state(saved))
    }

    fn reset_state(&self) {
        lock(&self.shell).reset_state();
    }
}
