//! The most that this HTTP stack can do: check the signature, parse the JSON, and store nothing.

use std::{
    io::{BufRead, BufReader},
    net::SocketAddr,
    process::{Command, Stdio},
};

use axum::{
    Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use bytes::Bytes;
use hyper::server::conn::http1;
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use subtle::ConstantTimeEq;
use tokio::{net::TcpListener, runtime::Runtime};

use crate::{Result, process::Process, traffic::signature};

pub const FLAG: &str = "--be-the-ceiling";

/// Starts the ceiling in a process of its own, as the service is.
pub fn start() -> Result<(Process, SocketAddr)> {
    let mut command = Command::new(std::env::current_exe()?);
    let mut process = Process::spawn(command.arg(FLAG).stdin(Stdio::piped()).stdout(Stdio::piped()))?;
    let mut address = String::new();
    BufReader::new(process.0.stdout.take().ok_or("no pipe")?).read_line(&mut address)?;
    Ok((process, address.trim().parse()?))
}

/// Serves until standard input closes.
pub fn serve() -> Result {
    let runtime = Runtime::new()?;
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0"))?;
    println!("{}", listener.local_addr()?);
    runtime.spawn(accept(listener, Router::new().route("/webhook", post(take))));
    std::io::stdin().read_line(&mut String::new())?;
    Ok(())
}

pub async fn accept(listener: TcpListener, routes: Router) {
    while let Ok((stream, _)) = listener.accept().await {
        _ = stream.set_nodelay(true);
        let routes = TowerToHyperService::new(routes.clone());
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), routes));
    }
}

async fn take(headers: HeaderMap, body: Bytes) -> StatusCode {
    let claimed = headers.get("x-hub-signature-256").map_or(&[][..], |value| value.as_bytes());
    if !bool::from(signature(&body).as_bytes().ct_eq(claimed)) {
        return StatusCode::UNAUTHORIZED;
    }
    let parsed = std::hint::black_box(serde_json::from_slice::<serde_json::Value>(&body));
    parsed.map_or(StatusCode::BAD_REQUEST, |_| StatusCode::OK)
}
