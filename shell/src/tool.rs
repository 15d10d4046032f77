//! The shell as a tool in a model's API.

/// What a model's API needs to offer the shell as a tool. Its one argument is `command`.
///
/// ```
/// # let shell = wentle::Shell::builder(wentle::Store::memory()?).build()?;
/// let tools = format!("[{}]", shell.tool_definition().anthropic_json());
/// assert!(tools.starts_with(r#"[{"name":"bash","description":"Runs a bash command line"#));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolDefinition {
    pub(crate) description: String,
    pub(crate) reach: ToolReach,
}

/// The most that a call can do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ToolReach {
    Reads,
    Writes,
    /// Whatever the host's custom commands do.
    Anywhere,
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

    /// An element of `tools` in Anthropic's Messages API.
    pub fn anthropic_json(&self) -> String {
        format!("{{{}}}", self.members("input_schema"))
    }

    /// An element of `tools` in OpenAI's Chat Completions API.
    pub fn openai_chat_json(&self) -> String {
        format!(r#"{{"type":"function","function":{{{},"strict":true}}}}"#, self.members("parameters"))
    }

    /// An element of `tools` in OpenAI's Responses API.
    pub fn openai_responses_json(&self) -> String {
        format!(r#"{{"type":"function",{},"strict":true}}"#, self.members("parameters"))
    }

    /// An element of `tools` in the result of MCP's `tools/list`.
    ///
    /// Its annotations call the tool read-only if the actor can write nowhere, and its world closed. With a custom
    /// command, which may do anything, they claim neither.
    pub fn mcp_json(&self) -> String {
        let (is_read_only, is_open) = (self.reach == ToolReach::Reads, self.reach == ToolReach::Anywhere);
        let annotations = format!(r#"{{"readOnlyHint":{is_read_only},"openWorldHint":{is_open}}}"#);
        format!(r#"{{{},"annotations":{annotations}}}"#, self.members("inputSchema"))
    }

    fn members(&self, schema_key: &str) -> String {
        let (name, description) = (json_string(self.name()), json_string(&self.description));
        format!(r#""name":{name},"description":{description},"{schema_key}":{}"#, self.input_schema())
    }
}

fn json_string(text: &str) -> String {
    let mut json = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => json.extend(['\\', character]),
            '\n' => json.push_str("\\n"),
            ..' ' => json.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => json.push(character),
        }
    }
    json + "\""
}
