//! `wentle mcp`: serves the shell as an MCP tool over stdin and stdout.

mod server;
mod transport;
mod worker;

use std::thread;

use rmcp::ServiceExt;
use rmcp::model::Tool;
use rmcp::service::ServerInitializeError;

use self::server::Server;
use self::transport::Stdio;
use crate::args::RunArgs;
use crate::error::{Error, Result};
use crate::session::{Reader, Session};

pub fn run(args: &RunArgs) -> Result<u8> {
    let session = Session::open(args, Reader::Model)?;
    let tool = tool(&session)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(failed)?;
    let (queue, work) = worker::queue(session, args.json);
    // The scope waits for the worker, so the last call is recorded and the store is closed before the process ends.
    thread::scope(|scope| {
        scope.spawn(work);
        let served = runtime.block_on(serve(Server { tool, queue }));
        // This cancels what still runs, and does not wait for a read of stdin that may never end.
        runtime.shutdown_background();
        served.map(|()| 0)
    })
}

fn tool(session: &Session) -> Result<Tool> {
    let mut tool: Tool = serde_json::from_str(&session.shell().tool_definition().mcp_json()).map_err(failed)?;
    if session.is_dry_run() {
        tool.annotations = tool.annotations.map(|annotations| annotations.read_only(true));
    }
    Ok(tool)
}

async fn serve(server: Server) -> Result<()> {
    let (transport, mut failures) = Stdio::new();
    let serving = async {
        match server.serve(transport).await {
            Ok(running) => running.waiting().await.map(drop).map_err(failed),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failed(error)),
        }
    };
    let served = tokio::select! {
        Some(error) = failures.recv() => return Err(Error::Output(error)),
        served = serving => served,
    };
    failures.try_recv().map_or(served, |error| Err(Error::Output(error)))
}

fn failed(error: impl std::error::Error + Send + 'static) -> Error {
    Error::Mcp(Box::new(error))
}
