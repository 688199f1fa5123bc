fn main() { let data = vec![1u8; 1 << 29]; println!("{:p}", data.as_ptr()); }
