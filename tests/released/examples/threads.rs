//! Runs native code through a typed handle, from several threads.

#![allow(unsafe_code)]

use kjit::{Jit, Target};

const SOURCE: &str = "
unsigned long long hash(unsigned long long key)
{
	key *= 0x9e3779b97f4a7c15;
	return key ^ key >> 32;
}";

pub fn main() -> kjit::Result<()> {
    // SAFETY: the C touches no memory.
    let jit = unsafe { Jit::new(Target::HOST).allow_native() };
    // The signature is checked here, once, and the handle keeps the code alive.
    let hash = jit.source("hash.c", SOURCE).build()?.function::<(u64,), u64>("hash")?;

    let workers: Vec<_> = (0..4)
        .map(|seed| {
            let hash = hash.clone();
            std::thread::spawn(move || (0..1_000_000).try_fold(seed + 1, |key, _| hash.call((key,))))
        })
        .collect();
    for worker in workers {
        println!("{:#018x}", worker.join().expect("a worker panicked")?);
    }
    Ok(())
}
