//! `holdover templates`

use std::path::PathBuf;

use super::{
    Context, Error, Result,
    format::{self, LocalClock, PagedTable},
    output, parse,
};
use crate::{
    client::draft_parts,
    domain::{
        records::{Draft, TemplateStatus},
        types::Category,
    },
    protocol::templates::{ListTemplates, SubmitTemplate, TemplateRow},
    text::{count, counted},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<TemplatesCommand>,
    /// Ask Meta first, in place of the stored catalogue
    #[arg(long)]
    refresh: bool,
}

#[derive(Debug, clap::Subcommand)]
enum TemplatesCommand {
    /// List the utility templates at risk, worst first
    ///
    /// Asks Meta first. Exits 1 when any is at risk, or when Meta could not be asked.
    Audit,
    /// Submit a template for Meta's review
    ///
    /// Exits 1 when Meta rejects it, or gives it another category.
    Submit(Box<SubmitArgs>),
}

#[derive(Debug, clap::Args)]
struct SubmitArgs {
    /// Its name: lower-case letters, digits and _
    template: String,
    /// Its language, such as en or pt_BR
    #[arg(long, value_name = "CODE")]
    language: String,
    /// Its text, with variables written {{1}} or {{order_id}}
    #[arg(long, value_name = "TEXT")]
    body: String,
    /// A line above the body
    #[arg(long, value_name = "TEXT")]
    header: Option<String>,
    /// Make the header a picture, a video or a document, with this file as Meta's sample: .jpg, .png, .mp4 or .pdf
    #[arg(long, value_name = "FILE", conflicts_with = "header")]
    header_sample: Option<PathBuf>,
    /// A button: "Track | https://example.com/{{1}}", "Call us | +919000000101", or a quick reply's label
    #[arg(long = "button", value_name = "BUTTON")]
    buttons: Vec<String>,
    /// A line below the body
    #[arg(long, value_name = "TEXT")]
    footer: Option<String>,
    /// A sample value for a variable. Meta wants one for each
    #[arg(long = "example", value_name = "KEY=VALUE", value_parser = parse::key_value)]
    examples: Vec<(String, String)>,
    /// The category to ask for
    #[arg(long, default_value = "utility", value_parser = ["utility", "marketing"], ignore_case = true)]
    category: String,
    /// The account, when there are several
    #[arg(long, value_name = "ID")]
    waba: Option<String>,
    /// Submit it as utility although the check finds it unclear. The reason is audited
    #[arg(long, value_name = "REASON", value_parser = parse::not_blank)]
    accept_unclear: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result {
    match args.command {
        None => list(args.refresh, context),
        Some(TemplatesCommand::Audit) => audit(context),
        Some(TemplatesCommand::Submit(args)) => submit(*args, context),
    }
}

fn list(refresh: bool, context: &Context) -> Result {
    let mut client = context.connect()?;
    let list = client.call(ListTemplates { refresh })?;
    if context.json {
        output::json_lines(&list.templates)?;
    } else if list.templates.is_empty() {
        output::remark("No templates are known. They come from the accounts in meta.waba_ids.");
    } else {
        let mut table =
            PagedTable::new(["NAME", "LANGUAGE", "STATUS", "CATEGORY", "QUALITY", "READS AS", "ACCOUNT"]);
        output::lines(table.page(list.templates.iter().map(cells)))?;
        if list.templates.iter().any(|row| row.risk.is_some()) {
            output::remark("Some are at risk: `holdover templates audit` says why.");
        }
    }
    let Some(why) = list.could_not_check else { return Ok(()) };
    let age = list
        .listed_at
        .map(|at| format!(" The list is from {}.", LocalClock::of(&client).time_and_distance(at)));
    output::remark(format_args!(
        "Could not check with Meta: {}.{}",
        why.trim_end_matches('.'),
        age.unwrap_or_default()
    ));
    if refresh { Err(Error::Reported) } else { Ok(()) }
}

fn cells(row: &TemplateRow) -> [String; 7] {
    let template = &row.template;
    let pending = template.pending_category.map(|next| format!(" -> {next}")).unwrap_or_default();
    [
        template.name.clone(),
        template.language.clone(),
        template.status.to_string(),
        format!("{}{pending}", template.category),
        format::or_dash(template.quality.as_ref()),
        row.check.verdict.name().to_owned(),
        row.waba_id.clone(),
    ]
}

fn audit(context: &Context) -> Result {
    let list = context.connect()?.call(ListTemplates { refresh: true })?;
    let at_risk: Vec<_> = list.templates.iter().filter_map(|row| Some((row, row.risk.as_ref()?))).collect();
    let lines = at_risk.iter().flat_map(|(row, risk)| {
        let title = format!("{} ({}) in account {}", row.template.name, row.template.language, row.waba_id);
        [title, format!("  Why     {}", risk.why), format!("  Remedy  {}", risk.remedy)]
    });
    output::even_if_unread(if context.json {
        output::json_lines(at_risk.iter().map(|(row, _)| row))
    } else {
        output::lines(lines)
    })?;
    if let Some(why) = list.could_not_check {
        return Err(Error::failed(format!("could not check the templates with Meta: {why}")));
    }
    let checked =
        list.templates.iter().filter(|row| row.template.category == Category::Utility || row.risk.is_some());
    let checked = counted(checked.count() as u64, "template", "templates");
    output::remark(format_args!("{checked} checked, {} at risk.", count(at_risk.len() as u64)));
    if at_risk.is_empty() { Ok(()) } else { Err(Error::Reported) }
}

fn submit(args: SubmitArgs, context: &Context) -> Result {
    let category = Category::parse(&args.category);
    let sample =
        args.header_sample.as_deref().map(draft_parts::read_sample).transpose().map_err(Error::usage)?;
    let draft = Draft {
        media: sample.as_ref().map(|sample| sample.kind.clone()),
        buttons: args.buttons.iter().map(|text| draft_parts::read_button(text)).collect(),
        name: args.template,
        language: args.language,
        header: args.header.unwrap_or_default(),
        body: args.body,
        footer: args.footer.unwrap_or_default(),
        vars: Vec::new(),
    };
    let row = context.connect()?.call(SubmitTemplate {
        waba_id: args.waba,
        draft,
        category,
        examples: args.examples.into_iter().collect(),
        accept_unclear: args.accept_unclear,
        sample,
    })?;
    let given = &row.template;
    output::even_if_unread(if context.json {
        output::json(&row)
    } else {
        output::line(format_args!(
            "Submitted {} ({}). Meta has it as {}, {}. `holdover templates` follows its review.",
            given.name, given.language, given.status, given.category
        ))
    })?;
    if given.status == TemplateStatus::Rejected {
        let why = given.rejected_reason.as_deref().unwrap_or("it gave no reason");
        Err(Error::failed(format!("Meta rejected it: {why}. Reword it and submit it under a new name.")))
    } else if given.category != category {
        Err(Error::failed(format!(
            "Meta made it {}, not {category}. Reword it under a new name, or ask Meta for a review.",
            given.category
        )))
    } else {
        Ok(())
    }
}
