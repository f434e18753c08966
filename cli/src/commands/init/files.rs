//! What `init` writes. The pipeline has its own copy of the action or the component, so it depends on no other repository.

use terragucci_core::ForgeKind;
use terragucci_model::json::quoted;
use terragucci_pipeline::paths::resolved;

const ACTION: &str = include_str!("../../../../action.yml");
const COMPONENT: &str = include_str!("../../../../templates/terragucci.yml");

pub(super) struct Facts {
    pub forge: ForgeKind,
    /// The folder from which the forge reads workflows. GitLab has none.
    pub forge_folder: &'static str,
    /// The stage of a GitLab pipeline that the jobs join.
    pub stage: String,
    pub branch: String,
    /// The config's folder, from the top of the git repository.
    pub top: String,
    pub releases: Option<String>,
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
        text += "gate: on-risk  # a wave with a destroy or a high finding waits for `terragucci approve`\n";
        (resolved(&self.top, "terragucci.yml"), text)
    }

    pub fn pipeline(&self) -> [NewFile; 2] {
        let fill = |template: &str, variable: &str| {
            let releases = self.releases.as_deref().unwrap_or(variable);
            let values = [
                ("@BRANCH@", self.branch.as_str()),
                ("@TOP@", &self.top),
                ("@RELEASES@", releases),
                ("@STAGE@", &self.stage),
            ];
            values.iter().fold(template.to_owned(), |text, (place, value)| text.replace(place, &quoted(value)))
        };
        let folder = self.forge_folder;
        let action = match self.forge {
            ForgeKind::GitLab => {
                let jobs = fill(include_str!("gitlab-ci.yml"), "$TERRAGUCCI_RELEASES");
                return [(".gitlab/terragucci.yml".into(), COMPONENT.into()), (".gitlab-ci.yml".into(), jobs)];
            }
            ForgeKind::GitHub => ACTION.into(),
            // GitHub's own action refuses any other server.
            ForgeKind::Forgejo => ACTION.replace("actions/upload-artifact", "forgejo/upload-artifact"),
        };
        let workflow =
            fill(&include_str!("workflow.yml").replace("@FORGE_FOLDER@", folder), "${{ vars.TERRAGUCCI_RELEASES }}");
        [
            (format!("{folder}/actions/terragucci/action.yml"), action),
            (format!("{folder}/workflows/terragucci.yml"), workflow),
        ]
    }

    pub fn left_on_forge(&self) -> Vec<String> {
        let is_gitlab = self.forge == ForgeKind::GitLab;
        let tasks = [
            (
                self.releases.is_none(),
                "Set the repository's variable TERRAGUCCI_RELEASES to the URL that holds terragucci's releases, or put terragucci on the runner's PATH.",
            ),
            (
                is_gitlab,
                "Set the masked variable TG_TOKEN to a project access token with the scopes api and write_repository.",
            ),
            (is_gitlab, "Add a pipeline schedule, which runs the check for drift."),
            (true, "Give the jobs your cloud's credentials: ones that only read for plan and drift."),
            (
                true,
                "Commit these files on a branch, and open a pull request. It gets the first note, and its merge applies every root.",
            ),
        ];
        tasks.into_iter().filter(|(holds, _)| *holds).map(|(_, task)| task.into()).collect()
    }
}
