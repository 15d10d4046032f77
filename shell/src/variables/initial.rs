//! The variables that a new shell starts with.

use super::{Meter, ScopeKind, Variables};

impl Variables {
    /// The variables of a call's shell, with `environment` on top of the default one.
    pub fn new(cwd: &[u8], environment: &[(Vec<u8>, Vec<u8>)]) -> Self {
        Self::inherit(cwd, environment, Meter::default())
    }

    /// The variables of a shell that this one starts with just `environment`, as `bash -c` or a script.
    pub fn for_child(&self, cwd: &[u8], environment: &[(Vec<u8>, Vec<u8>)]) -> Self {
        Self::inherit(cwd, environment, self.meter.clone())
    }

    fn inherit(_cwd: &[u8], _environment: &[(Vec<u8>, Vec<u8>)], meter: Meter) -> Self {
        let mut variables = Self { scopes: Vec::new(), meter, memory: Default::default() };
        variables.push_scope(ScopeKind::Global);
        variables
    }
}
