//! What one check found.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    Ok,
    Skipped,
    Warning,
    Failed,
}

/// One line of the doctor's output. The fields' names are those of its JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CheckResult {
    pub check: &'static str,
    pub result: Grade,
    pub what: String,
    pub cure: Option<String>,
}

/// Names a check, and makes its results.
#[derive(Clone, Copy)]
pub struct DoctorCheck(pub &'static str);

impl DoctorCheck {
    pub fn ok(self, what: impl ToString) -> CheckResult {
        CheckResult { check: self.0, result: Grade::Ok, what: what.to_string(), cure: None }
    }

    pub fn skipped(self, why: impl ToString) -> CheckResult {
        CheckResult { result: Grade::Skipped, ..self.ok(why) }
    }

    pub fn warning(self, what: impl ToString, cure: impl ToString) -> CheckResult {
        CheckResult { result: Grade::Warning, cure: Some(cure.to_string()), ..self.ok(what) }
    }

    pub fn failed(self, what: impl ToString, cure: impl ToString) -> CheckResult {
        CheckResult { result: Grade::Failed, ..self.warning(what, cure) }
    }
}

impl CheckResult {
    pub fn lines(&self) -> Vec<String> {
        let grade = match self.result {
            Grade::Ok => "ok",
            Grade::Skipped => "skipped",
            Grade::Warning => "warning",
            Grade::Failed => "FAILED",
        };
        let mut lines = vec![format!("{grade:9}{:11}{}", self.check, self.what)];
        if let Some(cure) = &self.cure {
            lines.push(format!("{:20}Fix: {cure}", ""));
        }
        lines
    }
}
