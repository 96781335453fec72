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

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub result: Grade,
    pub what: String,
    pub cure: Option<String>,
}

/// Names a check, and makes its findings.
#[derive(Clone, Copy)]
pub struct Check(pub &'static str);

impl Check {
    pub fn ok(self, what: impl ToString) -> Finding {
        Finding { check: self.0, result: Grade::Ok, what: what.to_string(), cure: None }
    }

    pub fn skipped(self, why: impl ToString) -> Finding {
        Finding { result: Grade::Skipped, ..self.ok(why) }
    }

    pub fn warning(self, what: impl ToString, cure: impl ToString) -> Finding {
        Finding { result: Grade::Warning, cure: Some(cure.to_string()), ..self.ok(what) }
    }

    pub fn failed(self, what: impl ToString, cure: impl ToString) -> Finding {
        Finding { result: Grade::Failed, ..self.warning(what, cure) }
    }
}

impl Finding {
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let grade = match self.result {
            Grade::Ok => "ok",
            Grade::Skipped => "skipped",
            Grade::Warning => "warning",
            Grade::Failed => "FAILED",
        };
        let cure = self.cure.as_ref().map(|cure| format!("{:20}Fix: {cure}", ""));
        [format!("{grade:9}{:11}{}", self.check, self.what)].into_iter().chain(cure)
    }
}
