//! What `init` writes. The pipeline has its own copy of the action or the component, so it depends on no other repository.

use terragucci_core::ForgeKind;
use terragucci_model::json::quoted;
use terragucci_pipeline::paths::resolved;

const ACTION: &str = include_str!("../../../../action.yml");
const COMPONENT: &str = include_str!("../../../../templates/terragucci.yml");

pub(super) struct Facts {
    pub forge: ForgeKind,
    pub is_gitea: bool,
    /// The folder from which the forge reads workflows. GitLab has none.
    pub forge_folder: &'static str,
    /// The stage of a GitLab pipeline that the jobs join.
    pub stage: String,
    pub branch: String,
    /// The config's folder, from the top of the git repository.
    pub top: String,
    pub releases: Option<String>,
    /// Without releases, the repository and the commit that the jobs build.
    pub source: Option<(String, String)>,
    pub binary: String,
    /// The releases that are installed here, for the jobs to run too.
    pub version: Option<String>,
    pub terragrunt: Option<String>,
}

/// A path from the top of the git repository, and its text.
type NewFile = (String, String);

impl Facts {
    pub fn config(&self) -> NewFile {
        let mut text = format!("# `terragucci config check` checks this file.\nbinary: {}\n", self.binary);
        text.extend(self.version.iter().map(|version| format!("version: {version}\n")));
        text.extend(self.terragrunt.iter().map(|version| format!("terragrunt: {{version: {version}}}\n")));
        text += "gate: on-risk  # a root with a destroy or a high finding waits for an approval\n";
        text += "approval: pr-review  # which is a review, or a comment, by someone other than the author\n";
        text += "# approval_rules: [{not_author: false}]  # if you work alone\n";
        text += "# waves: {canary: [\"envs/dev/**\"]}  # the other roots apply only after these\n";
        (resolved(&self.top, "terragucci.yml"), text)
    }

    pub fn forge_name(&self) -> &'static str {
        match self.forge {
            ForgeKind::GitHub => "GitHub",
            ForgeKind::GitLab => "GitLab",
            ForgeKind::Forgejo if self.is_gitea => "Gitea",
            ForgeKind::Forgejo => "Forgejo",
        }
    }

    /// The inputs that say where the jobs get terragucci. `variable` is how the CI names one of its own.
    fn install_inputs(&self, variable: &str) -> Vec<String> {
        match (&self.releases, &self.source) {
            (None, Some((url, commit))) => {
                vec![format!("source: {}", quoted(url)), format!("revision: {}", quoted(commit))]
            }
            (releases, _) => vec![format!("releases: {}", quoted(releases.as_deref().unwrap_or(variable)))],
        }
    }

    /// The label that the forge's own guide gives a runner.
    fn runner(&self) -> &str {
        if self.forge == ForgeKind::Forgejo && !self.is_gitea { "docker" } else { "ubuntu-latest" }
    }

    pub fn pipeline(&self) -> [NewFile; 2] {
        let fill = |template: &str| {
            let values = [("@BRANCH@", self.branch.as_str()), ("@TOP@", &self.top), ("@STAGE@", &self.stage)];
            values.iter().fold(template.to_owned(), |text, (place, value)| text.replace(place, &quoted(value)))
        };
        if self.forge == ForgeKind::GitLab {
            let mut inputs = self.install_inputs("$TERRAGUCCI_RELEASES");
            inputs.extend((self.releases.is_none() && self.source.is_some()).then(|| r#"image: "rust:1""#.into()));
            let jobs = fill(include_str!("gitlab-ci.yml")).replace("@INSTALL@", &inputs.join(", "));
            return [(".gitlab/terragucci.yml".into(), COMPONENT.into()), (".gitlab-ci.yml".into(), jobs)];
        }
        let (folder, is_github) = (self.forge_folder, self.forge == ForgeKind::GitHub);
        // A line that ends in the names of forges is only for those.
        let own = if is_github {
            "@GITHUB@"
        } else if self.is_gitea {
            "@GITEA@"
        } else {
            "@FORGEJO@"
        };
        let for_forge = |line: &'static str| match line.split_once("  # @") {
            Some((text, _)) => line.contains(own).then_some([text, "\n"]),
            None => Some([line, "\n"]),
        };
        let jobs = String::from_iter(include_str!("workflow.yml").lines().filter_map(for_forge).flatten());
        // The other forges cannot make a matrix from a job's output.
        let workflow = fill(&(jobs + if is_github { include_str!("shares.yml") } else { "" }))
            .replace("@FORGE_FOLDER@", folder)
            .replace("@RUNNER@", self.runner())
            .replace("@INSTALL@", &self.install_inputs("${{ vars.TERRAGUCCI_RELEASES }}").join("\n          "));
        // Later releases need GitHub's own server, or a Node.js that not every runner has.
        let older = [
            ("checkout@v5", "checkout@v4"),
            ("restore@v5", "restore@v4"),
            ("save@v5", "save@v4"),
            ("upload-artifact@v6", "upload-artifact@v3"),
            ("download-artifact@v6", "download-artifact@v3"),
        ];
        let fit =
            |text: String| older.iter().filter(|_| !is_github).fold(text, |text, (new, old)| text.replace(new, old));
        [
            (format!("{folder}/actions/terragucci/action.yml"), fit(ACTION.into())),
            (format!("{folder}/workflows/terragucci.yml"), fit(workflow)),
        ]
    }

    pub fn left_on_forge(&self) -> Vec<String> {
        let is_gitlab = self.forge == ForgeKind::GitLab;
        let runner = format!(
            "Check that a runner has the label `{}`, and git, curl and Node.js, or change `runs-on`.",
            self.runner()
        );
        let tasks = [
            (
                self.releases.is_none() && self.source.is_none(),
                "Say where the jobs get terragucci: delete the pipeline and run this again with --source URL#COMMIT or --releases URL, or put it on the runner's PATH.",
            ),
            (self.forge == ForgeKind::Forgejo, &runner),
            (
                is_gitlab,
                "Set the variable TG_TOKEN, masked and NOT protected, to a token with the role Developer and the scopes api and write_repository: a project's, or that of an account which is only used for this.",
            ),
            (
                is_gitlab,
                "Add two pipeline schedules: a daily one, which checks for drift, and one every few minutes with the variable TERRAGUCCI_ANSWER=true, which answers comments.",
            ),
            (
                self.forge == ForgeKind::Forgejo,
                "Set the secret TERRAGUCCI_PLAN_KEY to the output of `openssl rand -hex 32`, so that a push plans only what it changed.",
            ),
            (
                self.forge != ForgeKind::Forgejo,
                "With many roots, set the secret (on GitLab, the protected variable) TERRAGUCCI_PLAN_KEY to the output of `openssl rand -hex 32`, so that several jobs can check for drift.",
            ),
            (true, "Give the jobs your cloud's credentials: ones that only read for plan and drift."),
            (
                is_gitlab,
                "Turn on \"Pipelines must succeed\" for merge requests. Keep your own jobs out of the schedules with `rules`.",
            ),
            (!is_gitlab, "Require the statuses terragucci/plan and terragucci/approval for a merge."),
            (
                true,
                "Commit these files on a branch, and open a pull request. It gets the first note, and its merge applies every root.",
            ),
        ];
        tasks.into_iter().filter(|(holds, _)| *holds).map(|(_, task)| task.into()).collect()
    }
}
