//! The Unix socket. Each client gets a thread, so one that stalls holds up nobody else.

use std::{
    collections::BTreeMap,
    fs::{self, Permissions},
    io::{self, ErrorKind},
    net::Shutdown,
    os::unix::{
        fs::{FileTypeExt, PermissionsExt},
        net::{UnixListener, UnixStream},
    },
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    sync::Arc,
    thread,
    time::Duration,
};

use parking_lot::Mutex;
use tokio::task::JoinSet;

use super::{
    access::{self, Peer},
    error::SocketError,
    requests::{RequestContext, Session},
};
use crate::{
    config::Config,
    domain::records::Actor,
    protocol::{Fault, Hello, RELEASE, Reply, Request, Role, VERSION, Welcome, frame},
    text::clip,
};

const MOST_CLIENTS: usize = 256;
const HANDSHAKE: Duration = Duration::from_secs(10);
const STALLED: Duration = Duration::from_secs(60);
const LONGEST_HELLO: u64 = 4096;

/// Listens on the configured socket, in place of one that a dead service left behind.
pub fn bind(config: &Config) -> Result<UnixListener, SocketError> {
    let path = &config.socket;
    let failed = |error| SocketError::Listen { path: path.clone(), error };
    if let Ok(existing) = fs::symlink_metadata(path) {
        if !existing.file_type().is_socket() {
            return Err(SocketError::NotASocket(path.clone()));
        }
        if UnixStream::connect(path).is_ok() {
            return Err(SocketError::InUse(path.clone()));
        }
        fs::remove_file(path).map_err(failed)?;
    }
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed)?;
    let listener = UnixListener::bind(path).map_err(failed)?;
    set_mode(config)?;
    listener.set_nonblocking(true).map_err(failed)?;
    Ok(listener)
}

/// With roles set, anyone may knock, and the service decides.
pub fn set_mode(config: &Config) -> Result<(), SocketError> {
    let mode = if access::is_open(&config.access) { 0o660 } else { 0o666 };
    fs::set_permissions(&config.socket, Permissions::from_mode(mode)).map_err(SocketError::Permissions)
}

/// By order of arrival, each with whether it has been welcomed.
type Clients = Arc<Mutex<BTreeMap<u64, (Arc<UnixStream>, bool)>>>;

pub struct Socket {
    path: PathBuf,
    clients: Clients,
}

impl Socket {
    pub fn serve(context: RequestContext, listener: UnixListener, tasks: &mut JoinSet<()>) -> Self {
        let context = Arc::new(context);
        let socket = Self { path: context.settings.get().config.socket.clone(), clients: Clients::default() };
        let clients = socket.clients.clone();
        tasks.spawn(async move {
            let Ok(listener) = tokio::net::UnixListener::from_std(listener) else { return };
            let accepting = async {
                for id in 0.. {
                    if listener
                        .accept()
                        .await
                        .and_then(|(stream, _)| admit(&context, &clients, id, stream))
                        .is_err()
                    {
                        tokio::time::sleep(Duration::from_millis(10)).await;
                    }
                }
            };
            context.shutdown.run_until(accepting).await;
        });
        socket
    }

    /// Waits for the requests under way, which need the runtime, for up to `grace`.
    pub fn close(self, grace: Duration) {
        _ = fs::remove_file(&self.path);
        self.clients.lock().values().for_each(|(stream, _)| _ = stream.shutdown(Shutdown::Both));
        let began = std::time::Instant::now();
        while !self.clients.lock().is_empty() && began.elapsed() < grace {
            thread::sleep(Duration::from_millis(5));
        }
    }
}

