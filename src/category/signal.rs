//! What a match in the vocabulary is a sign of, and the rule of Meta's behind it.

/// What a match in the vocabulary shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Persuades(Aim, Strength),
    Passcode,
    /// A phrase that is utility by itself.
    Notice(Notice),
    /// A transaction: order, invoice, appointment.
    Subject,
    /// Something that may or may not be the person's own: car, class, plan.
    Thing,
    /// What happened to it: shipped, overdue.
    State,
    /// A state that advertisements speak of too: ready, starts.
    Change,
    /// "Your".
    Own,
    /// A field of a record: date, amount, room.
    Detail,
    /// "Number", "ID": a word between a subject and its reference.
    Marker,
    /// Courtesy and instructions, which explain a sentence but prove nothing.
    Routine,
    /// Cancels the persuasion that it covers: "toll free".
    Harmless,
    /// Shows that an offer was used or is over: applied, redeemed.
    Spent,
    /// Cancels everything that it covers: "in order to", a name after "Dear".
    Neutral,
    /// A word of a language that has no vocabulary.
    Foreign,
    /// Persuades when it is in a link.
    Link,
}

/// How strongly some words persuade, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// An everyday word such as "also", which only the trained models take into account.
    Aside,
    /// A touch of marketing, which good evidence outweighs.
    Hint,
    /// Enough to withhold a pass.
    Doubt,
    /// Enough to call the message marketing.
    Firm,
}

/// What persuading words try to get the reader to do or feel. A vocabulary section names it in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Aim {
    Offer,
    Selling,
    News,
    Invitation,
    Retargeting,
    Renewal,
    App,
    Greeting,
    Survey,
}

/// The kinds of message that Meta counts as utility.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    Transaction,
    Feedback,
    Conversation,
    Consent,
    Essential,
    Fraud,
}

impl Signal {
    /// Returns the signal that a section of a vocabulary file stands for.
    pub fn of_section(heading: &str) -> Option<Self> {
        Some(match heading {
            "passcode" => Self::Passcode,
            "transaction" => Self::Notice(Notice::Transaction),
            "feedback" => Self::Notice(Notice::Feedback),
            "conversation" => Self::Notice(Notice::Conversation),
            "consent" => Self::Notice(Notice::Consent),
            "essential" => Self::Notice(Notice::Essential),
            "fraud" => Self::Notice(Notice::Fraud),
            "subject" => Self::Subject,
            "thing" => Self::Thing,
            "state" => Self::State,
            "change" => Self::Change,
            "own" => Self::Own,
            "detail" => Self::Detail,
            "marker" => Self::Marker,
            "routine" => Self::Routine,
            "harmless" => Self::Harmless,
            "spent" => Self::Spent,
            "neutral" => Self::Neutral,
            "foreign" => Self::Foreign,
            "link" => Self::Link,
            "aside" => Self::Persuades(Aim::Selling, Strength::Aside),
            _ => match heading.split_once(' ') {
                None => Self::Persuades(heading.parse().ok()?, Strength::Firm),
                Some((aim, "doubt")) => Self::Persuades(aim.parse().ok()?, Strength::Doubt),
                Some((aim, "hint")) => Self::Persuades(aim.parse().ok()?, Strength::Hint),
                Some(_) => return None,
            },
        })
    }

    pub fn strength(self) -> Option<Strength> {
        match self {
            Self::Persuades(_, strength) => Some(strength),
            _ => None,
        }
    }
}

impl Aim {
    /// Returns Meta's rule on this aim, in plain language.
    pub fn rule(self) -> &'static str {
        match self {
            Self::Offer => "Offers, coupons and rewards are marketing, even beside a real update.",
            Self::Selling => "Urging someone to buy, upgrade, borrow, refer or donate is marketing.",
            Self::News => "News or praise of products, places and services is marketing.",
            Self::Invitation => "An invitation to an event or a community is marketing.",
            Self::Retargeting => {
                "A nudge to come back, or to finish a cart or an application, is marketing even if asked for."
            }
            Self::Renewal => "A billing notice can be utility, but an attempt to win a renewal is marketing.",
            Self::App => "A prompt to install an app or try a feature is marketing.",
            Self::Greeting => "Greetings, welcomes and openers for a chat are marketing.",
            Self::Survey => "A survey or review request is utility only when tied to one order or visit.",
        }
    }
}

impl Notice {
    pub fn rule(self) -> &'static str {
        match self {
            Self::Transaction => "An update on the person's own order, account or booking is utility.",
            Self::Feedback => "Asking for feedback on one order or visit is utility.",
            Self::Conversation => "Continuing a conversation that the person asked for is utility.",
            Self::Consent => "Confirming an opt-in or an opt-out is utility.",
            Self::Essential => "Safety, public service, outage, recall and legal notices are utility.",
            Self::Fraud => "A warning about fraud is utility.",
        }
    }
}
