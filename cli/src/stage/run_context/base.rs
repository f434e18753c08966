//! Finding the commit that a run is measured against, and judged by.

use terragucci_model::Error;

use crate::Result;
use crate::forge::CiEnvironment;
use crate::judging::{given_base, target_of_pull_request};
use crate::stage::Checkout;
use crate::stage::git::Base;
use crate::stage::recorder::Recorder;

/// Without its base a run would miss the rules and the roots that the change deletes, so it stops.
pub fn fetched(base: Base) -> Result<Base> {
    match base.commit() {
        Ok(_) => Ok(base),
        Err(cause) => Err(Error::refused(format!("the base, {}, cannot be had: {}", base.name, cause.message()))
            .with_hint("fetch it, or name another commit in --base")),
    }
}

/// The base of an apply, and whether the ledger has yet to record one.
pub fn of_apply(flag: Option<String>, checkout: &Checkout, recorder: &mut Recorder) -> Result<(Base, bool)> {
    let top = &checkout.top;
    // A job on a closed pull request names the target too, but that branch has the change by then.
    let target = target_of_pull_request().map(|name| fetched(Base::fetched(name, top)));
    let given = given_base(flag);
    let open_target = if given.is_some() { target.and_then(Result::ok) } else { target.transpose()? };
    let open_target = open_target.filter(|target| !target.has_head());
    recorder.is_merged = open_target.is_none();
    let recorded = recorder.read()?.base;
    if let Some(base) = given.map(|name| Base::fetched(name, top)).or(open_target) {
        return Ok((fetched(base)?, false));
    }
    match recorded {
        Some(commit) => Ok((fetched(Base::fetched(commit, top))?, false)),
        // After a rebase, HEAD's parent is one of the change's own commits, and only the push knows what was there
        // before.
        None => Ok((fetched(Base::before_head(CiEnvironment::get().commit_before_push(), top)?)?, true)),
    }
}
