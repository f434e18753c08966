//! Getting to know the code of a pull request's copy. It is exported from git, so the checkout plays no part.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use terragucci_model::Error;
use terragucci_model::schema::Stage;
use terragucci_pipeline::ephemeral::{Copy, LiveRoot, SUFFIX_VARIABLE, backend_settings, names_a_state};
use terragucci_pipeline::graph::Selection;
use terragucci_pipeline::paths::resolved;
use terragucci_pipeline::settings::Settings;

use super::{Judged, PolicyPlace, Survey};
use crate::Result;
use crate::args::RepositoryArgs;
use crate::stage::tools::Terragrunt;
use crate::stage::{Base, Workplace, workplace};

const NO_STATE_FLAG: &str = "take out `-state` and `-state-out`, and give the backend a `path`";

impl Survey {
    /// `place` is [that of the copy](Workplace::of_copy), and `base` is in the lasting checkout.
    pub fn of_copy(
        args: &RepositoryArgs,
        place: &Workplace,
        base: Base,
        settings: Settings,
        applied: BTreeMap<String, LiveRoot>,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut variables = crate::settings::variables().into_iter();
        if let Some((name, _)) = variables.find(|(name, flags)| name.starts_with("TF_CLI_ARGS") && names_a_state(flags))
        {
            return Err(
                Error::usage(format!("{name} names a state, which a copy would then share")).with_hint(NO_STATE_FLAG)
            );
        }
        let checkout = base.top().to_string_lossy().into_owned();
        let project = crate::facts::project(args.project.as_deref());
        let judged =
            Judged { project, base: Some(base), settings, policy_place: PolicyPlace::Base, notices: Vec::new() };
        let mut survey = Self::judged(args, place, Stage::Apply, judged)?;
        survey.selection = Selection::all(&survey.repository.graph, "it is in `ephemeral.roots`");
        survey.selection.roots.retain(|path, _| wanted(path));
        let mut copy = Copy { suffix: place.copy_suffix.clone().unwrap_or_default(), applied, ..Copy::default() };
        let mut layers = BTreeMap::<_, BTreeSet<_>>::new();
        for root in survey.selection.roots.keys() {
            layers.entry(survey.repository.graph.roots[root].wave).or_default().insert(root.clone());
            match survey.repository.modules.get(root).filter(|_| !survey.repository.uses_terragrunt) {
                Some(module) => {
                    let settings = backend_settings(module, &resolved(&checkout, root), &copy.suffix)
                        .map_err(|error| error.about(root))?;
                    survey.refuse_taken(&settings, &checkout).map_err(|error| error.about(root))?;
                    if !module.has_backend() {
                        let file = place.path(root).join("terragucci_copy_override.tf");
                        workplace::write(&file, "terraform {\n  backend \"local\" {}\n}\n").map_err(Error::io)?;
                    }
                    copy.settings.insert(root.clone(), settings);
                }
                None => survey.check_unit(root, place, &copy).map_err(|error| error.about(root))?,
            }
        }
        survey.bring_local_states(place, &checkout);
        survey.repository.copy = Some(Copy { layers: layers.into_values().collect(), ..copy });
        Ok(survey)
    }

    /// Another root's state may happen to have the copy's name.
    fn refuse_taken(&self, settings: &[(&str, String)], checkout: &str) -> Result<()> {
        let is_taken = |key: &str| {
            let key = key.strip_prefix("local:").map_or(key.into(), |path| resolved(checkout, path));
            settings.iter().any(|(_, value)| *value == key)
        };
        let owner = self
            .repository
            .graph
            .roots
            .iter()
            .find(|(_, node)| node.state.as_ref().is_some_and(|state| is_taken(&state.key)));
        owner.map_or(Ok(()), |(path, _)| {
            Err(Error::refused(format!("its copy's state would be that of {path}"))
                .with_hint("rename one of the two states"))
        })
    }

    fn check_unit(&self, root: &str, place: &Workplace, copy: &Copy) -> Result<()> {
        let (repository, unit) = (&self.repository, &self.repository.units[root]);
        let (suffix, is_new) = (&copy.suffix, !copy.applied.contains_key(root));
        let (terragrunt, _) =
            Terragrunt::for_unit(place, &self.binaries, &repository.settings, unit, None).map_err(Error::io)?;
        let original = terragrunt.for_original().render_offline(&place.top, root).map_err(Error::io)?;
        let rendered = unit.rendered.clone().unwrap_or_default();
        let refusal = |cause: &str| Error::refused(format!("it cannot be copied, because {cause}"));
        if !rendered
            .state
            .as_ref()
            .is_some_and(|state| state.key.contains(suffix) && Some(state) != original.state.as_ref())
        {
            return Err(refusal("it has no `remote_state` that is the copy's own")
                .with_hint(format!("end the key of its `remote_state` in get_env(\"{SUFFIX_VARIABLE}\", \"\")")));
        }
        if rendered.has_state_flag {
            return Err(refusal("its `extra_arguments` name a state").with_hint(NO_STATE_FLAG));
        }
        let is_left_out = |upstream: &&String| {
            let state = repository.units.get(*upstream).and_then(|unit| unit.rendered.as_ref()?.state.as_ref());
            state.is_some_and(|state| state.key.contains(suffix))
                && !repository.settings.ephemeral.iter().any(|it| it.roots.matches(upstream))
        };
        let mut upstreams = rendered.dependencies.iter().filter(|it| it.takes_outputs()).map(|it| &it.upstream);
        if let Some(upstream) = upstreams.find(is_left_out).filter(|_| is_new) {
            return Err(refusal(&format!("it reads the copy of {upstream}, and there is none"))
                .with_hint("add that to `ephemeral.roots`"));
        }
        if rendered.state_file.is_some_and(|file| !file.starts_with('/')) {
            return Err(refusal("its local state would be lost with the copy's code")
                .with_hint("give it a path outside the repository"));
        }
        Ok(())
    }

    /// Git has no local state, and a copy may read one. It gets a duplicate, which nothing that it does can harm.
    fn bring_local_states(&self, place: &Workplace, checkout: &str) {
        let roots = self
            .repository
            .graph
            .roots
            .keys()
            .filter_map(|root| Some((root, self.repository.modules.get(root)?.local_state()?)));
        for path in roots
            .map(|(root, file)| resolved(root, file))
            .filter(|path| !path.starts_with(['/']) && !path.starts_with(".."))
        {
            let duplicate = place.path(&path);
            // The change may have put a link there.
            let is_inside =
                |folder: &std::path::Path| folder.canonicalize().is_ok_and(|folder| folder.starts_with(&place.top));
            if duplicate.parent().is_some_and(|folder| fs::create_dir_all(folder).is_ok() && is_inside(folder)) {
                _ = fs::remove_file(&duplicate);
                _ = fs::copy(resolved(checkout, &path), duplicate);
            }
        }
    }

    /// Selects some roots as one wave.
    pub fn select_together(&mut self, roots: &BTreeSet<String>) {
        self.selection = Selection::all(&self.repository.graph, "it is in `ephemeral.roots`");
        self.selection.roots.retain(|path, _| roots.contains(path));
        self.repository.graph.roots.values_mut().for_each(|node| node.wave = 1);
    }
}
