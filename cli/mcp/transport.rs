//! rmcp's transport over stdin and stdout, with two gaps closed.

use std::io;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{Stdin, Stdout};
use tokio::sync::mpsc;

pub struct Stdio {
    inner: AsyncRwTransport<RoleServer, Stdin, Stdout>,
    /// rmcp only logs a failed write, and would go on running calls whose results nobody gets.
    failures: mpsc::Sender<io::Error>,
}

impl Stdio {
    /// The transport, and where its first failure to write arrives.
    pub fn new() -> (Self, mpsc::Receiver<io::Error>) {
        let (failures, receiver) = mpsc::channel(1);
        (Self { inner: AsyncRwTransport::new(tokio::io::stdin(), tokio::io::stdout()), failures }, receiver)
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let (sent, failures) = (self.inner.send(message), self.failures.clone());
        async move {
            let Err(error) = sent.await else { return Ok(()) };
            let kind = error.kind();
            drop(failures.try_send(error));
            Err(kind.into())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match self.inner.receive().await? {
                // This server asks nothing, so no answer is due. One before `initialize` would end rmcp.
                JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => {}
                message => return Some(message),
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.inner.close().await
    }
}
