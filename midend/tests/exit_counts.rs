//! Exit counts of 8-bit loops, against running the loops.
//!
//! A count must never be too large. It must be exact if it has no proviso, and otherwise exactly
//! when that holds.

use kjit_midend::analysis::ControlFlow;
use kjit_midend::analysis::scev::{ExitTest, Expr, Exprs, Extreme, Kind, Scev, Sign, Test, bits};
use kjit_midend::ir::{Cond, Value, text};

/// A value for each start.
type Row = [u32; 256];

const NEVER: u32 = u32::MAX;

/// `for (i = start; extension(i) cond bound; i += step, bound += drift)`, entered only if `bound
/// guard limit`.
#[derive(Clone, Copy, Debug)]
struct Shape {
    cond: Cond,
    /// `None` makes it a parameter.
    step: Option<u8>,
    /// Compares in 16 bits.
    extension: Option<Sign>,
    drift: u8,
    guard: Option<(Cond, u32)>,
}

struct Analysed {
    exprs: Exprs,
    /// The start, the step and the bound.
    params: Vec<Value>,
    test: Option<ExitTest>,
}

impl Shape {
    fn plain(cond: Cond, step: Option<u8>) -> Shape {
        Shape { cond, step, extension: None, drift: 0, guard: None }
    }

    fn width(self) -> u32 {
        if self.extension.is_some() { 16 } else { 8 }
    }

    fn analyse(self) -> Analysed {
        let name = |cond: Cond| format!("{cond:?}").to_lowercase();
        let (ty, cond, drift) = (format!("i{}", self.width()), name(self.cond), self.drift);
        let step = self.step.map_or("step".into(), |step| format!("{step}i8"));
        let (guard, limit) = self.guard.unwrap_or((Cond::Uge, 0));
        let extended = self
            .extension
            .map_or("add i, 0i8", |sign| if sign == Sign::Signed { "sext i" } else { "zext i" });
        let bound = if drift == 0 { "bound" } else { "end" };
        let source = format!(
            "function @f(i8, i8, {ty}) {{
            entry(start: i8, step: i8, bound: {ty}):
                enters: i1 = {} bound, {limit}{ty}
                branch enters, head(start, bound), done
            head(i: i8, end: {ty}):
                tested: {ty} = {extended}
                stays: i1 = {cond} tested, {bound}
                next: i8 = add i, {step}
                moved: {ty} = add end, {drift}{ty}
                branch stays, head(next, moved), done
            done:
                return
            }}",
            name(guard)
        );
        let module = text::parse(&source).unwrap();
        let function = module.functions().next().unwrap().1;
        let flow = ControlFlow::new(function);
        let mut scev = Scev::new(function, &flow.cfg, flow.dominators(), flow.loops());
        let test = scev.exits(flow.loops().inner_first().next().unwrap())[0].tests.first().copied();
        Analysed { exprs: scev.exprs, params: function[function.entry()].params.clone(), test }
    }

    fn stays(self, i: u8, bound: u32) -> bool {
        let tested = if self.extension == Some(Sign::Signed) {
            (i as i8 as u16).into()
        } else {
            u128::from(i)
        };
        bits::compare(self.cond, self.width(), tested, bound.into())
    }

    /// The backedges that the loop takes from each start.
    fn run(self, step: u8, bound: u32) -> Row {
        if self.drift != 0 {
            let fails = |start: u8, k: u8| {
                !self.stays(
                    start.wrapping_add(k.wrapping_mul(step)),
                    (bound as u8).wrapping_add(k.wrapping_mul(self.drift)).into(),
                )
            };
            return std::array::from_fn(|start| {
                (0..=255).find(|&k| fails(start as u8, k)).map_or(NEVER, u32::from)
            });
        }
        // Runs it backwards from each value at which it stops.
        let mut counts: Row =
            std::array::from_fn(|i| if self.stays(i as u8, bound) { NEVER } else { 0 });
        for last in 0..=255u8 {
            let (mut i, mut count) = (last.wrapping_sub(step), 1);
            while counts[usize::from(last)] == 0 && counts[usize::from(i)] != 0 {
                counts[usize::from(i)] = count;
                (i, count) = (i.wrapping_sub(step), count + 1);
            }
        }
        counts
    }

    /// For every start.
    fn check(self, analysed: &Analysed, step: u8, bound: u32) {
        let is_entered = self.guard.is_none_or(|(cond, limit)| {
            bits::compare(cond, self.width(), bound.into(), limit.into())
        });
        let Some(test) = analysed.test.filter(|_| is_entered) else { return };
        let inputs = [std::array::from_fn(|start| start as u32), [step.into(); 256], [bound; 256]];
        let counts = analysed.evaluate(test.solution.count, &inputs);
        let is_claimed = test.proviso.map_or([1; 256], |proviso| analysed.holds(proviso, &inputs));
        for (start, actual) in self.run(step, bound).into_iter().enumerate() {
            let (count, is_claimed) = (counts[start], is_claimed[start] == 1);
            assert!(
                count <= actual && is_claimed == (count == actual),
                "{self:?} from {start} by {step} to {bound}: \
                 takes {actual}, counted {count}, claimed {is_claimed}"
            );
        }
    }
}

