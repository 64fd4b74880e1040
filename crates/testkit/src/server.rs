use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    ops::Deref,
    sync::mpsc,
    thread::{self, JoinHandle},
    time::Duration,
};

use tokio::{net::TcpSocket, runtime, sync::oneshot};

use crate::{Control, wire};

/// Room for the connections that a benchmark opens at once.
const BACKLOG: u32 = 4096;
/// How long stopping waits for a hook that is still running.
const GRACE: Duration = Duration::from_secs(1);

/// A server on a loopback port, with its own threads. It stops when dropped.
///
/// It dereferences to [`Control`], which has all the methods that tests use.
#[derive(Debug)]
pub struct Server {
    control: Control,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    /// Starts an empty server on a free port.
    ///
    /// # Panics
    /// If no loopback port can be bound.
    pub fn start() -> Self {
        Self::start_on(0).expect("a free loopback port")
    }

    /// Starts an empty server on this port of 127.0.0.1.
    pub fn start_on(port: u16) -> io::Result<Self> {
        let (stop, stopped) = oneshot::channel();
        let (report, started) = mpsc::channel();
        let thread = thread::Builder::new().name("testkit".into()).spawn(move || {
            if let Err(error) = run(port, &report, stopped) {
                report.send(Err(error)).ok();
            }
        })?;
        let control = started.recv().map_err(io::Error::other)??;
        Ok(Self { control, running: Some((stop, thread)) })
    }
}

fn run(
    port: u16,
    report: &mpsc::Sender<io::Result<Control>>,
    stopped: oneshot::Receiver<()>,
) -> io::Result<()> {
    let runtime = runtime::Builder::new_multi_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        let socket = TcpSocket::new_v4()?;
        socket.set_reuseaddr(true)?;
        socket.bind(SocketAddr::from((Ipv4Addr::LOCALHOST, port)))?;
        let listener = socket.listen(BACKLOG)?;
        let control = Control::new(listener.local_addr()?);
        tokio::spawn(wire::accept(listener, control.clone()));
        report.send(Ok(control)).ok();
        stopped.await.ok();
        Ok(())
    });
    runtime.shutdown_timeout(GRACE);
    outcome
}

impl Deref for Server {
    type Target = Control;

    fn deref(&self) -> &Control {
        &self.control
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            thread.join().ok();
        }
        // A hook may own a `Control`, which would keep the state alive.
        self.clear_faults();
        let hook_panic = self.control.state().faults.hook_panic.take();
        if let Some(panic) = hook_panic.filter(|_| !thread::panicking()) {
            panic!("a hook failed: {panic}");
        }
    }
}
