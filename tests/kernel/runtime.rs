use std::sync::mpsc;
use std::time::Duration;

use kjit::{ErrorKind, Fault, Module, Ptr, Target};

use crate::common::jit;

fn on_every_target(code: &str, check: impl Fn(Module) -> kjit::Result<()>) {
    let headers = "#include <linux/slab.h>\n#include <linux/io.h>\n#include <linux/delay.h>\n";
    for &target in Target::ALL {
        check(jit(target).source("case.c", format!("{headers}{code}")).build().unwrap()).unwrap();
    }
}

#[test]
fn leaks_have_their_size_and_line_and_an_allocation_can_be_failed() {
    let code = r#"void *pair(void) {
        void *scratch = kmalloc(8, GFP_KERNEL);
        void *kept = vzalloc(100);
        if (!kept) return NULL;
        kfree(scratch);
        return kept;
    }"#;
    on_every_target(code, |module| {
        let leaks = || {
            module
                .leaks()
                .iter()
                .map(|leak| (leak.size, leak.location.as_ref().unwrap().line))
                .collect::<Vec<_>>()
        };
        let kept: Ptr = module.call("pair", ())?;
        assert_eq!(leaks(), [(100, 6)]);
        module.kfree(kept)?;
        assert_eq!(leaks(), []);
        assert_eq!(module.kfree(kept).unwrap_err().kind(), ErrorKind::Fault(Fault::BadAccess));

        module.fail_allocation(2);
        assert!(module.call::<Ptr>("pair", ())?.is_null());
        assert_eq!(leaks(), [(8, 5)]);
        assert!(!module.call::<Ptr>("pair", ())?.is_null());
        Ok(())
    });
}

#[test]
fn device_memory_lasts_until_the_device_goes() {
    let code = r#"int devm_add_action(struct device *, void (*)(void *), void *);
    static void unbind(void *name) { printk("%s is gone\n", (char *)name); }
    void *probe(void) {
        char *name = strcpy(devm_kzalloc(NULL, 8, GFP_KERNEL), "uart");
        devm_add_action(NULL, unbind, name);
        return name;
    }"#;
    on_every_target(code, |module| {
        let name: Ptr = module.call("probe", ())?;
        assert!(module.leaks().is_empty());
        module.release_devices()?;
        assert_eq!(module.take_log(), "uart is gone\n");
        assert!(module.kfree(name).is_err());
        Ok(())
    });
}

#[test]
fn one_hook_sees_every_register_access_and_the_clock() {
    let code = r#"u32 start(void __iomem *base) {
        writew(0x1234, base + 2);
        while (!(readl(base) & 1)) udelay(10);
        return readb(base + 8);
    }"#;
    on_every_target(code, |module| {
        let (seen, accesses) = mpsc::channel();
        module.on_register_access(move |access| {
            seen.send((access.address, access.size, access.written)).unwrap();
            0xab00 | u64::from(access.elapsed >= Duration::from_micros(20))
        });
        assert_eq!(module.call::<u32>("start", (Ptr::new(0x1000),))?, 1);
        let poll = (0x1000, 4, None);
        assert_eq!(
            Vec::from_iter(accesses.try_iter()),
            [(0x1002, 2, Some(0x1234)), poll, poll, poll, (0x1008, 1, None)]
        );
        module.advance_clock(Duration::from_secs(1));
        assert_eq!(module.elapsed(), Duration::from_micros(1_000_020));
        Ok(())
    });
}

#[test]
fn a_definition_under_test_wins_over_the_runtimes() {
    let code = "unsigned long gcd(unsigned long a, unsigned long b) { return 99; } int f(void) { return gcd(4, 6) + lcm(4, 6); }";
    on_every_target(code, |module| module.call("f", ()).map(|sum: i32| assert_eq!(sum, 111)));
}

#[test]
fn bug_and_warn_fail_the_call_at_their_line() {
    on_every_target("void f(int n) {\nBUG_ON(n == 1);\nWARN_ON(n == 2); }", |module| {
        for (argument, line, word) in [(1, 5, "BUG"), (2, 6, "WARN")] {
            let error = module.call::<()>("f", (argument,)).unwrap_err();
            assert_eq!(
                (error.kind(), error.location().unwrap().line),
                (ErrorKind::Fault(Fault::Abort), line)
            );
            assert!(error.message().contains(word), "{error}");
        }
        module.call("f", (0,))
    });
}

#[test]
fn a_changed_prototype_is_an_error_that_names_both() {
    for (declaration, call) in [
        ("unsigned long __ktime_divns(void)", "__ktime_divns()"),
        ("char *kmemdup_nul(unsigned long, const char *, unsigned)", "kmemdup_nul(1, \"\", 0)"),
        ("short get_random_u8(void)", "get_random_u8()"),
    ] {
        let code = format!("{declaration}; void f(int reached) {{ if (reached) {call}; }}");
        on_every_target(&code, |module| {
            let error = module.call::<()>("f", (1,)).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Mismatch, "{error}");
            assert!(error.message().contains("is declared `"), "{error}");
            assert!(error.message().contains("runtime has `fn "), "{error}");
            module.call("f", (0,))
        });
    }
}
