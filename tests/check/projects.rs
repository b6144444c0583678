//! Whole projects: `kjit.toml`, modules through kbuild, and what a configuration hides.

use serde_json::json;

use crate::common::{command, named_kernel_tree};
use crate::{CLEAN, DIVIDES, Project};

#[test]
fn a_bare_check_takes_the_projects_settings_from_any_folder() {
    let settings = "[check]\nfiles = ['src']\ntargets = ['mips', 'i686']\nflags = ['-Iinc']\nallow = ['__umoddi3']\n";
    let source = format!("#include <own.h>\n{DIVIDES}u64 rest(u64 a, u64 b) {{ return a % b; }}\n");
    let project = Project::with(&[
        ("kjit.toml", settings),
        ("inc/own.h", ""),
        ("src/a.c", &source),
        ("b.c", "?"),
    ]);
    assert_eq!(project.findings(""), ["a.c:4 error __udivdi3"; 2]);
    assert_eq!(project.findings("--target armv7 --allow __aeabi_uldivmod"), [""; 0]);
    project.write(
        "kjit.toml",
        format!("\u{feff}{settings}baseline = 'accepted.json'\n").replace('\n', "\r\n"),
    );
    project.check("--write-baseline accepted.json").expect(0, "");
    let kjit = command().get_program().display().to_string();
    project
        .run("env", &format!("-C inc '{kjit}' check --format json"))
        .expect(0, "\"silenced\": 4");

    for (wrong, named) in [
        ("target = 'mips'", "`target`"),
        ("targets = ['vax']", "vax"),
        ("compiler = 'cc'", "clang-19"),
    ] {
        project.write("kjit.toml", format!("[check]\n{wrong}\n"));
        project.check("").expect(2, named);
    }
}

#[test]
fn any_config_shows_wide_addresses_and_debug_prints() {
    let source = "#include <linux/kernel.h>
        u32 slot(dma_addr_t at, u32 n) { return at % n; }
        u32 pages(resource_size_t size, u32 n) { return size / n; }
        void show(u64 a, u32 n) { pr_debug(\"%llu\", a / n); }";
    let project = Project::with(&[("a.c", source)]);
    assert_eq!(project.findings("-m32 a.c"), [""; 0]);
    let wanted = ["a.c:2 error __umoddi3", "a.c:3 error __udivdi3", "a.c:4 error __udivdi3"];
    assert_eq!(project.findings("-m32 --any-config a.c"), wanted);
}

#[test]
fn code_that_kconfig_keeps_from_the_target_is_left_out() {
    let options = "source \"arch/$(SRCARCH)/Kconfig\"
config WIDE\n\ttristate \"w\"\n\tdepends on PCI && 64BIT\n\thelp\n\t  if in doubt\n\n\t  depends on nothing
config PCI\n\tbool \"p\"
config EITHER\n\tbool \"e\"\n\tdepends on (X86 || \\\n\t\tPCI) && !64BIT\n\tselect CHOSEN\tif PCI
config CHOSEN\n\tbool
config UNCHOSEN\n\tbool
if !ARM\nconfig ELSEWHERE\n\tbool \"x\"\nendif\n";
    let objects = "obj-$(CONFIG_WIDE) += wide/ both.o\nobj-$(CONFIG_EITHER) += both.o
obj-$(CONFIG_CHOSEN) += chosen.o\nobj-$(CONFIG_UNCHOSEN) += whole.o\nwhole-y := \\\n\tpart.o
obj-$(CONFIG_ELSEWHERE) += elsewhere.o\n";
    let entry = json!([{"directory": ".", "file": "init.c", "command": "gcc -march=armv7-a -Iarch/arm/include"}]);
    let project = Project::with(&[
        ("Kconfig", options),
        ("Kbuild", "obj-y += drivers/\n"),
        ("arch/Kconfig", ""),
        ("arch/arm/Kconfig", "config ARM\n\tbool\n\tdefault y\nconfig 64BIT\n\tbool \"b\"\n"),
        ("drivers/Makefile", objects),
        ("init.c", CLEAN),
        ("compile_commands.json", &entry.to_string()),
    ]);
    for name in ["wide/inner", "both", "chosen", "part", "elsewhere", "unmentioned"] {
        project.write(&format!("drivers/{name}.c"), DIVIDES);
    }
    let kept =
        ["both", "chosen", "unmentioned"].map(|name| format!("{name}.c:3 error __aeabi_uldivmod"));
    assert_eq!(project.findings("-p . drivers"), kept);
    project.check("-p . drivers").expect(1, "left out 3 of the C files");
    project.check("-p . drivers/wide").expect(2, "no C file to check");
    project.check("-p . drivers/part.c").expect(1, "part.c:3");

    let entry = |file, command| json!({ "directory": ".", "file": file, "command": command });
    let entries = [entry("init.c", "gcc -march=armv7-a -D__KERNEL__"), entry("tool.c", "gcc")];
    project.write("tool.c", DIVIDES);
    project.write("compile_commands.json", json!(entries).to_string());
    project.check("-p .").expect(0, "left out 1 of the C files");
    project.check("-p . tool.c").expect(1, "tool.c:3");
}

#[test]
#[ignore = "needs the armv7 kernel tree"]
fn a_driver_for_64_bits_is_left_out_of_a_real_tree() {
    let tree = named_kernel_tree("6.12-armv7").display().to_string();
    let folders =
        format!("'{tree}/source/drivers/md/dm-vdo' '{tree}/source/drivers/bcma/host_soc.c'");
    let report = Project::with(&[]).json(&format!("-p '{tree}' {folders}"));
    assert_eq!((&report["checked"], &report["findings"]), (&json!(1), &json!([])));
}

#[test]
#[ignore = "needs make, and the armv7 trees of Linux 6.12 and the newest"]
fn kbuild_gives_a_modules_flags_and_builds_nothing() {
    let source =
        format!("#include <linux/types.h>\n#include <own.h>\n#if RATE == 2\n{DIVIDES}#endif\n");
    let objects = "obj-$(CONFIG_MEAN) += mean.o\nmean-y := sub/a.o\nccflags-y := -I$(src)/inc -DRATE=$(RATE)\n";
    let project = Project::with(&[
        ("m/Kbuild", objects),
        ("m/sub/a.c", &source),
        ("m/inc/own.h", ""),
        ("m/b.c", "?"),
    ]);
    for version in ["6.12", "newest"] {
        let kernel =
            format!("--kernel '{}'", named_kernel_tree(&format!("{version}-armv7")).display());
        let findings = project.findings(&format!("{kernel} m CONFIG_MEAN=m RATE=2"));
        assert_eq!(findings, ["a.c:6 error __aeabi_uldivmod"]);
        project.check(&format!("{kernel} m")).expect(2, "add `CONFIG_MEAN=m`");
        project.check(&format!("{kernel} m obj-m=absent.o")).expect(2, "No rule to make target");
    }
    assert_eq!(walkdir::WalkDir::new(project.path("m")).into_iter().count(), 7);
    project.check("--kernel m m").expect(2, "modules_prepare");
}
