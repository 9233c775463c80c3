//! The fragments of frame code under test, each with its inputs and expected results.
//!
//! A probe finds its two inputs as the words `A` and `B` and as the floats `X` and `Y`.

use joist_ir::WordSize;

pub(super) struct Probe {
    pub code: String,
    /// The bits of both inputs and of the result.
    pub cases: Vec<[u64; 3]>,
}

type OnWords<'f, Outcome> = &'f dyn Fn(i128, i128) -> Outcome;

const WORD_RESULT: &str = "store word process[P, 16] = R suspend";
const FLOAT_RESULT: &str = "store float process[P, 16] = R suspend";
const FLOATS: [f64; 8] = [0.0, -0.0, 0.1, -2.5, 3.0, 1.0e308, 5.0e-324, f64::INFINITY];

pub(super) fn all(word: WordSize) -> Vec<Probe> {
    let mut probes = Probes { bits: word.bits(), all: Vec::new() };
    probes.arithmetic();
    probes.comparisons();
    probes.floats();
    probes.switches();
    probes.memory();
    probes.calls();
    probes.all
}

/// Words are held as signed numbers that are wide enough for any product.
struct Probes {
    bits: u32,
    all: Vec<Probe>,
}

fn truncate(value: i128, bits: u32) -> u64 {
    value as u64 & (u64::MAX >> (64 - bits))
}

/// Code that gives 1 if it goes to `yes`, and 0 if to `no`.
fn decision(terminator: &str) -> String {
    format!("{terminator} then yes else no yes: jump end(1) no: jump end(0) end(R): {WORD_RESULT}")
}

impl Probes {
    fn edges(&self) -> Vec<i128> {
        let top = 1 << (self.bits - 1);
        vec![0, 1, -1, 3, -4, 31, 4096, 0x7FFF_FFF1, 1 << (self.bits / 2), top - 1, -top, -top + 1]
    }

    fn add(&mut self, code: String, cases: impl IntoIterator<Item = [i128; 3]>) {
        let cases = cases.into_iter().map(|case| case.map(|it| truncate(it, self.bits))).collect();
        self.all.push(Probe { code, cases });
    }

    /// Tries `(A, B)` in the code as it stands, and with a constant on either side, since backends
    /// choose other instructions then. `result` gives nothing where the outcome is undefined.
    fn on_words(&mut self, code: &str, result: impl Fn(i128, i128) -> Option<i128>) {
        let edges = self.edges();
        let pairs = edges.iter().flat_map(|&left| edges.iter().map(move |&right| (left, right)));
        let cases: Vec<_> = pairs.filter_map(|(a, b)| Some([a, b, result(a, b)?])).collect();
        self.add(code.into(), cases.clone());
        for constant in [edges[0], edges[3], edges[4], edges[10]] {
            for (side, operands) in
                [format!("({constant}, B)"), format!("(A, {constant})")].iter().enumerate()
            {
                let chosen = cases.iter().copied().filter(|case| case[side] == constant);
                self.add(code.replace("(A, B)", operands), chosen);
            }
        }
    }

    fn arithmetic(&mut self) {
        let bits = self.bits;
        let top = 1_i128 << (bits - 1);
        let divisible = |a, b| b != 0 && (a, b) != (-top, -1);
        let shift = |b: i128| (0..bits.into()).contains(&b).then_some(b);
        let operators: [(&str, OnWords<Option<i128>>); 12] = [
            ("add", &|a, b| Some(a + b)),
            ("subtract", &|a, b| Some(a - b)),
            ("multiply", &|a, b| Some(a * b)),
            ("multiply_high", &|a, b| Some((a * b) >> bits)),
            ("divide", &|a, b| divisible(a, b).then(|| a / b)),
            ("remainder", &|a, b| divisible(a, b).then(|| a % b)),
            ("and", &|a, b| Some(a & b)),
            ("or", &|a, b| Some(a | b)),
            ("xor", &|a, b| Some(a ^ b)),
            ("shift_left", &|a, b| Some(a << shift(b)?)),
            ("shift_right_signed", &|a, b| Some(a >> shift(b)?)),
            ("shift_right_unsigned", &|a, b| Some(i128::from(truncate(a, bits)) >> shift(b)?)),
        ];
        for (name, result) in operators {
            self.on_words(&format!("R = {name}(A, B) {WORD_RESULT}"), result);
        }
        for (name, exact) in &operators[..3] {
            // The overflow path uses the operands and the wrapped result, as a slow path does.
            let code = format!(
                "S = checked_{name}(A, B) then fits else over fits: jump end(S)
                 over cold: T = xor(S, A) U = add(T, 77) jump end(U) end(R): {WORD_RESULT}"
            );
            let result = |a, sum| if (-top..top).contains(&sum) { sum } else { (sum ^ a) + 77 };
            self.on_words(&code, |a, b| Some(result(a, exact(a, b)?)));
            // A backend may test the operand of a small factor against these bounds instead.
            for factor in [2, 3, 5, 9].into_iter().filter(|_| *name == "multiply") {
                let (least, most) = (-top / factor, (top - 1) / factor);
                let operands = [-top, least - 1, least, -7, most, most + 1, top - 1];
                let cases = operands.map(|a| [a, factor, result(a, a * factor)]);
                self.add(code.replace("(A, B)", &format!("(A, {factor})")), cases);
            }
        }
        let swapped = |a| i128::from(truncate(a, bits).swap_bytes() >> (64 - bits));
        let cases = self.edges().into_iter().map(|a| [a, 0, swapped(a)]);
        self.add(format!("R = byte_swap(A) {WORD_RESULT}"), cases);
    }

