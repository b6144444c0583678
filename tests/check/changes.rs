//! `--diff` and `--since`: every form of patch is read, and a change answers for what it brings.

use crate::{CLEAN, DIVIDES, Project};

const EDIT: &str = "@@ -2,3 +2,3 @@
 u64 mean(u64 total, unsigned count) {
-\treturn total;
+\treturn total / count;
 }
";

fn check(project: &Project, patch: &str) -> crate::Output {
    project.write("change.diff", patch);
    project.check("-m32 --diff change.diff")
}

#[test]
fn a_patch_is_read_whatever_its_headers_say() {
    let project = Project::with(&[("b/é 1.c", DIVIDES), ("b/a.c", DIVIDES), ("a.c", CLEAN)]);
    let edit =
        |old: &str, new: &str| format!("diff --git {old} {new}\n--- {old}\n+++ {new}\n{EDIT}");
    for patch in [
        edit("a/b/a.c", "b/b/a.c"),
        edit("a/b/a.c", "b/b/a.c").replace('\n', "\r\n"),
        edit("a/b/a.c", "b/b/a.c").replace('\n', "\r"),
        edit("a/b/a.c", "b/b/a.c").replace('\n', "  \n"),
        format!("--- old/b/a.c \n+++ new/b/a.c \n{EDIT}"),
        edit("b/a.c", "b/a.c"),
        edit("i/b/a.c", "w/b/a.c"),
        edit("x/old/b/a.c", "x/new/b/a.c"),
        edit(r#""a/b/\303\251 1.c""#, r#""b/b/\303\251 1.c""#),
        edit("a/b/a.c", "b/b/a.c").lines().map(|line| format!("\x1b[1m{line}\x1b[m\n")).collect(),
        format!("--- old/b/a.c\t2024-01-01\n+++ new/b/a.c\t2024-01-02\n{EDIT}"),
        "diff --git a/x.c b/b/a.c\nsimilarity index 100%\nrename from x.c\nrename to b/a.c\n"
            .into(),
        "diff --git a/b/é 1.c b/b/é 1.c\nindex 1..2 100644\nBinary files a and b differ\n".into(),
        "diff --cc b/a.c\nindex 1,2..3\n--- a/b/a.c\n+++ b/b/a.c\n@@@ -1 -1 +1 @@@\n++x\n".into(),
        "diff --git a/b b/b\nindex 1..2 160000\n--- a/b\n+++ b/b\n@@ -1 +1 @@\n-1\n+2\n".into(),
        "Submodule b 1234567..89abcde:\n  > Divide\n".into(),
    ] {
        let output = check(&project, &patch);
        assert!(
            output.status == 1 && output.stdout.contains(".c:3:15"),
            "{patch}\n{}",
            output.stderr
        );
    }
}

#[test]
fn what_is_no_patch_or_not_applied_is_refused() {
    let project = Project::with(&[("a.c", &DIVIDES.replace(" / count", ""))]);
    for (patch, cause) in [
        ("", "is empty"),
        ("\n", "is empty"),
        ("fatal: bad revision\n", "not a unified diff"),
        (" a.c | 2 +-\n 1 file changed\n", "not a unified diff"),
        ("diff -r old/a.c new/a.c\n3c3\n< x\n---\n> y\n", "not a unified diff"),
        (&format!("--- a/a.c\n+++ b/a.c\n{EDIT}"), "not applied to a.c"),
        (&format!("--- a/other.h\n+++ b/other.h\n{EDIT}"), "other.h, which is not here"),
    ] {
        check(&project, patch).expect(2, cause);
    }
}

#[test]
fn a_patch_with_no_c_says_so() {
    let project = Project::with(&[("a.c", DIVIDES), ("notes", "++ b/a.c\n")]);
    let patch = "--- a/notes\n+++ b/notes\n@@ -1 +1 @@\n--- a/a.c\n+++ b/a.c\n";
    check(&project, patch).expect(0, "touches no C file");
}

#[test]
fn a_removed_file_matters_only_to_those_that_include_it() {
    let project = Project::with(&[("sub/gone.c", DIVIDES), ("a.c", "#include \"gone.h\"\n")]);
    let added = "diff --git a/gone.c b/gone.c\nnew file mode 100644\n";
    let removed = "diff --git a/gone.c b/gone.c\ndeleted file mode 100644\n";
    check(&project, &format!("{added}{removed}")).expect(0, "gone.c is removed");
    check(&project, &format!("{removed}{added}")).expect(0, "gone.c is removed");
    check(&project, added.replace("gone", "lost").as_str()).expect(2, "lost.c");
    check(&project, &removed.replace(".c", ".h")).expect(2, "cannot find the header `gone.h`");
}

#[test]
fn a_change_fails_only_on_what_it_brings() {
    let old = "u64 old(u64 a, u64 b) { return a % b; }\n";
    let user = "#include \"width.h\"\nT ratio(T a, T b) { return a / b; }\n";
    let project = Project::with(&[
        ("a.c", &format!("{DIVIDES}{old}{CLEAN}")),
        ("b.c", &format!("{user}typedef unsigned long long u64;\n{old}")),
        ("width.h", "typedef long long T;\n"),
    ]);
    let findings = |patch: &str| {
        project.write("change.diff", patch);
        project.findings("-m32 --diff change.diff")
    };
    let names = "--- a/a.c\n+++ b/a.c\n";
    assert_eq!(findings(&format!("{names}{EDIT}")), ["a.c:3 error __udivdi3"]);
    assert_eq!(findings(&format!("{names}@@ -5,0 +6 @@\n+{CLEAN}")), [""; 0]);
    project.check("-m32 --diff change.diff").expect(0, "before the change");
    let widening =
        "--- a/width.h\n+++ b/width.h\n@@ -1 +1 @@\n-typedef int T;\n+typedef long long T;\n";
    assert_eq!(findings(widening), ["b.c:2 error __divdi3"]);
    // Where the patch does not fit, nothing shows that a finding is old.
    assert_eq!(findings(&format!("{names}@@ -1 +1 @@\n-x\n+y\n")).len(), 2);
}

#[test]
fn a_fix_of_a_change_leaves_the_old_findings() {
    let old = "u64 old(u64 a, u64 b) { return a % b; }\n";
    let project = Project::with(&[("a.c", &format!("{DIVIDES}{old}"))]);
    project.write("change.diff", format!("--- a/a.c\n+++ b/a.c\n{EDIT}"));
    project.check("--fix --diff change.diff").expect(0, "rewrote 1 division");
    assert_eq!(project.findings("-m32 a.c"), ["a.c:6 error __umoddi3"]);
}

fn git(project: &Project, arguments: &str) -> String {
    let identity =
        "-c user.name=test -c user.email=test@example.invalid -c protocol.file.allow=always";
    let output = project.run("git", &format!("{identity} {arguments}"));
    output.expect(0, "");
    output.stdout
}

/// `main` has an old finding. `work` adds and deletes a file, and then brings a finding.
fn repository() -> Project {
    let old = "long long old(long long a, long long b) { return a % b; }\n";
    let project = Project::with(&[("my src/a.c", old), (".gitignore", ".cache\n*.diff\nclone\n")]);
    let commit = |message: &str| {
        git(&project, "add -A");
        git(&project, &format!("commit -qm {message}"));
    };
    git(&project, "init -qb main");
    commit("start");
    git(&project, "switch -qc work");
    project.write("brief.c", DIVIDES);
    project.write("my src/a.c", format!("{old}{CLEAN}"));
    commit("add");
    git(&project, "rm -q brief.c");
    project.write("my src/a.c", format!("{old}{DIVIDES}"));
    commit("divide");
    project
}

#[test]
#[ignore = "needs git"]
fn every_form_that_git_writes_is_read() {
    let project = repository();
    let new = "a.c:4 error __udivdi3";
    let findings = |form: &str| {
        project.write("change.diff", git(&project, form));
        project.findings("-m32 --diff change.diff")
    };
    for form in ["log -p main..", "log -p --reverse main..", "format-patch --stdout main"] {
        assert_eq!(findings(form), [new], "{form}");
    }
    for options in
        ["", "-U0", "--no-prefix", "--color", "--stat -p", "--raw -p", "--binary", "-W", "-M -C"]
    {
        assert_eq!(
            findings(&format!("-c diff.mnemonicPrefix=true diff {options} main")),
            [new],
            "{options}"
        );
    }
    assert!(findings("diff --word-diff main").contains(&new.into()));
    for form in ["diff --stat main", "diff --name-only main", "log --graph -p main..", "diff HEAD"]
    {
        check(&project, &git(&project, form)).expect(2, "the patch is");
    }
}

#[test]
#[ignore = "needs git"]
fn since_asks_git_and_reports_its_failure() {
    let project = repository();
    git(&project, "config diff.external false");
    assert_eq!(project.findings("-m32 --since main"), ["a.c:4 error __udivdi3"]);
    project.check("--since HEAD").expect(0, "touches no C file");
    project.write("new.c", DIVIDES);
    assert_eq!(project.findings("-m32 --since HEAD"), ["new.c:3 error __udivdi3"]);
    project.check("--since absent").expect(2, "`git merge-base` failed");

    git(
        &project,
        &format!(
            "clone -q --depth 1 --no-single-branch 'file://{}' clone",
            project.path("").display()
        ),
    );
    let kjit = crate::common::command().get_program().display().to_string();
    project
        .run("env", &format!("-C clone '{kjit}' check --since origin/main"))
        .expect(2, "--unshallow");
    Project::with(&[("a.c", CLEAN)]).check("--since main").expect(2, "not a git repository");
}
