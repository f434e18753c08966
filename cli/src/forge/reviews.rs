//! The verdicts on a pull request, oldest first.

use std::collections::BTreeMap;

use serde_json::Value;
use terragucci_core::ForgeKind;
use terragucci_pipeline::gate::{PullRequest, Review, ReviewState};

use super::{Client, author, encoded, time};
use crate::Result;

/// GitLab's Developer role.
const WRITER_LEVEL: u64 = 30;

impl Client {
    pub fn reviews(&self, request: &PullRequest) -> Result<Vec<Review>> {
        let found = if self.is_gitlab() { self.system_notes(request)? } else { self.submitted(request)? };
        let (mut rights, mut reviews) = (BTreeMap::new(), Vec::new());
        for (item, mut review) in found {
            if review.state == ReviewState::Approved && review.is_of_head {
                review.may_write = match rights.get(&review.author).filter(|_| self.forge != ForgeKind::Forgejo) {
                    Some(known) => *known,
                    None => self.may_write(&item)?,
                };
                rights.insert(review.author.clone(), review.may_write);
            }
            reviews.push(review);
        }
        Ok(reviews)
    }

    fn submitted(&self, request: &PullRequest) -> Result<Vec<(Value, Review)>> {
        let review = |item: Value| {
            let state = match item["state"].as_str().filter(|_| item["dismissed"] != true)? {
                "APPROVED" => ReviewState::Approved,
                "CHANGES_REQUESTED" | "REQUEST_CHANGES" => ReviewState::ChangesRequested,
                _ => return None,
            };
            let (is_of_head, at) = (item["commit_id"] == request.head, time(&item["submitted_at"]));
            let review = Review { author: author(&item), state, is_of_head, may_write: false, at };
            Some((item, review))
        };
        Ok(self
            .api
            .list(&format!("{}/reviews", self.request_path(request.number)))?
            .into_iter()
            .filter_map(review)
            .collect())
    }

    /// GitLab does not say which commit an approval is of, so it must be later than the last push.
    fn system_notes(&self, request: &PullRequest) -> Result<Vec<(Value, Review)>> {
        let versions = self.api.list(&format!("{}/versions", self.request_path(request.number)))?;
        let newest = versions.iter().max_by_key(|version| time(&version["created_at"]));
        let pushed =
            newest.filter(|version| version["head_commit_sha"] == request.head).and_then(|it| time(&it["created_at"]));
        let verdicts = [
            ("approved this merge request", ReviewState::Approved),
            ("unapproved this merge request", ReviewState::Withdrawn),
            ("requested changes", ReviewState::ChangesRequested),
        ];
        let review = |note: Value| {
            let body = note["body"].as_str().filter(|_| note["system"] == true)?;
            let (_, state) = verdicts.into_iter().find(|(start, _)| body.starts_with(start))?;
            let at = time(&note["created_at"]);
            let review = Review {
                author: author(&note),
                state,
                is_of_head: pushed.is_some() && at > pushed,
                may_write: false,
                at,
            };
            Some((note, review))
        };
        Ok(self.raw_comments(request.number)?.into_iter().filter_map(review).collect())
    }

    fn may_write(&self, review: &Value) -> Result<bool> {
        let find =
            |path: String| Ok(self.api.find(&format!("{}/{path}", self.repository), &[404])?.unwrap_or_default());
        match self.forge {
            ForgeKind::Forgejo => Ok(review["official"] != false),
            ForgeKind::GitLab => find(format!("members/all/{}", review["author"]["id"].as_u64().unwrap_or_default()))
                .map(|member: Value| member["access_level"].as_u64() >= Some(WRITER_LEVEL)),
            _ => find(format!("collaborators/{}/permission", encoded(&author(review))))
                .map(|rights| matches!(rights["permission"].as_str(), Some("admin" | "owner" | "maintain" | "write"))),
        }
    }
}
