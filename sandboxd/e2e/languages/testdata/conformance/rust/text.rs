// Приветствие, 问候
fn main() {
    let mut line = String::new();
    // COMMENT
    std::io::stdin().read_line(&mut line).unwrap();
    print!("héllo, 世界: {}", line);
}
