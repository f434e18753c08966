//! Which of a job's variables can change a plan.
//!
//! Any provider may read any variable, so each one counts unless it is known to be of the job itself.

const ALWAYS: [&str; 6] =
    ["TF_VAR_", "TF_CLI_ARGS", "GITHUB_OWNER", "GITHUB_ORG", "GITHUB_BASE_URL", "GITLAB_BASE_URL"];

/// How the names start that CI systems, shells and terragucci's own steps set.
#[rustfmt::skip]
const OF_THE_JOB: [&str; 31] = [
    "ACT", "BASH", "BUILD", "CI_", "CIRCLE", "FF_", "FORGEJO_", "GIT", "HOSTNAME", "Image", "INPUT_", "INVOCATION_ID",
    "JOB_", "JOURNAL_", "OTEL_", "RUNNER_", "SHLVL", "SSH_", "SYSTEM_", "SYSTEMD_", "TERM", "TERRAGUCCI_", "TF_LOG",
    "TG_BASE", "TG_BRANCH", "TG_PR", "TG_SHA", "TMUX", "TRACE", "XDG_", "GCL_",
];

/// The words in the names of credentials, which each job gets anew.
const OF_A_SESSION: [&str; 12] = [
    "TOKEN",
    "SECRET",
    "KEY",
    "PASSWORD",
    "CREDENTIALS",
    "CREDENTIAL",
    "CREDS",
    "SESSION",
    "EXPIRATION",
    "JWT",
    "OIDC",
    "AGENT",
];

/// What of a variable counts among a plan's inputs. `read` gives the contents of a file, if a value names one.
pub fn variable_input(name: &str, value: &str, read: impl Fn(&str) -> Option<Vec<u8>>) -> Option<Vec<u8>> {
    let is_given = ALWAYS.iter().any(|start| name.starts_with(start));
    let is_of_job = name == "_" || OF_THE_JOB.iter().any(|start| name.starts_with(start));
    if !is_given && (is_of_job || name.split('_').any(|word| OF_A_SESSION.contains(&word))) {
        return None;
    }
    // A path leads into the job's own machine, so only what a file there holds counts, as with KUBECONFIG.
    let text = (is_given || !value.starts_with('/')).then(|| value.as_bytes().to_vec());
    text.into_iter().chain(value.split(':').filter_map(read)).reduce(|all, more| [all, more].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shapes_plans(name: &str, value: &str) -> bool {
        variable_input(name, value, |_| None).is_some()
    }

    #[test]
    fn a_file_counts_by_what_it_holds() {
        let read = |path: &str| path.ends_with("config").then(|| b"cluster: prod".to_vec());
        assert_eq!(variable_input("KUBECONFIG", "/tmp/1/config:/none", read).unwrap(), b"cluster: prod");
    }

    #[test]
    fn a_providers_settings_count_and_a_jobs_own_do_not() {
        for name in ["TF_VAR_api_token", "TF_WORKSPACE", "AWS_REGION", "DD_SITE", "PGHOST", "GITHUB_OWNER"] {
            assert!(shapes_plans(name, "x"), "{name}");
        }
        for name in ["GITHUB_RUN_ID", "CI_JOB_ID", "AWS_SESSION_TOKEN", "AWS_ACCESS_KEY_ID", "ARM_OIDC_REQUEST_URL"] {
            assert!(!shapes_plans(name, "x"), "{name}");
        }
        assert!(shapes_plans("TF_VAR_file", "/etc/a") && !shapes_plans("TOFU_CLI_PATH", "/tmp/1"));
    }
}
