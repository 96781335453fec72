//! The blocking client that the commands and the console share.

use std::{
    io::{self, ErrorKind},
    os::unix::net::UnixStream,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Serialize, de::DeserializeOwned};

use super::{Call, Fault, Hello, LONGEST_NOTE, RELEASE, Request, ServiceReply, VERSION, Welcome, frame};

use crate::text::clip;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// Something that can put requests to the service, such as a [`Client`] or one of the console's workers.
pub trait Caller {
    fn request(&mut self, request: &Request) -> Result<ServiceReply, Fault>;

    /// Makes a request, and checks that the reply is of the matching type.
    fn call<C: Call>(&mut self, call: C) -> Result<C::Reply, Fault> {
        C::unwrap(self.request(&call.into())?).ok_or_else(Fault::mismatch)
    }
}

/// A connection to the service's socket.
pub struct Client {
    stream: UnixStream,
    socket: PathBuf,
    pub welcome: Welcome,
}

impl Client {
    /// Connects and shakes hands. `name` says who is at the keyboard of a shared login.
    pub fn connect(socket: &Path, name: Option<&str>) -> Result<Self, Fault> {
        Self::connect_noting(socket, name, None)
    }

    /// Does the same, with a note for the audit trail on whatever is then decided.
    pub fn connect_noting(socket: &Path, name: Option<&str>, note: Option<&str>) -> Result<Self, Fault> {
        let mut stream = UnixStream::connect(socket).map_err(|error| {
            let cure = match error.kind() {
                ErrorKind::PermissionDenied => "Ask to join the group that owns the socket.",
                _ => "Start it with `holdover serve`, pass --socket, or try `holdover demo`.",
            };
            Fault::Unreachable(format!("cannot reach the service at {}: {error}. {cure}", socket.display()))
        })?;
        let hello = Hello {
            protocol: VERSION,
            release: RELEASE.into(),
            name: name.map(str::to_owned),
            note: note.map(|note| clip(note, LONGEST_NOTE).to_owned()),
        };
        stream.set_read_timeout(Some(HANDSHAKE_TIMEOUT)).map_err(|error| lost(socket, &error))?;
        let welcome = exchange(&mut stream, socket, &hello)?;
        let client = Self { stream, socket: socket.to_owned(), welcome };
        client.set_timeout(None)?;
        Ok(client)
    }

    /// Limits the wait for each reply. After a timeout the link is out of step, and the client must be dropped.
    pub fn set_timeout(&self, timeout: Option<Duration>) -> Result<(), Fault> {
        self.stream.set_read_timeout(timeout).map_err(|error| lost(&self.socket, &error))
    }

    pub fn request(&mut self, request: &Request) -> Result<ServiceReply, Fault> {
        exchange(&mut self.stream, &self.socket, request)
    }

    pub fn call<C: Call>(&mut self, call: C) -> Result<C::Reply, Fault> {
        Caller::call(self, call)
    }
}

impl Caller for Client {
    fn request(&mut self, request: &Request) -> Result<ServiceReply, Fault> {
        Self::request(self, request)
    }
}

/// Writes one frame, and reads the one that answers it.
fn exchange<T: DeserializeOwned>(
    stream: &mut UnixStream,
    socket: &Path,
    message: &impl Serialize,
) -> Result<T, Fault> {
    frame::write(stream, message).map_err(|error| match error.kind() {
        ErrorKind::InvalidData => Fault::Invalid(error.to_string()),
        _ => lost(socket, &error),
    })?;
    frame::read(stream).map_err(|error| lost(socket, &error))?
}

fn lost(socket: &Path, error: &io::Error) -> Fault {
    let cause = match error.kind() {
        ErrorKind::UnexpectedEof => "it closed the connection".to_owned(),
        ErrorKind::WouldBlock | ErrorKind::TimedOut => "it does not answer".to_owned(),
        _ => error.to_string(),
    };
    Fault::Unreachable(format!(
        "lost the service at {}: {cause}. Check that it is running.",
        socket.display()
    ))
}