fn zip(left: Row, right: Row, op: impl Fn(u32, u32) -> u32) -> Row {
    std::array::from_fn(|index| op(left[index], right[index]))
}

impl Analysed {
    fn holds(&self, test: Test, inputs: &[Row; 3]) -> Row {
        let compare = |a: u32, b: u32| {
            bits::compare(test.cond, self.exprs.width(test.left), a.into(), b.into()).into()
        };
        zip(self.evaluate(test.left, inputs), self.evaluate(test.right, inputs), compare)
    }

    fn evaluate(&self, expr: Expr, inputs: &[Row; 3]) -> Row {
        let (width, of) = (self.exprs.width(expr), |operand| self.evaluate(operand, inputs));
        let row = match *self.exprs.kind(expr) {
            Kind::Const(constant) => [constant as u32; 256],
            Kind::Unknown(value) => {
                inputs[self.params.iter().position(|&param| param == value).unwrap()]
            }
            Kind::Sum(constant, ref terms) => {
                terms.iter().fold([constant as u32; 256], |sum, &(term, scale)| {
                    zip(sum, of(term), |sum, term| {
                        sum.wrapping_add(term.wrapping_mul(scale as u32))
                    })
                })
            }
            Kind::Product(ref factors) => {
                factors.iter().fold([1; 256], |product, &f| zip(product, of(f), u32::wrapping_mul))
            }
            Kind::Div(dividend, divisor) => zip(of(dividend), of(divisor), |a, b| a / b.max(1)),
            Kind::Extend(Sign::Signed, narrow) => {
                of(narrow).map(|a| bits::signed(self.exprs.width(narrow), a.into()) as u32)
            }
            Kind::Extend(_, operand) | Kind::Trunc(operand) => of(operand),
            Kind::Extreme(extreme, ref list) => {
                let flip = extreme.sign().smallest(width) as u32;
                let pick = |a: u32, b: u32| {
                    if ((a ^ flip) < (b ^ flip)) == matches!(extreme, Extreme::Min(_)) {
                        a
                    } else {
                        b
                    }
                };
                list.iter().map(|&operand| of(operand)).reduce(|a, b| zip(a, b, pick)).unwrap()
            }
            Kind::Select(test, if_true, if_false) => {
                let (holds, arms) = (self.holds(test, inputs), [of(if_false), of(if_true)]);
                std::array::from_fn(|index| arms[holds[index] as usize][index])
            }
            ref other => panic!("a count holds {other:?}"),
        };
        let mask = bits::mask(width) as u32;
        row.map(|value| value & mask)
    }
}

#[test]
#[ignore = "335 million loops; run it with --release"]
fn every_comparison_start_step_and_bound() {
    for cond in Cond::ALL {
        let by_variable = Shape::plain(cond, None);
        let variable = by_variable.analyse();
        assert!(variable.test.is_some(), "{by_variable:?} has no count");
        for step in 0..=255 {
            let by_constant = Shape::plain(cond, Some(step));
            let constant = by_constant.analyse();
            assert!(constant.test.is_some() || step == 128, "{by_constant:?} has no count");
            for bound in 0..=255 {
                by_variable.check(&variable, step, bound);
                by_constant.check(&constant, step, bound);
            }
        }
    }
}

#[test]
fn a_sample_with_guards_promotions_and_moving_bounds() {
    let mut random = fastrand::Rng::with_seed(3);
    let samples = std::env::var("KJIT_SAMPLE").map_or(1000, |size| size.parse().unwrap());
    let (mut counted, mut certain) = (0, 0);
    for _ in 0..samples {
        let extension = [None, None, Some(Sign::Signed), Some(Sign::Unsigned)][random.usize(..4)];
        let mut number = |width: u32| match random.u8(..4) {
            0 => random.u32(..1 << width),
            _ => {
                [0u32, 0, 128, 256, 0xff80, 0x8000][random.usize(..6)]
                    .wrapping_add_signed(random.i32(-4..5))
                    % (1 << width)
            }
        };
        let width = if extension.is_some() { 16 } else { 8 };
        let (step, drift, limit) = (number(8) as u8, number(8) as u8, number(width));
        let bounds = [
            limit,
            (limit + 1) % (1 << width),
            limit.wrapping_sub(1) % (1 << width),
            number(width),
        ];
        let shape = Shape {
            cond: Cond::ALL[random.usize(..10)],
            step: (random.u8(..5) != 0).then_some(step),
            extension,
            drift: if extension.is_none() && random.u8(..4) == 0 { drift } else { 0 },
            guard: random.bool().then(|| (Cond::ALL[random.usize(..10)], limit)),
        };
        let analysed = shape.analyse();
        bounds.into_iter().for_each(|bound| shape.check(&analysed, step, bound));
        counted += usize::from(analysed.test.is_some());
        certain += usize::from(analysed.test.is_some_and(|test| test.proviso.is_none()));
    }
    assert!(
        counted > samples * 3 / 4 && certain > samples / 8,
        "{counted} counted, {certain} for certain"
    );
}
