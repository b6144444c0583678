//! Works out the bytes with which an object of static storage starts.

use kjit_midend::ir::Pos;

use super::Typed;
use crate::error::Result;
use crate::sema::tree::{Constant, Definition, ExprId, ExprKind, Image, Write};
use crate::sema::types::BitField;

pub fn image(typed: &Typed, writes: &[Write], size: u64, pos: Pos) -> Result<Image> {
    typed.check_object_size(size, pos)?;
    let mut image = Image { size, ..Image::default() };
    apply(typed, writes, 0, &mut image)?;
    Ok(image)
}

fn apply(typed: &Typed, writes: &[Write], origin: u64, image: &mut Image) -> Result<()> {
    for write in writes {
        match *write {
            Write::Value { offset, bits, value } => {
                write_value(typed, origin + offset, bits, value, image)?
            }
            Write::String { offset, size, literal } => {
                if let Definition::Data(string) = &typed.tree.globals[literal].definition {
                    image.write_part(origin + offset, &string.part(0, size));
                }
            }
            Write::Zero { offset, size } => image.clear(origin + offset, size),
            Write::Repeat { from, size, to, stride, count } => {
                let part = image.part(origin + from, size);
                (0..count).for_each(|index| image.write_part(origin + to + index * stride, &part));
            }
        }
    }
    Ok(())
}

fn write_value(
    typed: &Typed,
    offset: u64,
    field: Option<BitField>,
    value: ExprId,
    image: &mut Image,
) -> Result<()> {
    let ty = typed.ty(value);
    let size = typed.types.size(ty).unwrap_or(0);
    let not_constant =
        || typed.fail(value, "the initialiser of a static object must be a constant");
    if typed.types.is_aggregate(ty) {
        let ExprKind::Read(place) = typed.tree[value].kind else { return not_constant() };
        if let ExprKind::Literal(_, writes) = &typed.tree[place].kind {
            image.clear(offset, size);
            return apply(typed, writes, offset, image);
        }
        let source = typed
            .evaluator()
            .evaluate_address(place)
            .and_then(|address| typed.evaluator().constant_memory(address));
        let Some((source, from)) = source else { return not_constant() };
        image.write_part(offset, &source.part(from, size));
        return Ok(());
    }
    match (typed.evaluator().evaluate(value), field) {
        (Some(Constant::Bits(bits)), Some(field)) => {
            image.write_bit_field(offset, field, bits, typed.types.target)
        }
        (Some(Constant::Bits(bits)), None) => {
            image.write(offset, &typed.types.target.encode(bits, size as usize));
        }
        (Some(Constant::Address(global, addend)), None) => {
            image.clear(offset, size);
            image.addresses.insert(offset, (global, addend));
        }
        _ => return not_constant(),
    }
    Ok(())
}
