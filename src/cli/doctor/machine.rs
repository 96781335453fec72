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

use super::result::{CheckResult, DoctorCheck};
use crate::{
    config::{AccessLists, Config},
    domain::records::Policy,
    protocol::{problem::ProblemSeverity, status::Status},
};

/// This is about what a million messages and their events take.
const ROOMY_BYTES: u64 = 2 << 30;

/// Checks a valid config for settings that are probably mistakes.
pub fn settings(config: &Config, path: &Path, secret_files: &[PathBuf]) -> Vec<CheckResult> {
    let check = DoctorCheck("config");
    let mut results = vec![check.ok(format!("{} is valid.", path.display()))];
    for file in secret_files {
        if fs::metadata(file).is_ok_and(|about| about.permissions().mode() & 0o077 != 0) {
            let file = file.display();
            results.push(check.warning(
                format!("{file} holds secrets, and is open to other users."),
                format!("chmod 600 {file}"),
            ));
        }
    }
    let Policy { timezone, quiet_hours, .. } = &config.policy;
    if timezone.to_string().ends_with("UTC") && !quiet_hours.to_string().is_empty() {
        results.push(check.warning(
            format!("Quiet hours are {quiet_hours} in UTC, which may be daytime for your customers."),
            "Set policy.timezone to theirs, such as Asia/Kolkata.",
        ));
    }
    if config
        .webhook
        .as_ref()
        .is_some_and(|webhook| !webhook.app_secrets.is_empty() && webhook.verify_token.is_none())
    {
        results.push(check.warning(
            "There is no webhook.verify_token, so Meta's handshake is refused.",
            "Set one, unless the webhooks come from a mirror.",
        ));
    }
    for name in &config.unknown_variables {
        results.push(
            check.warning(format!("The variable {name} sets nothing."), "Check its spelling, or unset it."),
        );
    }
    for name in unknown_names(&config.access) {
        results.push(check.warning(
            format!("[access] names {name}, which this machine does not know."),
            "Correct the name, or create the user or group.",
        ));
    }
    results
}

/// Returns the users and groups that this machine does not have.
fn unknown_names(access: &AccessLists) -> impl Iterator<Item = &String> {
    access.operators.iter().chain(&access.viewers).filter(|name| match name.strip_prefix('@') {
        Some(group) => matches!(Group::from_name(group), Ok(None)),
        None => matches!(User::from_name(name), Ok(None)),
    })
}

/// Passes on the running service's own problems.
pub fn service(config: &Config, status: Option<&Status>) -> Vec<CheckResult> {
    let check = DoctorCheck("service");
    let Some(status) = status else {
        return vec![check.skipped(format!("None answers at {}.", config.socket.display()))];
    };
    let problems = status.problems.iter().map(|problem| {
        let steps = problem.cure.split_inclusive(". ").filter(|step| !step.contains("holdover doctor"));
        let cure = steps.collect::<String>().trim_end().to_owned();
        match problem.severity {
            ProblemSeverity::Danger => check.failed(&problem.what, cure),
            ProblemSeverity::Warning | ProblemSeverity::Note => check.warning(&problem.what, cure),
        }
    });
    [check.ok("It is running.")].into_iter().chain(problems).collect()
}

/// Checks the listeners' addresses. `running` is the status of the service, if there is one to hold the ports.
pub fn ports(config: &Config, running: Option<&Status>) -> Vec<CheckResult> {
    let check = DoctorCheck("ports");
    let mut results = Vec::new();
    if let Some(webhook) = &config.webhook {
        results.push(match running {
            Some(status) => port_in_use("webhook", webhook.listen, status.webhook.as_deref()),
            None => port_is_free("webhook", webhook.listen),
        });
    }
    if let Some(gateway) = &config.gateway {
        results.push(match running {
            Some(status) => port_in_use("gateway", gateway.listen, status.gateway.as_deref()),
            None => port_is_free("gateway", gateway.listen),
        });
    }
    if let Some(gateway) = config.gateway.as_ref().filter(|gateway| !gateway.listen.ip().is_loopback()) {
        results.push(check.warning(
            format!(
                "The gateway at {} is open to the network, and carries tokens in plain HTTP.",
                gateway.listen
            ),
            "Keep it on loopback, or let only your sender reach it, over a private link.",
        ));
    }
    if results.is_empty() {
        results.push(check.skipped("No listener is configured, so it works from files alone."));
    }
    results
}

/// Checks that the running service listens at the configured address.
fn port_in_use(name: &str, address: SocketAddr, listens_at: Option<&str>) -> CheckResult {
    let check = DoctorCheck("ports");
    match listens_at {
        Some(at) if address.port() == 0 || at.contains(&address.to_string()) => {
            check.ok(format!("The {name} listens at {at}."))
        }
        _ => check.warning(
            format!("The running service has no {name} at {address}."),
            "Restart it; a reload does not move listeners.",
        ),
    }
}

/// Checks that a service could listen at the configured address.
fn port_is_free(name: &str, address: SocketAddr) -> CheckResult {
    let check = DoctorCheck("ports");
    match TcpListener::bind(address) {
        Ok(_) => check.ok(format!("{address} is free for the {name}.")),
        Err(error) => check.failed(
            format!("The {name} cannot listen at {address}: {error}."),
            format!("Stop what uses it, or change {name}.listen."),
        ),
    }
}

/// Checks that the service's folders can be written to, and have room.
pub fn disk(config: &Config, is_running: bool) -> Vec<CheckResult> {
    let check = DoctorCheck("disk");
    let mut results = Vec::new();
    // A running service has shown that it can write, whoever we are.
    if !is_running {
        for (key, folder) in
            [("data_dir", Some(config.data_dir.as_path())), ("socket", config.socket.parent())]
        {
            let Some(folder) = folder.map(nearest) else { continue };
            if !folder.is_dir() || access(folder, AccessFlags::W_OK | AccessFlags::X_OK).is_err() {
                results.push(check.failed(
                    format!("{key} needs {} to be a folder that this user can write to.", folder.display()),
                    format!("Run this as the service's user, give that user the folder, or change {key}."),
                ));
            }
        }
    }
    let folder = config.data_dir.display();
    results.push(match statvfs(nearest(&config.data_dir)) {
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
    results
}

/// Returns the path, or the folder that it would be made in.
fn nearest(path: &Path) -> &Path {
    path.ancestors().find(|path| path.exists()).unwrap_or(Path::new("."))
}
