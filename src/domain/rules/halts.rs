//! How far a halt or a back-off reaches.

use crate::domain::{
    db::Db,
    records::{AttemptKind, Lane, Scope},
    types::{BrandId, NumberId, Time, error_codes::Reach},
};

/// Returns what an error on this number reaches. Where that cannot be told, it reaches everything.
pub fn scope_of(db: &Db, reach: Reach, number: Option<NumberId>) -> Scope {
    let Some(number) = number else { return Scope::Everything };
    match reach {
        // With several brands, a token is one brand's.
        Reach::Everything if !db.policy().brands.is_empty() => Scope::Brand(db.sending_brand(Some(number))),
        Reach::Everything => Scope::Everything,
        Reach::Account => db.waba_of(number).map_or(Scope::Everything, Scope::Account),
        Reach::Number => Scope::Number(number),
        Reach::NumberMarketing => Scope::NumberMarketing(number),
    }
}

/// Returns whether an attempt of this kind, from this number, lies within the scope.
pub fn covers(db: &Db, scope: Scope, number: Option<NumberId>, kind: AttemptKind) -> bool {
    // A hold from a file has no number, so it could be any brand's.
    let Some(number) = number else { return matches!(scope, Scope::Everything | Scope::Brand(_)) };
    match scope {
        Scope::Everything => true,
        // A number whose account is unknown could be this account's.
        Scope::Account(waba) => db.waba_of(number).is_none_or(|own| own == waba),
        Scope::Brand(brand) => db.sending_brand(Some(number)) == brand,
        Scope::Number(halted) => halted == number,
        Scope::NumberMarketing(halted) => halted == number && kind == AttemptKind::Retry,
    }
}

/// Returns the one brand that a scope lies within.
pub fn brand_of(db: &Db, scope: Scope) -> Option<BrandId> {
    match scope {
        Scope::Everything => None,
        Scope::Brand(brand) => Some(brand),
        Scope::Account(waba) => Some(db.policy().brand_of(waba)),
        Scope::Number(number) | Scope::NumberMarketing(number) => Some(db.sending_brand(Some(number))),
    }
}

/// Returns when the last back-off that applies to this lane ends, or ended.
pub fn backs_off_until(db: &Db, lane: Lane) -> Option<Time> {
    let back_offs = db.controls().back_offs.into_iter();
    let applying = back_offs.filter(|back_off| covers(db, back_off.scope, Some(lane.number), lane.kind));
    applying.map(|back_off| back_off.until).max()
}

/// Names a scope as the audit trail records it.
pub fn describe(db: &Db, scope: Scope) -> String {
    match scope {
        Scope::Everything => "all sending".into(),
        Scope::Account(waba) => format!("sending from account {}", db.text(waba)),
        Scope::Brand(brand) => format!("sending from account {}", db.policy().brand_name(brand)),
        Scope::Number(number) => format!("sending from number {}", db.text(number)),
        Scope::NumberMarketing(number) => format!("marketing from number {}", db.text(number)),
    }
}