fn admit(
    context: &Arc<RequestContext>,
    clients: &Clients,
    id: u64,
    stream: tokio::net::UnixStream,
) -> io::Result<()> {
    let credentials = stream.peer_cred()?;
    let stream = Arc::new(stream.into_std()?);
    if !make_room(clients) {
        let busy = Fault::Unreachable(format!(
            "the service already has {MOST_CLIENTS} connections; close some consoles and try again"
        ));
        return frame::write(&mut &*stream, &Err::<Welcome, _>(busy));
    }
    stream.set_nonblocking(false)?;
    clients.lock().insert(id, (stream.clone(), false));
    let (context, registry) = (context.clone(), clients.clone());
    let spawned = thread::Builder::new().name("client".into()).spawn(move || {
        let welcomed = || _ = registry.lock().entry(id).and_modify(|client| client.1 = true);
        _ = converse(&context, &Peer::look_up(credentials.uid(), credentials.gid()), &stream, welcomed);
        registry.lock().remove(&id);
    });
    spawned.map(drop).inspect_err(|_| _ = clients.lock().remove(&id))
}

/// Connections that never say who they are must not keep an operator from `pause`.
fn make_room(clients: &Clients) -> bool {
    let mut clients = clients.lock();
    let stranger = clients.iter().find(|(_, (_, welcomed))| !welcomed).map(|(id, _)| *id);
    if let Some((stream, _)) =
        stranger.filter(|_| clients.len() >= MOST_CLIENTS).and_then(|id| clients.remove(&id))
    {
        _ = stream.shutdown(Shutdown::Both);
    }
    clients.len() < MOST_CLIENTS
}

fn converse(
    context: &Arc<RequestContext>,
    peer: &Peer,
    mut stream: &UnixStream,
    welcomed: impl FnOnce(),
) -> io::Result<()> {
    stream.set_read_timeout(Some(HANDSHAKE))?;
    stream.set_write_timeout(Some(STALLED))?;
    let hello: Hello = frame::read(&mut io::Read::take(stream, LONGEST_HELLO))?;
    let welcome = welcome(context, peer, &hello);
    frame::write(&mut stream, &welcome)?;
    if welcome.is_err() {
        return Ok(());
    }
    welcomed();
    stream.set_read_timeout(None)?;
    let name = hello.name.map(|name| clip(name.trim(), 60).to_owned()).filter(|name| !name.is_empty());
    let mut session = Session::new(context.clone(), Actor { user: peer.user.clone(), name });
    loop {
        let request: Request = match frame::read(&mut stream) {
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                let unreadable = format!(
                    "the service (release {RELEASE}) cannot read this request: {error}. Run the same release as it."
                );
                return frame::write(&mut stream, &Err::<Reply, _>(Fault::Invalid(unreadable)));
            }
            read => read?,
        };
        // Looked up each time, so that a reload takes a role away at once.
        let reply = role(context, peer).and_then(|role| {
            if role < request.role() {
                return Err(Fault::Refused(format!(
                    "{} is a viewer, and this needs an operator. See [access] in the config.",
                    peer.user
                )));
            }
            catch_unwind(AssertUnwindSafe(|| session.answer(request, role))).unwrap_or_else(|_| {
                Err(Fault::Unsure("the service failed on this request; see its log".into()))
            })
        });
        match frame::write(&mut stream, &reply) {
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                frame::write(&mut stream, &Err::<Reply, _>(Fault::Refused(error.to_string())))?
            }
            written => written?,
        }
    }
}

fn role(context: &RequestContext, peer: &Peer) -> Result<Role, Fault> {
    let refusal = || {
        Fault::Refused(format!(
            "{} has no role here. Ask to be added under [access] in the config.",
            peer.user
        ))
    };
    peer.role(&context.settings.get().config.access).ok_or_else(refusal)
}

fn welcome(context: &RequestContext, peer: &Peer, hello: &Hello) -> Result<Welcome, Fault> {
    if hello.protocol != VERSION {
        return Err(Fault::Unreachable(format!(
            "this is release {} (protocol {}), and the service is {RELEASE} (protocol {VERSION}). Restart the service, or run its release.",
            hello.release, hello.protocol
        )));
    }
    let settings = context.settings.get();
    Ok(Welcome {
        release: RELEASE.into(),
        user: peer.user.clone(),
        role: role(context, peer)?,
        label: settings.config.label.clone(),
        timezone: settings.config.policy.timezone.clone(),
        currency: settings.config.pricing.currency.clone(),
    })
}
