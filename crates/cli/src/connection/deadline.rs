//! A time limit that holds even if the server, or a pooler before it, never answers.

use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

pub struct Deadline {
    pub limit: Duration,
    start: Instant,
    /// Dropping it ends the thread.
    _running: Sender<()>,
}

impl Deadline {
    pub fn start(limit: Duration, socket: TcpStream) -> Deadline {
        let (start, (_running, ended)) = (Instant::now(), mpsc::channel());
        std::thread::spawn(move || {
            if ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                // It may be closed already.
                let _ = socket.shutdown(Shutdown::Both);
            }
        });
        Deadline { limit, start, _running }
    }

    pub fn has_passed(&self) -> bool {
        self.start.elapsed() >= self.limit
    }
}
