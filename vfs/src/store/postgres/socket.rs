//! A socket, and the loop that runs the driver's futures over it on the calling thread.
//!
//! There is no async runtime and no thread of our own. So the store works inside anybody's runtime, and an answer
//! wakes the thread that asked, not one that has to wake it in turn.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::os::fd::{AsRawFd, RawFd};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use mio::unix::SourceFd;
use mio::{Events, Interest, Token};
use socket2::{Domain, SockAddr, Socket, TcpKeepalive, Type};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::settings::{Server, Settings};

/// The side of a socket that the driver reads and writes.
pub(super) struct Stream {
    /// It may be a Unix socket. This type's writes raise no `SIGPIPE` when the server has gone.
    socket: TcpStream,
    signals: Arc<Signals>,
}

/// The side that waits until the driver can go on.
pub(super) struct Reactor {
    poll: mio::Poll,
    events: Events,
    descriptor: RawFd,
    interest: Interest,
    signals: Arc<Signals>,
}

#[derive(Default)]
struct Signals {
    is_woken: AtomicBool,
    is_write_blocked: AtomicBool,
}

impl Wake for Signals {
    fn wake(self: Arc<Self>) {
        self.is_woken.store(true, Ordering::Relaxed);
    }
}

pub(super) fn connect(server: &Server, settings: &Settings) -> io::Result<(Stream, Reactor)> {
    let socket = match server.socket() {
        Some(path) => {
            let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
            // This is what limits the wait for a server whose queue of connections is full.
            socket.set_write_timeout(Some(settings.connect_timeout))?;
            socket.connect(&SockAddr::unix(path)?)?;
            socket
        }
        None => over_tcp(server, settings)?,
    };
    socket.set_nonblocking(true)?;
    let (poll, descriptor, signals) = (mio::Poll::new()?, socket.as_raw_fd(), Arc::<Signals>::default());
    let (events, interest) = (Events::with_capacity(2), Interest::READABLE);
    poll.registry().register(&mut SourceFd(&descriptor), Token(0), interest)?;
    Ok((
        Stream { socket: socket.into(), signals: signals.clone() },
        Reactor { poll, events, descriptor, interest, signals },
    ))
}

fn over_tcp(server: &Server, settings: &Settings) -> io::Result<Socket> {
    let host = server.address.map_or_else(|| server.host.clone(), |address| address.to_string());
    let mut socket = Err(ErrorKind::AddrNotAvailable.into());
    for address in (host, server.port).to_socket_addrs()? {
        socket = socket.or_else(|_: io::Error| {
            let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
            socket.connect_timeout(&address.into(), settings.connect_timeout)?;
            socket.set_tcp_nodelay(true)?;
            socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(settings.keepalive))?;
            Ok(socket)
        });
    }
    socket
}

impl Reactor {
    /// Runs `work`, which waits for nothing but this socket, and fails if that is silent for longer than `patience`.
    pub fn run<T>(&mut self, patience: Duration, work: impl Future<Output = T>) -> io::Result<T> {
        let (mut work, waker) = (pin!(work), Waker::from(self.signals.clone()));
        loop {
            if let Poll::Ready(value) = work.as_mut().poll(&mut Context::from_waker(&waker)) {
                return Ok(value);
            }
            if !self.signals.is_woken.swap(false, Ordering::Relaxed) {
                self.wait(patience)?;
            }
        }
    }

    fn wait(&mut self, patience: Duration) -> io::Result<()> {
        // A lasting interest in writing would wake us each time the server reads a request.
        let is_write_blocked = self.signals.is_write_blocked.load(Ordering::Relaxed);
        let interest = if is_write_blocked { Interest::READABLE | Interest::WRITABLE } else { Interest::READABLE };
        if interest != self.interest {
            self.poll.registry().reregister(&mut SourceFd(&self.descriptor), Token(0), interest)?;
            self.interest = interest;
        }
        let started = Instant::now();
        while let Some(left) = patience.checked_sub(started.elapsed()) {
            match self.poll.poll(&mut self.events, Some(left)) {
                Ok(()) if !self.events.is_empty() => return Ok(()),
                Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
                _ => {}
            }
        }
        Err(io::Error::new(ErrorKind::TimedOut, format!("the server has not answered for {} s", patience.as_secs())))
    }
}

/// No waker is kept, since the reactor polls everything again after each wait.
fn unless_blocked<T>(result: io::Result<T>) -> Poll<io::Result<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Poll::Pending,
        result => Poll::Ready(result),
    }
}

impl AsyncRead for Stream {
    fn poll_read(mut self: Pin<&mut Self>, _: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        // The room has to be cleared first, and the driver may offer megabytes of it.
        let room = buffer.initialize_unfilled_to(buffer.remaining().min(64 << 10));
        unless_blocked(self.socket.read(room)).map_ok(|count| buffer.advance(count))
    }
}

impl AsyncWrite for Stream {
    fn poll_write(mut self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = unless_blocked(self.socket.write(bytes));
        self.signals.is_write_blocked.store(written.is_pending(), Ordering::Relaxed);
        written
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
