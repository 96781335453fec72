//! Answers laid down in advance for the next sends.

use serde::Deserialize;

use crate::domain::types::Address;

/// How the sandbox answers one send.
#[derive(Clone, Copy, PartialEq, Debug, Deserialize)]
#[serde(tag = "answer", rename_all = "snake_case")]
pub enum ScriptedAnswer {
    /// The usual answer; lets some sends through before a later line applies.
    Accept,
    /// A Graph error. The message is not taken.
    Refuse { code: u32, status: Option<u16> },
    /// The send's template is paused at that moment, and the send refused with 132015.
    PauseTemplate,
    /// A 307 to the sink named `redirected`. The message is not taken.
    Redirect,
    /// Taken, and then failed by webhook.
    Fail { code: u32 },
    /// Taken and held for pacing: no status follows.
    Pace,
    /// Taken, and the connection is closed with no answer.
    HangUp,
    /// Taken, yet answered with this status and a page that explains nothing.
    Bare { status: u16 },
    /// Taken at once, and answered late.
    Delay { ms: u64 },
}

/// An answer, and which of the next sends get it.
#[derive(Deserialize)]
pub struct ScriptLine {
    #[serde(flatten)]
    answer: ScriptedAnswer,
    #[serde(default = "once")]
    times: u64,
    /// Applies to this recipient only.
    to: Option<Address>,
}

impl ScriptLine {
    pub fn new(answer: ScriptedAnswer, times: u64) -> Self {
        Self { answer, times, to: None }
    }
}

fn once() -> u64 {
    1
}

/// A queue of scripted answers.
#[derive(Default)]
pub struct AnswerScript(Vec<ScriptLine>);

impl AnswerScript {
    pub fn push(&mut self, line: ScriptLine) {
        if line.times > 0 {
            self.0.push(line);
        }
    }

    /// Uses up the first line that applies to this recipient.
    pub fn answer_for(&mut self, to: &Address) -> ScriptedAnswer {
        let applies = |line: &ScriptLine| line.to.as_ref().is_none_or(|only| only.same_as(to));
        let Some(index) = self.0.iter().position(applies) else { return ScriptedAnswer::Accept };
        self.0[index].times -= 1;
        if self.0[index].times == 0 { self.0.remove(index).answer } else { self.0[index].answer }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_used_in_order_by_those_they_apply_to() {
        let mut script = AnswerScript::default();
        for line in [r#"{"answer": "hang_up", "to": "+919800000002"}"#, r#"{"answer": "pace", "times": 2}"#] {
            script.push(serde_json::from_str(line).unwrap());
        }
        let answers = [1, 2, 2, 2].map(|n| script.answer_for(&format!("91980000000{n}").parse().unwrap()));
        assert_eq!(
            answers,
            [ScriptedAnswer::Pace, ScriptedAnswer::HangUp, ScriptedAnswer::Pace, ScriptedAnswer::Accept]
        );
    }
}
