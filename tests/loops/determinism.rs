//! The same input gives the same IR. There are no use lists, so what is shuffled is the numbering
//! that stands for them.

use kjit_midend::target::Target;
use kjit_optimizer::run_passes;

use crate::common::{c_files, case, command, kjit_with_input, sample_size};
use crate::random::batches;
use crate::{LOOP_PASSES, before_loop_passes, canonical_text, options};

#[test]
fn shuffling_blocks_and_values_changes_no_loop_pass() {
    let mut random = fastrand::Rng::with_seed(12);
    let workloads =
        c_files(&case("workloads")).into_iter().map(|path| format!("#include {path:?}"));
    for (index, source) in
        batches(sample_size(40)).map(|(_, source)| source).chain(workloads).enumerate()
    {
        let mut module = before_loop_passes(&source, Target::ALL[index % 4]);
        for pass in LOOP_PASSES {
            let mut shuffled = module.clone();
            for (_, function) in shuffled.functions_mut() {
                random.shuffle(&mut function.layout[1..]);
                function.compact();
            }
            for module in [&mut module, &mut shuffled] {
                run_passes(module, &[pass], &options()).unwrap();
            }
            assert_eq!(canonical_text(&module), canonical_text(&shuffled), "after {pass}");
            run_passes(&mut module, &["combine", "dead-code", "simplify-cfg"], &options()).unwrap();
        }
    }
}

#[test]
fn another_process_gives_the_same_bytes() {
    for (_, source) in batches(20) {
        let [first, second] =
            [(); 2].map(|()| kjit_with_input(&["emit", "ir", "--target", "armv7", "-"], &source));
        assert_eq!(first.status, Some(0), "{}", first.stderr);
        assert_eq!(first.stdout, second.stdout);
    }
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    // Large enough to be split among threads, with calls to inline and cycles among them.
    let define = |n: usize| {
        let steps = format!("x = x * 33 + (x >> 3) + {n}; ").repeat(if n.is_multiple_of(3) {
            1
        } else {
            12
        });
        let calls =
            format!("if (x & 1) x += f{}(x / 2); else x ^= f{}(x / 4);", n / 2, n * 7 % 300);
        format!("unsigned f{n}(unsigned x) {{ if (x < 2) return x; {calls} {steps} return x; }}\n")
    };
    let declare = |n| format!("unsigned f{n}(unsigned);\n");
    let source: String = (0..300).map(declare).chain((0..300).map(define)).collect();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("many.c"), source).unwrap();
    let [one, five] = ["1", "5"].map(|threads| {
        let mut command = command();
        command.current_dir(&folder).env("RAYON_NUM_THREADS", threads);
        let output = command.args(["emit", "obj", "many.c", "-o", "-"]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    });
    assert!(one == five);
}
