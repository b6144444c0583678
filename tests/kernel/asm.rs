use kjit::{ErrorKind, Fault, OptLevel, Target};

use crate::common::{case, jit};

fn module(target: Target, level: OptLevel) -> kjit::Module {
    let file = if target.is_native() { "asm/x86.c" } else { "asm/arm.c" };
    jit(target).opt_level(level).file(case(file)).build().unwrap()
}

#[test]
fn instructions_mean_what_the_c_beside_them_does() {
    for &target in Target::ALL {
        for level in [OptLevel::O0, OptLevel::O2] {
            let line: i32 = module(target, level).call("first_difference", (3000,)).unwrap();
            assert_eq!(line, 0, "{target} {level:?}");
        }
    }
}

#[test]
fn anything_else_is_an_error_that_names_the_function_to_mock() {
    for &target in Target::ALL {
        let module = module(target, OptLevel::O2);
        let unknown = module.call::<i32>("unknown", ()).unwrap_err();
        assert_eq!(unknown.kind(), ErrorKind::Fault(Fault::Asm));
        assert!(unknown.to_string().contains("mock `unknown`"), "{unknown}");
        assert_eq!(
            module.call::<i32>("unknown_flag", (1,)).unwrap_err().kind(),
            ErrorKind::Fault(Fault::Asm)
        );
    }
}
