//! heaptrack's log of events, which is replayed. Every number is hexadecimal.

use std::io::BufRead;

use anyhow::{Context, Result, anyhow, bail, ensure};
use heapwalk::toolkit::stacks::{Frame, TOP};

use super::Reading;
use super::lines::{Lines, is_prompt, word};

pub(super) fn begins(line: &str, next: &str) -> bool {
    let is_version =
        line.strip_prefix("v ").is_some_and(|rest| rest.split_whitespace().all(|number| hex(number).is_ok()));
    is_version && (next.is_empty() || ["X ", "x ", "I ", "A"].iter().any(|start| next.starts_with(start)))
}

fn hex(text: &str) -> Result<u64> {
    u64::from_str_radix(text, 16).map_err(|_| anyhow!("a hexadecimal number is missing"))
}

/// All allocations of one size from one stack.
#[derive(Default)]
struct Kind {
    size: u64,
    call: u32,
    allocations: u64,
    temporaries: u64,
    live: u64,
    /// How many were live at the peak with this number. At any later peak, it was `live`.
    at_peak: (u64, u64),
}

#[derive(Default)]
struct Replay {
    kinds: Vec<Kind>,
    live_bytes: u128,
    peak_bytes: u128,
    /// How often the peak has risen.
    peak: u64,
    /// The kind of the last event, if that was an allocation.
    last: Option<usize>,
}

impl Replay {
    /// False if there is no such kind.
    #[inline]
    fn event(&mut self, is_allocation: bool, index: usize) -> bool {
        let Some(kind) = self.kinds.get_mut(index) else { return false };
        if kind.at_peak.1 != self.peak {
            kind.at_peak = (kind.live, self.peak);
        }
        if is_allocation {
            (kind.allocations, kind.live) = (kind.allocations + 1, kind.live + 1);
            self.live_bytes += u128::from(kind.size);
            if self.live_bytes > self.peak_bytes {
                (self.peak_bytes, self.peak) = (self.live_bytes, self.peak + 1);
            }
        } else if kind.live > 0 {
            (kind.temporaries, kind.live) =
                (kind.temporaries + u64::from(self.last == Some(index)), kind.live - 1);
            self.live_bytes -= u128::from(kind.size);
        } else {
            return false;
        }
        self.last = is_allocation.then_some(index);
        true
    }

    /// Takes the plain events at the start, which are nearly all lines. Returns their bytes and their number.
    fn run(&mut self, bytes: &[u8]) -> (usize, u64) {
        let (mut rest, mut count) = (bytes, 0);
        while let [sign @ (b'+' | b'-'), b' ', digits @ ..] = rest {
            let (mut index, mut length) = (0, 0);
            while let Some(digit) =
                digits.get(length).and_then(|&digit| char::from(digit).to_digit(16)).filter(|_| length < 7)
            {
                (index, length) = (index << 4 | digit as usize, length + 1);
            }
            if length == 0 || digits.get(length) != Some(&b'\n') || !self.event(*sign == b'+', index) {
                break;
            }
            (rest, count) = (&digits[length + 1..], count + 1);
        }
        (bytes.len() - rest.len(), count)
    }
}

/// Strings, addresses and calls count from 1.
#[derive(Default)]
struct Log {
    version: u64,
    has_ended: bool,
    strings: Vec<u32>,
    /// The frames of each, the outermost first.
    addresses: Vec<Vec<Frame>>,
    calls: Vec<u32>,
    replay: Replay,
}

fn numbered<'l, T>(list: &'l [T], number: u64, what: &str) -> Result<Option<&'l T>> {
    let find = |index: u64| {
        list.get(index as usize).with_context(|| format!("{what} {number:x} has not been defined"))
    };
    number.checked_sub(1).map(find).transpose()
}

