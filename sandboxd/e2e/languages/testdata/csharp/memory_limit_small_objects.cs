class Node {
    Node next;

    static void Main() {
        for (var head = new Node(); ; head = new Node { next = head }) {}
    }
}
