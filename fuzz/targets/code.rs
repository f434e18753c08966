//! HCL as a root's code, its module's, its var file and its template, read and evaluated into a graph.
#![no_main]

use std::collections::{BTreeMap, BTreeSet};

use terragucci_pipeline::code::{Module, Modules};
use terragucci_pipeline::graph::{Order, plain_graph, select};
use terragucci_pipeline::layout::{Atlantis, Rules, by_name};
use terragucci_pipeline::settings::Settings;
use terragucci_pipeline::{Globs, Tree};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let name = if bytes.starts_with(b"{") { "main.tf.json" } else { "main.tf" };
    let module = Module::read("app", vec![(name.into(), Ok(bytes.to_vec()))]);
    let modules = Modules::from([("app".into(), module.clone()), ("app/m".into(), module)]);
    let files = BTreeSet::from(["app/main.tf", "app/a.tfvars", "app/backend.hcl", "atlantis.yaml"].map(String::from));
    let tree = Tree { top: "/top", files: &files, variables: &BTreeMap::new(), read: &|_| Ok(bytes.to_vec()) };
    let settings = Settings::parse(bytes.to_vec(), "project").unwrap_or_default();
    let rules = Rules {
        wanted: None,
        layouts: &settings.layouts,
        is_prepared: &|_| false,
        atlantis: &Atlantis::read(tree).unwrap_or_default(),
        workspaces: &BTreeMap::new(),
        is_of_unit: None,
    };
    let Ok(roots) = by_name(rules.roots_of("app", &modules["app"], tree)) else { return };
    let order = Order { canary: &Globs::default(), gates: &settings.config.gate, after: &[], layers: &[] };
    if let Ok(graph) = plain_graph(Default::default(), &roots, &modules, tree, &order) {
        let changed = ["app/a.tf".into()];
        assert_eq!(select(&graph, &changed).roots.len(), roots.len(), "a change to its code selects every root");
    }
});
