//! The product beside other programs, each the real one. `make test-integrations` installs them.

mod formats;
mod monitors;
mod network;
mod recipes;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Child;

use server_tests::wait_until;

const BREAK: &str = "CREATE TABLE t (a int PRIMARY KEY DEFERRABLE); ALTER TABLE t DISABLE TRIGGER ALL; INSERT INTO t VALUES (1), (1)";

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn await_listener(address: &str) {
    wait_until("it listens", || TcpStream::connect(address).is_ok());
}

fn metrics_page(address: &str) -> String {
    await_listener(address);
    let (mut connection, mut page) = (TcpStream::connect(address).unwrap(), String::new());
    connection.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
    connection.read_to_string(&mut page).unwrap();
    page
}
