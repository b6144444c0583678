//! C objects in the target's layout.

use kjit::{ErrorKind, Fault, Ptr};

use crate::{on_every_target, refused};

const NODE: &str = "struct node {
        char tag[4];
        long size;
        struct { unsigned mode : 3; int bias : 9; };
        struct { long long at; } spans[2];
        struct node *next;
        unsigned short tail[];
    };
    enum { LIMIT = -22 };
    long long digest(struct node *n) { return n->tag[1] + n->size + n->mode + n->bias + n->spans[1].at + n->next->size + n->tail[2]; }";

#[test]
fn the_c_sees_what_the_host_sets() {
    on_every_target(NODE, |jit| {
        let module = jit.build()?;
        let node = module.alloc_with_extra("struct node", 6)?;
        module.set(node, "next", module.alloc("struct node")?)?;
        module.set(node, "tag", "ab")?;
        let values = [
            ("size", -7),
            ("mode", 5),
            ("bias", -256),
            ("spans[1].at", 1 << 40),
            ("next->size", 1000),
            ("tail[2]", 9),
        ];
        values.iter().try_for_each(|&(path, value): &(_, i64)| module.set(node, path, value))?;
        for (path, value) in values {
            assert_eq!(module.get::<i64>(node, path)?, value, "{path}");
        }
        assert_eq!(
            module.call::<i64>("digest", (node,))?,
            98 + values.iter().map(|row| row.1).sum::<i64>()
        );
        assert_eq!(module.get::<String>(node, "tag")?, "ab");
        assert_eq!(
            module.field(node, "size")?,
            node.byte_offset(module.target().pointer_size() as i64)
        );
        assert_eq!(module.size_of("long[3]")?, 3 * module.target().pointer_size());
        assert_eq!(module.enumerator::<i32>("LIMIT")?, -22);
        Ok(())
    });
}

#[test]
fn a_bad_path_or_value_is_refused() {
    on_every_target(NODE, |jit| {
        let module = jit.clone().build()?;
        let node = module.alloc("struct node")?;
        refused(module.set(node, "sise", 1), ErrorKind::NotFound, "did you mean `size`?");
        refused(module.set(node, "mode", 8), ErrorKind::Mismatch, "does not fit in the 3 bits");
        refused(module.set(node, "tag", "long"), ErrorKind::Mismatch, "5 bytes");
        refused(module.set(node, "spans[2].at", 1), ErrorKind::Mismatch, "past the end");
        refused(module.set(node, "spans[x]", 1), ErrorKind::Usage, "decimal index");
        refused(
            module.get::<i64>(node, "next->size"),
            ErrorKind::Fault(Fault::BadAccess),
            "bad pointer",
        );
        refused(module.get::<i32>(Ptr::NULL, ""), ErrorKind::Mismatch, "no type");
        refused(module.alloc("struct nothing"), ErrorKind::Mismatch, "incomplete");
        refused(module.alloc("nothing_t"), ErrorKind::NotFound, "nothing_t");
        refused(jit.build()?.get::<i64>(node, "size"), ErrorKind::Mismatch, "another module");
        module.free(node)?;
        refused(module.free(node), ErrorKind::Fault(Fault::BadAccess), "not a live allocation");
        Ok(())
    });
}

#[test]
fn globals_can_be_changed_although_the_c_never_writes_them() {
    let source = "static int retries = 3; static struct { int id; } table[2]; extern int elsewhere;
        static __attribute__((constructor)) void start(void) { table[0].id = 7; }
        int sum(void) { return retries + table[1].id + elsewhere; }";
    on_every_target(source, |jit| {
        let module = jit.define_global("elsewhere").build()?;
        assert_eq!(
            (module.call::<i32>("sum", ())?, module.get_global::<i32>("table[0].id")?),
            (3, 7)
        );
        module.set_global("retries", 1)?;
        module.set_global("table[1].id", 20)?;
        module.set(module.global("elsewhere")?, "", 300)?;
        assert_eq!(module.call::<i32>("sum", ())?, 321);
        refused(
            module.get_global::<i32>("retires"),
            ErrorKind::NotFound,
            "did you mean `retries`?",
        );
        Ok(())
    });
}
