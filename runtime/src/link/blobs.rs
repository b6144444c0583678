//! The device trees that kbuild compiles and links in, between `__dtbo_NAME_begin` and `_end`.

use kjit_midend::ir::Data;

use super::Tree;
use super::files::Files;
use super::piece::Piece;

/// A flattened tree with a root and nothing in it: the header, the end of the list of reserved
/// memory, and the node.
const EMPTY_ROOT: [u32; 18] =
    [0xd00d_feed, 72, 56, 72, 40, 17, 16, 0, 0, 16, 0, 0, 0, 0, 1, 0, 2, 9];

/// If the name is that of either end of a tree, defines both. The kernel's empty one is always
/// there, and any other once kbuild has made it for the folder of a listed file.
pub fn define(piece: &mut Piece, files: &mut Files, tree: &dyn Tree, name: &str) -> Option<()> {
    let stem = name.strip_suffix("_begin").or(name.strip_suffix("_end"))?;
    let (extension, base) = stem.strip_prefix("__")?.split_once('_')?;
    let bytes = match extension {
        "dtb" if base == "empty_root" => EMPTY_ROOT.map(u32::to_be_bytes).concat(),
        "dtb" | "dtbo" => built(files, tree, &format!("{base}.{extension}"))?,
        _ => return None,
    };
    let contents = Data { size: bytes.len() as u64, align: 32, bytes, ..Data::default() };
    piece.define_object(&format!("{stem}_begin"), stem, contents);
    let end = Data { align: 1, ..Data::default() };
    piece.define_object(&format!("{stem}_end"), &format!("{stem} end"), end);
    Some(())
}

fn built(files: &mut Files, tree: &dyn Tree, wanted: &str) -> Option<Vec<u8>> {
    let (listed, index) = (files.listed.clone(), files.index(tree).ok()?);
    let folders = listed.iter().filter_map(|file| index.output_folder(file)?.read_dir().ok());
    let mut entries = folders.flatten().flatten();
    let found = entries.find(|it| it.file_name().to_string_lossy().replace('-', "_") == wanted)?;
    std::fs::read(found.path()).ok()
}
