//! Accepting connections, within limits.

use std::{
    convert::Infallible,
    io::{self, ErrorKind, Write},
    net::{SocketAddr, TcpListener},
    time::Duration,
};

use axum::Router;
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use nix::sys::resource::{Resource, getrlimit, setrlimit};

use super::limits::{ConnectionPool, SLOT};
use crate::service::{error::StartError, shutdown::Shutdown};

/// How long a request's headers may take, and so also how long a connection may stay idle.
const HEADERS_WITHIN: Duration = Duration::from_secs(30);
const LONGEST_HEADERS: usize = 32 << 10;
const BUSY: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\nretry-after: 1\r\ncontent-length: 21\r\n\r\ntoo many connections\n";

/// Listens on an address. `section` is the listener's name in the config.
pub fn bind(section: &'static str, address: SocketAddr) -> Result<TcpListener, StartError> {
    // The usual soft limit of 1,024 files is below the connections allowed.
    if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
        _ = setrlimit(Resource::RLIMIT_NOFILE, soft.max(hard.min(16_384)), hard);
    }
    let failed = |error: io::Error| match error.kind() {
        ErrorKind::AddrInUse => StartError::AddressInUse { section, address },
        _ => StartError::Listen { section, address, error },
    };
    let listener = TcpListener::bind(address).map_err(failed)?;
    listener.set_nonblocking(true).map_err(failed)?;
    // The default backlog of 128 drops connections in a burst of redeliveries.
    _ = nix::sys::socket::listen(&listener, nix::sys::socket::Backlog::MAXCONN);
    Ok(listener)
}

/// Serves until the service stops, and then until the requests under way are answered.
pub async fn serve(listener: TcpListener, routes: Router, shutdown: &Shutdown) {
    let Ok(listener) = tokio::net::TcpListener::from_std(listener) else { return };
    let pool = ConnectionPool::new();
    let open = GracefulShutdown::new();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADERS_WITHIN).max_buf_size(LONGEST_HEADERS);
    let accepting = async {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(20)).await;
                continue;
            };
            let Some(slot) = pool.admit() else {
                if let Ok(mut stream) = stream.into_std() {
                    _ = stream.write(BUSY);
                }
                continue;
            };
            _ = stream.set_nodelay(true);
            let routes = TowerToHyperService::new(routes.clone());
            let service = service_fn(move |request| {
                let answer = routes.call(request);
                async move {
                    let Ok(answer) = answer.await;
                    SLOT.with(|slot| slot.mark_answered(answer.status().is_success()));
                    Ok::<_, Infallible>(answer)
                }
            });
            tokio::spawn(slot.keep(open.watch(http.serve_connection(TokioIo::new(stream), service))));
        }
    };
    shutdown.run_until(accepting).await;
    drop(listener);
    open.shutdown().await;
}
