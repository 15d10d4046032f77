//! The shell as a tool in a model's API.

/// What a model's API needs to offer the shell as a tool. Its one argument is `command`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolDefinition {
    pub(crate) description: String,
}

impl ToolDefinition {
    /// `bash`.
    pub fn name(&self) -> &str {
        "bash"
    }

    /// What the tool does, with the shell's real commands and mounts.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The JSON Schema of its arguments.
    pub fn input_schema(&self) -> &str {
        r#"{"type":"object","properties":{"command":{"type":"string","description":"The bash command line to run"}},"required":["command"],"additionalProperties":false}"#
    }
}
