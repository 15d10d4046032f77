//! Keeps a call's output within the cap, in bounded memory.
//!
//! Both ends of each stream are kept until the status is known: the head explains a success, the tail a failure.

use bstr::ByteSlice;

use crate::Channel;

/// The part of a stream that the model gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Head,
    Tail,
}

pub struct Transcript {
    /// In characters, for both streams together.
    cap: Option<usize>,
    stdout: Ends,
    stderr: Ends,
    /// The runs of bytes in the order in which they were written, for as long as nothing has been dropped.
    order: Vec<(Channel, usize)>,
}

/// A call's output after the cap.
#[derive(Debug, Clone, Default)]
pub struct Printed {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// How the two interleave.
    pub order: Vec<(Channel, usize)>,
}

impl Transcript {
    pub fn new(cap: Option<usize>) -> Self {
        // One character more than the cap, so that a full end proves that the cap is passed.
        let room = cap.map_or(usize::MAX, |cap| cap.saturating_add(1).saturating_mul(char::MAX_LEN_UTF8));
        Self { cap, stdout: Ends::new(room), stderr: Ends::new(room), order: Vec::new() }
    }

    pub fn push(&mut self, channel: Channel, bytes: &[u8]) {
        match channel {
            Channel::Stdout => self.stdout.push(bytes),
            Channel::Stderr => self.stderr.push(bytes),
        }
        match self.order.last_mut() {
            _ if !self.stdout.tail.is_empty() || !self.stderr.tail.is_empty() => {}
            Some((last, length)) if *last == channel => *length += bytes.len(),
            _ => self.order.push((channel, bytes.len())),
        }
    }

    /// The output within the cap, and a notice for each stream that was cut.
    pub fn finish(self, keep: Keep) -> (Printed, Vec<String>) {
        let whole = |this: Self| Printed { stdout: this.stdout.head, stderr: this.stderr.head, order: this.order };
        let Some(cap) = self.cap else { return (whole(self), Vec::new()) };
        let (out, err) = (self.stdout.head.chars().count(), self.stderr.head.chars().count());
        if out + err <= cap {
            return (whole(self), Vec::new());
        }
        // Errors get at least a quarter: a long listing must not push out the one line that says what went wrong.
        let err_share = err.min((cap / 4).max(cap.saturating_sub(out)));
        let mut notices = Vec::new();
        let stdout = self.stdout.cut(Channel::Stdout, keep, cap - err_share, &mut notices);
        let stderr = self.stderr.cut(Channel::Stderr, keep, err_share, &mut notices);
        let order = vec![(Channel::Stdout, stdout.len()), (Channel::Stderr, stderr.len())];
        (Printed { stdout, stderr, order }, notices)
    }
}

/// The start and the end of one stream.
struct Ends {
    room: usize,
    head: Vec<u8>,
    /// What came after the head: all of it, or at least its last `room` bytes.
    tail: Vec<u8>,
    bytes: u64,
    newlines: u64,
}

impl Ends {
    fn new(room: usize) -> Self {
        Self { room, head: Vec::new(), tail: Vec::new(), bytes: 0, newlines: 0 }
    }

    fn push(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        self.newlines += count_newlines(bytes);
        let (early, late) = bytes.split_at(bytes.len().min(self.room - self.head.len()));
        self.head.extend_from_slice(early);
        self.tail.extend_from_slice(&late[late.len().saturating_sub(self.room)..]);
        if self.tail.len() / 2 > self.room {
            self.tail.drain(..self.tail.len() - self.room);
        }
    }

    fn cut(self, channel: Channel, keep: Keep, characters: usize, notices: &mut Vec<String>) -> Vec<u8> {
        // Where there is a gap between the two, each is longer than what is taken from it.
        let both = [self.head, self.tail].concat();
        let kept = match keep {
            Keep::Head => &both[..both.char_indices().take(characters).last().map_or(0, |(_, end, _)| end)],
            Keep::Tail => &both[both.char_indices().rev().take(characters).last().map_or(both.len(), |(at, ..)| at)..],
        };
        let lost = self.bytes - kept.len() as u64;
        if lost > 0 {
            let lines = self.newlines + u64::from(!both.ends_with(b"\n"));
            let (end, first_lost, last_lost) = match keep {
                Keep::Head => ("first", count_newlines(kept) + 1, lines),
                Keep::Tail => ("last", 1, (self.newlines - count_newlines(kept) + 1).min(lines)),
            };
            let (name, pipe) = match channel {
                Channel::Stdout => ("output", "|"),
                Channel::Stderr => ("error output", "2>&1 >/dev/null |"),
            };
            let page = match keep {
                _ if lines == 1 && keep == Keep::Head => format!("tail -c +{}", kept.len() + 1),
                _ if lines == 1 => format!("head -c {characters}"),
                _ => format!("sed -n {first_lost},{}p", last_lost.min(first_lost + 199)),
            };
            notices.push(format!(
                "the {name} was cut to its {end} {characters} characters: {lost} of {} bytes are missing, in lines \
                 {first_lost}-{last_lost} of {lines}; narrow the command, or add `{pipe} {page}` to see more",
                self.bytes
            ));
        }
        kept.to_vec()
    }
}

fn count_newlines(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn what_is_kept_is_an_end_of_the_whole(text in "[aé日😀\n]{0,200}", cap in 1..40usize, step in 1..300usize) {
            for keep in [Keep::Head, Keep::Tail] {
                let mut transcript = Transcript::new(Some(cap));
                text.as_bytes().chunks(step).for_each(|piece| transcript.push(Channel::Stdout, piece));
                prop_assert!(transcript.stdout.tail.len() <= 9 * (cap + 1));
                let (printed, notices) = transcript.finish(keep);
                let skipped = if keep == Keep::Tail { text.chars().count().saturating_sub(cap) } else { 0 };
                let expected: String = text.chars().skip(skipped).take(cap).collect();
                prop_assert_eq!(notices.len(), usize::from(expected != text));
                prop_assert_eq!(printed.stdout.as_bstr(), expected.as_bytes().as_bstr());
            }
        }
    }

    #[test]
    fn an_error_survives_a_long_output() {
        let mut transcript = Transcript::new(Some(40));
        transcript.push(Channel::Stdout, &b"line\n".repeat(100));
        transcript.push(Channel::Stderr, b"no file\n");
        transcript.push(Channel::Stdout, &b"line\n".repeat(100));
        let (printed, notices) = transcript.finish(Keep::Head);
        assert_eq!((printed.stdout.len(), &printed.stderr[..]), (32, &b"no file\n"[..]));
        assert_eq!(
            notices,
            ["the output was cut to its first 32 characters: 968 of 1000 bytes are missing, in lines 7-200 of 200; \
              narrow the command, or add `| sed -n 7,200p` to see more"]
        );
    }
}
