// Fills maps in threads, some of which panic. With an argument, the main thread panics too.
use std::collections::BTreeMap;
use std::sync::mpsc;
use std::thread;

fn count_words(seed: u64) -> usize {
    let mut counts = BTreeMap::new();
    let mut state = seed;
    for _ in 0..50_000 {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        *counts.entry(format!("w{}", state >> 50)).or_insert(0) += 1;
    }
    counts.len()
}

fn main() {
    let (sender, receiver) = mpsc::channel();
    let workers: Vec<_> = (0..4)
        .map(|seed| {
            let sender = sender.clone();
            thread::spawn(move || {
                sender.send(count_words(seed)).unwrap();
                assert!(seed % 2 == 0);
            })
        })
        .collect();
    drop(sender);
    println!("{}", receiver.iter().sum::<usize>());
    for worker in workers {
        println!("{}", worker.join().is_ok());
    }
    assert!(std::env::args().len() == 1);
}
