//! How a view asks for things. Nothing happens here: requests are queued as data.

use std::{
    any::Any,
    cell::RefCell,
    collections::HashMap,
    rc::{Rc, Weak},
};

use super::{
    keymap::Binding,
    places::Place,
    session::{ConsoleSession, Millis},
    ui::{Text, key_advice::with_keys, ok, warn},
    view::{Tab, View},
};
use crate::protocol::{Call, Fault, Request, ServiceReply, client::Caller};

const TOAST: Millis = 6000;

/// The number that matches a job's result to whoever waits for it.
pub type Ticket = u64;
/// A job's result with its type erased, so that one channel can carry them all.
pub type JobResult = Result<Box<dyn Any + Send>, Fault>;
/// An answer, and when it came.
type ResultSlot = RefCell<Option<(JobResult, Millis)>>;
type JobClosure = Box<dyn FnOnce(&mut Service<'_>) -> JobResult + Send>;

/// What the runtime should do.
pub enum Effect {
    Job(Ticket, BackgroundJob),
    /// Sends text to the person's own clipboard.
    Copy(String),
    /// Keeps the country for the next time that the console opens.
    RememberCountry(String),
    Repaint,
    Suspend,
    Quit,
}

/// Something slow, for a worker thread.
pub enum BackgroundJob {
    Call(Request),
    Work(JobClosure),
}

impl BackgroundJob {
    pub fn run(self, request: &mut dyn FnMut(&Request) -> Result<ServiceReply, Fault>) -> JobResult {
        match self {
            Self::Call(call) => Ok(Box::new(request(&call)?)),
            Self::Work(work) => work(&mut Service(request)),
        }
    }
}

/// A worker's link to the service.
pub struct Service<'a>(&'a mut dyn FnMut(&Request) -> Result<ServiceReply, Fault>);

impl Service<'_> {
    pub fn call<C: Call>(&mut self, call: C) -> Result<C::Reply, Fault> {
        Caller::call(self, call)
    }
}

impl Caller for Service<'_> {
    fn request(&mut self, request: &Request) -> Result<ServiceReply, Fault> {
        (self.0)(request)
    }
}

/// An answer on its way. Dropping this discards the answer.
pub struct Pending<T> {
    slot: Rc<ResultSlot>,
    unwrap: fn(Box<dyn Any + Send>) -> Option<T>,
}

impl<T> Pending<T> {
    /// Returns when the answer came, if it has.
    pub fn arrived_at(&self) -> Option<Millis> {
        self.slot.borrow().as_ref().map(|(_, at)| *at)
    }
}

/// Takes the answer once it has come, and leaves `pending` empty.
pub fn arrived<T>(pending: &mut Option<Pending<T>>) -> Option<Result<T, Fault>> {
    let (answer, _) = pending.as_ref()?.slot.take()?;
    let unwrap = pending.take()?.unwrap;
    Some(answer.and_then(|any| unwrap(any).ok_or_else(Fault::mismatch)))
}

/// A change of what is showing, which the app makes once the view has returned.
pub enum Navigation {
    Open(Box<dyn View>),
    Close,
    CloseAll,
    /// Acts as if the binding's key were pressed.
    Run(&'static Binding),
    /// Shows a tab as it was left. Home, and the tab that is showing, go back to their start.
    Go(Tab),
    /// Shows a tab as it is when the console opens.
    Restart(Tab),
    Visit(Place),
    /// Ends the latest visit.
    Back,
}

/// A passing remark at the bottom of the screen.
pub struct Toast {
    pub text: Text,
    pub until: Millis,
}

/// The context that views are given: what they may know, and the queues for what they ask.
pub struct Cx {
    pub session: ConsoleSession,
    pub effects: Vec<Effect>,
    pub navigations: Vec<Navigation>,
    pub toast: Option<Toast>,
    /// When a view next wants to be synced, if before the next second.
    pub wake_at: Option<Millis>,
    /// More keys have already come, and may change what is worth fetching.
    pub is_mid_input: bool,
    slots: HashMap<Ticket, Weak<ResultSlot>>,
    tickets: Ticket,
}

impl Cx {
    pub fn new(session: ConsoleSession) -> Self {
        Self {
            session,
            effects: vec![],
            navigations: vec![],
            toast: None,
            wake_at: None,
            is_mid_input: false,
            slots: HashMap::new(),
            tickets: 0,
        }
    }

    pub fn call<C: Call>(&mut self, call: C) -> Pending<C::Reply> {
        self.queue(BackgroundJob::Call(call.into()), |any| C::unwrap(*any.downcast().ok()?))
    }

    /// Runs several calls, or reads or writes a file, on a worker.
    pub fn work<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut Service<'_>) -> Result<T, Fault> + Send + 'static,
    ) -> Pending<T> {
        let job = BackgroundJob::Work(Box::new(|service| Ok(Box::new(work(service)?))));
        self.queue(job, |any| Some(*any.downcast().ok()?))
    }

    fn queue<T>(&mut self, job: BackgroundJob, unwrap: fn(Box<dyn Any + Send>) -> Option<T>) -> Pending<T> {
        let slot = Rc::default();
        self.tickets += 1;
        self.slots.insert(self.tickets, Rc::downgrade(&slot));
        self.effects.push(Effect::Job(self.tickets, job));
        Pending { slot, unwrap }
    }

    /// Hands a job's result to its [`Pending`], unless that has been dropped.
    pub fn deliver(&mut self, ticket: Ticket, answer: JobResult) {
        if let Some(slot) = self.slots.remove(&ticket).and_then(|slot| slot.upgrade()) {
            slot.replace(Some((answer, self.session.clock)));
        }
    }

    /// Asks for the views to be synced again no later than `at`.
    pub fn wake(&mut self, at: Millis) {
        self.wake_at = Some(self.wake_at.map_or(at, |sooner| sooner.min(at)));
    }

    pub fn open(&mut self, dialog: impl View + 'static) {
        self.navigations.push(Navigation::Open(Box::new(dialog)));
    }

    /// Closes the topmost dialog.
    pub fn close(&mut self) {
        self.navigations.push(Navigation::Close);
    }

    pub fn visit(&mut self, place: Place) {
        self.navigations.push(Navigation::Visit(place));
    }

    /// Returns to the screen that led here.
    pub fn go_back(&mut self) {
        self.navigations.push(Navigation::Back);
    }

    pub fn close_all(&mut self) {
        self.navigations.push(Navigation::CloseAll);
    }

    /// Shows a passing remark that something worked.
    pub fn say(&mut self, remark: impl AsRef<str>) {
        self.toast = Some(Toast { text: ok(remark), until: self.session.clock + TOAST });
    }

    /// Shows a passing remark on why a key did nothing.
    pub fn refuse(&mut self, why: impl AsRef<str>) {
        self.toast = Some(Toast { text: warn(with_keys(why.as_ref())), until: self.session.clock + TOAST });
    }

    pub fn copy(&mut self, text: String) {
        // Terminals drop longer sequences, some of them noisily.
        if text.len() > 70_000 {
            return self.refuse("That is too long for a terminal's clipboard.");
        }
        self.effects.push(Effect::Copy(text));
        self.say("Sent to your terminal's clipboard.");
    }
}
