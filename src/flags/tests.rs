use std::process::Command;

use kjit_midend::target::{self as midend, Features, Fpu, Thumb};

use super::*;

/// A first word without a dash is the compiler.
fn parse(line: &str) -> Result<Flags> {
    let (mut flags, mut words) = (Flags::default(), split(line).unwrap());
    if words.first().is_some_and(|word| word.ends_with("cc")) {
        flags.set_compiler(&words.remove(0));
    }
    flags.apply(&words).map(|()| flags)
}

fn options(line: &str) -> Result<Options> {
    let flags = parse(line)?;
    flags.options_to_check(flags.target()?.unwrap_or(Target::HOST))
}

fn features(line: &str) -> Features {
    options(line).unwrap().features
}

fn named(name: &str) -> Target {
    name.parse().unwrap()
}

#[test]
fn the_target_follows_the_flags() {
    for (line, target) in [
        ("-O2 -Wall -mtune=generic", ""),
        ("musl-gcc -mregparm=3", ""),
        ("-m32", "i686"),
        ("-m32 -m64", "x86_64"),
        ("-mcmodel=kernel", "x86_64"),
        ("-march=i586", "i686"),
        ("-march=athlon64", "x86_64"),
        ("-m32 -march=x86-64", "i686"),
        ("i686-linux-gnu-gcc -march=haswell", "i686"),
        ("x86_64-linux-gnu-gcc -m16 -march=i386", "i686"),
        ("--arch=x86 -m32", "i686"),
        ("--arch=um -m64", "x86_64"),
        ("--arch=i386 --target=x86_64-linux-gnu -m32", "i686"),
        ("--arch=arm -mlittle-endian -m32", "armv7"),
        ("-m32 -march=armv5te", "armv5"),
        ("-march=armv6k", "armv6"),
        ("-mcpu=arm920t", "armv4t"),
        ("-mcpu=arm926ej-s", "armv5"),
        ("-mcpu=cortex-a9 -mthumb", "armv7"),
        ("-mthumb", "armv7"),
        ("-march=armv8-a", "armv7"),
        ("-target armv5tel-linux-gnueabi", "armv5"),
        ("--arch=arm64 -m64 -march=armv8-a", "aarch64"),
        ("mips-linux-gnu-gcc -mabi=32 -EL -march=mips64r2", "mipsel"),
        ("--target=mipsel-linux-gnu -mabi=32 -EB", "mips"),
        ("--arch=mips -mlittle-endian -m32", "mipsel"),
        ("--target=powerpc64le-linux-gnu -m32 -mbig-endian", "powerpc"),
        ("riscv64-linux-gnu-gcc -mabi=ilp32 -march=rv32imac_zicsr", "riscv32"),
        ("-march=rv64gc", "riscv64"),
        ("-m68040", "m68k"),
    ] {
        assert_eq!(parse(line).unwrap().target().unwrap(), target.parse().ok(), "{line}");
    }
}

#[test]
fn a_target_means_what_its_compilers_flags_do() {
    for row in midend::Target::all() {
        let (target, flags) = (Target::described_by(row), parse(row.gcc).unwrap());
        let [by_name, by_flags] = [&Flags::default(), &flags].map(|f| f.options(target).unwrap());
        assert_eq!(by_name, Options::new(row), "{row}");
        assert_eq!(by_flags.features, row.features, "{row}");
        assert_eq!(by_flags.processor_macros, by_name.processor_macros, "{row}");
    }
    assert_eq!(implied_by_target("armv6k").as_deref(), Some("-march=armv6k"));
    assert_eq!(implied_by_target("armv7"), None);
}

#[test]
fn a_target_that_contradicts_the_flags_is_refused() {
    for (target, line, word) in [
        ("armv7", "-m32 -march=i686", "-march=i686"),
        ("armv7", "i686-linux-gnu-gcc", "i686-linux-gnu-gcc"),
        ("i686", "--arch=arm -m32", "--arch=arm"),
        ("i686", "-m64", "-m64"),
        ("i686", "-mthumb", "-mthumb"),
        ("x86_64", "-march=i686", "-march=i686"),
        ("aarch64", "-m64 -mno-red-zone", "-mno-red-zone"),
        ("armv4t", "-march=armv7-a", "-march=armv7-a"),
        ("armv7", "-mcpu=arm926ej-s", "-mcpu=arm926ej-s"),
        ("armv6", "-march=armv4t", "-march=armv4t"),
        ("thumb2", "-marm", "-marm"),
        ("armv7", "-mbig-endian", "-mbig-endian"),
        ("mipsel", "mips-linux-gnu-gcc", "mips-linux-gnu-gcc"),
        ("riscv32", "-march=rv64imac", "-march=rv64imac"),
    ] {
        let error = parse(line).unwrap().options(named(target)).unwrap_err();
        assert!(error.message().contains(&format!("contradicts `{word}`")), "{line}: {error}");
    }
    for (target, line) in [
        ("armv4t", "arm-linux-gnueabi-gcc -march=armv5te"),
        ("armv7", "-march=armv6k"),
        ("armv7", "gcc -m32"),
        ("thumb1", "-march=armv6-m"),
        ("i686", "x86_64-linux-gnu-gcc -m32 -march=core2"),
        ("mipsel", "-march=mips32"),
    ] {
        parse(line).unwrap().options(named(target)).unwrap();
    }
}

