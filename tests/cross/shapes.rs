//! Small functions take the instructions that a person would write. Their results are tested
//! elsewhere.

use crate::common::kjit_with_input;

/// `expected` is the mnemonics, without x86's plain moves and each target's return.
fn check(target: &str, source: &str, expected: &str) {
    let outcome = kjit_with_input(&["emit", "asm", "--target", target, "-"], source);
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    let instructions = outcome.stdout.lines().filter(|line| line.starts_with(' '));
    let is_plumbing = |mnemonic: &&str| {
        if target == "i686" { ["mov", "ret"].contains(mnemonic) } else { *mnemonic == "bx" }
    };
    let mnemonics: Vec<_> = instructions
        .filter_map(|line| line.split_whitespace().nth(1))
        .filter(|m| !is_plumbing(m))
        .collect();
    assert_eq!(mnemonics.join(" "), expected, "on {target}:\n{}", outcome.stdout);
}

#[test]
fn addressing_modes_and_shifted_operands() {
    let (scaled, element) =
        ("int f(int a, int b) { return a + (b << 3); }", "int f(int *p, int i) { return p[i]; }");
    check("armv4t", scaled, "add");
    check("i686", scaled, "lea");
    check("armv4t", element, "ldr");
    check("i686", element, "");
    check("i686", "void f(int *p, int by) { p[3] += by; }", "add");
}

#[test]
fn conditions_need_no_branch() {
    check("armv4t", "int f(int a, int b) { return b > 5 ? a + 1 : a; }", "cmp addgt");
    check("armv4t", "void f(int *p, int a, int b) { if (a) *p = a; p[1] = b; }", "cmp strne str");
    check("i686", "int f(int a, int b, int c) { return a == 5 ? b : c; }", "cmpl cmove");
}

#[test]
fn pairs_use_carries_and_long_multiplies() {
    let sum = "long long f(long long a, long long b) { return a + b; }";
    let product = "long long f(int a, int b) { return (long long)a * b; }";
    check("armv4t", sum, "adds adc");
    check("i686", sum, "add adc");
    check("armv7", product, "smull");
    check("i686", product, "imull");
    check("armv7", "int f(long long a, long long b) { return a * b; }", "mul");
}

#[test]
fn armv4t_gets_nothing_newer_than_itself() {
    let field = "unsigned f(unsigned a) { return a >> 5 & 0x3ff; }";
    let packed = "struct __attribute__((packed)) s { char c; short x; };
        void f(struct s *p, int x) { p->x = x; }";
    check("armv7", field, "ubfx");
    check("armv4t", field, "mov mov");
    check("armv7", "unsigned f(unsigned a) { return __builtin_bswap32(a); }", "rev");
    check("armv7", packed, "strh");
    check("armv4t", packed, "strb mov strb");
}

#[test]
fn a_jump_table_on_the_host_has_no_clamp_and_is_listed_as_data() {
    let source = "void g(int); void f(int x) { switch (x) {
        case 0: g(3); case 1: g(5); case 2: g(7); case 3: g(9); } }";
    let listing = kjit_with_input(&["emit", "asm", "--target", "x86_64", "-"], source).stdout;
    let counts = ["cmov", ".long", "call"].map(|word| listing.matches(word).count());
    assert_eq!(counts, [0, 5, 4], "{listing}");
}
