//! The flags that need no code of their own: each is harmless, defines macros, or is refused.
//!
//! A list holds patterns, in which a final `*` stands for any ending. The longest that matches
//! decides, whichever list it is in. A flag that none matches is refused as unknown.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

/// What a flag does while it is in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It changes neither the meaning of a valid program nor the helpers that it needs.
    Harmless,
    /// It changes which helpers a compiler calls, in a way that `check` does not model.
    ChangesVerdicts,
    ChangesMeaning,
    Unknown,
}

/// As they are written. The opposite of each is harmless, and undoes it.
const CHANGES_MEANING: &str = "\
    -fshort-enums -fpack-struct* -funsigned-bitfields -fno-signed-bitfields -fsso-struct=* \
    -fsingle-precision-constant -fplan9-extensions -fms-compatibility -fborland-extensions -ftrapv \
    -fgnu89-inline -fno-asm -fno-gnu-keywords -fno-dollars-in-identifiers -fno-digraphs \
    -ftrigraphs -trigraphs -traditional* -fpreprocessed -fdirectives-only -undef -A* -I- \
    -iprefix* -iwithprefix* -finput-charset=* -fexec-charset=* -fwide-exec-charset=* \
    -fleading-underscore -finstrument-function* -fcond-mismatch -fgnuc-version=* -fopenmp \
    -fopenmp=* -fopenacc -fgnu-tm -fgimple -fblocks -fwritable-strings -fpascal-strings \
    -fforce-enable-int128 -ffp-eval-method=* -fapple-pragma-pack -fxl-pragma-pack \
    -fbuilding-libgcc \
    -mabi=* -mx32 -miamcu -malign-double -mms-bitfields -mrtd -msseregparm -mlong-double-64 \
    -mlong-double-128 -m128bit-long-double -maddress-mode=* -masm=intel -mintel-syntax -mpc32 \
    -mstructure-size-boundary=* -mfp16-format=* -mlong64 -mgp64 -mpowerpc64 -malign-natural \
    -mbit-align -mno-bit-align -malign-int -mshort -mfloat-abi=* -mdouble=*";

/// The same. Those that start with `-fno` switch off a pass that the models rely on.
const CHANGES_VERDICTS: &str = "\
    -fno-tree-ccp -fno-tree-bit-ccp -fno-tree-dce -fno-tree-vrp -fno-tree-fre -fno-tree-pre \
    -fno-tree-dse -fno-tree-forwprop -fno-tree-dominator-opts -fno-tree-sra -fno-tree-sink \
    -fno-tree-scev-cprop -fno-tree-loop-optimize -fno-tree-loop-ivcanon -fno-tree-ch \
    -fno-tree-copy-prop -fno-tree-pta -fno-thread-jumps -fno-early-inlining -fno-dce \
    -fno-indirect-inlining -fno-ipa-vrp -fno-ipa-bit-cp -fno-ipa-reference* -fno-ipa-pure-const \
    -fno-guess-branch-probability -fno-expensive-optimizations -fno-toplevel-reorder \
    -fno-unit-at-a-time -fno-inline-atomics -fno-sync-libcalls -fkeep-inline-functions \
    -fkeep-static-functions -femit-all-decls -fwhole-program -finline-limit* \
    -finline-hint-functions -fdisable-* -fenable-* -fdbg-cnt* -fnon-call-exceptions -fsplit-stack \
    -femulated-tls -ffast-math -funsafe-math-optimizations -ffinite-math-only -freciprocal-math \
    -fassociative-math -fno-signed-zeros -frounding-math -fsignaling-nans -ffp-model=* \
    -ffp-exception-behavior=* -fno-honor-* -fpass-plugin=* -fstack-limit* -ftracer \
    -fno-isolate-erroneous-paths-dereference \
    -mips16 -mflip-* -mno-llsc -mno-fdiv -msave-restore -moutline-atomics -mstack-arg-probe \
    -mcallee-super-interworking -mcaller-super-interworking -mtp=soft -mcmse \
    --param=* -mllvm=*";

