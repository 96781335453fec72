//! The questions that are asked of the tables most often.

use indexmap::IndexSet;
use jiff::tz::TimeZone;
use rustc_hash::FxBuildHasher;

use crate::domain::{
    db::{
        Db,
        tables::{Accounts, Campaigns, Controls, MoreCampaigns, Names, Numbers, Templates},
    },
    records::{
        Account, Addressee, Batch, BatchProgress, BatchStage, Campaign, CampaignPart, CampaignSends,
        CatalogueEntry, Counter, FIRST_BRAND, Message, SendControls, SendingNumber, Template, TemplateRef,
        UNREGISTERED, normalise_language,
    },
    types::{
        BatchId, BrandId, CampaignId, Category, LanguageId, NameHash, NumberId, Rate, Time, WabaId, ZoneId,
    },
};

impl Db {
    /// Returns the id of a name, and remembers the name so that [`Self::text`] can give it back.
    pub fn intern<Id: From<NameHash>>(&mut self, text: &str) -> Id {
        let hash = NameHash::of(text);
        if self.get::<Names>(&hash).is_none() {
            self.put::<Names>(&hash, &text.to_owned());
        }
        hash.into()
    }

    pub fn intern_template(&mut self, name: &str, language: &str) -> TemplateRef {
        TemplateRef { name: self.intern(name), language: self.intern(&normalise_language(language)) }
    }

    /// Returns the name behind an id. The only id that is never interned is the unregistered campaign's.
    pub fn text(&self, id: impl Into<NameHash>) -> String {
        self.get::<Names>(&id.into()).unwrap_or_else(|| UNREGISTERED.to_owned())
    }

    pub fn controls(&self) -> SendControls {
        self.get::<Controls>(&()).unwrap_or_default()
    }

    pub fn campaign(&self, id: CampaignId) -> Campaign {
        self.get::<Campaigns>(&id).unwrap_or_default()
    }

    /// Returns the part that a message belongs to, if it was sent at `at` under this name.
    pub fn campaign_part(&self, name: CampaignId, at: Time) -> CampaignPart {
        let found = self.campaign(name).parts.into_iter().rfind(|part| part.since <= at);
        found.unwrap_or_else(|| CampaignPart::whole(name))
    }

    /// Returns the part that a name stands for: the one that still bears it, or else its first.
    pub fn part_named(&self, name: CampaignId) -> CampaignPart {
        let mut parts = self.campaign(name).into_parts(name);
        let index = parts.iter().position(|part| part.reported_as == name).unwrap_or(0);
        parts.swap_remove(index)
    }

    /// Returns what these campaigns are called now, after any rename or merge, each name once.
    pub fn names_today(&self, campaigns: impl IntoIterator<Item = CampaignId>) -> Vec<String> {
        let today: IndexSet<_, FxBuildHasher> =
            campaigns.into_iter().map(|name| self.part_named(name).reported_as).collect();
        today.into_iter().map(|name| self.text(name)).collect()
    }

    /// Returns the sends that are reported under a campaign today.
    pub fn sends_of(&self, campaign: CampaignId) -> Vec<CampaignSends> {
        let mut names = self.all::<Campaigns>(&());
        if names.iter().all(|(name, _)| *name != campaign) {
            names.push((campaign, Campaign::default()));
        }
        let mut sends = Vec::new();
        for (name, settings) in names {
            let parts = settings.into_parts(name);
            for (place, part) in parts.iter().enumerate().filter(|(_, part)| part.reported_as == campaign) {
                sends.push(CampaignSends {
                    name,
                    since: part.since,
                    until: parts.get(place + 1).map_or(Time::MAX, |next| next.since),
                });
            }
        }
        sends
    }

    /// Returns a campaign's own zone, or else the policy's.
    pub fn zone(&self, own: Option<ZoneId>) -> TimeZone {
        let own = own.and_then(|zone| TimeZone::get(&self.text(zone)).ok());
        own.unwrap_or_else(|| self.policy().timezone.0.clone())
    }

    /// Returns the account that a number belongs to, where that is known.
    pub fn waba_of(&self, number: NumberId) -> Option<WabaId> {
        self.get::<Numbers>(&number)?.waba()
    }

    /// Returns the brand that a number belongs to, where that is known.
    pub fn brand_of(&self, number: Option<NumberId>) -> Option<BrandId> {
        Some(self.policy().brand_of(self.waba_of(number?)?))
    }

    /// Returns the brand whose credentials and limits apply to a number. An unknown number is the first brand's.
    pub fn sending_brand(&self, number: Option<NumberId>) -> BrandId {
        self.brand_of(number).unwrap_or_else(|| BrandId::of(FIRST_BRAND))
    }

