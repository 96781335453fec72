//! The service's advice names commands, since scripts and alerts show it too. Here it names keys instead.

/// What does a command's job in the console.
#[derive(Clone, Copy)]
enum Way {
    Key(&'static str),
    Screen(&'static str),
    /// It needs the config or the data folder, which only a shell on the server has.
    Server,
}

use Way::{Key, Screen, Server};

/// The first that a command starts with is its way.
const WAYS: [(&str, Way); 28] = [
    ("resume --batch", Key("z in the batches (b)")),
    ("resume --campaign", Key("z on the campaign")),
    ("resume", Key("U")),
    ("pause", Key("P")),
    ("cancel --batch", Key("c in the batches (b)")),
    ("approve --to-file", Key("F on Home")),
    ("approve", Key("a on Home")),
    ("resend", Key("u on Home")),
    ("campaign set NAME --audience-size", Key("N")),
    ("campaign set", Key("E on the campaign")),
    ("consent stop", Key("p and then C")),
    ("consent", Key("C")),
    ("export", Key("X")),
    ("preflight", Screen("the audience check (A)")),
    ("reload", Key("R on the Account screen (5)")),
    ("status", Screen("the Account screen (5)")),
    ("account", Screen("the Account screen (5)")),
    ("templates", Screen("the Templates screen (4)")),
    ("campaign list", Screen("the Campaigns screen (3)")),
    ("report", Screen("the Campaigns screen (3)")),
    ("held", Screen("the Held screen (2)")),
    ("batches", Screen("the list of batches (b)")),
    ("imports", Screen("the list of imports (i)")),
    ("suppress import", Server),
    ("doctor", Server),
    ("verify", Server),
    ("serve", Server),
    ("demo", Server),
];

const OPENING: &str = "`holdover ";

fn way_of(command: &str) -> Option<Way> {
    WAYS.iter().find(|(start, _)| command.starts_with(start)).map(|(_, way)| *way)
}

/// Rewrites "run `holdover resume`" as "press U", and so on.
pub fn with_keys(advice: &str) -> String {
    let mut said = String::new();
    let mut rest = advice;
    while let Some((before, after)) = rest.split_once(OPENING)
        && let Some((command, after)) = after.split_once('`')
    {
        said += before;
        let the = if said.is_empty() || said.ends_with(". ") { "The" } else { "the" };
        match way_of(command) {
            Some(Key(key)) => {
                let has_verb = replace_verb(&mut said, "press", "Press");
                // A lone letter would not read as a key.
                said += &if has_verb || key.len() > 1 { key.to_owned() } else { format!("{the} {key} key") };
            }
            Some(Screen(screen)) => {
                replace_verb(&mut said, "see", "See");
                said += &screen.replacen("the", the, 1);
            }
            Some(Server) => said += &format!("{OPENING}{command}` (on the server)"),
            None => said += &format!("{OPENING}{command}`"),
        }
        rest = after;
    }
    said + rest
}

/// Replaces a final "run", which is no verb for a key or a screen. Returns whether there was one.
fn replace_verb(said: &mut String, lower: &str, upper: &str) -> bool {
    for (run, verb) in [("run ", lower), ("Run ", upper)] {
        if let Some(start) = said.strip_suffix(run) {
            *said = format!("{start}{verb} ");
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    use super::*;

    #[test]
    fn commands_become_keys_and_screens() {
        for (advice, shown) in [
            ("Fix it, then run `holdover resume`.", "Fix it, then press U."),
            ("Run `holdover templates audit` first.", "See the Templates screen (4) first."),
            ("It stopped. `holdover status` says why.", "It stopped. The Account screen (5) says why."),
            ("Try again with `holdover resume --batch 1f`.", "Try again with z in the batches (b)."),
            ("`holdover resume --pause-only` restarts it.", "The U key restarts it."),
            ("An open `holdover quote", "An open `holdover quote"),
        ] {
            assert_eq!(with_keys(advice), shown);
        }
    }

    fn commands_in(folder: &Path) -> Vec<String> {
        let mut commands = Vec::new();
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                commands.extend(commands_in(&path));
                continue;
            }
            let source = fs::read_to_string(path).unwrap();
            let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
            commands.extend(code.flat_map(|line| line.split(OPENING).skip(1)).map(String::from));
        }
        commands
    }

    #[test]
    fn every_command_that_the_service_advises_has_a_way() {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        for folder in ["wording", "client", "service/views", "service/requests"] {
            for command in commands_in(&source.join(folder)) {
                assert!(way_of(&command).is_some(), "{command}");
            }
        }
    }
}