#[test]
fn what_cannot_be_followed_is_refused_by_name() {
    for line in [
        "--arch=arm -mbig-endian",
        "--arch=mips -m64",
        "--arch=s390",
        "s390x-linux-gnu-gcc",
        "-march=z13",
        "-fpack-struct=2",
        "-fno-short-enums -fshort-enums",
        "-mabi=aapcs",
        "-mabi=n32",
        "-mabi=ilp32e",
        "-mfloat-abi=other",
        "-finput-charset=latin1",
        "-fno-asm",
        "-fno-tree-ccp",
        "-ffast-math",
        "--param=max-inline-insns-auto=1",
        "-mllvm=inline-threshold=0",
        "-ffrobnicate",
        "-std=c++17",
        "--frobnicate",
        "-I-",
        "-I",
        "@missing.rsp",
    ] {
        let (error, name) = (options(line).unwrap_err(), line.rsplit([' ', '@']).next().unwrap());
        assert!(error.message().contains(name), "{line}: {error}");
    }
    assert!(options("-Xclang -fshort-enums").is_err());
}

#[test]
fn a_later_flag_lifts_a_refusal() {
    for line in [
        "-mbig-endian -mlittle-endian",
        "-fpack-struct=2 -fno-pack-struct",
        "-funsigned-bitfields -fsigned-bitfields",
        "-mabi=apcs-gnu -mabi=aapcs-linux",
        "-mx32 -m64",
        "-fno-tree-ccp -ftree-ccp",
        "--ignore-flag -ffrobnicate -ffrobnicate",
        "-ffast-math --ignore-flag=-ffast-math",
    ] {
        options(line).unwrap();
    }
    // Running the code does not depend on another compiler's passes.
    parse("-fno-tree-ccp").unwrap().options(Target::HOST).unwrap();
}

#[test]
fn the_floating_point_unit_follows_the_flags() {
    for (line, fpu) in [
        ("-m32 -msoft-float -mno-sse -mhard-float", Fpu::Double),
        ("-m32 -mhard-float -msoft-float", Fpu::None),
        ("-m32 -march=core2", Fpu::Double),
        ("-m32 -march=core2 -msoft-float", Fpu::None),
        ("-m32 -march=core2 -msoft-float -mfpmath=sse", Fpu::Double),
        ("-march=x86-64 -mno-sse -mno-80387", Fpu::None),
        ("-march=x86-64 -mno-sse -mno-80387 -msse -msse2", Fpu::Double),
        ("-marm -mfpu=vfp -msoft-float", Fpu::None),
        ("-marm -msoft-float -mfpu=neon -mfloat-abi=softfp", Fpu::Double),
        ("-marm -mfpu=fpv4-sp-d16 -mfloat-abi=hard", Fpu::Single),
        ("-mcpu=cortex-m4 -mfloat-abi=hard", Fpu::Single),
        ("-march=armv7e-m+fp.dp -mfloat-abi=hard", Fpu::Double),
        ("-march=armv6 -mthumb -mfpu=vfp -mfloat-abi=softfp", Fpu::None),
        ("-march=rv32imafc_zicsr", Fpu::Single),
        ("-march=rv32imac_zifencei_zicond", Fpu::None),
        ("-m68040", Fpu::Double),
        ("-m68000", Fpu::None),
        ("aarch64-linux-gnu-gcc", Fpu::Double),
        ("aarch64-linux-gnu-gcc -mgeneral-regs-only", Fpu::None),
    ] {
        assert_eq!(features(line).fpu, fpu, "{line}");
    }
}

#[test]
fn other_features_follow_the_flags() {
    assert_eq!(features("-march=armv5te -mthumb").thumb, Thumb::One);
    assert!(!features("-march=armv5te -mthumb").count_zeros);
    assert_eq!(features("-march=armv7-m").thumb, Thumb::Two);
    assert!(features("-m32 -march=rocketlake").popcount);
    assert!(!features("-m32 -march=rocketlake -mno-popcnt").popcount);
    assert!(features("-march=rv32imac_zbb").count_zeros);
    assert!(!features("-march=rv32i").multiply);
}

#[test]
fn the_last_of_a_kind_defines_its_macros() {
    let macros = |line| options(line).unwrap().macros;
    let defined = |text: &str| MacroOption::Define(text.into());
    assert_eq!(macros("-fPIE -fPIC"), ["__pic__=2", "__PIC__=2"].map(defined));
    assert_eq!(macros("-fPIC -fno-PIE -fstack-protector-all -fno-stack-protector"), []);
    assert_eq!(macros("-fsanitize=shift,kernel-address"), [defined("__SANITIZE_ADDRESS__")]);
    assert_eq!(macros("-fsanitize=thread -fno-sanitize=all"), []);
}