/// Without `no-`, with which they are harmless too.
const HARMLESS: &[&str] = &[
    // The driver, the linker, and reports of dependencies and for debuggers.
    "-- -c -S -E -P -C -CC -H -v -p -pg -pipe -pthread -pedantic* -M* -g* -d* -Q* -R* -B* -G* -l* \
    -L* -T* -u* -z* -s -r -pie -no-pie -static* -shared* -rdynamic -nostd* -nodefaultlibs \
    -nostartfiles -nobuiltininc -save-temps* -time -specs=* -rtlib=* -unwindlib=* -stdlib=* \
    -integrated-as -no-integrated-as -canonical-prefixes -no-canonical-prefixes -emit-llvm \
    -enable-trivial-auto-var-init* -remap -quiet -isysroot* -imulti* -iplugindir=* --os=* \
    --prefix=* --sysroot=* --gcc-* --ld-path=* --rtlib=* --unwindlib=* --coverage --pedantic* \
    --verbose --start-no-unused-arguments --end-no-unused-arguments --no-default-config \
    --warning-suppression-mappings=* --driver-mode=gcc",
    // Diagnostics, dumps and debugging information.
    "-fdiagnostic* -fcolor-diagnostics -fansi-escape-codes -fcaret-* -fmessage-length=* -fmax-* \
    -fshow-* -fspell-* -ftabstop=* -ftrack-macro-* -fmacro-backtrace-* -ferror-limit=* -fcrash-* \
    -fanalyzer* -fdump-* -fopt-info* -fsave-optimization-* -foptimization-record-* -ftime-* \
    -fmem-report* -fpre-ipa-* -fpost-ipa-* -fproc-stat-* -fstack-usage -fcallgraph-* -fchecking* \
    -fcompare-debug* -freport-bug -fsyntax-only -fverbose-asm -fdebug-* -fdwarf* -femit-* \
    -feliminate-* -fvar-tracking* -fstandalone-debug -flimit-debug-info -frecord-* -fident \
    -fworking-directory -fcanonical-* -flarge-source-files -fpch-* -frandom-seed* -ffile-* \
    -fdiscard-value-names -fforce-dwarf-frame -fsplit-dwarf-inlining -fbinutils-version=*",
    // Sections, symbols, alignment, unwinding and linking.
    "-fpic -fPIC -fpie -fPIE -fplt -fcommon -fdata-sections -ffunction-sections -fvisibility* \
    -fsemantic-interposition -fdirect-access-* -fzero-initialized-in-bss -fmerge-* -faddrsig \
    -fkeep-static-consts -fkeep-persistent-* -funique-* -fgnu-unique -ftls-model=* -falign-* \
    -fmin-function-alignment=* -flimit-function-alignment -fasynchronous-unwind-tables \
    -funwind-tables -fexceptions -fomit-frame-pointer -ffixed-* -fcall-* -flto* -fthin* \
    -ffat-lto-objects -funified-lto -fsplit-lto-unit -fsplit-machine-functions -fbasic-block-* \
    -fuse-* -fintegrated-* -finhibit-size-directive -fstack-size-section -ftrampolines \
    -fseparate-named-sections -fembed-bitcode* -flive-patching* -fpatchable-function-entry=*",
    // Hardening and instrumentation, which call only what a kernel built with them defines.
    "-fstack-protector* -fstack-check* -fstack-clash-protection -fcf-protection* -fharden* \
    -fzero-call-used-regs=* -fzero-init-padding-bits=* -ftrivial-auto-var-init-* -fsanitize* \
    -fasan-* -falloc-token-* -fprofile* -fcs-profile-* -fauto-profile* -ftest-coverage \
    -fcoverage-* -fcondition-coverage -fbranch-probabilities -fvpt -fpseudo-probe-* -fplugin* \
    -frandomize-layout-* -fptrauth-* -fxray-* --param=asan* --param=hwasan* --param=tsan* \
    --param=ssp-* --param=min-pagesize=* --param=allow-store-data-races=* --param=ggc-* \
    --param=l1-* --param=l2-* -mllvm=asan* -mllvm=hwasan* -mllvm=msan* -mllvm=tsan* \
    -mllvm=replexitval=* -mllvm=enable-fs-* -mllvm=improved-fs-* -mllvm=trap-unreachable* \
    -mllvm=no-trap-after-noreturn -mllvm=import-instr-limit=* -mllvm=max-store-memset=*",
    // What a compiler may assume or must not. kjit assumes none of it, and refuses rather than
    // misreads what these would let through.
    "-fstrict-* -fwrapv* -fdelete-* -faggressive-loop-optimizations -ffinite-loops -fbuiltin* \
    -fallow-* -fargument-* -flifetime-dse* -fstack-reuse=* -funconstrained-commons -fmath-errno \
    -ftrapping-math -ffloat-store -fexcess-precision=* -ffp-contract=* -ffp-int-* -fcx-* \
    -fpermitted-flt-* -fpermissive -flax-vector-* -fextended-identifiers -fdeclspec -fchar8_t \
    -fexperimental-late-parse-attributes -fisolate-* -fsigned-bitfields -fsso-struct=native \
    -finput-charset=utf-8 -finput-charset=UTF-8 -fexec-charset=utf-8 -fexec-charset=UTF-8 \
    -fopenmp-simd -faapcs-bitfield-* -ffine-grained-* -fassume* -fcheck-new -frtti \
    -fthreadsafe-statics -fnothrow-opt -fhandle-exceptions -ffold-simple-inlines -fvtv-*",
    // The other passes. `check` reads those that it models from `Flags::optimisation_flags`.
    "-finline* -ftree-* -fipa-* -floop-* -fgraphite* -fgcse* -fcse-* -fssa-* -fsched* -fsel-* \
    -fselective-* -fmodulo-* -freschedule-* -fira-* -flra-* -freorder-* -fsplit-* -fmove-loop-* \
    -funroll-* -funswitch-loops -fpeel-loops -fpeephole* -fif-conversion* -fshrink-wrap* \
    -fdevirtualize* -foptimize-* -fvect* -fslp-* -fsimd-* -fveclib=* -fbranch-* -frerun-* \
    -fallocation-dce -fauto-inc-dec -fbit-tests -fjump-tables -fcaller-saves -fcode-hoisting \
    -fcombine-* -fcompare-elim -fconserve-stack -fcprop-registers -fcrossjumping -fdefer-pop \
    -fdelayed-branch -fdse -fforward-propagate -ffunction-cse -fhoist-* -fivopts -flive-range-* \
    -fpartial-inlining -fpredictive-* -fprefetch-* -fprintf-return-value -free -frename-* \
    -fsection-anchors -fstdarg-opt -fstore-merging -fvariable-expansion-* -fversion-* \
    -fweb -fkeep-gc-roots-live -fglobal-isel -fstrength-reduce -fforce-addr -fregmove",
    // Tuning, code models, tracing and mitigations, on several architectures.
    "-mtune* -mcmodel=* -mcode-model=* -mbranch-* -mstack-* -mstackrealign -mpreferred-stack-* \
    -mincoming-stack-* -momit-leaf-* -mtls-* -mlong-call* -mlongcall -mplt -mrelax* -mexplicit-* \
    -mfentry* -mnop-mcount -mrecord-* -mmcount-* -mprofile-kernel -minstrument-return=* \
    -mindirect-* -mfunction-return=* -mretpoline* -mharden-* -mlvi-* -mspeculat* -mfix* -malign-* \
    -mrecip* -mfused-madd -mveclibabi=* -mprefer-* -mglobal-merge -moutline -mglibc -mmusl \
    -muclibc -mbionic -mandroid -mnewlib -msize-* -mpcrel* -msched-* -msingle-pic-base \
    -mthread-model -mieee-fp -mcrc* -mxgot -mlra -mdebug* -mverbose-*",
    // x86. kjit announces no vector unit, so code that asks takes its scalar path.
    "-mabi=sysv -masm=att -mlong-double-80 -m96bit-long-double -mpc64 -mpc80 -mred-zone -mmmx \
    -m3dnow* -msse* -mssse3 -mavx* -mamx* -mapx* -mevex* -mfma* -mf16c -mxop -maes -mvaes -msha* \
    -mpclmul -mvpclmulqdq -mgfni -mbmi* -mtbm -mlzcnt -madx -mmov* -mrd* -mrtm -mhle -mxsave* \
    -mfxsr -mfsgsbase -msahf -mcl* -mpk* -mpc* -mpt* -mprefetch* -mprfchw -mmwait* -mlwp -msgx \
    -mshstk -mcet* -mmanual-endbr -mmpx -mkl -mwidekl -menqcmd -mhreset -mserialize -mtsxldtrk \
    -muintr -mwaitpkg -mwbnoinvd -mabm -m8bit-idiv -maccumulate-* -mpush-args -mskip-rax-setup \
    -mfancy-math-387 -mfp-ret-in-387 -minline-* -mstringop-* -mmem* -mstore-max=* -mstv -mforce-* \
    -mvzeroupper -mvect8-* -mlarge-data-* -mdirect-extern-access -mneeded -mcall-ms2sysv-* \
    -mdispatch-* -mdump-* -mdefault -mmitigate-rop -mbranches-within-* -mseses",
    // ARM and arm64.
    "-mapcs -mapcs-frame -mapcs-reentrant -mapcs-stack-check -mtpcs-* -mthumb-interwork -mtp=* \
    -mfdpic -mpic-* -mword-relocations -mimplicit-it=* -mrestrict-it -masm-syntax-unified \
    -mabort-on-noreturn -mpoke-function-name -mpure-code -mexecute-only -mslow-flash-data \
    -mvectorize-with-* -mneon-for-64bits -mbe8 -mbe32 -mprint-* -mlibarch=* -mframe-* \
    -malignment-traps -mshort-load-bytes -msign-return-address=* -mlow-precision-* -msve-* \
    -moverride=* -mpc-relative-* -mtrack-speculation -mmark-bti-property",
    // MIPS, RISC-V and m68k.
    "-mabicalls -mabs=* -mnan=* -mcheck-zero-division -mdivide-* -mcode-readable=* -mcompact-* \
    -mdsp* -mmsa -mmt -mmcu -meva -mvirt -mxpa -mginv -mmdmx -mdmx -mips3d -mmips3d -msmartmips \
    -mmicromips -mmips16 -mloongson-* -mpaired-single -mfp32 -mfp64 -mfpxx -mfp-exceptions \
    -modd-spreg \
    -mgp32 -mlong32 -mgpopt -membedded-data -mextern-sdata -mlocal-sdata -mshared -msym32 -mdaddi \
    -mflush-func* -mimadd -mmad* -minterlink-* -mload-store-pairs -mlxc1-sxc1 -mr10k-* -msynci \
    -msplit-addresses -muninit-* -mvr4130-align -misa-spec=* -mriscv-attribute -mshorten-memrefs \
    -msmall-data-limit=* -mscalar-strict-align -mvector-strict-align -mbitfield -mnobitfield \
    -mnoshort -mnortd -m68851 -msep-data -mid-shared-library -mshared-library-id=* -mxtls \
    -mlong-jump-table-offsets",
    // PowerPC.
    "-mabi=altivec -mabi=no-* -mabi=ibmlongdouble -maltivec -mvsx* -mmma -mspe* -mcrypto -mhtm \
    -mmultiple -mstring* -mupdate -misel -mprefixed -mreadonly-in-sdata -msdata* -msecure-plt \
    -mbss-plt -mrelocatable* -meabi -mregnames -mtraceback* -mtoc -mfull-toc -mminimal-toc \
    -msave-toc-indirect -mpointers-to-nested-functions -mcall-sysv* -mcall-linux -mprototype \
    -maix-struct-return -msvr4-struct-return -mgnu-attribute -mvrsave* -mblock-* -mpowerpc \
    -mpowerpc-g* -mpower8-* -mpower9-* -mpower10* -mmfcrf -mcmpb -mfprnd -mmulhw -mdlmzb \
    -mavoid-indexed-addresses -mrop-protect -mfloat128* -mads -memb -mmvme -msim -mshlib \
    -myellowknife -mallow-movmisalign -mbit-word -mcompat-align-parm -mdirect-move -mefficient-* \
    -mfp-in-toc -msum-in-toc -mhard-dfp -mieee128-* -mmfpgpr -mmodulo -moptimize-swaps -mpltseq \
    -mprivileged -mquad-memory* -mrelative-jumptables -msplat-* -munroll-* -mwarn-* -mxl-compat",
];

