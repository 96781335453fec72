//! Slow, idle and flooding clients of our own service, on each listener and on the socket.

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    os::unix::net::UnixStream,
    time::Duration,
};

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use serde_json::json;

use crate::rig::{
    Port, Rig,
    bodies::{self, ASHA},
    data,
    http::{self, CLIENT},
    until,
};

const PATIENCE: Option<Duration> = Some(Duration::from_secs(60));

fn connect(port: &Port, says: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect(port.address()).unwrap();
    stream.set_read_timeout(PATIENCE).unwrap();
    // The service may hang up on it at any point.
    let _ = stream.write_all(says);
    stream
}

fn answer(mut stream: impl Read) -> String {
    let mut bytes = vec![0; 4096];
    let length = stream.read(&mut bytes).unwrap_or(0);
    String::from_utf8_lossy(&bytes[..length]).into_owned()
}

fn post_head(path: &str, length: usize) -> String {
    let token = crate::rig::GATEWAY_TOKEN;
    format!(
        "POST {path} HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {token}\r\ncontent-length: {length}\r\n\r\n"
    )
}

#[test]
fn more_idle_and_slow_connections_than_the_limit_lock_nobody_out() {
    let (_, hard) = getrlimit(Resource::RLIMIT_NOFILE).unwrap();
    setrlimit(Resource::RLIMIT_NOFILE, hard.min(16_384), hard).unwrap();
    let rig = Rig::start();
    for (port, path, id) in [(&rig.webhook, "/webhook", "wamid.A"), (&rig.gateway, "/sends", "wamid.B")] {
        let openings = [String::new(), format!("POST {path} HTTP/1.1\r\nhost"), post_head(path, 100) + "{"];
        let crowd: Vec<_> =
            openings.iter().cycle().take(2200).map(|says| connect(port, says.as_bytes())).collect();
        rig.cap(id, ASHA);
        for mut oldest in &crowd[..3] {
            oldest.set_nonblocking(true).unwrap();
            until("the oldest to be hung up on", || {
                oldest
                    .read(&mut [0])
                    .map_or_else(|error| error.kind() != std::io::ErrorKind::WouldBlock, |n| n == 0)
            });
        }
    }
    assert_eq!(rig.status()["events"], 2);
}

#[test]
fn a_request_that_never_finishes_is_given_up_on() {
    let rig = Rig::start();
    let stalled = [(&rig.webhook, "/webhook"), (&rig.gateway, "/sends")].map(|(port, path)| {
        [format!("POST {path} HTTP/1.1\r\nhost"), post_head(path, 100) + "{"]
            .map(|says| connect(port, says.as_bytes()))
    });
    for [mut in_headers, in_body] in stalled {
        in_headers.read_to_end(&mut Vec::new()).expect("the service hangs up");
        assert!(answer(in_body).starts_with("HTTP/1.1 408"));
    }
}

#[test]
fn stalled_large_bodies_make_way_for_one_of_metas_size() {
    let rig = Rig::start();
    let almost_all = post_head("/webhook", 5 << 20) + &"x".repeat(4 << 20);
    let _stalled: Vec<_> = (0..20).map(|_| connect(&rig.webhook, almost_all.as_bytes())).collect();
    rig.post(&bodies::account_event("padding", json!({"text": "x".repeat(3 << 20)})));
}

#[test]
fn what_is_past_a_limit_is_refused_before_it_has_all_arrived() {
    let rig = Rig::start();
    let endless = [(&rig.webhook, "/webhook"), (&rig.gateway, "/sends")]
        .map(|(port, path)| connect(port, post_head(path, 1 << 40).as_bytes()));
    for stream in endless {
        assert!(answer(stream).starts_with("HTTP/1.1 413"));
    }
    for port in [&rig.webhook, &rig.gateway] {
        let long = format!("GET /webhook HTTP/1.1\r\nx: {}", "y".repeat(33 << 10));
        assert!(answer(connect(port, long.as_bytes())).starts_with("HTTP/1.1 431"));
    }
    let deep = format!("{}{}", "[".repeat(200_000), "]".repeat(200_000));
    assert_eq!(rig.post_sends(deep.clone()).status, 400);
    rig.post_bytes(deep).ok();
    rig.holds();
    assert_eq!(rig.status()["unreadable"], 1);
}

#[test]
fn a_flood_of_unsigned_posts_grows_neither_the_disk_nor_the_log() {
    let rig = Rig::start();
    let sizes = || {
        (
            data::files_in(&rig.data("")).iter().flat_map(fs::metadata).map(|file| file.len()).sum::<u64>(),
            rig.log().lines().count(),
        )
    };
    rig.run(&["templates"]).ok();
    let (bytes, lines) = sizes();
    let body = "FLOOD".repeat(4000);
    for _ in 0..100 {
        for url in
            [rig.webhook.url("/webhook"), rig.webhook.url("/webhook/twilio"), rig.gateway.url("/sends")]
        {
            assert_eq!(http::call(CLIENT.post(url).body(body.clone())).status, 401);
        }
        answer(connect(&rig.webhook, b"\x16\x03\x01 FLOOD\r\n\r\n"));
    }
    assert!(!rig.has_written("FLOOD"));
    assert!(sizes().0 < bytes + (1 << 20) && sizes().1 <= lines + 2, "{}", rig.log());
    assert_eq!(rig.status()["bad_signatures"], 200);
}

#[test]
fn silent_and_rude_clients_of_the_socket_keep_no_operator_out() {
    let rig = Rig::start();
    let connect = |says: &[u8]| {
        let mut stream = UnixStream::connect(rig.dir().join("holdover.sock")).unwrap();
        stream.set_read_timeout(PATIENCE).unwrap();
        let _ = stream.write_all(says);
        stream
    };
    let _silent: Vec<_> = (0..300).map(|n| connect(&[0, 0, 1, 0][..n % 5])).collect();
    rig.run(&["pause"]).ok();
    assert_eq!(answer(connect(&[0xff; 4])), "");

    let frame = |json: &str| [&(json.len() as u32).to_be_bytes(), json.as_bytes()].concat();
    let hello = frame(r#"{"protocol":1,"release":"x","name":null}"#);
    let mut refusal = Vec::new();
    connect(&[&hello[..], &[0xff; 4]].concat()).read_to_end(&mut refusal).unwrap();
    assert!(String::from_utf8_lossy(&refusal).contains("over the limit of 64 MB"));

    let _never_reads = connect(&[hello, frame(r#"{"GetStatus":null}"#).repeat(2000)].concat());
    rig.cap("wamid.A", ASHA);
    assert_eq!(rig.holds().len(), 1);
}
