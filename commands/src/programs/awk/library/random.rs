//! The numbers of `rand`: BSD's additive generator of degree 63, behind a Bays-Durham shuffle.

const DEGREE: usize = 63;
const SHUFFLE: usize = 512;
/// One more than the largest number that is drawn.
const RANGE: f64 = 2_147_483_648.0;

pub(in super::super) struct Random {
    state: [u32; DEGREE],
    rear: usize,
    shuffle: [u32; SHUFFLE],
    last: u32,
}

impl Random {
    pub fn new(seed: u32) -> Box<Self> {
        let mut random = Box::new(Self { state: [seed; DEGREE], rear: 0, shuffle: [0; SHUFFLE], last: 0 });
        for index in 1..DEGREE {
            random.state[index] = park_miller(random.state[index - 1]);
        }
        random.shuffle = std::array::from_fn(|_| random.additive());
        random.last = random.additive();
        for _ in 0..10 * DEGREE {
            random.shuffled();
        }
        random
    }

    /// A number from 0 up to, and without, 1.
    pub fn fraction(&mut self) -> f64 {
        loop {
            let low = f64::from(self.shuffled()) / RANGE;
            let fraction = 0.5 + (low + f64::from(self.shuffled())) / RANGE - 0.5;
            if fraction < 1.0 {
                return fraction;
            }
        }
    }

    fn additive(&mut self) -> u32 {
        let front = (self.rear + 1) % DEGREE;
        self.state[front] = self.state[front].wrapping_add(self.state[self.rear]);
        self.rear = front;
        self.state[front] >> 1
    }

    fn shuffled(&mut self) -> u32 {
        let fresh = self.additive();
        self.last = std::mem::replace(&mut self.shuffle[self.last as usize % SHUFFLE], fresh);
        self.last
    }
}

/// Park and Miller's minimal standard generator, by Schrage's method.
fn park_miller(previous: u32) -> u32 {
    let previous = if previous == 0 { 123_459_876 } else { i64::from(previous as i32) };
    let next = 16807 * (previous % 127_773) - 2836 * (previous / 127_773);
    (if next < 0 { next + 0x7fff_ffff } else { next }) as u32
}
