//! A file's bytes after translation phases 1 and 2, and the way back to its lines and columns.
//!
//! Text stays bytes: a comment or a narrow string may be in any encoding that extends ASCII.

use std::sync::OnceLock;

use memchr::{memchr, memchr_iter};

/// Longer lines are generated text, which helps nobody in a message.
const LONGEST_SHOWN_LINE: u32 = 1000;

pub struct Text {
    /// Lines end in `\n`, the last one too, and a backslash that ends a line is gone with that
    /// ending.
    bytes: Vec<u8>,
    /// Where lines were joined.
    splices: Vec<u32>,
    line_starts: OnceLock<Vec<u32>>,
    is_ascii: OnceLock<bool>,
}

impl Text {
    pub fn new(mut bytes: Vec<u8>) -> Result<Text, &'static str> {
        match bytes[..] {
            [0xff, 0xfe, ..]
            | [0xfe, 0xff, ..]
            | [1..=0x7f, 0, 1..=0x7f, 0, ..]
            | [0, 1..=0x7f, 0, 1..=0x7f, ..] => {
                return Err("it is in UTF-16; save it as UTF-8");
            }
            [0xef, 0xbb, 0xbf, ..] => drop(bytes.drain(..3)),
            _ => {}
        }
        if memchr(b'\r', &bytes).is_some() {
            normalize_line_endings(&mut bytes);
        }
        let splices = splice_lines(&mut bytes);
        if bytes.last() != Some(&b'\n') {
            bytes.push(b'\n');
        }
        Ok(Text { bytes, splices, line_starts: OnceLock::new(), is_ascii: OnceLock::new() })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let mut starts = vec![0];
            starts.extend(memchr_iter(b'\n', &self.bytes).map(|end| end as u32 + 1));
            starts.extend(&self.splices);
            starts.sort();
            starts
        })
    }

    /// The line of a byte, counted from 1.
    pub fn line(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset) as u32
    }

    /// The column of a byte, in characters from 1. A byte that is not UTF-8 is one character.
    pub fn column(&self, offset: u32) -> u32 {
        let start = self.line_starts()[self.line(offset) as usize - 1];
        if *self.is_ascii.get_or_init(|| self.bytes.is_ascii()) {
            return 1 + offset - start;
        }
        let chunks = self.bytes[start as usize..offset as usize].utf8_chunks();
        1 + chunks.map(|chunk| chunk.valid().chars().count() + chunk.invalid().len()).sum::<usize>()
            as u32
    }

    /// `None` for a line that is too long to show.
    pub fn line_text(&self, line: u32) -> Option<String> {
        let &[start, end, ..] = self.line_starts().get(line.checked_sub(1)? as usize..)? else {
            return None;
        };
        if end - start > LONGEST_SHOWN_LINE {
            return None;
        }
        let text = String::from_utf8_lossy(&self.bytes[start as usize..end as usize]);
        Some(text.strip_suffix('\n').map_or_else(|| format!("{text}\\"), str::to_owned))
    }
}

fn normalize_line_endings(bytes: &mut Vec<u8>) {
    let mut after_return = false;
    bytes.retain_mut(|byte| {
        let keep = !(after_return && *byte == b'\n');
        after_return = *byte == b'\r';
        if after_return {
            *byte = b'\n';
        }
        keep
    });
}

/// Like gcc, allows blanks between the backslash and the end of the line.
fn splice_lines(bytes: &mut Vec<u8>) -> Vec<u32> {
    let mut splices = Vec::new();
    let (mut written, mut unmoved, mut searched) = (0, 0, 0);
    while let Some(distance) = memchr(b'\\', &bytes[searched..]) {
        let backslash = searched + distance;
        let blanks = bytes[backslash + 1..]
            .iter()
            .take_while(|byte| matches!(byte, b' ' | b'\t' | 0xb | 0xc))
            .count();
        searched = backslash + 1 + blanks;
        if bytes.get(searched) == Some(&b'\n') {
            bytes.copy_within(unmoved..backslash, written);
            written += backslash - unmoved;
            unmoved = searched + 1;
            splices.push(written as u32);
        }
    }
    bytes.drain(written..unmoved);
    splices
}
