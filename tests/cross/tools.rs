//! Each platform's compilers and its way to run a program.

use std::path::Path;
use std::process::Command;

#[derive(Clone, Copy)]
pub struct Platform {
    pub target: &'static str,
    pub compiler: &'static [&'static str],
    /// Flags that both compilers get.
    pub convention: &'static [&'static str],
    pub runner: &'static [&'static str],
}

pub const HOST: Platform =
    Platform { target: "x86_64", compiler: &["gcc"], convention: &[], runner: &[] };

pub const I686: Platform = Platform {
    target: "i686",
    compiler: &["i686-linux-gnu-gcc"],
    convention: &[],
    runner: &["qemu-i386"],
};

/// gcc must not call libc's `memcpy` by this convention.
pub const I686_REGPARM: Platform = Platform {
    compiler: &["i686-linux-gnu-gcc", "-minline-all-stringops"],
    convention: &["-mregparm=3", "-freg-struct-return"],
    ..I686
};

pub const ARMV7: Platform = Platform {
    target: "armv7",
    compiler: &["arm-linux-gnueabi-gcc", "-marm", "-march=armv7-a"],
    convention: &[],
    runner: &["qemu-arm"],
};

pub const ARMV4T: Platform = Platform {
    target: "armv4t",
    compiler: &["arm-linux-gnueabi-gcc", "-marm", "-march=armv4t"],
    ..ARMV7
};

/// Runs a command that must succeed.
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

impl Platform {
    pub fn kjit(&self, source: &Path, flags: &[&str], object: &Path) {
        let mut kjit = crate::common::command();
        kjit.args(["emit", "obj", "--target", self.target]).args(self.convention).args(flags);
        output_of(kjit.arg(source).arg("-o").arg(object));
    }

    fn driver(&self) -> Command {
        let mut gcc = Command::new(self.compiler[0]);
        gcc.args(&self.compiler[1..]);
        gcc
    }

    pub fn gcc(&self, source: &Path, flags: &[&str], object: &Path) {
        let mut gcc = self.driver();
        gcc.args(["-O1", "-w", "-fno-pic", "-c"]).args(self.convention).args(flags);
        output_of(gcc.arg(source).arg("-o").arg(object));
    }

    /// Links a program beside its first object, and returns the command that runs it.
    pub fn link(&self, objects: &[&Path], flags: &[&str]) -> Command {
        let program = objects[0].with_extension("program");
        output_of(self.driver().arg("-static").args(flags).args(objects).arg("-o").arg(&program));
        let mut run = Command::new("timeout");
        run.arg("60").args(self.runner).arg(program);
        run
    }
}
