use proptest::{prelude::*, test_runner::RngSeed};
use secrecy::ExposeSecret;

use super::*;

const EXAMPLE: &str = include_str!("../../.config.example.toml");

fn parse(rest: &str) -> Result<Config, ConfigError> {
    Config::parse(&format!("data_dir = \"/var/lib/holdover\"\n{rest}"), Path::new("/base"))
}

/// The example with its optional lines switched on.
fn whole_example() -> String {
    let lines = EXAMPLE.lines().filter(|line| !line.starts_with("# "));
    lines.map(|line| line.trim_start_matches('#')).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_example_shows_the_defaults() {
    let example = Config::parse(EXAMPLE, Path::new("/base")).unwrap();
    assert_eq!(format!("{example:#?}"), format!("{:#?}", parse("").unwrap()));
    assert!(example.webhook.is_none() && example.gateway.is_none());
}

#[test]
fn the_example_has_every_key() {
    fn check(heading: &str, table: &toml::Table) {
        // The refusal of an unknown key lists the known ones.
        let start = if heading.is_empty() { String::new() } else { format!("[{heading}]\n") };
        let refusal = parse(&format!("{start}zzz = 1")).unwrap_err().to_string();
        let known = refusal.split("one of").nth(1).unwrap().split(',');
        for key in known.map(|key| key.trim_matches([' ', ':', '`', '.'])) {
            assert!(table.contains_key(key), "the example lacks {key} in [{heading}]");
        }
        for (name, inner) in table.iter().filter_map(|(name, value)| Some((name, value.as_table()?))) {
            check(format!("{heading}.{name}").trim_start_matches('.'), inner);
        }
    }
    let config = Config::parse(&whole_example(), Path::new("/base")).unwrap();
    assert_eq!(config.pricing.rates_file.unwrap(), Path::new("/base/rates.csv"));
    check("", &whole_example().parse().unwrap());
}

#[test]
fn a_mistake_is_named_with_its_line_and_without_its_secret() {
    for (text, line, wanted) in [
        ("[policy]\nsend_rat = 20", 3, "send_rate"),
        ("[policy]\nsend_rate = 0", 3, "from 1 to 1000"),
        ("[policy]\nsend_rate = -1", 3, "from 1 to 1000"),
        ("[policy]\ntimezone = \"India\"", 3, "Asia/Kolkata"),
        ("[policy]\noffer_hours = 25\nmargin_minutes = 60", 3, "before its retry is due"),
        ("[policy]\naccess_token = \"hunter2\"", 3, "access_token"),
        ("[storage]\nretention_days = 30", 3, "from 31"),
        ("[webhook]\nlisten = \"127.0.0.1:1\"", 2, "HOLDOVER_WEBHOOK_APP_SECRET"),
        ("[webhook]\napp_secret = []", 3, "is missing"),
        ("[webhook]\napp_secret = [\"hunter2\", \" \"]", 3, "filled in"),
        ("[webhook]\napp_secret = hunter2", 3, "key = \"value\""),
        ("[webhook]\napp_secret = \"hunter2", 3, "key = \"value\""),
        ("[webhook]\napp_secert = \"hunter2\"", 3, "`webhook.app_secert`"),
        ("[webhook]\napp_secret_file = \"hunter2\"", 3, "cannot be read"),
        ("[gateway]\ntoken = \"hunter2\"\ntoken_file = \"t\"", 3, "Keep one"),
        ("[gateway]\ntoken = \"t\"\nguard = \"hunter2\"", 4, "true or false"),
        ("webhook = \"hunter2\"", 2, "a section"),
        ("[meta]\nbase_url = \"http://graph.example.com\"", 3, "https://"),
        ("[meta]\nbase_url = \"https://me:hunter2@graph.example.com\"", 3, "no user"),
        ("[meta]\nwaba_ids = [204810000000101]", 3, "in quotes"),
        ("[alerts]\non_call_url = \"hunter2\"", 3, "a URL"),
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.starts_with(&format!("config, line {line}: ")), "{error}");
        assert!(error.contains(wanted) && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn a_variable_outranks_a_file_and_each_may_hold_several_app_secrets() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("apps"), "old\r\nnew\n\n").unwrap();
    let text =
        "data_dir = \"d\"\n[webhook]\napp_secret_file = \"apps\"\n[meta]\naccess_token_file = \"absent\"";
    let env = |name: &str| (name == "HOLDOVER_META_ACCESS_TOKEN").then(|| "from-env".to_owned());
    let config = read::config(&ConfigText::new("c", text, folder.path(), &env)).unwrap();
    assert!(!format!("{config:?}").contains("from-env"));
    assert_eq!(config.meta.access.access_token.unwrap().expose_secret(), "from-env");
    let apps = config.webhook.unwrap().app_secrets;
    assert_eq!(apps.iter().map(ExposeSecret::expose_secret).collect::<Vec<_>>(), ["old", "new"]);
}

#[test]
fn a_provider_needs_no_app_secret() {
    let webhook = parse("[providers]\ngupshup_token = \"t\"").unwrap().webhook.unwrap();
    assert!(webhook.app_secrets.is_empty() && webhook.listen.ip().is_loopback());
}

#[test]
fn the_socket_is_found_without_the_secrets() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("config.toml");
    std::fs::write(&path, "data_dir = \"d\"\nsocket = \"s\"\n[webhook]\napp_secret_file = \"absent\"")
        .unwrap();
    assert_eq!(socket_in(&path), Ok(folder.path().join("s")));
    assert!(Config::load(&path).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_loads_or_is_refused_by_name(at: prop::sample::Index, noise in "\\PC{0,3}") {
        let mut text: Vec<String> = whole_example().chars().map(String::from).collect();
        *at.get_mut(&mut text) = noise;
        if let Err(error) = Config::parse(&text.concat(), Path::new("/base")) {
            prop_assert!(error.to_string().starts_with("config"));
        }
    }
}

#[test]
fn any_single_value_can_come_from_a_variable_which_outranks_the_file() {
    let read = |variables: &[(&str, &str)]| {
        let env = |name: &str| {
            variables.iter().find(|(known, _)| *known == name).map(|(_, value)| (*value).to_owned())
        };
        read::config(&ConfigText::new("config", "[policy]\nsend_rate = 5", Path::new("/base"), &env))
    };
    let config = read(&[
        ("HOLDOVER_DATA_DIR", "/data"),
        ("HOLDOVER_POLICY_SEND_RATE", "7"),
        ("HOLDOVER_POLICY_TIMEZONE", "Asia/Kolkata"),
        ("HOLDOVER_MONITOR_LISTEN", "127.0.0.1:9000"),
        ("HOLDOVER_LOG_JSON", "true"),
        ("HOLDOVER_GATEWAY_TOKEN", "a secret alone switches nothing on"),
    ])
    .unwrap();
    assert_eq!((config.policy.send_rate, config.policy.timezone.to_string()), (7, "Asia/Kolkata".into()));
    assert!(config.log.json && config.monitor.is_some() && config.gateway.is_none());
    let wrong = read(&[("HOLDOVER_DATA_DIR", "/data"), ("HOLDOVER_POLICY_SEND_RATE", "fast")]).unwrap_err();
    assert_eq!(
        wrong.to_string(),
        "the variable HOLDOVER_POLICY_SEND_RATE must be a whole number from 1 to 1000."
    );
}

#[test]
fn the_socket_is_found_in_a_broken_file_unless_it_is_what_is_broken() {
    let socket = |text| read::socket(&ConfigText::new("config", text, Path::new("/base"), &|_| None)).ok();
    assert_eq!(socket("oops =\nsocket = \"a.sock\"\n[policy\n"), Some("/base/a.sock".into()));
    assert_eq!(socket("socket = \"a.sock\n"), None);
}
