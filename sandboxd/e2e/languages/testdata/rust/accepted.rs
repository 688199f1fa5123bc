fn down(n: u32) -> i32 {
    let pad = [0; 8];
    if n == 0 { 0 } else { down(n - 1) + unsafe { std::ptr::read_volatile(&pad)[0] } }
}

fn main() {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line).unwrap();
    let sum: i32 = line.split_whitespace().map(|s| s.parse::<i32>().unwrap()).sum();
    println!("{}", sum + down(1_000_000));
}
