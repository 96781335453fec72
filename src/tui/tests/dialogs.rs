//! Every dialog, as a picture in text: empty, full, stale and failed.

use super::{
    Console, fixtures,
    screens::{REFUSAL, after, narrow_and_wide},
    service::Scripted,
};
use crate::domain::types::Category;

/// The keys that lead to each of a dialog's states.
pub struct Dialog {
    pub name: &'static str,
    /// The last key opens it. It is empty until the service answers, or until it is filled in.
    open: &'static str,
    fill: &'static str,
    fails: Fails,
}

enum Fails {
    /// It asks the service nothing.
    Never,
    ToOpen,
    On(&'static str),
}

use Fails::{Never, On, ToOpen};

const fn dialog(name: &'static str, open: &'static str, fill: &'static str, fails: Fails) -> Dialog {
    Dialog { name, open, fill, fails }
}

const SUBMIT: &str = "ju<Enter><Ctrl-s><Tab><Enter>";
const GO_AHEAD: Fails = On("<Tab><Enter>");
const ENTER: Fails = On("<Enter>");

pub const DIALOGS: [Dialog; 40] = [
    dialog("help", "?", "", Never),
    dialog("palette", ":zzz", "<Ctrl-u>app", Never),
    dialog("event", "1<Enter>", "", ToOpen),
    dialog("feed_frozen", "1f", "kk", On("<PgUp><PgUp>")),
    dialog("filter", "<Enter>  /", "state:hled", On("<Ctrl-u>0101")),
    dialog("hold", "<Enter><Enter>", "", ToOpen),
    dialog("person", "p9000000101<Enter>", "", ToOpen),
    dialog("approve_many", "a", "39", ToOpen),
    dialog("approve_one", "jj<Enter>jjja", "", GO_AHEAD),
    dialog("approve_none", "<Enter>jj a", "", ToOpen),
    dialog("limit_or_delay", "ao", "50<Tab>soon", ENTER),
    dialog("approved", "a399<Enter>", "", ToOpen),
    dialog("standing", "s", "500<Tab>6pm", ENTER),
    dialog("dismiss", "jD", "", GO_AHEAD),
    dialog("stop_batch", "bc", "", GO_AHEAD),
    dialog("pause", "P", "", GO_AHEAD),
    dialog("resume", "U", "", GO_AHEAD),
    dialog("offer_end", "E", "6pm", ENTER),
    dialog("suppress", "<Enter>B", "asked by phone", ENTER),
    dialog("consent", "<Enter>C", "<Tab>asked by phone", ENTER),
    dialog("import", "I", "/absent.csv<Tab>sale<Ctrl-o><Tab>IN", ENTER),
    dialog("export", "X", "<Tab><Ctrl-u>/absent/people.csv", ENTER),
    dialog("retry_file", "F399<Enter>", "", On("<Ctrl-u>/absent/retry.csv<Enter>")),
    dialog("note", "3jN", "Sent an hour late", ENTER),
    dialog("rename", "3jR", "diwali_2026", ENTER),
    dialog("merge", "3jM", "navratri", ENTER),
    dialog("split_campaign", "3jS", "11am<Tab>diwali_late", ENTER),
    dialog("template", "4<Enter>", "", Never),
    dialog("audit_entry", "6<Enter>", "", Never),
    dialog("no_utility_version", "u", "", ToOpen),
    dialog("split", "ju", "", ToOpen),
    dialog("filling", "juj<Enter><Ctrl-u>", "{name}", ENTER),
    dialog("values_file", "juj<Enter><Ctrl-o>", "/absent.csv", ENTER),
    dialog("resend", "juj<Enter><Enter>", "", ToOpen),
    dialog("drafting", "ju<Enter><Ctrl-u>", "Hi {{1}}, your order {{2}} has shipped. Get 10% off!", On("!")),
    dialog("discard", "ju<Enter><Ctrl-x>", "", GO_AHEAD),
    dialog("submit", "ju<Enter><Ctrl-s>", "", GO_AHEAD),
    dialog("review", SUBMIT, "", On("R")),
    dialog("quit", "ju<Enter> Thanks.<Ctrl-c>", "", Never),
    dialog("unavailable", "c", "", Never),
];

impl Dialog {
    pub fn keys(&self) -> String {
        [self.open, self.fill].concat()
    }

    fn states(&self) -> Vec<(&str, Console)> {
        let last_key = self.open.rfind('<').filter(|_| self.open.ends_with('>'));
        let (before, last) = self.open.split_at(last_key.unwrap_or(self.open.len() - 1));
        let full = || after(Scripted::full(), &self.keys());
        let refusing = |mut console: Console, keys| {
            console.service.refusal = Some(REFUSAL);
            console.press(keys).wait(2000);
            console
        };
        let mut empty = after(Scripted::full(), before);
        let mut stale = full();
        empty.slow = true;
        empty.press(last);
        stale.lose_link();
        let failed = match self.fails {
            Never => None,
            ToOpen => Some(refusing(after(Scripted::full(), before), last)),
            On(keys) => Some(refusing(full(), keys)),
        };
        let empty = (empty.text() != full().text()).then_some(empty);
        let states = [("full", Some(full())), ("empty", empty), ("stale", Some(stale)), ("failed", failed)];
        states.into_iter().filter_map(|(state, console)| Some((state, console?))).collect()
    }
}

#[test]
fn dialogs_full_empty_stale_and_failed() {
    for dialog in DIALOGS {
        let states = dialog.states().into_iter();
        let frames =
            states.map(|(state, mut console)| format!("## {state}\n{}", narrow_and_wide(&mut console)));
        insta::assert_snapshot!(dialog.name, frames.collect::<Vec<_>>().join("\n"));
    }
}

#[test]
fn metas_answer_to_a_submission() {
    let frames =
        [("APPROVED", Category::Utility), ("APPROVED", Category::Marketing), ("REJECTED", Category::Utility)];
    let frames = frames.map(|(status, category)| {
        let mut console =
            after(Scripted { problems: vec![fixtures::restriction()], ..Scripted::full() }, SUBMIT);
        let template = &mut console.service.templates.last_mut().unwrap().template;
        template.status = status.into();
        template.category = category;
        template.rejected_reason = (status == "REJECTED").then(|| "INVALID_FORMAT".into());
        narrow_and_wide(console.later(5))
    });
    insta::assert_snapshot!(frames.join("\n"));
}

#[test]
fn the_steps_of_an_import() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.csv");
    let rows = "Phone,Status,Error Code\n9000000101,failed,131049\n9000000102,delivered,\n90,read,\n";
    std::fs::write(&file, rows).unwrap();
    let mut console = after(Scripted::full(), "I");
    console.paste(file.to_str().unwrap());
    // The form shows the file's path, which differs from run to run.
    console.press("<Tab>sale<Enter>").shows("› Country");
    let steps = ["IN<Enter>", "<Tab><Enter>"];
    insta::assert_snapshot!(steps.map(|keys| narrow_and_wide(console.press(keys))).join("\n"));
}
