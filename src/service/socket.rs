//! The Unix socket. Each client gets a thread, so one that stalls holds up nobody else.

use std::{
    collections::BTreeMap,
    fs::{self},
    io::{self, ErrorKind},
    net::Shutdown,
    os::unix::net::{UnixListener, UnixStream},
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    sync::Arc,
    thread,
    time::Duration,
};

use parking_lot::Mutex;
use tokio::task::JoinSet;

use super::{
    access::Peer,
    requests::{ClientSession, RequestContext},
};
use crate::{
    domain::records::Actor,
    protocol::{Fault, Hello, LONGEST_NOTE, RELEASE, Request, Role, ServiceReply, VERSION, Welcome, frame},
    text::clip,
};

const MOST_CLIENTS: usize = 256;
const HANDSHAKE: Duration = Duration::from_secs(10);
const STALLED: Duration = Duration::from_secs(60);
const LONGEST_HELLO: u64 = 4096;

struct ConnectedClient {
    stream: Arc<UnixStream>,
    is_welcomed: bool,
}

/// The connected clients, in order of arrival.
type Clients = Arc<Mutex<BTreeMap<u64, ConnectedClient>>>;

/// The socket while it is being served.
pub struct Socket {
    path: PathBuf,
    clients: Clients,
}

impl Socket {
    pub fn serve(context: RequestContext, listener: UnixListener, tasks: &mut JoinSet<()>) -> Self {
        let context = Arc::new(context);
        let socket = Self { path: context.settings.get().config.socket.clone(), clients: Clients::default() };
        let clients = socket.clients.clone();
        tasks.spawn(super::requests::standing::keep_approving(context.clone()));
        tasks.spawn(async move {
            let Ok(listener) = tokio::net::UnixListener::from_std(listener) else { return };
            let accepting = async {
                for id in 0.. {
                    let admitted =
                        listener.accept().await.and_then(|(stream, _)| admit(&context, &clients, id, stream));
                    if admitted.is_err() {
                        tokio::time::sleep(Duration::from_millis(10)).await;
                    }
                }
            };
            context.shutdown.run_until(accepting).await;
        });
        socket
    }

    /// Disconnects every client. It waits for the requests under way, which need the runtime, for up to `grace`.
    pub fn close(self, grace: Duration) {
        _ = fs::remove_file(&self.path);
        for client in self.clients.lock().values() {
            _ = client.stream.shutdown(Shutdown::Both);
        }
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
    clients.lock().insert(id, ConnectedClient { stream: stream.clone(), is_welcomed: false });
    let context = context.clone();
    let registry = clients.clone();
    let spawned = thread::Builder::new().name("client".into()).spawn(move || {
        let peer = Peer::look_up(credentials.uid(), credentials.gid());
        if let Ok(Some(actor)) = shake_hands(&context, &peer, &stream) {
            if let Some(client) = registry.lock().get_mut(&id) {
                client.is_welcomed = true;
            }
            _ = answer_requests(&context, &peer, actor, &stream);
        }
        registry.lock().remove(&id);
    });
    if let Err(error) = spawned {
        clients.lock().remove(&id);
        return Err(error);
    }
    Ok(())
}

/// Returns whether there is room for another client. A connection that has not said who it is makes
/// way, so that such connections cannot keep an operator from `pause`.
fn make_room(clients: &Clients) -> bool {
    let mut clients = clients.lock();
    if clients.len() >= MOST_CLIENTS
        && let Some((&id, stranger)) = clients.iter().find(|(_, client)| !client.is_welcomed)
    {
        _ = stranger.stream.shutdown(Shutdown::Both);
        clients.remove(&id);
    }
    clients.len() < MOST_CLIENTS
}

/// Returns who the client is, or `None` if it was turned away.
fn shake_hands(context: &RequestContext, peer: &Peer, mut stream: &UnixStream) -> io::Result<Option<Actor>> {
    stream.set_read_timeout(Some(HANDSHAKE))?;
    stream.set_write_timeout(Some(STALLED))?;
    let hello: Hello = frame::read(&mut io::Read::take(stream, LONGEST_HELLO))?;
    let welcome = welcome(context, peer, &hello);
    frame::write(&mut stream, &welcome)?;
    if welcome.is_err() {
        return Ok(None);
    }
    stream.set_read_timeout(None)?;
    let name = hello.name.map(|name| clip(name.trim(), 60).to_owned()).filter(|name| !name.is_empty());
    let note =
        hello.note.map(|note| clip(note.trim(), LONGEST_NOTE).to_owned()).filter(|note| !note.is_empty());
    Ok(Some(Actor { user: peer.user.clone(), name, note }))
}

/// Answers one request after another, until the client goes.
fn answer_requests(
    context: &Arc<RequestContext>,
    peer: &Peer,
    actor: Actor,
    mut stream: &UnixStream,
) -> io::Result<()> {
    let mut session = ClientSession::new(context.clone(), actor);
    loop {
        let request: Request = match frame::read(&mut stream) {
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                let unreadable = format!(
                    "the service (release {RELEASE}) cannot read this request: {error}. Run the same release as it."
                );
                return frame::write(&mut stream, &Err::<ServiceReply, _>(Fault::Invalid(unreadable)));
            }
            read => read?,
        };
        // The role is looked up each time, so that a reload takes it away at once.
        let reply = role(context, peer).and_then(|role| answer(&mut session, peer, role, request));
        match frame::write(&mut stream, &reply) {
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                frame::write(&mut stream, &Err::<ServiceReply, _>(Fault::Refused(error.to_string())))?;
            }
            written => written?,
        }
    }
}

fn answer(
    session: &mut ClientSession,
    peer: &Peer,
    role: Role,
    request: Request,
) -> Result<ServiceReply, Fault> {
    if role < request.role() {
        return Err(Fault::Refused(format!(
            "{} is a viewer, and this needs an operator. See [access] in the config.",
            peer.user
        )));
    }
    catch_unwind(AssertUnwindSafe(|| session.answer(request, role)))
        .unwrap_or_else(|_| Err(Fault::Unsure("the service failed on this request; see its log".into())))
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
