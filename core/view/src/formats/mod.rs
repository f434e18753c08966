//! What differs in wording from one input format to the next.

pub mod openvox;
mod terraform;

use terragucci_analysis::index::ReportIndex;
use terragucci_model::schema::{InputFormat, Report, Run, Stage};

use crate::outline::{Section, Tally};

/// The words of one input format, and the parts of an outline that only it has.
pub struct Vocabulary {
    /// What a root is called.
    pub root: &'static str,
    /// The same at the start of a heading.
    pub root_title: &'static str,
    /// What all the roots together are called.
    pub whole: &'static str,
    /// As in "destroy x *in* prod".
    pub in_root: &'static str,
    /// What is said in the place of a plan's verbs, such as `destroy`.
    pub verbs: &'static [(&'static str, &'static str)],
    pub destroy_noun: &'static str,
    pub destroying: &'static str,
    /// "2 destroys or replacements".
    pub destroys_counted: fn(u64) -> String,
    /// The title of an item.
    pub destroyed: &'static str,
    /// In a comparison, the title of the items that only the old report has.
    pub gone_title: &'static str,
    /// Of a root that only the new report has, and of one that only the old one has.
    pub added: &'static str,
    pub removed: &'static str,
    /// What an empty search box shows.
    pub search_example: &'static str,
    /// What the note and the viewer call a run, where its stage does not say it.
    pub run_names: Option<RunNames>,

    /// The sections that end a note.
    pub appendix: fn(&Report) -> Vec<Section>,
    /// More things for the headline to count, each with its noun.
    pub headline_counts: fn(&Report) -> Vec<(usize, &'static str)>,
    /// A paragraph under the headline.
    pub lead: fn(&Report) -> Option<String>,
    /// Totals in the place of the counts of actions.
    pub tallies: fn(&ReportIndex<'_>) -> Option<Vec<Tally>>,
}

impl Vocabulary {
    pub fn verb(&self, of_plan: &'static str) -> &'static str {
        self.verbs.iter().find(|(verb, _)| *verb == of_plan).map_or(of_plan, |(_, own)| own)
    }
}

pub struct RunNames {
    pub in_note: &'static str,
    pub in_viewer: &'static str,
}

pub fn vocabulary(run: &Run) -> &'static Vocabulary {
    match run.format() {
        InputFormat::Terraform if run.stage == Stage::Drift => &terraform::OF_DRIFT,
        InputFormat::Terraform if run.stage == Stage::Apply => &terraform::OF_APPLY,
        InputFormat::Terraform => &terraform::VOCABULARY,
        InputFormat::Puppet => &openvox::VOCABULARY,
    }
}