/// The macros that a flag defines while it is in force.
const MACROS: &[(&str, &str)] = &[
    // The code is the same, but the kernel's headers test these.
    ("-fpic", "__pic__=1 __PIC__=1"),
    ("-fPIC", "__pic__=2 __PIC__=2"),
    ("-fpie", "__pic__=1 __PIC__=1 __pie__=1 __PIE__=1"),
    ("-fPIE", "__pic__=2 __PIC__=2 __pie__=2 __PIE__=2"),
    ("-fstack-protector", "__SSP__=1"),
    ("-fstack-protector-all", "__SSP_ALL__=2"),
    ("-fstack-protector-strong", "__SSP_STRONG__=3"),
    ("-fno-inline", "__NO_INLINE__"),
    ("-ffast-math", "__FAST_MATH__"),
    ("-pthread", "_REENTRANT"),
    ("-mmicromips", "__mips_micromips"),
    ("-mcmodel=medany", "__riscv_cmodel_medany"),
    ("-mcmodel=medlow", "__riscv_cmodel_medlow"),
    // Of AltiVec's functions, a call of any but `vec_xor` is refused as undeclared.
    (
        "-maltivec",
        "__ALTIVEC__ __VEC__=10206 __vector=__attribute__((vector_size(16))) \
         __builtin_vec_xor(a,b)=((a)^(b))",
    ),
];

