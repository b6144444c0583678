//! `kjit.toml`: a project's settings for `kjit check`, so that developers and CI run one command.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Error, Result};

const FILE_NAME: &str = "kjit.toml";

/// Each key is named after its option.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Project {
    pub files: Vec<PathBuf>,
    pub targets: Vec<String>,
    pub flags: Vec<String>,
    pub database: Option<PathBuf>,
    pub kernel: Option<PathBuf>,
    pub module: Option<PathBuf>,
    pub variables: Vec<String>,
    pub compiler: Option<String>,
    pub helpers: Option<String>,
    pub allow: Vec<String>,
    pub forbid: Vec<String>,
    pub baseline: Option<PathBuf>,
    pub any_config: bool,
    pub deny_warnings: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    check: Project,
}

impl Project {
    /// The nearest file at or above the working directory, within its repository. Its paths start
    /// at its own folder, and come back starting here.
    pub fn find() -> Result<Project> {
        let here = std::env::current_dir().unwrap_or_default();
        let mut up = PathBuf::new();
        for folder in here.ancestors() {
            if folder.join(FILE_NAME).exists() {
                return Project::read(&up);
            } else if folder.join(".git").exists() {
                break;
            }
            up.push("..");
        }
        Ok(Project::default())
    }

    fn read(folder: &Path) -> Result<Project> {
        let path = folder.join(FILE_NAME);
        let text = std::fs::read(&path).map_err(|cause| Error::io("read", &path, cause))?;
        let malformed = |error| Error::usage(format!("{} is malformed: {error}", path.display()));
        let mut project = toml::from_slice::<File>(&text).map_err(malformed)?.check;
        let sources =
            [project.database.is_some(), project.kernel.is_some(), !project.targets.is_empty()];
        if sources.into_iter().filter(|&given| given).count() > 1 {
            let message =
                "`database`, `kernel` and `targets` each say what the target is: keep one";
            return Err(Error::usage(format!("in {}, {message}", path.display())));
        } else if project.files.is_empty() && !sources[0] && !sources[1] {
            project.files.push(".".into());
        }
        project.module.get_or_insert(".".into());
        let paths = [
            &mut project.database,
            &mut project.kernel,
            &mut project.module,
            &mut project.baseline,
        ];
        for path in paths.into_iter().flatten().chain(&mut project.files) {
            *path = match (path.strip_prefix("~"), std::env::home_dir()) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => folder.join(&*path),
            };
        }
        project.flags = with_paths_from(folder, project.flags);
        Ok(project)
    }
}

fn with_paths_from(folder: &Path, flags: Vec<String>) -> Vec<String> {
    let takes_path = ["-I", "-iquote", "-isystem", "-idirafter", "-include", "-imacros", "@"];
    let (mut moved, mut words) = (Vec::new(), flags.into_iter());
    while let Some(word) = words.next() {
        let Some(flag) = takes_path.into_iter().find(|flag| word.starts_with(flag)) else {
            moved.push(word);
            continue;
        };
        let value =
            if word == flag { words.next().unwrap_or_default() } else { word[flag.len()..].into() };
        // A forced header that is not in the project is one on the search path.
        let path = Some(folder.join(&value)).filter(|path| path.exists()).unwrap_or(value.into());
        match flag {
            "@" => moved.push(format!("@{}", path.display())),
            _ => moved.extend([flag.into(), path.display().to_string()]),
        }
    }
    moved
}
