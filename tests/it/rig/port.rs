//! Ports that stay a test's own while its service is down.

use std::{
    fmt,
    net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream, UdpSocket},
};

/// A TCP port below the range that the kernel hands out. Holding the UDP port of the same number
/// keeps other rigs away from it, even those of another test run.
pub struct Port(UdpSocket);

impl Port {
    pub fn reserve() -> Self {
        let claim = |_| {
            let address = (Ipv4Addr::LOCALHOST, fastrand::u16(20_000..32_000));
            let claim = UdpSocket::bind(address).ok()?;
            TcpListener::bind(address).ok().map(|_| Self(claim))
        };
        (0..1000).find_map(claim).expect("a free port")
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{self}{path}")
    }

    pub fn is_open(&self) -> bool {
        TcpStream::connect(self.address()).is_ok()
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address().fmt(f)
    }
}
