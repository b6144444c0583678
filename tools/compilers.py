"""Runs the real compilers on a file of cases, and reads which helpers each case calls."""
import re
import subprocess
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CASES = ROOT / "tests/cases/verdicts"
COMPILERS = ["gcc-12", "clang-14", "clang-19", "clang-22"]
LEVELS = "0g12sz"
COMMON = "-std=gnu11 -fno-strict-overflow -fno-strict-aliasing -fno-pic -fno-stack-protector -w"
# An assertion then stays in the assembly, and does not stop the other cases.
COMMON += " -Derror=warning"
ARM = "-mfloat-abi=soft -mabi=aapcs-linux"

# The triple, and the machine flags of a kernel's build. A name that is no target of kjit's is a
# variant of a processor, which `Column::of` picks by its features.
TARGETS = {
    "armv4t": ("arm-linux-gnueabi", f"-march=armv4t -marm {ARM}"),
    "armv5": ("arm-linux-gnueabi", f"-march=armv5te -marm {ARM}"),
    "armv6": ("arm-linux-gnueabi", f"-march=armv6 -marm {ARM}"),
    "armv7": ("arm-linux-gnueabi", f"-march=armv7-a -marm {ARM}"),
    "armv7+divide": ("arm-linux-gnueabi", f"-march=armv7ve -marm {ARM}"),
    "thumb1": ("arm-linux-gnueabi", f"-march=armv4t -mthumb {ARM}"),
    "thumb2": ("arm-linux-gnueabi", f"-march=armv7-a -mthumb {ARM}"),
    "thumb2+divide": ("arm-linux-gnueabi", f"-march=armv7-m -mthumb {ARM}"),
    "i686": ("i686-linux-gnu", "-m32 -march=i686 -msoft-float -mno-sse -mno-mmx"),
    "mips": ("mips-linux-gnu", "-march=mips32r2 -mno-abicalls -msoft-float"),
    "mipsel": ("mips-linux-gnu", "-EL -march=mips32r2 -mno-abicalls -msoft-float"),
    "powerpc": ("powerpc-linux-gnu", "-m32 -msoft-float"),
    "riscv32": ("riscv64-linux-gnu", "-march=rv32imac -mabi=ilp32"),
    "riscv64": ("riscv64-linux-gnu", "-march=rv64imac -mabi=lp64"),
    # Without their floating-point units, these two refuse the examples that use one.
    "aarch64": ("aarch64-linux-gnu", "-mno-outline-atomics"),
    "x86_64": ("x86_64-linux-gnu", ""),
    "m68k": ("m68k-linux-gnu", "-m68020 -msoft-float"),
    "m68k-multiply": ("m68k-linux-gnu", "-m68060 -msoft-float"),
    "m68k-divide": ("m68k-linux-gnu", "-m68000 -msoft-float"),
}

HELPER = re.compile(
    r"\b__(?:aeabi_|gnu_thumb1_|atomic_|sync_|bad_|compiletime_)\w+|\b__[a-z]+[sdt][if]\d?\b"
)
# What a division that was narrowed or expanded may still call.
SMALL = re.compile(
    r"__aeabi_(u?idiv|ll?[as]|lmul|u?lcmp|unwind|mem)"
    r"|__(u?(div|mod)si|(ashl|ashr|lshr|u?cmp)[dt]i|mul[sdt]i|c[lt]z|bswap)"
)


def usual_compilers(target: str) -> list[str]:
    # Linux for m68k builds only with gcc.
    return COMPILERS[: 1 if target.startswith("m68k") else None]


def command(target: str, compiler: str, level: str) -> list[str]:
    name, _, program = compiler.partition("=")
    triple, flags = TARGETS[target]
    if name.startswith("gcc"):
        # Folding equal functions would hide the calls of all but one.
        driver = f"{program or f'{triple}-{name}'} -fno-ipa-icf"
    else:
        triple = triple.replace("riscv64", target)
        # So would moving the same instructions of several into one.
        driver = f"{program or name} --target={triple} -mno-outline"
        driver += " -meabi gnu" if triple.startswith("arm") else ""
    return f"{driver} {flags} {COMMON} -O{level} -I{CASES} -S -xc -o - -".split()


def calls(source: str, target: str, compiler: str, level: str) -> dict[int, list[str]]:
    """The helpers that each case calls. A case's functions end in its number."""
    flags = "".join(re.findall(r"^// flags:(.*)", source, re.M)).split()
    assembly = subprocess.run(
        command(target, compiler, level) + flags,
        input=source, stdout=subprocess.PIPE, text=True, check=True, timeout=600,
    ).stdout
    found: dict[int, list[str]] = defaultdict(list)
    case = 0
    for line in assembly.splitlines():
        if label := re.match(r"[fgh](\d+)[.\w]*:", line):
            case = int(label[1])
        elif re.match(r"\s*\.(ident|addrsig)", line):
            case = 0
        elif not re.match(r"\s*\.(globa?l|type|hidden|extern)", line):
            found[case] += HELPER.findall(line)
    return found


def fails(helpers: list[str]) -> bool:
    return any(not SMALL.match(helper) for helper in helpers)
