use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll},
    time::Duration,
};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpStream},
};

use super::exchange::exchange;
use crate::Control;

/// Serves connections until the future is dropped.
pub(crate) async fn accept(listener: TcpListener, control: Control) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(tokio::spawn(serve(stream, control.clone()))),
            // Out of file descriptors, until some connection closes.
            Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    }
}

async fn serve(stream: TcpStream, control: Control) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let hangup = Hangup::default();
    let socket = TokioIo::new(Socket { stream, hangup: hangup.clone() });
    let service = service_fn(|request| {
        // A task of its own, so that a request outlives a client that dies.
        let task = tokio::spawn(exchange(control.clone(), request, hangup.clone()));
        async { task.await? }
    });
    http1::Builder::new().serve_connection(socket, service).await.map_err(io::Error::other)
}

/// Ends a connection once all that was written has gone out. A body that simply failed would lose
/// what hyper still buffers, and so cut a download at an unknown byte.
#[derive(Clone, Default)]
pub(super) struct Hangup(Arc<AtomicBool>);

impl Hangup {
    pub fn after_flush(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

struct Socket {
    stream: TcpStream,
    hangup: Hangup,
}

type Polled<T = ()> = Poll<io::Result<T>>;

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buf: &mut ReadBuf) -> Polled {
        Pin::new(&mut self.stream).poll_read(cx, buf)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, buf: &[u8]) -> Polled<usize> {
        Pin::new(&mut self.stream).poll_write(cx, buf)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        bufs: &[IoSlice],
    ) -> Polled<usize> {
        Pin::new(&mut self.stream).poll_write_vectored(cx, bufs)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Polled {
        if self.hangup.0.load(Ordering::Relaxed) {
            return Poll::Ready(Err(io::ErrorKind::ConnectionReset.into()));
        }
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Polled {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