impl Log {
    fn take(&mut self, line: &str, reading: &mut Reading) -> Result<()> {
        let (letter, rest) = word(line);
        let numbers = || rest.split_whitespace().map(hex).collect::<Result<Vec<_>>>();
        match letter {
            "+" | "-" => ensure!(
                self.replay.event(letter == "+", hex(rest)? as usize),
                "allocation {rest} has not been defined, or is freed too often"
            ),
            "v" if self.version > 0 => bail!("a second recording begins; give each a file of its own"),
            "v" => {
                self.version = numbers()?.get(1).copied().unwrap_or(0);
                ensure!(
                    (1..=3).contains(&self.version),
                    "heaptrack's format {} is unknown; 1 to 3 are read",
                    self.version
                );
            }
            "s" => self.strings.push(reading.profile.names.intern(if self.version < 3 {
                rest
            } else {
                word(rest).1
            })),
            "i" => self.addresses.push(self.frames(&numbers()?)?),
            "t" => {
                let [address, caller] = numbers()?[..] else {
                    bail!("a stack needs an address and a caller")
                };
                let caller = numbered(&self.calls, caller, "stack")?.copied().unwrap_or(TOP);
                let frames = numbered(&self.addresses, address, "address")?.into_iter().flatten();
                self.calls.push(frames.fold(caller, |caller, &frame| reading.profile.call(caller, frame)));
            }
            "a" => {
                let [size, call] = numbers()?[..] else { bail!("an allocation needs a size and a stack") };
                let call = numbered(&self.calls, call, "stack")?.copied().filter(|&call| call != TOP);
                self.replay.kinds.push(Kind {
                    size,
                    call: call.unwrap_or_else(|| reading.stack(&[])),
                    ..Kind::default()
                });
            }
            "x" | "m" => bail!(
                "this is a raw recording, which has no names; pass it through heaptrack_interpret first"
            ),
            "X" | "I" | "c" | "R" | "A" | "S" => {}
            _ if line.starts_with('#') => self.has_ended |= line.starts_with("# ips"),
            // The command may have more lines.
            _ if self.strings.is_empty() => {}
            _ => bail!("heaptrack writes no such line"),
        }
        Ok(())
    }

    fn frames(&self, numbers: &[u64]) -> Result<Vec<Frame>> {
        let [_, module, inlined @ ..] = numbers else { bail!("an address needs a module") };
        let text = |number: Option<&u64>| {
            anyhow::Ok(numbered(&self.strings, number.copied().unwrap_or(0), "string")?.copied().unwrap_or(0))
        };
        let frame = |part: &[u64]| {
            let line = part.get(2).and_then(|&line| line.try_into().ok()).unwrap_or(0);
            Ok(Frame {
                name: text(part.first())?,
                file: text(part.get(1))?,
                line,
                module: text(Some(module))?,
                ..Frame::default()
            })
        };
        inlined.chunks(3).rev().chain(inlined.is_empty().then_some(inlined)).map(frame).collect()
    }
}

pub(super) fn read(lines: &mut Lines<'_>, reading: &mut Reading) -> Result<()> {
    let mut log = Log::default();
    loop {
        let (length, count) = log.replay.run(lines.input.peek()?);
        lines.input.consume(length);
        lines.number += count;
        // A number that is cut is another number.
        if !lines.next()? || lines.is_open && !lines.text().starts_with('#') {
            break;
        }
        log.take(&lines.text(), reading)
            .or_else(|error| if is_prompt(&lines.text()) { Ok(()) } else { Err(error) })?;
    }
    if !log.has_ended {
        reading.warn_of_cut(
            lines.number,
            "what was live there counts as live, though it may have been freed later",
        );
    }
    let metrics = reading.metrics([
        ("allocated_bytes", "bytes"),
        ("allocations", "count"),
        ("peak_bytes", "bytes"),
        ("peak_blocks", "count"),
        ("live_bytes", "bytes"),
        ("live_blocks", "count"),
    ]);
    let [temporaries] = reading.metrics([("temporary_allocations", "count")]);
    for kind in &log.replay.kinds {
        let at_peak = if kind.at_peak.1 == log.replay.peak { kind.at_peak.0 } else { kind.live };
        for (pair, count) in metrics.chunks(2).zip([kind.allocations, at_peak, kind.live]) {
            reading.add(
                pair[0],
                kind.call,
                kind.size.checked_mul(count).context("a sum of bytes has more than 64 bits")?,
            )?;
            reading.add(pair[1], kind.call, count)?;
        }
        reading.add(temporaries, kind.call, kind.temporaries)?;
    }
    Ok(())
}
