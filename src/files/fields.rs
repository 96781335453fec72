//! What a column can hold, and how its header and its cells show that. Providers' headers drift, so a header
//! is matched by its words, and a loose match must be confirmed by the cells.

use strum::{IntoStaticStr, VariantArray};

use super::{
    cell::{flag, key, snake_case},
    consent_words,
    date::WrittenTime,
    outcome,
    phone::{Region, looks_like_address},
};

/// Its name in snake case is the one that a user's choice of column uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub(super) enum ColumnField {
    Phone,
    /// A dialling code, or the person's country.
    CountryCode,
    Status,
    Code,
    Reason,
    MessageId,
    Template,
    /// The send that a row belongs to, in a log of several.
    Campaign,
    Direction,
    /// Who sent an incoming message.
    From,
    /// What an incoming message says.
    Text,
    /// The person's answer to the message in the same row.
    Reply,
    RepliedAt,
    SentAt,
    DeliveredAt,
    ReadAt,
    FailedAt,
    UpdatedAt,
    Consent,
    OptedOut,
    LastPurchase,
    OrderId,
    OrderedAt,
    Amount,
    Currency,
    OrderStatus,
    CancelledAt,
}

/// How well a header names a field. The best comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum HeaderMatch {
    /// It is the field's header of this rank.
    Exact(usize),
    /// It ends in that header, or has words of this rank.
    Loose(usize),
    /// It may well be about something else, as a shipping phone may be a friend's.
    LastResort,
}

/// These headers mean too many things to be trusted at the end of a longer one.
const ONLY_ALONE: &str = "to code date sent read seen delivered failed result outcome sid cause message from source receiver \
                          recipient destination time data type state";
/// A header with one of these words is about something other than the message.
const OTHER_THINGS: &str = "order payment shipment shipping fulfillment financial conversation customer contact \
                            user sender template campaign lead account inbox optin optout opt consent subscription email sms \
                            context parent reply last first";
/// A number with one of these words is the business's own, or is no phone.
const NOT_THEIR_PHONE: &str = "from business display agent owner company store shop waba inbox fax id type label status \
                               verified source order tracking invoice account count";

