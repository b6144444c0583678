//! Counts by file, as lcov's text and as a summary.

use std::collections::BTreeMap;
use std::fmt;

/// How often each line, function and branch has run. It displays as a line for each file.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub(super) files: BTreeMap<String, FileCoverage>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct FileCoverage {
    /// By line and name.
    pub functions: BTreeMap<(u32, String), u64>,
    pub lines: BTreeMap<u32, u64>,
    /// By line and number, how often a decision went each way.
    pub branches: BTreeMap<(u32, usize), Vec<u64>>,
}

/// How many of some counts are not zero, and how many there are.
fn tally<'a>(counts: impl Iterator<Item = &'a u64>) -> (usize, usize) {
    counts.fold((0, 0), |(hit, all), &count| (hit + usize::from(count > 0), all + 1))
}

impl Coverage {
    /// The files that have counts, in order.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// Each line of a file that has code, with how often it ran.
    pub fn lines(&self, file: &str) -> impl Iterator<Item = (u32, u64)> {
        let lines = self.files.get(file).into_iter().flat_map(|file| &file.lines);
        lines.map(|(&line, &count)| (line, count))
    }

    /// Adds the counts of another run, as [`to_lcov`](Coverage::to_lcov) wrote them.
    pub fn add_lcov(&mut self, text: &str) {
        for record in text.split("end_of_record\n") {
            let fields = || record.lines().filter_map(|line| line.split_once(':'));
            let Some((_, name)) = fields().find(|&(key, _)| key == "SF") else { continue };
            let file = self.files.entry(name.into()).or_default();
            let of = |wanted| {
                let values = fields().filter(move |&(key, _)| key == wanted);
                values.filter_map(|(_, value)| value.split_once(','))
            };
            let number = |text: &str| text.parse::<u64>().unwrap_or(0);
            for ((line, name), (count, _)) in of("FN").zip(of("FNDA")) {
                *file.functions.entry((number(line) as u32, name.into())).or_default() +=
                    number(count);
            }
            for (line, count) in of("DA") {
                *file.lines.entry(number(line) as u32).or_default() += number(count);
            }
            for (line, rest) in of("BRDA") {
                let [decision, way, count] = rest.split(',').map(number).collect::<Vec<_>>()[..]
                else {
                    continue;
                };
                let ways =
                    file.branches.entry((number(line) as u32, decision as usize)).or_default();
                match ways.get_mut(way as usize) {
                    Some(known) => *known += count,
                    None => ways.push(count),
                }
            }
        }
    }

    /// The text of a tracefile, which `genhtml` and `lcov` read.
    pub fn to_lcov(&self) -> String {
        let mut records = Vec::new();
        for (name, FileCoverage { functions, lines, branches }) in &self.files {
            let totals = |(hit, all), [found, reached]: [&str; 2]| {
                [format!("{found}:{all}"), format!("{reached}:{hit}")]
            };
            records.extend(["TN:".into(), format!("SF:{name}")]);
            records.extend(functions.keys().map(|(line, name)| format!("FN:{line},{name}")));
            records.extend(functions.iter().map(|((_, name), n)| format!("FNDA:{n},{name}")));
            records.extend(totals(tally(functions.values()), ["FNF", "FNH"]));
            for ((line, number), ways) in branches {
                let is_reached = ways.iter().any(|&count| count > 0);
                for (way, count) in ways.iter().enumerate() {
                    let count = if is_reached { count.to_string() } else { "-".into() };
                    records.push(format!("BRDA:{line},{number},{way},{count}"));
                }
            }
            records.extend(totals(tally(branches.values().flatten()), ["BRF", "BRH"]));
            records.extend(lines.iter().map(|(line, count)| format!("DA:{line},{count}")));
            records.extend(totals(tally(lines.values()), ["LF", "LH"]));
            records.push("end_of_record".into());
        }
        records.into_iter().map(|record| record + "\n").collect()
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, file) in &self.files {
            let (hit, all) = tally(file.lines.values());
            write!(f, "{name}: {hit} of {all} lines ({}%)", 100 * hit / all.max(1))?;
            let (hit, all) = tally(file.functions.values());
            write!(f, ", {hit} of {all} functions")?;
            let (hit, all) = tally(file.branches.values().flatten());
            writeln!(f, ", {hit} of {all} branches")?;
        }
        Ok(())
    }
}
