//! A slow link to a cluster, which counts the round trips of the one connection that goes through it.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use crate::{Cluster, Outcome};

/// Copies one direction, and calls `on_data` before each piece is passed on.
fn relay(mut from: &UnixStream, mut to: &UnixStream, mut on_data: impl FnMut(&[u8])) {
    let mut buffer = vec![0; 1 << 20];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        on_data(&buffer[..length]);
        if to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    // The other side may have closed first.
    let _ = to.shutdown(Shutdown::Write);
}

impl Cluster {
    /// Runs the client over a link with this much latency for each round trip. Returns how many it made
    /// after connecting.
    pub fn promise_guard_over_link(&self, arguments: &[&str], latency: Duration) -> (Outcome, usize) {
        const READY_FOR_QUERY: &[u8] = b"Z\0\0\0\x05";
        const TERMINATE: &[u8] = b"X\0\0\0\x04";
        let folder = tempfile::tempdir().unwrap();
        let listener = UnixListener::bind(folder.path().join(".s.PGSQL.5432")).unwrap();
        let is_clients_turn = AtomicBool::new(false);
        std::thread::scope(|scope| {
            let link = scope.spawn(|| {
                let client = listener.accept().unwrap().0;
                let server = UnixStream::connect(self.path(".s.PGSQL.5432")).unwrap();
                let mut trips = 0;
                std::thread::scope(|scope| {
                    scope.spawn(|| {
                        relay(&server, &client, |data| {
                            _ = is_clients_turn
                                .fetch_or(data[..data.len() - 1].ends_with(READY_FOR_QUERY), SeqCst)
                        })
                    });
                    relay(&client, &server, |data| {
                        if is_clients_turn.swap(false, SeqCst) && data != TERMINATE {
                            trips += 1;
                            std::thread::sleep(latency);
                        }
                    });
                });
                trips
            });
            let outcome = self.promise_guard(&[arguments, &["-h", folder.path().to_str().unwrap()]].concat());
            (outcome, link.join().unwrap())
        })
    }
}
