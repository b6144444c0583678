//! Every way to say what to check, and the refusals.

use object::write::{Object, Relocation, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SymbolFlags, SymbolKind, SymbolScope,
};
use serde_json::json;

use crate::{CLEAN, DIVIDES, Project};

const GUARDED: &str = "#include \"width.h\"\nT ratio(T a, T b) { return a / b; }\n";
const WIDTH: &str = "#ifdef WIDE\ntypedef long long T;\n#else\ntypedef int T;\n#endif\n";

#[test]
fn without_a_target_both_32_bit_ones_are_checked() {
    let project = Project::with(&[("a.c", DIVIDES)]);
    assert_eq!(project.findings("a.c"), ["a.c:3 error __aeabi_uldivmod", "a.c:3 error __udivdi3"]);
    assert_eq!(project.findings("a.c -m32"), ["a.c:3 error __udivdi3"]);
    project.check("a.c --policy hosted").expect(0, "");
}

#[test]
fn a_broken_file_is_not_clean_and_stops_no_other() {
    let project =
        Project::with(&[("src/a.c", DIVIDES), ("src/b.c", "int f( {"), ("src/deep/c.c", CLEAN)]);
    let report = project.json("--target i686 src missing.c");
    assert_eq!(report["checked"], 2);
    assert_eq!(
        [&report["failed"][0]["file"], &report["failed"][1]["file"]],
        ["missing.c", "src/b.c"]
    );
    assert_eq!(report["findings"][0]["file"], "src/a.c");
    project.check("src").expect(2, "src/b.c was not analysed");
}

#[test]
fn nothing_to_check_is_no_pass() {
    let project = Project::with(&[("empty/README", ""), ("compile_commands.json", "[]")]);
    project.check("").expect(2, "nothing to check");
    project.check("empty").expect(2, "no C file");
    project.check("-p .").expect(2, "no C file");
}

#[test]
fn flags_and_headers_of_64_bits_are_refused() {
    let project = Project::with(&[
        ("a.c", DIVIDES),
        ("include/generated/autoconf.h", "#define CONFIG_64BIT 1\n"),
    ]);
    project.check("-m64 a.c").expect(2, "ARCH=i386");
    project.check("-Iinclude a.c").expect(2, "ARCH=i386");
    project.check("--target armv7 -Iinclude a.c").expect(2, "CONFIG_64BIT");
    project.check("--target x86_64 -m64 -Iinclude a.c").expect(0, "");
    project.write("include/generated/autoconf.h", "#define CONFIG_64BIT_TIME 1\n");
    project.check("--target x86_64 -Iinclude a.c").expect(2, "32-bit kernel");
    project.check("--target armv7 -Iinclude a.c").expect(1, "__aeabi_uldivmod");
}

#[test]
fn kbuilds_flags_for_sparse_are_understood() {
    let project = Project::with(&[("a.c", DIVIDES)]);
    let sparse =
        "-D__linux__ -Dlinux -D__STDC__ -Dunix -Wbitwise -D__arm__ --arch=arm -mlittle-endian -m32";
    let report =
        project.json(&format!("{sparse} -Wp,-MMD,.a.o.d -march=armv4t --param=min-pagesize=0 a.c"));
    assert_eq!(report["findings"][0]["target"], "armv4t");
    project.check("--arch=i386 -m32 --target=x86_64-linux-gnu a.c").expect(1, "__udivdi3");
    let silent = project
        .run("env", &format!("quiet=silent_ '{}' check {sparse} a.c", env!("CARGO_BIN_EXE_kjit")));
    assert!(silent.stderr.contains("a.c:3:15"));
    project.check("--arch=s390 -m64 a.c").expect(2, "s390");
}

fn project_with_database() -> Project {
    let project = Project::with(&[
        ("my src/a.c", GUARDED),
        ("my src/b.c", GUARDED),
        ("my src/c.c", CLEAN),
        ("inc/width.h", WIDTH),
        ("build/more.rsp", "-I ../inc\r\n-DWIDE\r\n"),
    ]);
    let build = project.path("build");
    let entries = json!([
        {"directory": build, "file": "../my src/a.c",
         "command": "ccache arm-linux-gnueabi-gcc @more.rsp '-DX={\"a.c\"' -c '../my src/a.c'"},
        {"directory": build, "file": "../my src/b.c",
         "arguments": ["gcc", "-m32", "-I../inc", "-c", "../my src/b.c"]},
        {"directory": ".", "file": "../my src/c.c",
         "arguments": ["gcc", "-m32", "-c", "../my src/c.c"]},
        {"directory": build, "file": "head.S", "command": "gcc -m32 -c head.S"},
    ]);
    project.write("build/compile_commands.json", format!("\u{feff}{entries}"));
    project
}

