//! `kjit check`: its verdicts against those of real compilers, its ways in and out, and real kernel
//! trees.

mod common;

#[path = "check/adoption.rs"]
mod adoption;
#[path = "check/advice.rs"]
mod advice;
#[path = "check/cache.rs"]
mod cache;
#[path = "check/changes.rs"]
mod changes;
#[path = "check/fixes.rs"]
mod fixes;
#[path = "check/inputs.rs"]
mod inputs;
#[path = "check/kernel.rs"]
mod kernel;
#[path = "check/projects.rs"]
mod projects;
#[path = "check/reports.rs"]
mod reports;
#[path = "check/verdicts.rs"]
mod verdicts;

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const DIVIDES: &str = "typedef unsigned long long u64;\n\
    u64 mean(u64 total, unsigned count) {\n\treturn total / count;\n}\n";
const CLEAN: &str = "int half(int x) { return x / 2; }\n";

/// A scratch folder in which commands run.
struct Project(TempDir);

struct Output {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Project {
    fn with(files: &[(&str, &str)]) -> Project {
        let project = Project(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    fn run(&self, program: &str, arguments: &str) -> Output {
        self.start(Command::new(program), arguments)
    }

    fn kjit(&self, arguments: &str) -> Output {
        self.start(common::command(), arguments)
    }

    fn start(&self, mut command: Command, arguments: &str) -> Output {
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        let output = command.env("XDG_CACHE_HOME", self.path(".cache")).output();
        let output = output.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Output {
            status: output.status.code().unwrap(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    fn check(&self, arguments: &str) -> Output {
        self.kjit(&format!("check {arguments}"))
    }

    fn json(&self, arguments: &str) -> Value {
        let output = self.check(&format!("--format json {arguments}"));
        serde_json::from_str(&output.stdout)
            .unwrap_or_else(|_| panic!("no JSON: {}", output.stderr))
    }

    /// Each finding as `name:line level symbol`, with only the file's own name. Every file must be
    /// analysed.
    fn findings(&self, arguments: &str) -> Vec<String> {
        let report = self.json(arguments);
        assert_eq!(report["failed"], serde_json::json!([]));
        let brief = |finding: &Value| {
            let text = |field: &str| finding[field].as_str().unwrap();
            let name = text("file").rsplit('/').next().unwrap();
            format!("{name}:{} {} {}", finding["line"], text("level"), text("symbol"))
        };
        report["findings"].as_array().unwrap().iter().map(brief).collect()
    }
}

impl Output {
    #[track_caller]
    fn expect(&self, status: i32, words: &str) {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(
            self.status == status && all.contains(words),
            "wanted {status} and `{words}`, got {}:\n{all}",
            self.status
        );
    }
}
