//! Which numbers Holdover has the credentials to send from.

use crate::domain::{
    db::Db,
    records::Wait,
    types::{BrandId, NumberId},
};

/// The numbers that each brand's credentials serve. A brand with no credentials is not listed.
#[derive(Clone, Debug, Default)]
pub struct Routes(pub Vec<(BrandId, Served)>);

/// The numbers that a brand's credentials serve.
#[derive(Clone, Debug)]
pub enum Served {
    /// A token of Meta's sends from whichever number the call names.
    Any,
    Only(Vec<NumberId>),
    /// A key stands for one number, and the config does not say which. That is safe while the brand has only one.
    TheOnlyOne,
}

impl Routes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns why nothing can be sent from this number.
    pub fn obstacle(&self, db: &Db, number: Option<NumberId>) -> Option<Wait> {
        let brand = db.sending_brand(number);
        let Some((_, served)) = self.0.iter().find(|(known, _)| *known == brand) else {
            return Some(Wait::NoToken);
        };
        let is_served = match served {
            Served::Any => true,
            Served::Only(numbers) => number.is_some_and(|number| numbers.contains(&number)),
            Served::TheOnlyOne => db.numbers_of(brand).iter().all(|known| Some(*known) == number),
        };
        (!is_served).then_some(Wait::NoKeyForNumber)
    }

    /// Returns routes by which every brand can send from every number.
    #[cfg(test)]
    pub fn for_all(db: &Db) -> Self {
        Self(db.policy().brand_names().map(|name| (BrandId::of(name), Served::Any)).collect())
    }
}
