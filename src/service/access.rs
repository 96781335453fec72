//! Who is at the other end of the socket, and what they may do.

use std::ffi::CString;

use nix::unistd::{Gid, Group, Uid, User};

use crate::{config::AccessLists, protocol::Role};

/// A client's Unix user and groups, as the kernel reported them.
pub struct Peer {
    uid: Uid,
    pub user: String,
    groups: Vec<String>,
}

impl Peer {
    pub fn look_up(uid: u32, gid: u32) -> Self {
        let uid = Uid::from_raw(uid);
        let gid = Gid::from_raw(gid);
        let user = User::from_uid(uid).ok().flatten().map_or_else(|| uid.to_string(), |user| user.name);
        let groups = groups_of(&user, gid).into_iter().filter_map(|gid| Group::from_gid(gid).ok().flatten());
        Self { uid, groups: groups.map(|group| group.name).collect(), user }
    }

    /// Returns `None` for someone who may not even look.
    pub fn role(&self, access: &AccessLists) -> Option<Role> {
        let named_in = |list: &[String]| {
            list.iter().any(|entry| match entry.strip_prefix('@') {
                Some(group) => self.groups.iter().any(|own| own == group),
                None => *entry == self.user,
            })
        };
        // These two can read and write the data folder anyway.
        let owns_the_data = self.uid.is_root() || self.uid == Uid::effective();
        if named_in(&access.operators) {
            Some(Role::Operator)
        } else if named_in(&access.viewers) {
            Some(Role::Viewer)
        } else if owns_the_data || is_open(access) {
            Some(Role::Operator)
        } else {
            None
        }
    }
}

/// Returns whether no roles are set, in which case the socket's own permissions decide.
pub fn is_open(access: &AccessLists) -> bool {
    access.operators.is_empty() && access.viewers.is_empty()
}

#[cfg(not(target_vendor = "apple"))]
fn groups_of(user: &str, primary: Gid) -> Vec<Gid> {
    CString::new(user)
        .ok()
        .and_then(|user| nix::unistd::getgrouplist(&user, primary).ok())
        .unwrap_or_else(|| vec![primary])
}

#[cfg(target_vendor = "apple")]
fn groups_of(_user: &str, primary: Gid) -> Vec<Gid> {
    vec![primary]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roles_go_by_user_or_group_and_strangers_get_none() {
        let peer = |user: &str, group: &str| Peer {
            uid: Uid::from_raw(4_000_000),
            user: user.into(),
            groups: vec![group.into()],
        };
        let access = AccessLists { operators: vec!["oncall".into()], viewers: vec!["@marketing".into()] };
        assert_eq!(peer("oncall", "marketing").role(&access), Some(Role::Operator));
        assert_eq!(peer("manager", "marketing").role(&access), Some(Role::Viewer));
        assert_eq!(peer("marketing", "oncall").role(&access), None);
        assert_eq!(peer("anyone", "staff").role(&AccessLists::default()), Some(Role::Operator));
    }
}
