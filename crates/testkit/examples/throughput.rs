//! Measures the server over one connection, to show what it adds to a benchmark.

use std::{
    error::Error,
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
    time::Instant,
};

use bucketline_testkit::Server;
use serde::Deserialize;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const CHUNK: usize = 16 << 20;
const LARGE: usize = 2 << 30;

struct Client(BufReader<TcpStream>);

impl Client {
    /// Sends a request, copies the reply's body to `sink`, and gives its `Location`.
    fn send(
        &mut self,
        line: &str,
        range: &str,
        body: &[u8],
        mut sink: impl Write,
    ) -> Result<String> {
        let head = format!("{line} HTTP/1.1\r\n{range}Content-Length: {}\r\n\r\n", body.len());
        self.0.get_mut().write_all(head.as_bytes())?;
        self.0.get_mut().write_all(body)?;
        let (mut length, mut location) = (0, String::new());
        for line in self.0.by_ref().lines() {
            match line?.split_once(' ') {
                Some(("HTTP/1.1", status)) if status >= "400" => return Err(status.into()),
                Some(("content-length:", value)) => length = value.parse()?,
                Some(("location:", value)) => location = value.into(),
                Some(_) => {}
                None => break,
            }
        }
        io::copy(&mut self.0.by_ref().take(length), &mut sink)?;
        Ok(location)
    }

    fn upload_large(&mut self) -> Result {
        let start = "POST /upload/storage/v1/b/b/o?uploadType=resumable&name=large";
        let put = format!("PUT {}", self.send(start, "", b"", io::sink())?);
        let chunk = vec![7; CHUNK];
        for at in (0..LARGE).step_by(CHUNK) {
            let range = format!("Content-Range: bytes {at}-{}/{LARGE}\r\n", at + CHUNK - 1);
            self.send(&put, &range, &chunk, io::sink())?;
        }
        Ok(())
    }

    fn get(&mut self, path: &str, sink: impl Write) -> Result {
        self.send(&format!("GET {path}"), "", b"", sink).map(drop)
    }

    fn list(&mut self) -> Result {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page {
            next_page_token: Option<String>,
        }
        let mut next = Some(String::new());
        while let Some(token) = next {
            let token: String = url::form_urlencoded::byte_serialize(token.as_bytes()).collect();
            let mut page = Vec::new();
            self.get(&format!("/storage/v1/b/b/o?prefix=in/&pageToken={token}"), &mut page)?;
            next = serde_json::from_slice::<Page>(&page)?.next_page_token;
        }
        Ok(())
    }
}

fn time(what: &str, work: impl FnOnce() -> Result) -> Result {
    let start = Instant::now();
    work()?;
    println!("{:6.2} s  {what}", start.elapsed().as_secs_f64());
    Ok(())
}

fn main() -> Result {
    let server = Server::start();
    server.log_requests(false);
    server.create_bucket("b");
    let mut client =
        Client(BufReader::with_capacity(1 << 20, TcpStream::connect(server.address())?));
    client.0.get_ref().set_nodelay(true)?;

    time("upload 2 GiB", || client.upload_large())?;
    time("download 2 GiB", || client.get("/b/large", io::sink()))?;
    server.delete("b", "large");
    server.put("b", "small", [7; 4096]);
    time("read 4 KiB 20,000 times", || {
        (0..20_000).try_for_each(|_| client.get("/b/small", io::sink()))
    })?;
    for index in 0..1_000_000 {
        server.put("b", &format!("in/{index:07}"), "x");
    }
    time("list 1,000,000 objects", || client.list())
}
