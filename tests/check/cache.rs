//! The cache saves work, and never changes a verdict.

use std::path::PathBuf;

use crate::Project;

const NARROW: &str = "typedef  int   int32;\n#define T int32\n";
const WIDE: &str = "typedef long long wd;\n#define T wd   \n";

fn project() -> Project {
    let source = "#include <width.h>\n#if defined WIDE || __has_include(\"extra.h\")\n#define T long long\n#endif\n\
        T ratio(T a, T b) { return a / b; }\n";
    let project = Project::with(&[("a.c", source), ("second/width.h", NARROW)]);
    assert_eq!([check(&project, ""), check(&project, "")], [(0, true), (0, false)]);
    project
}

/// The exit status, and whether anything was compiled.
fn check(project: &Project, more: &str) -> (i32, bool) {
    let output = project.check(&format!("--time -m32 -Ifirst -Isecond a.c {more}"));
    let frontend = output.stderr.lines().find(|line| line.starts_with("frontend")).unwrap();
    (output.status, !frontend.ends_with(" 0.000 ms"))
}

fn files(project: &Project) -> Vec<PathBuf> {
    let entries = project.path(".cache/kjit/check").read_dir().into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn whatever_bears_on_a_verdict_is_noticed() {
    let edited = project();
    let header = edited.path("second/width.h");
    let date = header.metadata().unwrap().modified().unwrap();
    assert_eq!(NARROW.len(), WIDE.len());
    edited.write("second/width.h", WIDE);
    std::fs::File::open(header).unwrap().set_modified(date).unwrap();
    assert_eq!([check(&edited, ""), check(&edited, "")], [(1, true); 2]);

    for (new_file, text) in [("first/width.h", WIDE), ("extra.h", "")] {
        let project = project();
        project.write(new_file, text);
        assert_eq!(check(&project, ""), (1, true), "{new_file}");
    }
    let project = project();
    assert_eq!(check(&project, "-DWIDE --allow __divdi3"), (0, true));
    assert_eq!(check(&project, "-DWIDE"), (1, true));
    std::fs::remove_file(project.path("second/width.h")).unwrap();
    assert_eq!(check(&project, "").0, 2);
}

#[test]
fn a_damaged_or_unwritable_cache_is_passed_over() {
    let project = project();
    let [file] = &files(&project)[..] else { panic!() };
    let whole = std::fs::read(file).unwrap();
    let altered = whole.iter().map(|&byte| if byte == b'w' { b'W' } else { byte }).collect();
    for damaged in [Vec::new(), whole[..whole.len() / 2].to_vec(), altered] {
        std::fs::write(file, damaged).unwrap();
        assert_eq!([check(&project, ""), check(&project, "")], [(0, true), (0, false)]);
    }
    std::fs::remove_dir_all(project.path(".cache")).unwrap();
    project.write(".cache", "");
    assert_eq!(check(&project, ""), (0, true));
}

#[test]
fn runs_at_once_agree() {
    let project = project();
    std::thread::scope(|scope| {
        for (flag, status) in [("-DWIDE", 1), ("-DOTHER", 0), ("", 0)] {
            let project = &project;
            scope.spawn(move || (0..4).for_each(|_| assert_eq!(check(project, flag).0, status)));
        }
    });
}

#[test]
fn it_is_bounded_and_can_be_turned_off() {
    let project = project();
    assert_eq!(check(&project, "--no-cache"), (0, true));
    (0..300).for_each(|n| project.write(&format!(".cache/kjit/check/{n}"), ""));
    let large = std::fs::File::create(project.path(".cache/kjit/check/large")).unwrap();
    large.set_len(1 << 30).unwrap();
    large.set_modified(std::time::UNIX_EPOCH).unwrap();
    check(&project, "-DOTHER --no-cache");
    assert_eq!(files(&project).len(), 302);
    check(&project, "-DOTHER");
    assert_eq!(files(&project).len(), 256);
    assert!(!project.path(".cache/kjit/check/large").exists());
}
