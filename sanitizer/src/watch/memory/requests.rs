//! Judges the host's own accesses, and does what the code asks of the host.

use kjit_jit::{Fault, Intent, Program, Violation};
use kjit_midend::checks::Sanitizer;

use super::{Memory, QUARANTINE};
use crate::blame::here;
use crate::protocol::{FORBIDDEN, Request};
use crate::watch::objects::{Kind, Object, bytes};

/// The C library is taken to follow this many pointers, through objects up to this size.
const LENT_DEPTH: u32 = 2;
const SMALL_OBJECT: u64 = 128;

impl Memory {
    /// Fails if a byte is forbidden. Otherwise gives the first that is not fully initialised.
    fn survey(
        &self,
        program: &Program,
        verb: &str,
        at: u64,
        size: u64,
    ) -> Result<Option<u64>, Fault> {
        let mut unset = None;
        let bad = self.shadow.search(program, (at, size), |piece, shadow| {
            // A piece is nearly always all zeros, which this finds out fastest.
            if shadow.iter().fold(0, |seen, byte| seen | byte) == 0 {
                return None;
            }
            let address = |index: usize| piece + index as u64;
            unset = unset.or_else(|| shadow.iter().position(|&byte| byte != 0).map(address));
            memchr::memchr(FORBIDDEN, shadow).map(address)
        })?;
        let Some(bad) = bad else { return Ok(unset) };
        let access = format!("{verb} of {}", bytes(size));
        Err(here(program, self.objects.bad_access(program, &access, at, bad)))
    }

    pub fn admit(
        &self,
        program: &Program,
        intent: Intent,
        at: u64,
        size: u64,
    ) -> Result<(), Fault> {
        if !self.pauses.is_empty() && self.pauses.contains(&crate::this_thread()) {
            let writes = matches!(intent, Intent::Write | Intent::CopyFrom(_));
            return if writes { self.initialise(program, at, size) } else { Ok(()) };
        }
        if let Intent::CopyFrom(from) = intent {
            let unset = self.survey(program, "read", from, size)?;
            let shadow = unset.map(|_| self.shadow.read(program, from, size)).transpose()?;
            self.admit(program, Intent::Write, at, size)?;
            return shadow.map_or(Ok(()), |shadow| self.shadow.write(program, at, &shadow));
        }
        let verb = if matches!(intent, Intent::Read | Intent::Inspect) { "read" } else { "write" };
        match (intent, self.survey(program, verb, at, size)?) {
            (Intent::Write, Some(_)) => self.shadow.fill(program, at, size, 0),
            (Intent::Unset, _) if self.checks.has(Sanitizer::Uninitialized) => {
                self.shadow.fill(program, at, size, 0xff)
            }
            (Intent::Inspect, Some(unset)) => {
                let problem = "a string or a comparison depends on uninitialised memory";
                let violation = match self.objects.find(unset) {
                    Some(it) => it.annotate(program, format!("{problem} at {}", it.place(unset))),
                    None => Violation::new(Sanitizer::Uninitialized, problem),
                };
                Err(here(program, Violation { kind: Sanitizer::Uninitialized, ..violation }))
            }
            _ => Ok(()),
        }
    }

    pub fn serve(
        &mut self,
        program: &Program,
        request: Request,
        [at, size, other]: [u64; 3],
    ) -> Result<(), Fault> {
        match request {
            Request::Read => self.admit(program, Intent::Read, at, size),
            Request::Write => self.admit(program, Intent::Write, at, size),
            Request::WriteUnset => self.admit(program, Intent::Unset, at, size),
            Request::Copy => self.admit(program, Intent::CopyFrom(other), at, size),
            // The kernel's `memcmp` stops at the first difference, and its callers rely on that.
            Request::Compare => {
                let compared = common_length(program, at, other, size).saturating_add(1).min(size);
                self.admit(program, Intent::Inspect, at, compared)?;
                self.admit(program, Intent::Inspect, other, compared)
            }
            Request::WriteUnchecked => self.initialise(program, at, size),
            Request::Release => {
                self.frames.entry(other).or_default().spare.push(at);
                Ok(())
            }
            Request::Keep => {
                if let Some(Object { kind: Kind::Block(block), .. }) = self.objects.0.get_mut(&at) {
                    block.is_kept = true;
                }
                Ok(())
            }
            Request::Pause => {
                self.pauses.push(crate::this_thread());
                Ok(())
            }
            Request::Resume => {
                self.pauses.extract_if(.., |paused| *paused == crate::this_thread()).next();
                Ok(())
            }
            Request::Lend => self.lend(program, at, LENT_DEPTH),
        }
    }

    /// Marks as written those of the bytes that belong to an object.
    fn initialise(&self, program: &Program, at: u64, size: u64) -> Result<(), Fault> {
        let mut shadow = self.shadow.read(program, at, size.min(QUARANTINE))?;
        shadow.iter_mut().filter(|byte| **byte != FORBIDDEN).for_each(|byte| *byte = 0);
        self.shadow.write(program, at, &shadow)
    }

    /// Marks as written the object at an address, and what a small one points to.
    fn lend(&mut self, program: &Program, at: u64, depth: u32) -> Result<(), Fault> {
        let found = self.objects.holding(at).and_then(|_| self.objects.find(at));
        let Some((start, size)) = found.map(|found| (found.start, found.size)) else {
            return Ok(());
        };
        // A large buffer is lent piece after piece, and once is enough.
        if size > SMALL_OBJECT {
            let is_done = match self.objects.0.get_mut(&start).map(|object| &mut object.kind) {
                Some(Kind::Block(block)) => std::mem::replace(&mut block.is_lent, true),
                kind => matches!(kind, Some(Kind::Global { .. })),
            };
            return if is_done { Ok(()) } else { self.initialise(program, start, size) };
        }
        let mut contents = vec![0; if depth > 0 { size as usize } else { 0 }];
        program.read_unguarded(start, &mut contents)?;
        let mut pointers = contents.as_chunks().0.iter().copied().map(u64::from_le_bytes);
        pointers.try_for_each(|pointer| self.lend(program, pointer, depth - 1))?;
        self.initialise(program, start, size)
    }
}

/// How many bytes are equal from the start, as far as they can be read.
fn common_length(program: &Program, one: u64, other: u64, size: u64) -> u64 {
    let (mut done, mut left, mut right) = (0, [0; 4096], [0; 4096]);
    while done < size {
        // No piece crosses into a page that the comparison might not reach.
        let (one, other) = (one.wrapping_add(done), other.wrapping_add(done));
        let length = (size - done).min(4096 - one % 4096).min(4096 - other % 4096) as usize;
        let (left, right) = (&mut left[..length], &mut right[..length]);
        if program.read_unguarded(one, left).and(program.read_unguarded(other, right)).is_err() {
            break;
        }
        if left != right {
            return done + left.iter().zip(right).take_while(|(a, b)| **a == **b).count() as u64;
        }
        done += length as u64;
    }
    done
}