    fn comparisons(&mut self) {
        let bits = self.bits;
        let comparisons: [(&str, OnWords<bool>); 6] = [
            ("equal", &|a, b| a == b),
            ("not_equal", &|a, b| a != b),
            ("less", &|a, b| a < b),
            ("less_or_equal", &|a, b| a <= b),
            ("below", &|a, b| truncate(a, bits) < truncate(b, bits)),
            ("below_or_equal", &|a, b| truncate(a, bits) <= truncate(b, bits)),
        ];
        for (name, holds) in comparisons {
            self.on_words(&decision(&format!("branch {name}(A, B)")), |a, b| {
                Some(holds(a, b).into())
            });
            let select = format!("R = select {name}(A, B) then A else 5 {WORD_RESULT}");
            self.on_words(&select, |a, b| Some(if holds(a, b) { a } else { 5 }));
        }
    }

    fn on_floats(
        &mut self,
        code: String,
        inputs: &[f64],
        result: impl Fn(f64, f64) -> Option<u64>,
    ) {
        let pairs = inputs.iter().flat_map(|&left| inputs.iter().map(move |&right| (left, right)));
        let cases = pairs.filter_map(|(x, y)| Some([x.to_bits(), y.to_bits(), result(x, y)?]));
        self.all.push(Probe { code, cases: cases.collect() });
    }

    fn floats(&mut self) {
        type Operator = fn(f64, f64) -> f64;
        let operators: [(&str, Operator); 9] = [
            ("float_add(X, Y)", |x, y| x + y),
            ("float_subtract(X, Y)", |x, y| x - y),
            ("float_multiply(X, Y)", |x, y| x * y),
            ("float_divide(X, Y)", |x, y| x / y),
            ("float_divide(X, 0.3)", |x, _| x / 0.3),
            ("float_negate(X)", |x, _| -x),
            ("float_absolute(X)", |x, _| x.abs()),
            ("float_square_root(X)", |x, _| x.sqrt()),
            ("select float_less(X, Y) then X else Y", |x, y| if x < y { x } else { y }),
        ];
        for (code, operator) in operators {
            // The bits of a NaN differ between targets.
            let result = |x, y| Some(operator(x, y)).filter(|it| !it.is_nan()).map(f64::to_bits);
            self.on_floats(format!("R = {code} {FLOAT_RESULT}"), &FLOATS, result);
        }
        let inputs = [&FLOATS[..], &[f64::NAN]].concat();
        self.on_floats(decision("branch float_less(X, Y)"), &inputs, |x, y| Some((x < y).into()));
        self.on_floats(decision("branch float_equal(X, Y)"), &inputs, |x, y| Some((x == y).into()));
        let converted = |a: i128| [truncate(a, self.bits), 0, (a as f64).to_bits()];
        let cases = self.edges().into_iter().map(converted).collect();
        self.all.push(Probe { code: format!("R = word_to_float(A) {FLOAT_RESULT}"), cases });
    }

