//! What a script is told when the service cannot say what came of a commit.

use std::{
    io::{Read, Write},
    os::unix::net::{UnixListener, UnixStream},
    thread,
};

use serde_json::{Value, json};

use crate::rig::{CommandOutput, holdover};

const PLAN: &str = "0a0b0c0d";

/// Reads one request, and answers it with `reply`.
fn answer(stream: &mut UnixStream, reply: &Value) {
    let mut length = [0; 4];
    stream.read_exact(&mut length).unwrap();
    stream.read_exact(&mut vec![0; u32::from_be_bytes(length) as usize]).unwrap();
    let reply = reply.to_string();
    stream.write_all(&(reply.len() as u32).to_be_bytes()).unwrap();
    stream.write_all(reply.as_bytes()).unwrap();
}

/// Runs `approve --json` against a stand-in service that answers the commit with this fault.
fn approve_meeting(fault: Value) -> CommandOutput {
    let home = tempfile::tempdir().unwrap();
    let listener = UnixListener::bind(home.path().join("service.sock")).unwrap();
    let welcome = json!({
        "release": "0", "user": "asha", "role": "operator", "label": "", "timezone": "UTC", "currency": "INR",
    });
    let preview = json!({
        "plan": PLAN, "eligible": 2, "campaigns": ["sale"], "excluded": [], "samples": [], "warnings": [],
    });
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        answer(&mut stream, &json!({ "Ok": welcome }));
        answer(&mut stream, &json!({ "Ok": { "GetPreview": preview } }));
        answer(&mut stream, &json!({ "Err": fault }));
    });
    CommandOutput::of(holdover(home.path()).args([
        "approve",
        "--all",
        "--yes",
        "--json",
        "--socket",
        "service.sock",
    ]))
}

#[test]
fn a_commit_that_may_be_recorded_is_not_reported_as_refused() {
    let unsure =
        approve_meeting(json!({ "unsure": "it is recorded" })).exits(1).says("holdover audit").summary();
    assert_eq!(unsure.get("approved"), Some(&Value::Null));
    assert_eq!(unsure.get("refused"), None);
    assert_eq!(unsure["batch"], PLAN);
    assert!(unsure["unsure"].as_str().unwrap().starts_with("it is recorded"));

    let refused = approve_meeting(json!({ "refused": "this preview has expired" })).exits(1).summary();
    assert_eq!(refused["approved"], 0);
    assert_eq!(refused["refused"], "this preview has expired");
    assert_eq!(refused.get("unsure"), None);
}
