//! Runs the command once for each row of each `tests/cases/commands/*/expected.tsv`, in its folder.
//!
//! | Column | Meaning |
//! |---|---|
//! | `file` | What `FILE` stands for |
//! | `command` | The arguments. `TREE` is Linux 6.12 for armv7, and `TREE:6.1-i686` another tree |
//! | `exit` | The exit status. `0|70` accepts either |
//! | `prints` | Text that standard output or standard error must hold |
//! | `never` | Text that neither may hold |
//!
//! `KJIT_CASE=text` takes only the rows with that text in their file's path.

mod common;

use std::path::PathBuf;

use rayon::prelude::*;

struct Row {
    folder: PathBuf,
    file: String,
    command: String,
    exit: String,
    prints: String,
    never: String,
}

impl Row {
    fn argument(&self, word: String) -> String {
        let tree = |name| common::named_kernel_tree(name).display().to_string();
        match word.as_str() {
            "FILE" => self.file.clone(),
            "TREE" => tree("6.12-armv7"),
            other => other.strip_prefix("TREE:").map(tree).unwrap_or(word),
        }
    }

    fn failure(&self) -> Option<String> {
        let words = shlex::split(&self.command).unwrap().into_iter();
        let mut command = common::command();
        command.current_dir(&self.folder).args(words.map(|word| self.argument(word)));
        let outcome = common::Outcome::of(&mut command, "");
        let text = outcome.stdout + &outcome.stderr;
        let holds = self.exit.split('|').any(|exit| Some(exit.parse().unwrap()) == outcome.status)
            && text.contains(&self.prints)
            && (self.never.is_empty() || !text.contains(&self.never));
        let Row { file, command, exit, prints, never, .. } = self;
        let wanted = format!("exit {exit}, with {prints:?} and without {never:?}");
        (!holds).then(|| {
            format!("{file}: `kjit {command}`: wanted {wanted}, got {:?}\n{text}", outcome.status)
        })
    }
}

fn rows() -> Vec<Row> {
    let mut rows = Vec::new();
    for entry in common::case("commands").read_dir().unwrap() {
        let folder = entry.unwrap().path();
        let table = folder.join("expected.tsv");
        let heading = "file\tcommand\texit\tprints\tnever\n";
        assert!(std::fs::read_to_string(&table).unwrap().starts_with(heading), "{table:?}");
        for mut cells in common::table(&table) {
            assert!((3..=5).contains(&cells.len()), "{table:?}: {cells:?}");
            cells.resize(5, String::new());
            let [file, command, exit, prints, never] = cells.try_into().unwrap();
            // A missing file exits 2, which some rows expect for another reason.
            assert!(folder.join(&file).exists(), "{table:?}: there is no {file}");
            rows.push(Row { folder: folder.clone(), file, command, exit, prints, never });
        }
    }
    rows
}

fn check(needs_tree: bool) {
    let mut rows = rows();
    rows.retain(|row| common::is_chosen(&row.folder.join(&row.file)));
    rows.retain(|row| row.command.contains("TREE") == needs_tree);
    let failures: Vec<String> = rows.par_iter().filter_map(Row::failure).collect();
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn rows_without_a_tree() {
    check(false);
}

#[test]
#[ignore = "needs the kernel trees"]
fn rows_with_a_tree() {
    check(true);
}
