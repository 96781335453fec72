//! Checks of the config and of this machine. They change nothing.

use std::{
    fs,
    net::{SocketAddr, TcpListener},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use nix::{
    sys::statvfs::statvfs,
    unistd::{AccessFlags, Group, User, access},
};

use super::finding::{Check, Finding};
use crate::{
    config::{AccessLists, Config},
    domain::policy::Policy,
    protocol::status::{Severity, Status},
};

/// About what a million messages and their events take.
const ROOMY_BYTES: u64 = 2 << 30;

pub fn settings(config: &Config, path: &Path, secret_files: &[PathBuf]) -> Vec<Finding> {
    let check = Check("config");
    let mut findings = vec![check.ok(format!("{} is valid.", path.display()))];
    for file in secret_files {
        if fs::metadata(file).is_ok_and(|about| about.permissions().mode() & 0o077 != 0) {
            let file = file.display();
            findings.push(check.warning(
                format!("{file} holds secrets, and is open to other users."),
                format!("chmod 600 {file}"),
            ));
        }
    }
    let Policy { timezone, quiet_hours, .. } = &config.policy;
    if timezone.to_string().ends_with("UTC") && !quiet_hours.to_string().is_empty() {
        findings.push(check.warning(
            format!("Quiet hours are {quiet_hours} in UTC, which may be daytime for your customers."),
            "Set policy.timezone to theirs, such as Asia/Kolkata.",
        ));
    }
    if config
        .webhook
        .as_ref()
        .is_some_and(|webhook| !webhook.app_secrets.is_empty() && webhook.verify_token.is_none())
    {
        findings.push(check.warning(
            "There is no webhook.verify_token, so Meta's handshake is refused.",
            "Set one, unless the webhooks come from a mirror.",
        ));
    }
    findings.extend(strangers(&config.access).map(|name| {
        check.warning(
            format!("[access] names {name}, which this machine does not know."),
            "Correct the name, or create the user or group.",
        )
    }));
    findings
}

fn strangers(access: &AccessLists) -> impl Iterator<Item = &String> {
    access.operators.iter().chain(&access.viewers).filter(|name| match name.strip_prefix('@') {
        Some(group) => matches!(Group::from_name(group), Ok(None)),
        None => matches!(User::from_name(name), Ok(None)),
    })
}

pub fn service(config: &Config, status: Option<&Status>) -> Vec<Finding> {
    let check = Check("service");
    let Some(status) = status else {
        return vec![check.skipped(format!("None answers at {}.", config.socket.display()))];
    };
    let problems = status.problems.iter().map(|problem| match problem.severity {
        Severity::Danger => check.failed(&problem.what, &problem.cure),
        Severity::Warning | Severity::Note => check.warning(&problem.what, &problem.cure),
    });
    [check.ok("It is running.")].into_iter().chain(problems).collect()
}

/// `running` is the status of the service, if there is one to hold the ports.
pub fn ports(config: &Config, running: Option<&Status>) -> Vec<Finding> {
    let check = Check("ports");
    let webhook = config
        .webhook
        .as_ref()
        .map(|webhook| ("webhook", webhook.listen, running.map(|status| &status.webhook)));
    let gateway = config
        .gateway
        .as_ref()
        .map(|gateway| ("gateway", gateway.listen, running.map(|status| &status.gateway)));
    let mut findings: Vec<_> = [webhook, gateway]
        .into_iter()
        .flatten()
        .map(|(name, address, held)| port(name, address, held))
        .collect();
    if let Some(gateway) = config.gateway.as_ref().filter(|gateway| !gateway.listen.ip().is_loopback()) {
        findings.push(check.warning(
            format!(
                "The gateway at {} is open to the network, and carries tokens in plain HTTP.",
                gateway.listen
            ),
            "Keep it on loopback, or let only your sender reach it, over a private link.",
        ));
    }
    if findings.is_empty() {
        findings.push(check.skipped("No listener is configured, so it works from files alone."));
    }
    findings
}

fn port(name: &str, address: SocketAddr, held: Option<&Option<String>>) -> Finding {
    let check = Check("ports");
    match held {
        Some(Some(at)) if address.port() == 0 || at.contains(&address.to_string()) => {
            check.ok(format!("The {name} listens at {at}."))
        }
        Some(_) => check.warning(
            format!("The running service has no {name} at {address}."),
            "Restart it; a reload does not move listeners.",
        ),
        None => match TcpListener::bind(address) {
            Ok(_) => check.ok(format!("{address} is free for the {name}.")),
            Err(error) => check.failed(
                format!("The {name} cannot listen at {address}: {error}."),
                format!("Stop what uses it, or change {name}.listen."),
            ),
        },
    }
}

pub fn disk(config: &Config, is_running: bool) -> Vec<Finding> {
    let check = Check("disk");
    let mut findings = Vec::new();
    // A running service has shown that it can write, whoever we are.
    let folders = [("data_dir", Some(config.data_dir.as_path())), ("socket", config.socket.parent())];
    for (key, folder) in
        folders.into_iter().filter_map(|(key, folder)| Some((key, nearest(folder?)))).filter(|_| !is_running)
    {
        if !folder.is_dir() || access(folder, AccessFlags::W_OK | AccessFlags::X_OK).is_err() {
            findings.push(check.failed(
                format!("{key} needs {} to be a folder that this user can write to.", folder.display()),
                format!("Run this as the service's user, give that user the folder, or change {key}."),
            ));
        }
    }
    let folder = config.data_dir.display();
    findings.push(match statvfs(nearest(&config.data_dir)) {
        Err(error) => {
            check.failed(format!("Cannot measure the space at {folder}: {error}."), "Check data_dir.")
        }
        Ok(space) => {
            let free = u128::from(space.blocks_available()) * u128::from(space.fragment_size());
            let what = format!("{:.1} GB free at {folder}.", free as f64 / 1e9);
            if free >= ROOMY_BYTES.into() {
                check.ok(what)
            } else {
                check.warning(what, "Free some space, or move data_dir: a full disk stops webhooks.")
            }
        }
    });
    findings
}

/// The path, or the folder that it would be made in.
fn nearest(path: &Path) -> &Path {
    path.ancestors().find(|path| path.exists()).unwrap_or(Path::new("."))
}