const MOST_REMEMBERED: usize = 1024;

/// The length of the longest pattern that matches, counting twice so that a whole word beats a
/// pattern that ends in `*`.
pub fn longest_match(patterns: &str, word: &str) -> Option<usize> {
    // Bytes split several times as fast as text, and every flag of every file comes through here.
    let word = word.as_bytes();
    let length = |pattern: &[u8]| match pattern {
        [start @ .., b'*'] => word.starts_with(start).then_some(2 * start.len()),
        _ => (word == pattern).then_some(2 * word.len() + 1),
    };
    let patterns = patterns.as_bytes().split(|&byte| byte == b' ');
    patterns.filter(|pattern| !pattern.is_empty()).filter_map(length).max()
}

/// `-fx` for `-fno-x`.
fn positive(word: &str) -> Option<String> {
    let rest = word.strip_prefix("-fno-").or(word.strip_prefix("-mno-"))?;
    Some([&word[..2], rest].concat())
}

/// A tree's thousands of files have the same few dozen flags, so the answers are remembered.
pub fn effect(word: &str) -> Effect {
    static KNOWN: Mutex<BTreeMap<String, Effect>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if known.len() >= MOST_REMEMBERED {
        known.clear();
    }
    known.get(word).copied().unwrap_or_else(|| *known.entry(word.into()).or_insert(look_up(word)))
}