    /// Returns the numbers that are known to be a brand's.
    pub fn numbers_of(&self, brand: BrandId) -> Vec<NumberId> {
        let policy = self.policy();
        let is_its =
            |number: &SendingNumber| number.waba().is_some_and(|waba| policy.brand_of(waba) == brand);
        self.all::<Numbers>(&()).into_iter().filter(|(_, number)| is_its(number)).map(|(id, _)| id).collect()
    }

    /// Returns the brand that sent a message, where that is known.
    pub fn brand_behind(&self, message: &Message) -> Option<BrandId> {
        self.brand_of(message.number).or(message.brand)
    }

    /// Returns whom a person addresses when they write to this number.
    pub fn addressee(&self, number: Option<NumberId>) -> Addressee {
        number.and_then(|number| self.waba_of(number)).map_or(Addressee::Unknown, Addressee::Waba)
    }

    /// Returns who sent a message, as nearly as is known.
    pub fn sender_of(&self, message: &Message) -> Addressee {
        match (self.addressee(message.number), message.brand) {
            (Addressee::Unknown, Some(brand)) => Addressee::Brand(brand),
            (known, _) => known,
        }
    }

    /// Returns the account of each number whose account is known.
    pub fn wabas_with_numbers(&self) -> impl Iterator<Item = WabaId> {
        self.all::<Numbers>(&()).into_iter().filter_map(|(_, number)| number.waba())
    }

    /// Returns the account that a number belongs to. While that is unknown, it returns every account, to be safe.
    pub fn accounts_behind(&self, number: Option<NumberId>) -> Vec<(WabaId, Account)> {
        match number.and_then(|number| self.waba_of(number)) {
            Some(waba) => vec![(waba, self.get::<Accounts>(&waba).unwrap_or_default())],
            None => self.all::<Accounts>(&()),
        }
    }

    /// Returns the template as this number's account has it. While the account is unknown, any account will do.
    pub fn catalogue_entry(&self, template: TemplateRef, number: Option<NumberId>) -> Option<CatalogueEntry> {
        match number.and_then(|number| self.waba_of(number)) {
            Some(waba) => self.get::<Templates>(&(template, waba)),
            None => self.all::<Templates>(&template).pop().map(|(_, entry)| entry),
        }
    }

    /// Returns what to believe of a template now.
    pub fn template(&self, template: TemplateRef, number: Option<NumberId>) -> Option<Template> {
        let entry = self.catalogue_entry(template, number)?;
        Some(entry.current(&self.text(template.name), &self.text(template.language)))
    }

    /// Returns the template that a provider knows by this id.
    pub fn template_with_id(&self, id: &str) -> Option<Template> {
        let mut entries = self.all::<Templates>(&()).into_iter();
        let ((template, _), entry) =
            entries.find(|(_, entry)| entry.as_listed().is_some_and(|it| it.id == id))?;
        Some(entry.current(&self.text(template.name), &self.text(template.language)))
    }

    /// Returns a template's category today, where the catalogue has it.
    pub fn template_category(
        &self,
        template: Option<TemplateRef>,
        number: Option<NumberId>,
    ) -> Option<Category> {
        let template = template?;
        let category_of = |template| Some(self.catalogue_entry(template, number)?.current("", "").category);
        let category = if template.language == LanguageId::of("") {
            // A provider's report gives no language, so the strictest of the template's languages counts.
            let languages = self.all::<Templates>(&template.name).into_iter();
            let categories = languages.filter_map(|((template, _), _)| category_of(template));
            categories.max_by_key(|category| matches!(category, Category::Utility | Category::Authentication))
        } else {
            category_of(template)
        };
        category.filter(|category| *category != Category::Other)
    }

    pub fn template_revision(&self, template: TemplateRef, number: Option<NumberId>) -> u32 {
        self.catalogue_entry(template, number).map_or(0, |entry| entry.revision)
    }

    /// Returns every campaign that a batch has a hold of.
    pub fn campaigns_of(&self, id: BatchId, batch: &Batch) -> Vec<CampaignId> {
        [batch.campaigns.clone(), self.get::<MoreCampaigns>(&id).unwrap_or_default()].concat()
    }

    /// Returns how many of all the retries that have an outcome were delivered.
    pub fn all_retries(&self) -> Rate {
        let successes = self.count(Counter::AllRetries(true));
        Rate { successes, tries: successes + self.count(Counter::AllRetries(false)) }
    }

    pub fn batch_progress(&self, batch: BatchId) -> BatchProgress {
        let at_stage = |stage| self.count(Counter::Batch(batch, stage));
        BatchProgress {
            waiting: at_stage(BatchStage::Waiting),
            in_flight: at_stage(BatchStage::InFlight),
            delivered: at_stage(BatchStage::Delivered),
            capped: at_stage(BatchStage::Capped),
            failed: at_stage(BatchStage::Failed),
        }
    }
}
