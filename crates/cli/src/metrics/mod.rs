//! `--metrics`: Prometheus metrics and a health check over HTTP.

mod page;
mod series;

use std::{
    convert::Infallible,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    sync::Arc,
    time::Duration,
};

use bucketline::{Error, Result};
use clap::Args;
use hyper::{
    Method, Request, Response, StatusCode, body::Incoming, header::CONTENT_TYPE,
    server::conn::http1, service::service_fn,
};
use hyper_util::rt::TokioIo;
use tokio::{sync::Semaphore, time};

pub use self::series::Series;

/// Clients that connect and say nothing must not use up the job's file handles.
const MOST_CONNECTIONS: usize = 64;
const CONNECTION_TIME: Duration = Duration::from_secs(5);

#[derive(Args, Clone)]
#[command(next_help_heading = "Monitoring")]
pub struct Metrics {
    /// Serve /metrics and /healthz at IP:PORT, or at a PORT of 127.0.0.1
    #[arg(long, value_name = "ADDR", value_parser = address)]
    metrics: Option<SocketAddr>,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.strip_prefix("localhost:").unwrap_or(text).parse::<u16>();
    let address = port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
    address.map_err(|_| "it is a port on loopback, such as 9464, or IP:PORT, such as 0.0.0.0:9464")
}

impl Metrics {
    /// Serves until the process ends, if that was asked for.
    pub fn serve(&self, series: &Arc<Series>) -> Result<()> {
        let Some(address) = self.metrics else { return Ok(()) };
        let listen = || {
            let listener = TcpListener::bind(address)?;
            listener.set_nonblocking(true)?;
            tracing::info!("serving metrics at http://{}/metrics", listener.local_addr()?);
            tokio::net::TcpListener::from_std(listener)
        };
        let listener =
            listen().map_err(|cause| Error::config(format!("--metrics {address}: {cause}")))?;
        tokio::spawn(accept(listener, series.clone()));
        Ok(())
    }
}

async fn accept(listener: tokio::net::TcpListener, series: Arc<Series>) {
    let slots = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(slot) = slots.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let series = series.clone();
        tokio::spawn(async move {
            let service = service_fn(|request| {
                std::future::ready(Ok::<_, Infallible>(answer(&request, &series)))
            });
            let exchange = http1::Builder::new()
                .keep_alive(false)
                .serve_connection(TokioIo::new(stream), service);
            drop((time::timeout(CONNECTION_TIME, exchange).await, slot));
        });
    }
}

fn answer(request: &Request<Incoming>, series: &Series) -> Response<String> {
    let (status, body) = match (request.method(), request.uri().path()) {
        (&Method::GET | &Method::HEAD, "/metrics") => (StatusCode::OK, series.page()),
        (&Method::GET | &Method::HEAD, "/healthz") => (StatusCode::OK, "ok\n".into()),
        _ => (StatusCode::NOT_FOUND, "there are GET /metrics and GET /healthz\n".into()),
    };
    let response = Response::builder().status(status).header(CONTENT_TYPE, page::CONTENT_TYPE);
    response.body(body).expect("the header is valid")
}
