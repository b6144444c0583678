//! What inlining may cost.

use kjit_midend::ir::interpret;

use crate::{after, module};

/// Each function calls the last twice and folds to one addition, so no body looks large.
#[test]
fn the_record_of_inlined_calls_does_not_double_with_each_level() {
    const LEVELS: u32 = 16;
    let function = |level: u32, body: &str| {
        format!("function @g{level}(i32) -> i32 {{\nentry(x: i32):\n{body}    return z\n}}\n")
    };
    let mut text = function(0, "    z: i32 = add x, 1i32\n");
    for last in 0..LEVELS {
        let call = |to, from| format!("    {to}: i32 = call (i32) -> i32 @g{last}, {from}\n");
        text += &function(last + 1, &(call("y", "x") + &call("z", "y")));
    }
    let module = after(&module(&text), &["inline-tuned", "simplify-cfg", "combine", "dead-code"]);
    assert_eq!(interpret(&module, &format!("g{LEVELS}"), &[1]), Ok(1 + (1 << LEVELS)));
    let most = module.functions().map(|(_, function)| function.frames.len()).max().unwrap();
    assert!((100..20_000).contains(&most), "{most} frames");
}