impl ColumnField {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns the field's headers as [`key`] spells them, separated by spaces, with the most telling first.
    fn aliases(self) -> &'static str {
        match self {
            Self::Phone => {
                "to recipient recipientid destination destaddr payloaddestination fullphonenumber \
                 whatsappnumber whatsappphonenumber whatsappphone whatsappno waid customernumber usernumber \
                 mobilenumber mobilephonenumber mobilephone mobileno mobile phonenumber phone \
                 msisdn telephone contactnumber tonumber recipientnumber destinationnumber receiver \
                 sentto bsuid"
            }
            Self::CountryCode => "countrycode dialcode diallingcode dialingcode callingcode isdcode isd ddi",
            Self::Status => {
                "deliverystatus messagestatus statusstring status result outcome payloadtype eventtype \
                 estado"
            }
            Self::Code => {
                "errorcode failedcode failurecode errcode metaerrorcode errorscode payloadpayloadcode \
                 code"
            }
            Self::Reason => {
                "failurereason reasonforfailure failedreason faileddetail failuredetail errormessage \
                 errorreason errortitle errordetails errordescription errorstitle channelstatusmessage \
                 payloadpayloadreason error errors cause reason motivo erro"
            }
            Self::MessageId => {
                "wamid whatsappmessageid messageid msgid messagesid sid whatsappid payloadgsid externalid \
                 payloadid"
            }
            Self::Template => "templatename template",
            Self::Campaign => "campaignname campaign broadcastname broadcast",
            Self::Direction => "direction messagedirection",
            Self::From => "from fromnumber sender source",
            Self::Text => "body text messagetext messagebody content message",
            Self::Reply => {
                "reply replytext replymessage lastreply customerreply userreply customerresponse userresponse \
                 buttonclicked buttonreply quickreply"
            }
            Self::RepliedAt => "repliedat replytime repliedon replydate replied",
            Self::SentAt => {
                "sentat senttime sentdate datesent senton sent requestedat submittedat createdat \
                 datecreated datetime date"
            }
            Self::DeliveredAt => "deliveredat deliverytime deliveredtime deliveredon deliverydate delivered",
            Self::ReadAt => "readat seenat readtime readon readdate read seen",
            Self::FailedAt => "failedat failedtime failuretime failedon faileddate cappedat failed",
            Self::UpdatedAt => {
                "statustime statusat eventts eventtime lastupdate lastupdated updatedat dateupdated \
                 timestamp"
            }
            Self::Consent => {
                "optedin optin optinstatus allowcampaign allowbroadcast whatsappopted whatsappoptin \
                 whatsappoptedin whatsappconsent marketingconsent marketingoptin acceptsmarketing \
                 acceptswhatsappmarketing consent subscribed"
            }
            Self::OptedOut => "optedout optout unsubscribed donotcontact dnd dnc blocked block",
            // Shopify's `Name` is on every line item, and its `Id` only on the first.
            Self::OrderId => {
                "orderid ordernumber orderno ordername order orderref invoicenumber invoice name id number"
            }
            Self::OrderedAt => {
                "orderedat orderdate ordertime orderdatetime createdat datecreated created placedat processedat \
                 paidat datepaid datetime date time timestamp"
            }
            Self::Amount => {
                "ordertotal ordertotalamount total totalprice grandtotal totalamount orderamount ordervalue amount \
                 totalsales netsales nrevenue revenue value"
            }
            Self::Currency => "currency ordercurrency currencycode",
            Self::OrderStatus => "orderstatus status financialstatus paymentstatus poststatus",
            Self::CancelledAt => "cancelledat canceledat",
            Self::LastPurchase => {
                "lastpurchase lastpurchaseat lastpurchasedate lastpurchased lastpurchasedat lastorderat \
                 lastorderdate lastordered lastorderedat lastorder"
            }
        }
    }

    /// Returns headers that count only where the cells confirm them.
    fn doubtful_aliases(self) -> &'static str {
        match self {
            Self::CountryCode => "country countryregion countryiso countryname pais pays negara",
            Self::Status => "state event type situacao statut",
            Self::Direction => "flow messagetype type owner fromme isfromme",
            Self::SentAt => {
                "sendtime receivedat insertedat createdtime createdon created time enviadoem fecha data"
            }
            _ => "",
        }
    }

    /// Returns how well a header names this field, if at all.
    pub fn rank(self, header: &str) -> Option<HeaderMatch> {
        // `Sent At (UTC)` and `created_at_utc` are times like any other.
        let mut words = words(header.split(['(', '[', '（']).next().unwrap_or(header));
        words.pop_if(|last| last == "utc");
        let place = |name: &str, list: &str| list.split_whitespace().position(|alias| alias == name);
        let is_shipping = has_any(&self::words(header), "shipping ship");
        if is_shipping && matches!(self, Self::Phone | Self::CountryCode) {
            let unmarked = header.to_lowercase().replace("shipping", "").replace("ship", "");
            return self.rank(unmarked.trim()).map(|_| HeaderMatch::LastResort);
        }
        if let Some(rank) = place(&words.concat(), self.aliases()) {
            return Some(HeaderMatch::Exact(rank));
        }
        let by_tail = || {
            let known = format!("{} {}", self.aliases(), self.doubtful_aliases());
            (0..words.len()).find_map(|start| {
                let (before, tail) = (&words[..start], words[start..].concat());
                let is_too_vague = start > 0 && ONLY_ALONE.split_whitespace().any(|vague| vague == tail);
                let is_of_another = self != Self::CountryCode && has_any(before, OTHER_THINGS);
                place(&tail, &known).filter(|_| !is_too_vague && !is_of_another)
            })
        };
        match self {
            Self::Phone => phone_rank(&self::words(header)),
            Self::Consent | Self::OptedOut => {
                (consent_words::field_of(&words) == Some(self)).then_some(HeaderMatch::Loose(0))
            }
            Self::Template | Self::Campaign | Self::Text | Self::Reply if !header.contains('.') => None,
            Self::OrderId | Self::Amount | Self::OrderStatus | Self::CancelledAt => None,
            Self::From if has_any(&words, "from sender") && phone_words(&words).is_some() => {
                Some(HeaderMatch::Loose(0))
            }
            _ => by_tail().map(HeaderMatch::Loose),
        }
    }

    /// Returns whether a column's filled cells are what this field holds.
    pub fn is_confirmed_by(self, header: &str, cells: &[&str]) -> bool {
        let most =
            |fits: &dyn Fn(&str) -> bool| cells.iter().filter(|cell| fits(cell)).count() * 2 > cells.len();
        match self {
            Self::Phone | Self::From => most(&looks_like_address),
            Self::CountryCode => most(&|cell| cell.parse::<Region>().is_ok()),
            Self::Status => most(&|cell| outcome::from_status(cell).is_some() || outcome::is_inbound(cell)),
            Self::Direction => most(&|cell| {
                let header = key(header);
                let says_if_ours = header.ends_with("owner") || header.ends_with("fromme");
                outcome::is_direction(cell)
                    || (cell.len() == 1 && header.ends_with("messagetype"))
                    || (says_if_ours && flag(cell).is_some())
            }),
            Self::SentAt
            | Self::DeliveredAt
            | Self::ReadAt
            | Self::FailedAt
            | Self::UpdatedAt
            | Self::RepliedAt
            | Self::OrderedAt
            | Self::CancelledAt
            | Self::LastPurchase => most(&|cell| WrittenTime::read(cell).is_some() || flag(cell).is_some()),
            Self::Reply => cells.iter().all(|cell| !cell.starts_with('{')),
            // A customer's name is no order id.
            Self::OrderId => key(header) != "name" || most(&|cell| cell.contains(char::is_numeric)),
            Self::Amount
            | Self::Currency
            | Self::OrderStatus
            | Self::Code
            | Self::Reason
            | Self::MessageId
            | Self::Template
            | Self::Campaign
            | Self::Text
            | Self::Consent
            | Self::OptedOut => true,
        }
    }
}

