use std::fs::{self, OpenOptions};
use std::hint::black_box;
use std::io::{self, Read};
use std::{env, process, thread};

fn numbers(mut from: impl Read) -> Vec<usize> {
    let mut text = String::new();
    from.read_to_string(&mut text).unwrap();
    text.split_whitespace().map(|word| word.parse().unwrap()).collect()
}

fn number() -> usize {
    numbers(io::stdin())[0]
}

fn depth(n: usize) -> usize {
    if n == 0 { 0 } else { black_box(depth(n - 1)) + 1 }
}

fn recurse() {
    println!("{}", depth(number()));
}

fn fail() {
    println!("5");
    println!("{}", number());
}

fn exhaust() {
    println!("5");
    black_box(vec![1u8; 1 << 40]);
}

fn in_thread(body: fn()) {
    let _ = thread::Builder::new().stack_size(256 << 20).spawn(body).unwrap().join();
}

fn main() {
    match env::args().nth(1).unwrap().as_str() {
        "flood" => {
            print!("{}", "1234567\n".repeat(number()));
            process::exit(0);
        }
        "sum" => println!("{}", numbers(io::stdin())[1..].iter().sum::<usize>()),
        "reopen" => {
            let line = fs::read("/dev/stdin").unwrap();
            fs::write("/dev/stdout", &line).unwrap();
            fs::write("/dev/stdout", &line).unwrap();
        }
        "recurse" => recurse(),
        "recurse_thread" => in_thread(recurse),
        "churn" => {
            let mut ring = vec![Box::new(0); 10000];
            let n = number();
            (0..n).for_each(|i| ring[i % 10000] = black_box(Box::new(i)));
            println!("{}", *ring[(n - 1) % 10000] + 1);
        }
        "files" => {
            let pair = numbers(fs::File::open("input.txt").unwrap());
            fs::write("output.txt", format!("{}\n", pair[0] + pair[1])).unwrap();
        }
        "update" => {
            let pair = numbers(OpenOptions::new().read(true).write(true).open("input.txt").unwrap());
            println!("{}", pair[0] + pair[1]);
        }
        "thread_error" => in_thread(fail),
        "thread_memory" => in_thread(exhaust),
        "caught" => {
            eprintln!("Error: {:?}", "x".parse::<i32>());
            println!("5");
        }
        other => panic!("{other}"),
    }
}
