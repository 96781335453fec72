//! How well verdicts agree with labels.

use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::Verdict;

/// The three ways in which the check can be wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Score {
    /// The mistake that can cost an account its utility sending.
    pub marketing_passed: Rate,
    pub utility_not_passed: Rate,
    /// The mistake that an operator cannot override.
    pub utility_called_marketing: Rate,
}

/// How many texts were judged wrongly, out of those with one label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rate {
    pub count: usize,
    pub of: usize,
}

impl Score {
    /// Only texts labelled marketing or utility count.
    pub fn add(&mut self, label: Verdict, verdict: Verdict) {
        match label {
            Verdict::Marketing => self.marketing_passed.add(verdict == Verdict::Utility),
            Verdict::Utility => {
                self.utility_not_passed.add(verdict != Verdict::Utility);
                self.utility_called_marketing.add(verdict == Verdict::Marketing);
            }
            Verdict::Authentication | Verdict::Unclear => {}
        }
    }
}

impl Rate {
    fn add(&mut self, is_wrong: bool) {
        self.count += usize::from(is_wrong);
        self.of += 1;
    }

    /// Returns the rate from 0 to 1, or none when no text had the label.
    pub fn share(self) -> Option<f64> {
        (self.of > 0).then(|| self.count as f64 / self.of as f64)
    }
}

impl Serialize for Rate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Rate", 3)?;
        fields.serialize_field("count", &self.count)?;
        fields.serialize_field("of", &self.of)?;
        fields.serialize_field("rate", &self.share())?;
        fields.end()
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.count, self.of)?;
        if let Some(share) = self.share() {
            write!(f, " ({:.1}%)", share * 100.0)?;
        }
        Ok(())
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Marketing passed as utility: {}", self.marketing_passed)?;
        writeln!(f, "Utility not passed:          {}", self.utility_not_passed)?;
        write!(f, "Utility called marketing:    {}", self.utility_called_marketing)
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Authentication, Marketing, Unclear, Utility};
    use super::*;

    #[test]
    fn counts_each_kind_of_mistake() {
        let mut score = Score::default();
        for verdict in [Utility, Marketing, Unclear, Authentication] {
            for label in [Marketing, Utility, Authentication] {
                score.add(label, verdict);
            }
        }
        assert_eq!(
            score.to_string(),
            "Marketing passed as utility: 1 of 4 (25.0%)\n\
             Utility not passed:          3 of 4 (75.0%)\n\
             Utility called marketing:    1 of 4 (25.0%)"
        );
        let json = serde_json::to_value(score).unwrap();
        assert_eq!(json["utility_not_passed"], serde_json::json!({"count": 3, "of": 4, "rate": 0.75}));
    }

    #[test]
    fn no_labels_give_no_rate() {
        assert_eq!(Rate::default().to_string(), "0 of 0");
        assert_eq!(Rate::default().share(), None);
    }
}