/// Splits a header or a nested key into its words, as [`key`] spells them. That leaves Hindi without its vowel signs.
pub(super) fn words(header: &str) -> Vec<String> {
    snake_case(&header.replace("WhatsApp", "Whatsapp")).split('_').map(key).collect()
}

pub(super) fn has_any(words: &[String], list: &str) -> bool {
    list.split_whitespace().any(|known| words.iter().any(|word| word == known))
}

/// Ranks the words for a phone. One that is likelier to have WhatsApp comes first.
fn phone_words(words: &[String]) -> Option<usize> {
    const KINDS: [&str; 3] = [
        "whatsapp wa",
        "mobile mobiles mob cell cellphone celular movil handy hp mobileno mobilephone मबइल",
        "phone phones ph tel telephone telefono telefone telefon telefonnummer phoneno phonenumber msisdn फन",
    ];
    KINDS.iter().position(|kind| has_any(words, kind))
}

fn phone_rank(words: &[String]) -> Option<HeaderMatch> {
    const VAGUE: &str = "number numbers numero nomor contact contacts recipient destination";
    const FILLER: &str = "no num nr de customer client user primary full e164 with country code data नबर";
    // A help desk calls the customer the conversation's sender.
    let is_senders = has_any(words, "sender") && !has_any(words, "conversation contact");
    let is_country_code = has_any(words, "code") && !has_any(words, "with");
    if has_any(words, NOT_THEIR_PHONE)
        || is_senders
        || is_country_code
        || consent_words::looks_like_consent(words)
    {
        return None;
    }
    let is_known =
        |word: &String| VAGUE.split(' ').chain(FILLER.split_whitespace()).any(|known| known == word);
    let is_only_vague = has_any(words, VAGUE) && words.iter().all(is_known);
    phone_words(words).map(HeaderMatch::Loose).or(is_only_vague.then_some(HeaderMatch::LastResort))
}
