//! What a match in the vocabulary is a sign of, and the rule of Meta's behind it.

/// What a match in the vocabulary shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Persuades(Aim, Strength),
    Passcode,
    /// A code that is given, and may be a passcode or a reference.
    Code,
    /// Says that a code is a reference, or opens a door and not an account: "tracking code".
    OtherCode,
    /// Words that make a code a passcode: "don't share it", "valid for 5 minutes".
    Secrecy,
    /// A request for the person's opinion.
    Opinion,
    /// One visit, call or order, which an opinion may be asked about.
    Occasion,
    /// A phrase that is utility by itself.
    Notice(Notice),
    /// A word that such a notice has, and other messages have too: snow, strike, permission.
    Topic(Notice),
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumString)]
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
    Welcome,
    Survey,
    Proposal,
    Goodwill,
}

/// The kinds of message that Meta counts as utility.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    Transaction,
    Feedback,
    Conversation,
    Consent,
    Attendance,
    Enrolment,
    Essential,
    Fraud,
}

impl Signal {
    /// Returns the signal that a section of a vocabulary file stands for.
    pub fn of_section(heading: &str) -> Option<Self> {
        Some(match heading {
            "passcode" => Self::Passcode,
            "code" => Self::Code,
            "other code" => Self::OtherCode,
            "secrecy" => Self::Secrecy,
            "opinion" => Self::Opinion,
            "occasion" => Self::Occasion,
            "transaction" => Self::Notice(Notice::Transaction),
            "feedback" => Self::Notice(Notice::Feedback),
            "conversation" => Self::Notice(Notice::Conversation),
            "consent" => Self::Notice(Notice::Consent),
            "attendance" => Self::Notice(Notice::Attendance),
            "enrolment" => Self::Notice(Notice::Enrolment),
            "essential" => Self::Notice(Notice::Essential),
            "transaction topic" => Self::Topic(Notice::Transaction),
            "conversation topic" => Self::Topic(Notice::Conversation),
            "consent topic" => Self::Topic(Notice::Consent),
            "essential topic" => Self::Topic(Notice::Essential),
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
            Self::Greeting => "Greetings and openers for a chat are marketing.",
            Self::Welcome => "A welcome is marketing, unless it only confirms an account or a booking.",
            Self::Proposal => {
                "A quote or a job on offer is a step of a sale, which Meta often counts as marketing."
            }
            Self::Goodwill => "Credit that is given as an apology or a thank-you is marketing.",
            Self::Survey => "A survey or review request is utility only when tied to one order or visit.",
        }
    }
}

impl Notice {
    /// Returns the aims whose doubtful words belong in such a notice, as "How can I help?" does in a handover.
    pub fn explains(self) -> &'static [Aim] {
        match self {
            Self::Feedback => &[Aim::Survey],
            Self::Conversation => &[Aim::Greeting, Aim::Welcome],
            Self::Consent => &[Aim::Greeting, Aim::Welcome, Aim::Survey],
            Self::Attendance => &[Aim::Invitation, Aim::Welcome],
            Self::Enrolment => &[Aim::Welcome],
            Self::Essential => &[Aim::Invitation],
            Self::Transaction | Self::Fraud => &[],
        }
    }

    pub fn rule(self) -> &'static str {
        match self {
            Self::Transaction => "An update on the person's own order, account or booking is utility.",
            Self::Feedback => "Asking for feedback on one order or visit is utility.",
            Self::Conversation => "Continuing a conversation that the person asked for is utility.",
            Self::Consent => "Confirming an opt-in or an opt-out is utility.",
            Self::Attendance => "A reminder of an event that the person signed up for is utility.",
            Self::Enrolment => "Confirming an account or a registration that the person made is utility.",
            Self::Essential => "Safety, public service, outage, recall and legal notices are utility.",
            Self::Fraud => "A warning about fraud is utility.",
        }
    }
}
