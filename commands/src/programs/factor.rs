//! `factor`: prints the prime factors of numbers.

use bstr::ByteSlice;

use crate::common::lines::split_lines;
use crate::common::nul::before_nul;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Recover, Result, Spec, bytes, options};

pub(super) const SPEC: Spec = Spec::new(
    "factor",
    "[OPTION] [NUMBER]...",
    "Print the prime factors of each NUMBER, or of those on the standard input.",
    Flag::TABLE,
    prepare,
);

options! {
    enum Flag {
        Exponents "-h --exponents" "print a repeated factor as P^E";
    }
}

/// As Miller-Rabin bases, these decide every number of 64 bits.
const SMALL_PRIMES: [u64; 12] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37];

struct Factor {
    uses_exponents: bool,
    numbers: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut uses_exponents = false;
    let mut getopt = args.getopt();
    while let Some(Flag::Exponents) = getopt.next_flag()? {
        uses_exponents = true;
    }
    Ok(Box::new(Factor { uses_exponents, numbers: getopt.operands() }))
}

impl Invocation for Factor {
    fn effects(&self, _: &mut Effects) {}

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        self.numbers.iter().try_for_each(|text| self.print(cx, text))?;
        if self.numbers.is_empty() {
            let mut input = cx.stdin();
            let unreadable = |errno| Failure::fatal(bytes!["error reading input: ", errno]);
            while let Some(block) = input.lines(b'\n').read_error()?.map_err(unreadable)? {
                let words = split_lines(block, b'\n').flat_map(|line| line.split(|byte| b" \t".contains(byte)));
                words.filter(|word| !word.is_empty()).try_for_each(|word| self.print(cx, word))?;
            }
        }
        Ok(cx.status())
    }
}

impl Factor {
    fn print(&self, cx: &mut Context<'_>, text: &[u8]) -> Result<()> {
        let text = before_nul(text);
        let signed = text.trim_start_with(|c| c == ' ');
        let digits = signed.strip_prefix(b"+").unwrap_or(signed);
        if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
            return cx.error(format!("{} is not a valid positive integer", cx.charset.quote(text)));
        }
        let too_large = |_| Failure::unsupported("`factor` of 2^64 or more", "try divisors with `bc`");
        let number: u64 = digits.to_str_lossy().parse().map_err(too_large)?;
        write!(cx.out, "{number}:")?;
        for run in prime_factors(cx, number)?.chunk_by(|a, b| self.uses_exponents && a == b) {
            write!(cx.out, " {}", run[0])?;
            if run.len() > 1 {
                write!(cx.out, "^{}", run.len())?;
            }
        }
        cx.out.write_byte(b'\n')
    }
}

/// In rising order.
fn prime_factors(cx: &Context<'_>, number: u64) -> Result<Vec<u64>> {
    let (mut primes, mut parts) = (Vec::new(), vec![number]);
    while let Some(part) = parts.pop().filter(|&part| part > 1) {
        let divisor = match SMALL_PRIMES.into_iter().find(|&prime| part.is_multiple_of(prime)) {
            Some(prime) => prime,
            None if is_prime(part) => part,
            None => find_divisor(cx, part)?,
        };
        if divisor == part { primes.push(part) } else { parts.extend([divisor, part / divisor]) }
    }
    primes.sort_unstable();
    Ok(primes)
}

/// `a * b + c`, modulo `modulus`.
fn multiply_add(a: u64, b: u64, c: u64, modulus: u64) -> u64 {
    ((u128::from(a) * u128::from(b) + u128::from(c)) % u128::from(modulus)) as u64
}

/// Miller-Rabin, for a number that no small prime divides.
fn is_prime(number: u64) -> bool {
    let times = |a, b| multiply_add(a, b, 0, number);
    let twos = (number - 1).trailing_zeros();
    let odd = (number - 1) >> twos;
    SMALL_PRIMES.into_iter().all(|base| {
        let bits = (0..=odd.ilog2()).rev().map(|place| (odd >> place) & 1 == 1);
        let power = bits.fold(1, |power, is_set| times(times(power, power), if is_set { base } else { 1 }));
        let mut squares = std::iter::successors(Some(power), |&power| Some(times(power, power))).take(twos as usize);
        power == 1 || squares.any(|square| square == number - 1)
    })
}

/// A proper divisor of a composite number, by Pollard's rho.
fn find_divisor(cx: &Context<'_>, number: u64) -> Result<u64> {
    let (mut slow, mut fast, mut increment) = (2, 2, 1);
    loop {
        cx.task.tick()?;
        let step = |value| multiply_add(value, value, increment, number);
        (slow, fast) = (step(slow), step(step(fast)));
        let (mut divisor, mut rest) = (number, slow.abs_diff(fast));
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        if divisor == number {
            (slow, fast, increment) = (2, 2, increment + 1);
        } else if divisor > 1 {
            return Ok(divisor);
        }
    }
}