#[test]
fn a_database_gives_each_file_its_flags() {
    let project = project_with_database();
    for arguments in
        ["-p build", "-p build/compile_commands.json 'my src/a.c'", "-p build 'my src'"]
    {
        assert_eq!(project.findings(arguments), ["a.c:2 error __aeabi_ldivmod"], "{arguments}");
    }
    assert_eq!(project.json("-p build")["checked"], 3);
    project.check("-p inc").expect(2, "compile_commands.json");
}

#[test]
fn an_unlisted_file_borrows_flags() {
    let project = project_with_database();
    project.write("test/wrapper.c", "#include \"../my src/a.c\"\n");
    project.write("test/b.c", GUARDED);
    project.check("-p build test/wrapper.c").expect(1, "a.c, which it includes");
    project.check("-p build test/b.c").expect(0, "b.c, its nearest neighbour");
    project.check("-p build test/b.c --flags-from 'my src/a.c'").expect(1, "__aeabi_ldivmod");
    project.check("-p build test/b.c --flags-from nowhere.c").expect(2, "no entry for nowhere.c");
}

#[test]
fn a_patch_selects_its_files_and_those_that_include_its_headers() {
    let project = project_with_database();
    project.write("inc/unused.h", "");
    let patched = |name: &str| {
        project.write(
            "change.diff",
            format!("--- a/{name}\t\n+++ b/{name}\t\n@@ -1 +1 @@\n-old\n+new\n"),
        );
        project.json("-p build --diff change.diff")
    };
    assert_eq!(patched("my src/c.c")["checked"], 1);
    assert_eq!(patched("inc/width.h")["checked"], 2);
    assert_eq!(patched("README")["checked"], 0);
    assert!(
        patched("inc/unused.h")["notes"][0]
            .as_str()
            .unwrap()
            .contains("inc/unused.h is not checked")
    );
    assert_eq!(patched("absent.c")["failed"][0]["file"], "absent.c");
    project.check("-p build --diff inc/width.h").expect(2, "not a unified diff");
}

#[test]
fn kbuilds_probe_passes_where_the_kernels_files_would_be_refused() {
    let probe = "static inline int u(const int *q) { __typeof_unqual__(*q) v = *q; return v; }";
    let project = Project::with(&[("tmp.x7Kq", probe), ("tmp.bad", "int f( {"), ("a.c", DIVIDES)]);
    for machine in ["--arch=arm -m32", "--arch=x86 -m64", "--arch=hexagon -m32"] {
        let output = project.check(&format!("{machine} -mlittle-endian tmp.x7Kq"));
        assert_eq!((output.status, &*output.stdout, &*output.stderr), (0, "", ""));
    }
    project.check("--arch=arm -m32 tmp.bad").expect(2, "error");
    project.check("--arch=x86 -m64 -D__KERNEL__ a.c").expect(2, "64 bits");
}

#[test]
fn a_helper_counts_if_a_file_of_the_same_link_defines_it() {
    let helper =
        "unsigned long long __udivdi3(unsigned long long a, unsigned long long b) { return 0; }";
    let project = Project::with(&[("a.c", DIVIDES), ("helper.c", helper)]);
    let status = |user: &str, definer: &str, more: &str| {
        let entry = |file, flags| {
            let command = format!("gcc -m32 {flags}");
            json!({"directory": ".", "file": file, "command": command})
        };
        project.write(
            "compile_commands.json",
            json!([entry("a.c", user), entry("helper.c", definer)]).to_string(),
        );
        project.check(&format!("-p . {more}")).status
    };
    let [one, other] = ["-DMODULE -DKBUILD_MODNAME=one", "-DMODULE -DKBUILD_MODNAME=other"];
    assert_eq!([status("", "", ""), status(one, one, ""), status(one, one, "--shard 1/2")], [0; 3]);
    assert_eq!(
        [status(one, other, ""), status("", one, ""), status("", "-DBUILD_VDSO", "")],
        [1; 3]
    );
    project.write("helper.c", format!("{helper} void *__ksymtab___udivdi3 = __udivdi3;"));
    assert_eq!([status(one, other, ""), status("", other, "")], [0, 1]);
    project.write("helper.c", format!("static {helper}"));
    assert_eq!(status("", "", ""), 1);
}

