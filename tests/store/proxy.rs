//! A proxy on loopback in front of the tests' PostgreSQL, which can fail as a network does.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};
use std::thread;

use bstr::ByteSlice;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Fault {
    /// The client is cut off before the server gets `COMMIT`, and the server is not told.
    BeforeCommit,
    /// The client is cut off, and the server gets `COMMIT`.
    AfterCommit,
    /// As `AfterCommit`, and then `Refusal`.
    AfterCommitForGood,
    /// Each connection is closed.
    Refusal,
    /// Nothing gets through, and nothing is closed.
    Silence,
}

#[derive(Default)]
struct State {
    fault: Option<Fault>,
    /// Whether the server has said something since a client last did.
    has_answered: bool,
    round_trips: usize,
}

pub struct Proxy {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Proxy {
    /// `url` is that of a store behind a socket.
    pub fn to(url: &str) -> Proxy {
        let parameter = |name| url.split_once(name).unwrap().1.split('&').next().unwrap();
        let socket = format!("{}/.s.PGSQL.{}", parameter("host="), parameter("port="));
        let (listener, state) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<State>>::default());
        let url = format!("{url}&host=127.0.0.1&port={}&sslmode=disable", listener.local_addr().unwrap().port());
        let shared = state.clone();
        thread::spawn(move || {
            for client in listener.incoming().map(Result::unwrap) {
                let (server, state) = (UnixStream::connect(&socket).unwrap(), shared.clone());
                thread::spawn(move || relay(&client, &server, &state));
            }
        });
        Proxy { url, state }
    }

    /// Gives the fault that was set. One at `COMMIT` happens once.
    pub fn set(&self, fault: Option<Fault>) -> Option<Fault> {
        std::mem::replace(&mut self.state.lock().unwrap().fault, fault)
    }

    pub fn round_trips(&self) -> usize {
        self.state.lock().unwrap().round_trips
    }
}

fn relay(mut client: &TcpStream, mut server: &UnixStream, state: &Mutex<State>) {
    client.set_nodelay(true).unwrap();
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = server.read(&mut buffer) {
                state.lock().unwrap().has_answered = true;
                let _ = client.write_all(&buffer[..count]);
            }
            let _ = client.shutdown(Shutdown::Both);
        });
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = client.read(&mut buffer) {
            let request = &buffer[..count];
            let fault = next_fault(&mut state.lock().unwrap(), request);
            if !matches!(fault, None | Some(Fault::Silence)) {
                let _ = client.shutdown(Shutdown::Both);
            }
            match fault {
                None | Some(Fault::AfterCommit | Fault::AfterCommitForGood) => drop(server.write_all(request)),
                Some(Fault::BeforeCommit) => return,
                Some(Fault::Refusal | Fault::Silence) => {}
            }
        }
        let _ = server.shutdown(Shutdown::Write);
    });
}

/// `COMMIT` is known by its text, which is sent only the first time that a connection uses it.
fn next_fault(state: &mut State, request: &[u8]) -> Option<Fault> {
    state.round_trips += usize::from(std::mem::take(&mut state.has_answered));
    match state.fault? {
        fault @ (Fault::Refusal | Fault::Silence) => Some(fault),
        _ if !request.contains_str("COMMIT\0") => None,
        Fault::AfterCommitForGood => state.fault.replace(Fault::Refusal),
        Fault::BeforeCommit | Fault::AfterCommit => state.fault.take(),
    }
}
