//! A verdict cannot depend on the optimiser, because the checker's code cannot call it.

use std::path::Path;

/// Cargo lets a crate name only its dependencies, so it is enough to read the manifests.
#[test]
fn the_checker_cannot_reach_the_optimiser() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut folders = vec!["kernel-policy".to_string(), "frontend".to_string()];
    while let Some(folder) = folders.pop() {
        assert_ne!(folder, "optimizer", "a crate that makes verdicts depends on the optimiser");
        let manifest = std::fs::read_to_string(root.join(folder).join("Cargo.toml")).unwrap();
        let names = manifest.lines().filter_map(|line| line.strip_prefix("kjit-"));
        folders.extend(names.map(|rest| rest.split(['.', ' ', '=']).next().unwrap().to_string()));
    }
}
