//! Lets C call Rust: a host function that holds state, and a closure as a function pointer.

use std::collections::HashMap;

use kjit::{Callback, Error, Jit, Target};

const SOURCE: &str = r#"
int setting(const char *name);

void for_each_block(void (*visit)(int number, long long offset))
{
	for (int number = 0; number < setting("blocks"); number++)
		visit(number, (long long)number * setting("block size"));
}"#;

pub fn main() -> kjit::Result<()> {
    let settings = HashMap::from([("blocks", 3), ("block size", 1 << 30)]);
    let module = Jit::new(Target::Armv4t)
        .source("blocks.c", SOURCE)
        .host_function("setting", move |call| {
            let name: String = call.arg(0)?;
            settings.get(&*name).copied().ok_or_else(|| Error::host(format!("there is no setting `{name}`")))
        })
        .build()?;

    let visit = Callback::new(|call| {
        println!("block {} is at {:#x}", call.arg::<i32>(0)?, call.arg::<i64>(1)?);
        Ok(())
    });
    module.call("for_each_block", (visit,))
}
