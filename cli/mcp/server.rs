//! Answers MCP's requests: one tool, whose calls go to the queue.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, JsonObject, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;

use super::worker::{Queue, Reply};

type Context = RequestContext<RoleServer>;

const ARGUMENTS: &str = r#"the tool takes one argument, as in {"command": "ls -l"}"#;

pub struct Server {
    pub tool: Tool,
    pub queue: Queue,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("wentle", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(vec![self.tool.clone()]))
    }

    // Calls keep their order because rmcp starts a task a request, one thread polls those in turn, and nothing here
    // waits before the call is in the queue.
    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        if request.name != self.tool.name {
            let problem = format!("there is no tool `{}`; the only one is `{}`", request.name, self.tool.name);
            return Err(ErrorData::invalid_params(problem, None));
        }
        let reply = match command(request.arguments.unwrap_or_default()) {
            Ok(command) => context.ct.run_until_cancelled(self.queue.run(command)).await.flatten(),
            // A result and not an error of the protocol, so that the model sees it and can do better.
            Err(problem) => Some(Reply::Failure(format!("wentle: {problem}; {ARGUMENTS}. Nothing was run.\n"))),
        };
        match reply {
            Some(Reply::Success(text)) => Ok(CallToolResult::success(vec![ContentBlock::text(text)]).into()),
            Some(Reply::Failure(text)) => Ok(CallToolResult::error(vec![ContentBlock::text(text)]).into()),
            None => Err(ErrorData::internal_error("the call was cancelled", None)),
        }
    }
}

fn command(mut arguments: JsonObject) -> Result<String, String> {
    match (arguments.remove("command"), arguments.keys().next()) {
        (_, Some(other)) => Err(format!("there is no argument `{other}`")),
        (Some(Value::String(command)), None) => Ok(command),
        (Some(_), None) => Err("`command` must be a string".into()),
        (None, None) => Err("`command` is missing".into()),
    }
}
