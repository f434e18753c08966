//! The pull request behind an apply, and the note on it.

use terragucci_core::ForgeKind;
use terragucci_model::Error;
use terragucci_model::schema::Report;
use terragucci_pipeline::gate::{Comment, NoteFacts, PullRequest, Reviewed, reviewed};

use crate::Result;
use crate::forge::{self, Forge};

/// The pull request that was merged as the commit to apply.
pub struct MergedRequest {
    forge: ForgeKind,
    client: Box<dyn Forge>,
    request: PullRequest,
    note: Option<Comment>,
}

impl MergedRequest {
    pub fn find(forge: ForgeKind, pull_request: Option<&str>, commit: &str) -> Result<Self> {
        let client = forge::connect(forge)?;
        let number = match pull_request.and_then(|number| number.parse().ok()) {
            Some(number) => number,
            None => {
                client.merged_as(commit)?.ok_or_else(|| Error::refused("no pull request was merged as this commit"))?
            }
        };
        let request = client.pull_request(number)?;
        let note = request.note(&client.comments(number)?, &client.note_authors()?).cloned();
        Ok(Self { forge, client, request, note })
    }

    pub fn reviewed(&self, wave: u32) -> Result<Reviewed> {
        Ok(reviewed(wave, &self.request, self.note.as_ref(), &self.client.reviews(&self.request)?))
    }

    /// Names the pull request in the report, and says how the plans differ from those that its note previewed.
    pub fn describe(&self, report: &mut Report) {
        crate::facts::set_pull_request(&mut report.run, self.forge, self.request.number);
        let facts = self.note.as_ref().map(|note| NoteFacts::of(&note.body));
        let preview = facts.and_then(|facts| facts.preview(self.request.number, &report.roots));
        for wave in &mut report.waves {
            wave.preview.clone_from(&preview);
        }
    }
}
