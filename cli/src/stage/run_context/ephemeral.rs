//! The context of a run on an ephemeral environment. Its code is exported from git, so the working tree plays no part.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use terragucci_model::Error;
use terragucci_pipeline::RunMode;
use terragucci_pipeline::ephemeral::{EphemeralEnv, SUFFIX_VARIABLE, backend_settings, names_a_state};
use terragucci_pipeline::gate::Record;
use terragucci_pipeline::graph::Selection;
use terragucci_pipeline::layout::PlainRoot;
use terragucci_pipeline::ledger::Scope;
use terragucci_pipeline::paths::{is_within, resolved};
use terragucci_pipeline::settings::Settings;

use super::{Judged, RunContext};
use crate::Result;
use crate::args::RepositoryArgs;
use crate::stage::tools::Terragrunt;
use crate::stage::{Base, Checkout, checkout};

const NO_STATE_FLAG: &str = "take out `-state` and `-state-out`, and give the backend a `path`";

impl RunContext {
    /// `checkout` has [the environment's code](Checkout::of_ephemeral), and `base` is in the user's own checkout. This
    /// fills in the `settings` and `layers` of `environment`, for the roots that are `wanted`.
    pub fn of_ephemeral(
        args: &RepositoryArgs,
        checkout: &Checkout,
        base: Base,
        scope: Scope,
        settings: Settings,
        mut environment: EphemeralEnv,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut variables = crate::environment::variables().into_iter();
        if let Some((name, _)) = variables.find(|(name, flags)| name.starts_with("TF_CLI_ARGS") && names_a_state(flags))
        {
            return Err(Error::usage(format!("{name} names a state, which an ephemeral environment would then share"))
                .with_hint(NO_STATE_FLAG));
        }
        let real_top = base.top().to_string_lossy().into_owned();
        settings.check_redaction()?;
        if !environment.destroys {
            settings.check_gate_is_known()?;
        }
        let own_gates = settings.config.gate.clone();
        let judged =
            Judged { settings, judge: Some(base.clone()), has_policy_at_base: true, own_gates, notices: Vec::new() };
        let mut context = Self::judged(
            args,
            checkout,
            RunMode::Ephemeral(environment.clone()),
            Some(base),
            scope,
            judged,
            &Record::default(),
        )?;
        context.selection = Selection::all(&context.repository.graph, "it is in `ephemeral.roots`");
        context.selection.roots.retain(|path, _| {
            wanted(path) && (environment.destroys || !context.repository.graph.roots[path].is_never_applied)
        });

        let mut layers = BTreeMap::<_, BTreeSet<_>>::new();
        for root in context.selection.roots.keys() {
            layers.entry(context.repository.graph.roots[root].wave).or_default().insert(root.clone());
            match context.repository.plain.get(root) {
                Some(plain) => {
                    let settings =
                        backend_settings(plain, &real_top, &environment.suffix).map_err(|error| error.about(root))?;
                    context.refuse_taken(&settings, &real_top).map_err(|error| error.about(root))?;
                    if !plain.has_backend() {
                        let file = checkout.path(&plain.folder).join("terragucci_copy_override.tf");
                        checkout::write(&file, "terraform {\n  backend \"local\" {}\n}\n")?;
                    }
                    environment.settings.insert(root.clone(), settings);
                }
                None => context.check_unit(root, checkout, &environment).map_err(|error| error.about(root))?,
            }
        }
        context.bring_local_states(checkout, &real_top);
        environment.layers = layers.into_values().collect();
        context.repository.mode = RunMode::Ephemeral(environment);
        Ok(context)
    }

    /// Fails if another root's real state happens to have the name that this ephemeral state would get.
    fn refuse_taken(&self, settings: &[(&str, String)], real_top: &str) -> Result<()> {
        let is_taken = |key: &str| {
            let key = key.strip_prefix("local:").map_or(key.into(), |path| resolved(real_top, path));
            settings.iter().any(|(_, value)| is_within(&key, value))
        };
        let owner = self
            .repository
            .graph
            .roots
            .iter()
            .find(|(_, node)| node.state.as_ref().is_some_and(|state| is_taken(&state.key)));
        match owner {
            Some((path, _)) => Err(Error::refused(format!("its ephemeral state would be that of {path}"))
                .with_hint("rename one of the two states")),
            None => Ok(()),
        }
    }

    fn check_unit(&self, root: &str, checkout: &Checkout, environment: &EphemeralEnv) -> Result<()> {
        let repository = &self.repository;
        let unit = &self.repository.units[root];
        let suffix = &environment.suffix;
        let is_new = !environment.applied.contains_key(root);
        let (terragrunt, _) = Terragrunt::for_unit(checkout, &self.binaries, &repository.settings, unit, None)?;
        let original = terragrunt.for_original().render_offline(&checkout.top, root)?;
        let rendered = unit.rendered.clone().unwrap_or_default();
        let refusal =
            |cause: &str| Error::refused(format!("it cannot be in an ephemeral environment, because {cause}"));
        if !rendered
            .state
            .as_ref()
            .is_some_and(|state| state.key.contains(suffix) && Some(state) != original.state.as_ref())
        {
            return Err(refusal("it has no `remote_state` that is the environment's own")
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
            return Err(refusal(&format!("it reads the ephemeral state of {upstream}, and there is none"))
                .with_hint("add that to `ephemeral.roots`"));
        }
        if rendered.state_file.is_some_and(|file| !file.starts_with('/')) {
            return Err(refusal("its local state would be lost with the environment's code")
                .with_hint("give it a path outside the repository"));
        }
        Ok(())
    }

    /// An environment may read the real local states, which are not in git and so were not exported. It gets
    /// duplicates, so that it cannot harm them.
    fn bring_local_states(&self, checkout: &Checkout, real_top: &str) {
        let states = self.repository.plain.values().filter_map(PlainRoot::local_state);
        for path in states.filter(|path| is_within(path, ".")) {
            let duplicate = checkout.path(path);
            // The change may have put a link there.
            let is_inside =
                |folder: &std::path::Path| folder.canonicalize().is_ok_and(|folder| folder.starts_with(&checkout.top));
            if duplicate.parent().is_some_and(|folder| fs::create_dir_all(folder).is_ok() && is_inside(folder)) {
                _ = fs::remove_file(&duplicate);
                _ = fs::copy(resolved(real_top, path), duplicate);
            }
        }
    }

    /// The roots of the ephemeral environment, wave by wave.
    pub fn ephemeral_layers(&self) -> &[BTreeSet<String>] {
        self.repository.mode.ephemeral().map_or(&[], |environment| &environment.layers)
    }

    /// Selects some roots as one wave.
    pub fn select_together(&mut self, roots: &BTreeSet<String>) {
        self.selection = Selection::all(&self.repository.graph, "it is in `ephemeral.roots`");
        self.selection.roots.retain(|path, _| roots.contains(path));
        for node in self.repository.graph.roots.values_mut() {
            node.wave = 1;
        }
    }
}