#[test]
fn values_may_be_joined_or_apart_and_those_passed_on_come_last() {
    let options = options("-Wp,-MMD,x.d,-DC,-Ic -DA=1 -U B -Ia -I b -isystemd -G 0").unwrap();
    let define = |text: &str| MacroOption::Define(text.into());
    assert_eq!(options.macros, [define("A=1"), MacroOption::Undefine("B".into()), define("C")]);
    assert_eq!(options.include_dirs, ["a", "b", "c"].map(Path::new));
    assert_eq!(options.system_dirs, [Path::new("d")]);
}

/// From the Makefiles of Linux 6.1 to 7.3, for configurations that the test trees do not have.
#[test]
fn what_kbuild_passes_to_either_compiler_is_accepted() {
    for line in [
        "-Wbitwise --arch=arm -mlittle-endian -m32 --target=arm-linux-gnueabi -fintegrated-as \
        -meabi gnu -mapcs -mno-sched-prolog -mno-unaligned-access -mimplicit-it=always -mthumb \
        -Qunused-arguments -mno-global-merge -fms-anonymous-structs -fno-builtin-wcslen \
        -enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-clang -fno-addrsig",
        "-flto=thin -fsplit-lto-unit -fvisibility=hidden -fsanitize=kcfi -fsanitize-kcfi-arity \
        -mllvm -asan-mapping-offset=0 -mllvm -tsan-distinguish-volatile=1 -mllvm -trap-unreachable \
        -mretpoline-external-thunk -mstack-alignment=8 -mno-apx-features=egpr -falloc-token-max=15 \
        -frandomize-layout-seed-file=s -fexperimental-late-parse-attributes -fprofile-use=p \
        -fbasic-block-address-map -fdebug-info-for-profiling -fno-discard-value-names",
        "--param asan-globals=1 --param=min-pagesize=0 -fasan-shadow-offset=0 -fplugin=p.so \
        -fplugin-arg-structleak_plugin-byref -fsanitize-coverage=trace-pc -fprofile-arcs -pg \
        -fno-tree-loop-im -fno-ipa-cp-clone -fno-partial-inlining -fno-reorder-blocks -mfentry \
        -fno-inline-functions-called-once -fstrict-flex-arrays=3 -fzero-init-padding-bits=all \
        -fzero-call-used-regs=used-gpr -fmin-function-alignment=16 -fdiagnostics-show-context=2 \
        -mharden-sls=all -mrecord-mcount -finline-stringops=memcpy -fno-schedule-insns -gz=zlib",
        "-mabi=32 -G 0 -mno-abicalls -mno-check-zero-division -march=octeon -mno-branch-likely \
        -mlong-calls -msmartmips -mmicromips -mno-mdmx -mno-mips3d -mno-loongson-mmi -mfix-r4000",
        "-m32 -mcpu=8540 -mmultiple -mno-readonly-in-sdata -ffixed-r2 -mno-prefixed -mno-pcrel \
        -mno-altivec -mno-vsx -mno-mma -mno-spe -mspe=no -mno-string -mbig-endian",
        "-march=rv64imac_zicsr -mabi=lp64 -mno-save-restore -mcmodel=medany -mno-riscv-attribute",
        "--arch=arm64 -mbranch-protection=pac-ret+bti -mno-outline-atomics -ffixed-x18",
    ] {
        options(line).unwrap();
    }
}

/// Those that neither `-f` nor `-m` starts are the driver's, and few.
#[test]
#[ignore = "needs each target's gcc"]
fn gccs_flags_are_classified() {
    let mut unknown = Vec::new();
    let compilers = midend::Target::all().filter_map(|row| row.gcc.split(' ').next());
    for gcc in std::collections::BTreeSet::from_iter(compilers) {
        let classes = ["common", "c", "optimizers", "target"].map(|name| format!("--help={name}"));
        let help = Command::new(gcc).arg("-Q").args(classes).output().unwrap().stdout;
        let help = String::from_utf8(help).unwrap();
        // The switches, which are those that gcc shows with a state.
        let switches = help.lines().filter(|line| line.ends_with("abled]"));
        let words = Vec::from_iter(switches.filter_map(|line| line.split_whitespace().next()));
        assert!(words.len() > 300, "{gcc}");
        for word in words.into_iter().filter(|word| ["-f", "-m"].contains(&&word[..2])) {
            if Flags::default().apply_word(word).is_ok_and(|effect| effect == Effect::Unknown) {
                unknown.push(word.to_owned());
            }
        }
    }
    unknown.sort();
    unknown.dedup();
    assert!(unknown.is_empty(), "{}", unknown.join(" "));
}
