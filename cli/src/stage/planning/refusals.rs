//! Roots whose plan could not work or would be wrong, which fail before anything runs.

use std::time::Duration;

use serde_json::Value;
use terragucci_model::Error;
use terragucci_model::store_keys::encoded;
use terragucci_pipeline::Repository;
use terragucci_pipeline::code::configured_token;
use terragucci_pipeline::layout::PlainRoot;
use terragucci_pipeline::paths::{is_within, resolved};

use crate::environment::variable;
use crate::{Result, child, http};

pub(super) fn check(repository: &Repository, name: &str) -> Result<()> {
    if let Some(refusal) = repository.graph.roots.get(name).and_then(|node| node.refusal.clone()) {
        return Err(refusal);
    }
    let Some(root) = repository.plain.get(name) else { return Ok(()) };
    check_state_lasts(repository, root)?;
    check_provider_tokens(repository, root)?;
    check_hosted_workspace(root)
}

/// The next job would find no state, and create everything again. A step may keep the file somewhere.
fn check_state_lasts(repository: &Repository, root: &PlainRoot) -> Result<()> {
    let is_job = variable("CI").is_some_and(|value| !["false", "0"].contains(&value.as_str()));
    let in_checkout = |path: &&str| is_within(&resolved(&repository.prefix, path), ".");
    match root.local_state().filter(in_checkout) {
        Some(path) if is_job && repository.mode.applies() && !repository.settings.prepares(&root.name) => {
            Err(Error::refused(format!("its state would be the file {path}, which is lost with this job's checkout"))
                .with_hint("give it a backend that lasts; if it is no root, leave it out with `!` under `roots`"))
        }
        _ => Ok(()),
    }
}

/// Without its token such a provider sees no private repository, and plans to create each again.
fn check_provider_tokens(repository: &Repository, root: &PlainRoot) -> Result<()> {
    for (provider, token) in child::PROVIDER_TOKENS {
        let is_withheld = variable(token).is_some() && child::provider_tokens().all(|(name, _)| name != token);
        let has_other = root.setup.env.iter().any(|(name, _)| name == token)
            || variable(&format!("{}_APP_ID", provider.to_uppercase())).is_some();
        if is_withheld && !has_other && repository.uses_provider_anonymously(&root.name, provider) {
            let cause = format!("its {provider} provider would not get {token}, which is terragucci's own token here");
            return Err(Error::usage(cause)
                .with_hint(format!("give terragucci a token in TG_TOKEN, and the provider another in {token}")));
        }
    }
    Ok(())
}

/// A workspace that runs its plans itself either saves none here, or keeps each as a run that anyone there could apply.
/// If the host does not answer, the binary is left to say so.
fn check_hosted_workspace(root: &PlainRoot) -> Result<()> {
    let Some([host, organization, name]) = root.hosted_workspace(&variable) else { return Ok(()) };
    let mode = || {
        let [organization, name] = [&organization, &name].map(|text| encoded(text));
        let url = format!("https://{host}/api/v2/organizations/{organization}/workspaces/{name}");
        let request = http::api_client(&url, Duration::from_secs(20)).get(&url);
        let answer = request.header("authorization", format!("Bearer {}", token_for(&host)?)).call().ok()?;
        let workspace: Value = serde_json::from_slice(&answer.into_body().read_to_vec().ok()?).ok()?;
        workspace["data"]["attributes"]["execution-mode"].as_str().map(String::from)
    };
    match mode() {
        Some(mode) if mode != "local" => Err(Error::refused(format!(
            "the workspace {organization}/{name} on {host} runs its plans itself, so none can be saved, reviewed and gated here"
        ))
        .with_hint("set its execution mode to Local, or leave it out with `roots` and give its plan's JSON to `terragucci report`")),
        _ => Ok(()),
    }
}

/// The token that the binary itself would send to a host.
fn token_for(host: &str) -> Option<String> {
    let of_variable = variable(&format!("TF_TOKEN_{}", host.replace('-', "__").replace('.', "_")));
    let at_home = |name| Some(format!("{}/{name}", variable("HOME")?));
    let files = [".tofurc", ".terraformrc", ".terraform.d/credentials.tfrc.json"].map(at_home);
    let mut files = variable("TF_CLI_CONFIG_FILE").into_iter().chain(files.into_iter().flatten());
    of_variable.or_else(|| files.find_map(|file| configured_token(&file, std::fs::read(&file).ok()?, host)))
}
