//! A client that sends exactly what a test says, and shows exactly what came back.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use bucketline_testkit::{Control, Server};
use serde_json::Value;

pub const BLOCK: usize = 256 * 1024;

/// A server with the bucket `b`.
pub fn server() -> Server {
    let server = Server::start();
    server.create_bucket("b");
    server
}

pub struct Reply {
    /// 0 if the connection closed without a reply.
    pub status: u16,
    head: String,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.body).unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

/// Sends a request, given as `METHOD /path`, and leaves its reply unread.
pub fn open(server: &Control, request: &str, headers: &[&str], body: &[u8]) -> TcpStream {
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    let head = format!(
        "{request} HTTP/1.1\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n",
        body.len()
    );
    let mut stream = TcpStream::connect(server.address()).unwrap();
    // A fault may close the connection early, which shows in the reply.
    stream.write_all(&[head.as_bytes(), body].concat()).ok();
    stream
}

pub fn send(server: &Control, request: &str, headers: &[&str], body: impl AsRef<[u8]>) -> Reply {
    let mut bytes = Vec::new();
    open(server, request, headers, body.as_ref()).read_to_end(&mut bytes).ok();
    let Some(end) = memchr::memmem::find(&bytes, b"\r\n\r\n") else {
        return Reply { status: 0, head: String::new(), body: bytes };
    };
    let head = String::from_utf8(bytes[..end].to_vec()).unwrap();
    Reply { status: head[9..12].parse().unwrap(), head, body: bytes.split_off(end + 4) }
}

pub fn call(server: &Control, request: &str) -> Reply {
    send(server, request, &[], "")
}

pub fn post(server: &Control, path: &str, body: Value) -> Reply {
    send(server, &format!("POST {path}"), &["Content-Type: application/json"], body.to_string())
}
