//! What the stand-in was asked to send.

use std::collections::VecDeque;

use serde::Serialize;
use serde_json::value::RawValue;

const KEPT: usize = 200_000;

/// One call to a send route.
#[derive(Serialize)]
pub struct RecordedCall {
    /// The message's id, if it was taken.
    pub id: Option<String>,
    /// The code that it was refused with, if any.
    pub code: Option<u32>,
    pub path: String,
    pub token: Option<String>,
    pub at_ms: i64,
    pub body: Option<Box<RawValue>>,
}

impl RecordedCall {
    pub fn new(path: &str, token: Option<&str>, body: &[u8]) -> Self {
        Self {
            id: None,
            code: None,
            path: path.into(),
            token: token.map(String::from),
            at_ms: jiff::Timestamp::now().as_millisecond(),
            body: serde_json::from_slice(body).ok(),
        }
    }
}

/// The latest calls of one kind, and how many there were in all.
#[derive(Default)]
pub struct CallLog {
    pub latest: VecDeque<RecordedCall>,
    pub total: u64,
}

impl CallLog {
    pub fn push(&mut self, call: RecordedCall) {
        if self.latest.len() == KEPT {
            self.latest.pop_front();
        }
        self.latest.push_back(call);
        self.total += 1;
    }
}

/// The calls that were accepted, and those that were refused.
pub struct SendLogs {
    pub taken: CallLog,
    pub refused: CallLog,
    /// Keeps ids apart from those of an earlier sandbox, which the service may remember.
    run: u32,
}

impl SendLogs {
    pub fn new() -> Self {
        Self { taken: CallLog::default(), refused: CallLog::default(), run: fastrand::u32(..) }
    }

    pub fn accept(&mut self, call: RecordedCall) -> String {
        let id = format!("wamid.{:08X}{:08}", self.run, self.taken.total);
        self.taken.push(RecordedCall { id: Some(id.clone()), ..call });
        id
    }
}
