//! A proxy on loopback before the throw-away PostgreSQL, which counts queries and bytes, and can add latency.

use std::io::{self, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

/// What has passed through.
#[derive(Debug, Clone, Copy)]
pub struct Traffic {
    /// The statements that were run. Several may share a round trip.
    pub queries: u64,
    /// The bytes that the server sent.
    pub bytes: u64,
}

/// It serves until the process ends.
pub struct Proxy {
    url: String,
    counters: Arc<Counters>,
}

#[derive(Default)]
struct Counters {
    queries: AtomicU64,
    bytes: AtomicU64,
}

/// The URL of the server that `tests/with-postgres` has started.
pub fn server_url() -> String {
    std::env::var("WENTLE_TEST_POSTGRES").expect("this runs under tests/with-postgres")
}

impl Proxy {
    /// Makes each round trip longer by `latency`.
    pub fn start(latency: Duration) -> Proxy {
        let server = server_url();
        let (_, parameters) = server.split_once('?').expect("the URL has parameters");
        let parameter = |name| parameters.split('&').find_map(|pair| pair.strip_prefix(name)).expect(name);
        let socket = format!("{}/.s.PGSQL.{}", parameter("host="), parameter("port="));
        let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
        let address = listener.local_addr().expect("a listener has an address");
        let proxy =
            Proxy { url: format!("postgres://wentle@{address}/postgres?sslmode=disable"), counters: Arc::default() };
        let counters = Arc::clone(&proxy.counters);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (socket, counters) = (socket.clone(), Arc::clone(&counters));
                thread::spawn(move || serve(&client, &UnixStream::connect(socket)?, latency, &counters));
            }
        });
        proxy
    }

    /// The server's URL by way of the proxy. Further parameters can be added with `&`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Runs `work`, and tells what passed meanwhile.
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> (T, Traffic) {
        let Counters { queries, bytes } = &*self.counters;
        [queries, bytes].iter().for_each(|counter| counter.store(0, Ordering::SeqCst));
        (work(), Traffic { queries: queries.load(Ordering::SeqCst), bytes: bytes.load(Ordering::SeqCst) })
    }
}

/// An error only means that one side has hung up.
fn serve(client: &TcpStream, server: &UnixStream, latency: Duration, counters: &Counters) -> io::Result<()> {
    client.set_nodelay(true)?;
    // A queue, so that messages sent together are delayed together, as on a wire.
    let (sender, delayed) = mpsc::channel::<(Instant, Vec<u8>)>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let delivered = delayed.iter().try_for_each(|(due, bytes)| {
                thread::sleep(due.saturating_duration_since(Instant::now()));
                { server }.write_all(&bytes)
            });
            server.shutdown(Shutdown::Both).and(delivered)
        });
        scope.spawn(|| pass_replies(server, client, counters).and(client.shutdown(Shutdown::Both)));
        read_requests(client, counters, move |bytes| sender.send((Instant::now() + latency, bytes)).is_ok())
    })
}

fn read_requests(client: &TcpStream, counters: &Counters, send: impl Fn(Vec<u8>) -> bool) -> io::Result<()> {
    let mut client = BufReader::with_capacity(1 << 16, client);
    // Every message but the first has a tag before its length.
    let (mut tag_len, mut batch) = (0, Vec::new());
    loop {
        let (mut tag, mut length) = ([0], [0; 4]);
        client.read_exact(&mut tag[..tag_len])?;
        client.read_exact(&mut length)?;
        batch.extend(tag[..tag_len].iter().chain(&length));
        client.by_ref().take(u64::from(u32::from_be_bytes(length)) - 4).read_to_end(&mut batch)?;
        counters.queries.fetch_add(matches!(&tag, b"Q" | b"E").into(), Ordering::SeqCst);
        tag_len = 1;
        if client.buffer().is_empty() && !send(std::mem::take(&mut batch)) {
            return Ok(());
        }
    }
}

fn pass_replies(mut server: &UnixStream, mut client: &TcpStream, counters: &Counters) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 18];
    while let count @ 1.. = server.read(&mut buffer)? {
        counters.bytes.fetch_add(count as u64, Ordering::SeqCst);
        client.write_all(&buffer[..count])?;
    }
    Ok(())
}