/// An i386 object whose one function calls `callee`.
fn object_calling(function: &str, callee: &str) -> Vec<u8> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::I386, Endianness::Little);
    let text = object.section_id(StandardSection::Text);
    object.append_section_data(text, &[0xe8, 0, 0, 0, 0], 1);
    let symbol = |name: &str, section| Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind: SymbolKind::Text,
        scope: SymbolScope::Linkage,
        weak: false,
        section,
        flags: SymbolFlags::None,
    };
    object.add_symbol(symbol(function, SymbolSection::Section(text)));
    let symbol = object.add_symbol(symbol(callee, SymbolSection::Undefined));
    let flags = RelocationFlags::Elf { r_type: object::elf::R_386_PC32 };
    object.add_relocation(text, Relocation { offset: 1, symbol, addend: -4, flags }).unwrap();
    object.write().unwrap()
}

fn archive(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut bytes = b"!<arch>\n".to_vec();
    for (name, content) in members {
        bytes.extend(
            format!(
                "{:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n",
                format!("{name}/"),
                0,
                0,
                0,
                644,
                content.len()
            )
            .bytes(),
        );
        bytes.extend(content);
        bytes.resize(bytes.len().next_multiple_of(2), b'\n');
    }
    bytes
}

#[test]
fn objects_and_archives_name_the_calling_function() {
    let project = Project::with(&[("text.o", "not an object")]);
    let (caller, helper) =
        (object_calling("rate", "__udivdi3"), object_calling("__udivdi3", "memcpy"));
    project.write("rate.ko", &caller);
    project.write("lacking.a", archive(&[("rate.o", caller.clone())]));
    project.write("rate.o", &caller);
    project.write("helper.o", &helper);
    project.check("rate.o helper.o").expect(0, "");
    project.check("rate.ko helper.o").expect(1, "__udivdi3");
    project.write("whole.a", archive(&[("rate.o", caller), ("helper.o", helper)]));
    assert_eq!(project.json("rate.ko")["findings"][0]["function"], "rate");
    project.check("lacking.a").expect(1, "lacking.a(rate.o): the code of `rate` needs `__udivdi3`");
    project.check("whole.a").expect(0, "");
    project.check("text.o").expect(2, "not an ELF object");
}

#[test]
#[ignore = "needs gcc for ARM and i686, and clang-19"]
fn debug_information_gives_the_line() {
    let project = Project::with(&[("a.c", &format!("{CLEAN}{DIVIDES}")), ("b.c", CLEAN)]);
    for (compiler, flags, symbol) in [
        ("arm-linux-gnueabi-gcc", "-ffunction-sections", "__aeabi_uldivmod"),
        ("i686-linux-gnu-gcc", "-gdwarf-4", "__udivdi3"),
        ("clang-19", "--target=armv7-linux-gnueabi -mthumb", "__aeabi_uldivmod"),
    ] {
        project.run(compiler, &format!("-O2 -g {flags} -c a.c b.c")).expect(0, "");
        project.run("ar", "rcST thin.a a.o b.o").expect(0, "");
        for file in ["a.o", "thin.a"] {
            assert_eq!(
                project.findings(file),
                [format!("a.c:4 error {symbol}")],
                "{compiler} {file}"
            );
        }
    }
}

#[test]
fn a_file_gives_the_same_findings_however_it_was_saved() {
    let project = Project::with(&[("a.c", DIVIDES)]);
    let clean = project.json("a.c");
    project.write(
        "a.c",
        [b"\xef\xbb\xbf/* \xe9 */", DIVIDES.trim_end().replace('\n', "\r\n").as_bytes()].concat(),
    );
    assert_eq!(project.json("a.c"), clean);
}
