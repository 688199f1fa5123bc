import java.io.*;
import java.util.*;

public class Main {
    static final BufferedReader in = new BufferedReader(new InputStreamReader(System.in));

    static class Node {
        int value;
        Node next;
    }

    static int number() throws IOException {
        return Integer.parseInt(in.readLine());
    }

    static int[] numbers(String line) {
        return Arrays.stream(line.split(" ")).mapToInt(Integer::parseInt).toArray();
    }

    static int depth(int n) {
        return n == 0 ? 0 : depth(n - 1) + 1;
    }

    static void fail() {
        System.out.println(5);
        System.out.println(List.of().get(1));
    }

    static void inThread(Runnable body) throws InterruptedException {
        Thread thread = new Thread(null, body, "solver", 1 << 28);
        thread.start();
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "flood" -> {
                PrintWriter out = new PrintWriter(System.out);
                for (int n = number(); n > 0; n--) out.println(1234567);
                out.flush();
                Runtime.getRuntime().halt(0);
            }
            case "sum" -> {
                long sum = 0;
                for (int n = number(); n > 0; n--) sum += number();
                System.out.println(sum);
            }
            case "reopen" -> {
                String line = new Scanner(new File("/dev/stdin")).nextLine();
                for (int i = 0; i < 2; i++) {
                    try (PrintWriter out = new PrintWriter("/dev/stdout")) {
                        out.println(line);
                    }
                }
            }
            case "recurse" -> System.out.println(depth(number()));
            case "recurse_thread" -> {
                int n = number();
                inThread(() -> System.out.println(depth(n)));
            }
            case "churn" -> {
                Node chain = null;
                for (int i = 0, n = number(); i < n; i++) {
                    Node node = new Node();
                    node.value = i;
                    node.next = i % 10000 == 0 ? null : chain;
                    chain = node;
                }
                System.out.println(chain.value + 1);
            }
            case "files" -> {
                try (Scanner file = new Scanner(new File("input.txt")); PrintWriter out = new PrintWriter("output.txt")) {
                    out.println(file.nextInt() + file.nextInt());
                }
            }
            case "update" -> System.out.println(Arrays.stream(numbers(new RandomAccessFile("input.txt", "rw").readLine())).sum());
            case "thread_error" -> inThread(Main::fail);
            case "thread_memory" -> inThread(() -> {
                System.out.println(5);
                System.out.println(new long[2_000_000_000].length);
            });
            case "caught" -> {
                try {
                    fail();
                } catch (RuntimeException error) {
                    error.printStackTrace();
                }
            }
            case "garbage" -> {
                int[] sizes = numbers(in.readLine());
                int[][] ring = new int[sizes[0] * 64][];
                for (int i = 0; i < (sizes[0] + sizes[1]) * 64; i++) Arrays.fill(ring[i % ring.length] = new int[4096], i);
                System.out.println("ok");
            }
            case "array" -> {
                Arrays.fill(new int[numbers(in.readLine())[0] << 18], 1);
                System.out.println("ok");
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
