//! Holds `kjit emit pp` to `gcc -E`, token for token, on files of Linux.

mod common;

use std::process::Command;

use kjit::Target;

/// The text without line markers, and without white space except in literals and between words.
fn tokens(text: &[u8]) -> Vec<u8> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut tokens = Vec::new();
    for line in text.split(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"# ")) {
        let (mut quote, mut escaped, mut spaced) = (None, false, true);
        for &byte in line {
            if quote.is_none() && byte.is_ascii_whitespace() {
                spaced = true;
                continue;
            }
            if std::mem::take(&mut spaced)
                && is_in_word(&byte)
                && tokens.last().is_some_and(is_in_word)
            {
                tokens.push(b' ');
            }
            tokens.push(byte);
            if !escaped && matches!(byte, b'"' | b'\'') && quote.is_none_or(|quote| quote == byte) {
                quote = quote.xor(Some(byte));
            }
            escaped = !escaped && byte == b'\\';
        }
    }
    tokens
}

/// The armv7 tree is left out: it reads `current` with a builtin that kjit says it lacks.
#[test]
#[ignore = "needs the kernel trees and their compilers"]
fn kernel_files_give_gccs_tokens() {
    for target in [Target::X86_64, Target::I686, Target::Armv4t] {
        let tree = common::kernel_tree(target);
        let database = std::fs::read(tree.join("compile_commands.json")).unwrap();
        let mut entries: Vec<serde_json::Value> = serde_json::from_slice(&database).unwrap();
        entries.retain(|entry| entry["file"].as_str().unwrap().ends_with(".c"));
        fastrand::Rng::with_seed(1).shuffle(&mut entries);
        let by_gcc = entries.iter().filter_map(|entry| {
            let words: Vec<&str> = entry["arguments"]
                .as_array()
                .unwrap()
                .iter()
                .flat_map(|word| word.as_str())
                .collect();
            let is_kept = |word: &str| {
                !word.ends_with(".o") && !["-o", "-Wp,"].iter().any(|flag| word.starts_with(flag))
            };
            let flags = words[1..].iter().filter(|word| is_kept(word));
            let output =
                Command::new(words[0]).args(flags).arg("-E").current_dir(&tree).output().unwrap();
            output
                .status
                .success()
                .then(|| (entry["file"].as_str().unwrap(), tokens(&output.stdout)))
        });
        let mut compared = 0;
        for (file, expected) in by_gcc.take(common::sample_size(2)) {
            let found = tokens(
                &common::command()
                    .args(["emit", "pp", file, "-p"])
                    .arg(&tree)
                    .output()
                    .unwrap()
                    .stdout,
            );
            let same = expected.iter().zip(&found).take_while(|(a, b)| a == b).count();
            let around = |text: &[u8]| {
                text[same.saturating_sub(100)..text.len().min(same + 100)]
                    .escape_ascii()
                    .to_string()
            };
            assert_eq!(around(&found), around(&expected), "{file} for {target}");
            compared += 1;
        }
        assert!(compared > 0, "gcc preprocessed no file for {target}");
    }
}
