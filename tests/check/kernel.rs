//! Real Linux trees, as `tools/kernel-tree` prepares them.

use kjit::Target;
use serde_json::Value;

use crate::common::{command, kernel_tree, named_kernel_tree, sample_size};
use crate::{DIVIDES, Project};

const SCPART: &str = "drivers/mtd/parsers/scpart.c";

/// The findings in a copy of an armv7 file, after one edit.
fn edited(file: &str, from: &str, to: &str) -> Vec<String> {
    let text =
        std::fs::read_to_string(kernel_tree(Target::Armv7).join("source").join(file)).unwrap();
    assert!(text.contains(from));
    let project = Project::with(&[("copy.c", &text.replacen(from, to, 1))]);
    project.findings(&format!(
        "-p '{}' --flags-from {file} copy.c",
        kernel_tree(Target::Armv7).display()
    ))
}

fn line_of(file: &str, text: &str) -> usize {
    let source =
        std::fs::read_to_string(kernel_tree(Target::Armv7).join("source").join(file)).unwrap();
    source[..source.find(text).unwrap()].matches('\n').count() + 1
}

#[test]
#[ignore = "needs the armv7 kernel tree"]
fn scpart_is_clean_until_it_divides_or_counts_in_64_bits() {
    assert_eq!(edited(SCPART, "", ""), [""; 0]);
    let (call, header) = ("mtd_block_isbad(master, offs)", "for (offs = MAP_OFFS_IN_BLK");
    assert_eq!(
        edited(SCPART, call, &format!("(offs % master->erasesize + {call})")),
        [format!("copy.c:{} error __aeabi_ldivmod", line_of(SCPART, call))]
    );
    assert_eq!(
        edited(SCPART, "uint32_t offs;", "loff_t offs;"),
        [format!("copy.c:{} warning __aeabi_uldivmod", line_of(SCPART, header))]
    );
}

#[test]
#[ignore = "needs the armv7 kernel tree"]
fn softfloats_remainder_loop_gets_a_warning() {
    let (tree, file) =
        (kernel_tree(Target::Armv7).display().to_string(), "arch/arm/nwfpe/softfloat.c");
    let report = Project::with(&[])
        .json(&format!("-p '{tree}' --flags-from {SCPART} '{tree}/source/{file}'"));
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert_eq!(
        [&finding["rule"], &finding["level"], &finding["function"]],
        ["loop-division", "warning", "float64_rem"]
    );
}

/// A file may fail only for want of a header that a full build generates.
#[test]
#[ignore = "needs the 32-bit trees of Linux 6.12 and the newest"]
fn a_sample_of_each_tree_reaches_verified_ssa_with_no_error() {
    let size = sample_size(8);
    for target in ["6.12-armv7", "6.12-i686", "6.12-armv4t", "newest-armv7", "newest-i686"] {
        let database = named_kernel_tree(target).join("compile_commands.json");
        let entries: Vec<Value> =
            serde_json::from_slice(&std::fs::read(&database).unwrap()).unwrap();
        let files = fastrand::Rng::with_seed(5)
            .choose_multiple(entries.iter().map(|entry| entry["file"].to_string()), size);
        let report = Project::with(&[]).json(&format!(
            "--verify -p '{}' {}",
            database.display(),
            files.join(" ")
        ));

        let list = |name: &str| report[name].as_array().unwrap().iter();
        let lacks_header =
            |failure: &&Value| failure["message"].as_str().unwrap().contains("cannot find");
        let unexplained = list("failed").filter(|failure| !lacks_header(failure));
        let wrong: Vec<_> = unexplained
            .chain(list("findings").filter(|finding| finding["level"] == "error"))
            .collect();
        assert!(wrong.is_empty(), "{target}: {wrong:#?}");
        assert!(
            report["checked"].as_u64().unwrap() as usize * 4 >= files.len() * 3,
            "{target}: {report:#}"
        );
    }
}

#[test]
#[ignore = "needs the newest armv7 kernel tree"]
fn the_largest_macro_of_the_newest_kernel_is_within_the_limits() {
    let tree = named_kernel_tree("newest-armv7");
    let file = tree.join("source/lib/packing_test.c");
    assert!(std::fs::read_to_string(&file).unwrap().contains("unpack_fields("));
    let report = Project::with(&[]).json(&format!("-p '{}' '{}'", tree.display(), file.display()));
    assert_eq!(report["checked"], 1, "{report:#}");
}

/// kbuild first probes the checker, and if that fails it checks nothing and succeeds.
#[test]
#[ignore = "needs the newest armv7 kernel tree, and gcc for ARM"]
fn kbuild_runs_the_check_on_the_newest_kernel() {
    let source = format!("#include <linux/types.h>\nu64 mean(u64, unsigned);\n{DIVIDES}");
    let project = Project::with(&[("Kbuild", "obj-m := mean.o\n"), ("mean.c", &source)]);
    let arguments = format!(
        "-C '{}' ARCH=arm CROSS_COMPILE=arm-linux-gnueabi- M='{}' C=2 CHECK='{} check' mean.o",
        named_kernel_tree("newest-armv7").display(),
        project.path("").display(),
        command().get_program().display(),
    );
    project.run("make", &arguments).expect(2, "mean.c:5:15");
    project.write("mean.c", source.replace("total /", "total *"));
    project.run("make", &arguments).expect(0, "CHECK   mean.c");
}
