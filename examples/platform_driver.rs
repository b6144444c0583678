//! Probes Linux's own `ehci-platform.c` through the real driver core, over mocked registers.
//!
//! On some chips that driver polls a port each second from a timer. If the port is stuck, a work
//! item looks twice more, and then rebinds the companion controller.
//!
//! `cargo run --example platform_driver` needs the tree of `tools/kernel-tree armv7`.

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use kjit::{Jit, Ptr, Result, Target};

const DRIVER: &str = "drivers/usb/host/ehci-platform.c";
const BASE: u64 = 0xee08_0100;
const PORT_STATUS: u64 = BASE + 0x54;
/// Powered and not connected, but with a line high.
const STUCK: u64 = 1 << 12 | 1 << 10;

fn tree() -> PathBuf {
    let default = || std::env::home_dir().unwrap_or_default().join(".cache/kjit-linux");
    std::env::var_os("KJIT_KERNEL_TREES").map_or_else(default, PathBuf::from).join("6.12-armv7")
}

/// What the driver does in five seconds, and when in milliseconds. The port sticks for the second
/// poll, and the device is unplugged after the third.
fn story() -> Result<Vec<(&'static str, u128)>> {
    let (polls, events) = mpsc::channel();
    let rebinds = polls.clone();
    let module = Jit::new(Target::Armv7)
        .compile_commands(tree())
        .file(DRIVER)
        .file(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/usb_board.c"))
        .flags_from(DRIVER)
        .mock("usb_disabled", |_| Ok(0))
        .mock("soc_device_match", |call| call.arg::<Ptr>(0))
        .mock("usb_of_get_companion_dev", move |call| {
            _ = rebinds.send(("rebind", call.elapsed().as_millis()));
            Ok(Ptr::NULL)
        })
        .build()?;
    module.on_register_access(move |access| {
        assert_eq!((access.address, access.written), (PORT_STATUS, None));
        _ = polls.send(("poll", access.elapsed.as_millis()));
        if access.elapsed.as_secs() == 2 { STUCK } else { 0 }
    });

    module.run_initcalls()?;
    assert!(module.call::<bool>("plug_in", (BASE,))?, "{}", module.take_log());
    module.sleep(Duration::from_millis(3500))?;
    module.call::<()>("unplug", ())?;
    module.sleep(Duration::from_millis(1500))?;
    Ok(events.try_iter().collect())
}

fn main() -> Result<()> {
    story()?.iter().for_each(|(what, when)| println!("{when} ms: {what}"));
    Ok(())
}

#[test]
#[ignore = "needs the kernel tree for armv7"]
fn the_timer_polls_and_the_work_item_rebinds() -> Result<()> {
    // The work is delayed by 5 ms, which is one tick of 10.
    let by_work = [("poll", 2010), ("poll", 2010), ("rebind", 2010)];
    let expected = [&[("poll", 1000), ("poll", 2000)], &by_work[..], &[("poll", 3000)]].concat();
    assert_eq!(story()?, expected);
    Ok(())
}