    /// Short, dense, tagged, sparse and mixed cases, with and without a default.
    fn switches(&mut self) {
        let top = 1_i128 << (self.bits - 1);
        let sets: [Vec<i128>; 7] = [
            vec![5],
            vec![0, 1, 2],
            (0..20).collect(),
            (3..30).filter(|it| it % 7 != 0).map(|it| it * 4).collect(),
            (1..12).map(|it| it * it * 1001).collect(),
            (0..9).map(|it| it * 4).chain([top - 4]).chain((-9..0).map(|it| it * 4)).collect(),
            (-8..0).collect(),
        ];
        for (set, is_exhaustive) in sets.iter().flat_map(|set| [(set, false), (set, true)]) {
            let (mut cases, mut blocks) = (String::new(), String::new());
            for (place, &word) in set.iter().enumerate() {
                cases += &format!("{} => c{place}, ", truncate(word, self.bits));
                blocks += &format!("c{place}: jump end({place}) ");
            }
            let default = if is_exhaustive { "unreachable" } else { "jump end(-1)" };
            let code = format!(
                "switch A {{ {cases} }} else other {blocks} other: {default} end(R): {WORD_RESULT}"
            );
            let steps: &[i128] =
                if is_exhaustive { &[0] } else { &[0, 1, -1, 2, 4, 1 << 32, 1 << 34] };
            let inputs = set.iter().flat_map(|word| steps.iter().map(move |step| word + step));
            let bits = self.bits;
            let place =
                |input| set.iter().position(|&word| truncate(word, bits) == truncate(input, bits));
            self.add(code, inputs.map(|it| [it, 0, place(it).map_or(-1, |place| place as i128)]));
        }
    }

    fn memory(&mut self) {
        let input = 0xF1E2_D3C4_B5A6_9788_u64;
        for (width, bits) in [("bits8", 8), ("bits16", 16), ("bits32", 32), ("word", self.bits)] {
            let code = format!("R = load {width} bytes[P, 1] {WORD_RESULT}");
            self.all
                .push(Probe { code, cases: vec![[input, 0, truncate((input >> 8).into(), bits)]] });
            let code = format!("Q = add(P, 20) store {width} bytes[Q, -3] = A suspend");
            self.all
                .push(Probe { code, cases: vec![[input, 0, truncate(input.into(), bits) << 8]] });
        }
        let word = self.bits / 8;
        for region in ["static", "shared"] {
            let code = format!(
                "Q = load word {region}[@table, {word}] R = load word {region}[Q] {WORD_RESULT}"
            );
            self.add(code, [[0, 0, 33]]);
        }
        let code =
            format!("R = load word heap[@cell+1, -1] store word heap[@cell] = A {WORD_RESULT}");
        self.add(code, [[5, 0, 0], [6, 0, 5]]);
        // The pair is aligned to a word only, and the word after it stays as it is.
        let code = format!(
            "store word heap[@cell, {last}] = A copy_pair word heap[@cell, {word}] = word static[@table, {word}]
             Q = load word heap[@cell, {word}] S = load word static[Q] T = load word heap[@cell, {second}]
             U = load word heap[@cell, {last}] V = add(S, T) R = add(U, V) {WORD_RESULT}",
            second = 2 * word,
            last = 3 * word,
        );
        self.add(code, [[100, 0, 166]]);
        // Parameters are assigned all at once.
        let code = format!(
            "jump loop(A, B, 3) loop(R, S, N): M = subtract(N, 1)
             branch equal(N, 0) then end else again again: jump loop(S, R, M) end: {WORD_RESULT}"
        );
        self.add(code, [[5, 6, 6]]);
    }

    fn calls(&mut self) {
        self.add("transfer @finish".into(), [[0, 0, 7]]);
        let code = "C = select equal(A, 0) then @finish else A transfer C";
        self.add(code.into(), [[0, 0, 7]]);
        // Many words and a float live across a call, in a cold block and in another.
        let sums: String = (0..14).map(|it| format!("K{it} = add(A, {it}) ")).collect();
        let uses: String = (0..14).map(|it| format!("T{} = add(T{it}, K{it}) ", it + 1)).collect();
        let calls = [("weigh(A, B, 1, 2, 3, 4, 5, 6, 7, 8)", 9 ^ 204), ("invert(A)", -1)];
        for ((call, mask), heat) in calls.into_iter().flat_map(|it| [(it, ""), (it, "cold")]) {
            let code = format!(
                "{sums} F = word_to_float(A) branch equal(B, 0) then skip else slow
                 skip: jump end(0) slow {heat}: C = call @{call} jump end(C)
                 end(T0): {uses} R = select float_equal(F, 100.0) then T14 else 0 {WORD_RESULT}"
            );
            self.add(code, [[100, 0, 1491], [100, 9, 1491 + (100 ^ mask)]]);
        }
    }
}