fn look_up(word: &str) -> Effect {
    let refusals =
        [(CHANGES_MEANING, Effect::ChangesMeaning), (CHANGES_VERDICTS, Effect::ChangesVerdicts)];
    let positive = positive(word);
    let plain = positive.as_deref().unwrap_or(word);
    let harmless = HARMLESS.iter().map(|list| (longest_match(list, plain), Effect::Harmless));
    let refused = refusals.iter().map(|&(list, effect)| (longest_match(list, word), effect));
    if let Some((Some(_), effect)) = harmless.chain(refused).max_by_key(|&(length, _)| length) {
        return effect;
    }
    let opposite = positive.or_else(|| Some([word.get(..2)?, "no-", word.get(2..)?].concat()));
    let undoes =
        |word: String| refusals.iter().any(|(list, _)| longest_match(list, &word).is_some());
    if opposite.is_some_and(undoes) { Effect::Harmless } else { Effect::Unknown }
}

pub fn macros(word: &str) -> &'static str {
    MACROS.iter().find(|&&(flag, _)| flag == word).map_or("", |(_, macros)| macros)
}

/// What a flag sets. Of two flags that set the same thing, only the later is in force.
pub fn subject(word: &str) -> String {
    let word = positive(word).unwrap_or_else(|| word.into());
    let groups = [
        "-fpic -fPIC -fpie -fPIE",
        "-fstack-protector*",
        "-fsigned-bitfields -funsigned-bitfields",
        "-mlong-double-*",
        "-mips16 -mmips16",
        "-m16 -m32 -m64 -mx32",
    ];
    let values = if word.starts_with("--param=") || word.starts_with("-mllvm=") { 2 } else { 1 };
    match groups.iter().find(|group| longest_match(group, &word).is_some()) {
        Some(group) => group.to_string(),
        None => word.split('=').take(values).collect(),
    }
}
