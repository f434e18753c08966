//! A project's list of ephemeral environments. It comes from the ledger, and not from reports.

use jiff::Timestamp;
use terragucci_model::schema::store::{Environment, Environments};

use crate::merge::merge_by;
use crate::time;

/// Makes `live` the whole list. Its time moves only if that changes it.
pub fn set_environments(list: &mut Environments, project: &str, live: Vec<Environment>, now: Timestamp) {
    let earlier = list.clone();
    list.environments.retain(|stored| live.iter().any(|it| it.pull_request == stored.pull_request));
    merge_by(&mut list.environments, live, |it| it.pull_request, |_, new| new);
    list.project = project.into();
    if *list != earlier {
        list.updated = time::text(now);
    }
}
