//! `forget`, judged by searching every byte of the data folder.

use std::{
    io::{Read, Write},
    net::Shutdown,
    os::unix::net::UnixStream,
    process::Stdio,
    thread,
    time::Duration,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::json;

use super::fill_a_segment;
use crate::rig::{
    Process, Rig,
    bodies::{self, ASHA, CAPPED, DUE, RAVI, With},
    data, until,
};

const HER: &str = "919876501234";
const HER_BSUID: &str = "IN.7000123456789";

/// As Meta makes them: base64, with the number inside.
fn wamid(suffix: &str) -> String {
    format!("wamid.{}", STANDARD.encode(format!("\x1c\x18\x0c{HER}\x15\x02\0\x11\x18\x12{suffix}\0")))
}

fn forget(rig: &Rig) {
    rig.run(&["forget", "--yes", "+91", "98765-01234"]).ok();
}

/// Each file that has her number in some spelling or encoding, or anything else of hers.
fn traces(rig: &Rig) -> Vec<String> {
    let number: u64 = HER.parse().unwrap();
    let texts =
        [&HER[2..], "98765 01234", "98765-01234", HER_BSUID, "Zebunnisa", "ZB-77123", "my secret reply"];
    let mut needles: Vec<Vec<u8>> = texts.map(|text| text.as_bytes().to_vec()).to_vec();
    needles.extend((0..3).map(|skip| STANDARD.encode(&HER[skip..skip + 9]).into_bytes()));
    needles.extend([
        postcard::to_stdvec(&number).unwrap(),
        number.to_be_bytes().into(),
        number.to_le_bytes().into(),
    ]);
    let in_file = |file: std::path::PathBuf| {
        let bytes = data::plain_bytes(&file);
        let found = needles.iter().find(|needle| memchr::memmem::find(&bytes, needle).is_some())?;
        Some(format!("{:?} in {}", String::from_utf8_lossy(found), file.display()))
    };
    data::files_in(&rig.data(""))
        .into_iter()
        .chain([rig.dir().join("service.log")])
        .filter_map(in_file)
        .collect()
}

/// Makes a request that only the console makes.
fn ask(rig: &Rig, request: &serde_json::Value) {
    let mut socket = UnixStream::connect(rig.dir().join("holdover.sock")).unwrap();
    for message in [&json!({"protocol": 1, "release": "test"}), request].map(ToString::to_string) {
        socket.write_all(&[&(message.len() as u32).to_be_bytes(), message.as_bytes()].concat()).unwrap();
    }
    socket.shutdown(Shutdown::Write).unwrap();
    let mut replies = Vec::new();
    socket.read_to_end(&mut replies).unwrap();
    let replies = String::from_utf8_lossy(&replies);
    assert_eq!(replies.matches("{\"Ok\"").count(), 2, "{replies}");
}

fn her_send(id: &str) -> serde_json::Value {
    let request = bodies::request(HER, "diwali_offer", &["Zebunnisa"]).with(json!({"to": "+91 98765 01234"}));
    bodies::send(id, HER)
        .with(json!({"data": {"name": "Zebunnisa", "order_id": "ZB-77123"}, "request": request}))
}

/// She is in batched posts and facts beside others, in compressed segments, and in an older snapshot.
fn shop_that_knows_her() -> Rig {
    let rig = Rig::with("providers.gupshup_token = \"example-gupshup\"");
    let id = wamid("FIRST");
    rig.register(&[bodies::send("wamid.ASHA", ASHA), her_send(&id), bodies::send("wamid.RAVI", RAVI)]);
    let caps = [
        bodies::failure("wamid.ASHA", ASHA, CAPPED, DUE),
        bodies::failure(&id, HER, CAPPED, DUE).with(json!({"recipient_user_id": HER_BSUID})),
        bodies::failure("wamid.RAVI", RAVI, CAPPED, DUE),
    ];
    let contacts = json!([{"wa_id": HER, "profile": {"name": "Zebunnisa"}}, {"wa_id": ASHA}]);
    let post =
        bodies::number_event(crate::rig::NUMBER, "messages", json!({"statuses": caps, "contacts": contacts}));
    rig.post_bytes(post.to_string().replace(HER, &format!("\\u0039{}", &HER[1..]))).ok();
    rig.approve(&[&id, "wamid.ASHA"]).ok();
    let sent = rig.meta.await_sends(2);
    rig.expect(&id, "sent");
    rig.conclude(sent.iter().find(|sent| !sent.to().contains(ASHA)).unwrap(), "delivered");
    rig.run(&["forget", "--yes", "+919811111111"]).ok();
    fill_a_segment(&rig);

    rig.post(&bodies::reply(HER, "my secret reply"));
    rig.post(&bodies::reply(RAVI, "my sister is on 98765-01234"));
    rig.statuses(&[json!({"id": wamid("NAMELESS"), "status": "failed", "errors": [{"code": CAPPED}]})]);
    rig.post_bytes(format!("{{\"cut short\": \"{HER}")).ok();
    let gupshup = json!({"type": "message", "payload": {"id": "g1", "source": HER, "payload": {"text": "my secret reply"}}});
    crate::rig::http::call(
        crate::rig::http::CLIENT.post(rig.webhook.url("/webhook/gupshup/example-gupshup")).json(&gupshup),
    )
    .ok();
    let report = rig.file(
        "report.csv",
        format!("phone,status,name\n+{HER},delivered,Zebunnisa\n+{RAVI},delivered,Ravi\n"),
    );
    rig.run(&["import", &report, "--campaign", "holi"]).ok();
    rig.run(&["suppress", "add", &format!("+{HER}"), "--note", "Zebunnisa rang"]).ok();
    ask(
        &rig,
        &json!({"SaveDraft": {"campaign": "diwali", "draft": {"body": "Order {{1}}", "vars": [["1", "ZB-77123"]]}}}),
    );
    assert!(traces(&rig).len() >= 3);
    rig
}

#[test]
fn no_byte_of_her_is_left_and_everyone_else_is_untouched() {
    let mut rig = shop_that_knows_her();
    let mut expected = rig.answers();
    expected["holds"]
        .as_array_mut()
        .unwrap()
        .retain(|hold| !hold[0].as_str().unwrap().starts_with("wamid.HB"));
    expected["suppressed"] = json!([]);
    rig.run(&["forget", HER]).exits(1).says("--yes");
    rig.run(&["forget", "--yes", "nobody"]).exits(2).says("country code");
    forget(&rig);

    assert_eq!(traces(&rig), [""; 0]);
    assert_eq!(rig.answers(), expected);
    assert_eq!(rig.status()["sending"], "running");
    let feed = json!(rig.feed()).to_string();
    assert!(feed.contains("wamid.ASHA") && feed.contains("wamid.RAVI") && !feed.contains(HER));
    rig.run(&["audit"]).ok().says("erased one person");
    rig.verify();

    rig.kill();
    rig.delete_state();
    rig.serve();
    assert_eq!(rig.answers(), expected);
    assert_eq!(traces(&rig), [""; 0]);
    rig.cap("wamid.AGAIN", HER);
    assert_eq!(rig.hold("wamid.AGAIN")["state"], "dismissed");
    assert_eq!(rig.rows(&["person", HER])[0]["suppressed"], true);
}

#[test]
fn a_kill_at_any_step_is_finished_by_the_next_start() {
    let mut rig = shop_that_knows_her();
    let mut command = rig.command(&["forget", "--yes", HER]);
    let _asking = Process::spawn(command.stdout(Stdio::null()).stderr(Stdio::null()));
    let has_begun =
        || rig.data("forgetting.json").exists() || rig.log().matches("erased a person").count() > 1;
    until("the erasure to begin", has_begun);
    for millis in [0, 10, 40, 100] {
        thread::sleep(Duration::from_millis(millis));
        rig.kill_and_restart();
    }
    until("the erasure to finish", || !rig.data("forgetting.json").exists());
    assert_eq!(traces(&rig), [""; 0]);
    assert_eq!(rig.holds().len(), 2);
    assert_eq!(rig.problems("halted"), [""; 0]);
    rig.verify();
}

#[test]
fn an_opt_out_holds_under_any_of_her_names() {
    let rig = Rig::start();
    rig.statuses(&[
        bodies::status(&wamid("A"), HER, "read", 50.0).with(json!({"recipient_user_id": HER_BSUID}))
    ]);
    rig.post(&bodies::reply(HER, "STOP"));
    forget(&rig);
    let audience = rig.file("audience.csv", format!("phone\n+{HER}\n"));
    rig.run(&["preflight", &audience]).ok().says("skip,opted_out");
    assert_eq!(traces(&rig), [""; 0], "asking stores nothing");

    rig.statuses(&[bodies::failure("wamid.BSUID", HER_BSUID, CAPPED, DUE)]);
    rig.cap("wamid.PHONE", HER);
    assert!(rig.holds().values().all(|hold| hold["reason"] == "opted_out"));
    rig.approve(&["--all"]).exits(1);
}

#[test]
fn a_spent_retry_and_the_24_hours_hold_when_she_is_heard_of_again() {
    let rig = Rig::start();
    let id = wamid("A");
    rig.cap(&id, HER);
    rig.approve(&[&id]).ok();
    rig.fail(&rig.meta.await_sends(1)[0], CAPPED);
    rig.expect(&id, "capped_again");
    forget(&rig);
    forget(&rig);

    // Meta delivers the first cap again, and the business sends the same offer again.
    rig.cap(&id, HER);
    rig.cap("wamid.SAME_OFFER", HER);
    rig.approve(&["--all"]).exits(1);

    rig.cap_send(bodies::send("wamid.OTHER", HER).with(json!({"campaign": "holi"})), DUE);
    let hold = rig.expect("wamid.OTHER", "held");
    assert!(hold["retry_at"].as_str().unwrap() > &*bodies::rfc3339(bodies::hours_ago(-23.0)));
    assert_eq!(rig.settled_sends().len(), 1);
}

#[test]
fn her_approved_retry_never_leaves_and_a_forward_target_still_gets_the_others() {
    let mut rig = Rig::stopped();
    rig.configure(&format!("webhook.forward_to = [{:?}]", rig.meta.sink_url("copy")));
    rig.meta.set_sink_down("copy", true);
    rig.serve();
    rig.register(&[her_send(&wamid("A"))]);
    rig.statuses(&[
        bodies::failure(&wamid("A"), HER, CAPPED, DUE),
        bodies::status("wamid.B", ASHA, "read", 1.0),
    ]);
    rig.run(&["pause"]).ok();
    rig.approve(&["--all"]).ok();
    forget(&rig);
    rig.kill();
    rig.meta.set_sink_down("copy", false);
    rig.serve();

    until("the copy", || !rig.meta.sink("copy").is_empty());
    let copy = rig.meta.sink("copy").remove(0);
    assert!(copy.body.contains(ASHA) && !copy.body.contains(HER));
    assert_eq!(
        copy.headers["x-hub-signature-256"],
        crate::rig::http::sign(crate::rig::APP_SECRET, copy.body.as_bytes())
    );
    rig.run(&["resume"]).ok();
    assert_eq!(rig.settled_sends(), []);
}
