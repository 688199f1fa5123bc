void main() {
    throw new Exception("failed");
}
