// public class Decoy {}
import java.util.Scanner;

class Helper { public static class Inner {} }

public final class Sum {
    static int down(int n) { return n == 0 ? 0 : down(n - 1); }

    public static void main(String[] args) {
        byte[] most = new byte[200 << 20];
        Scanner in = new Scanner(System.in);
        System.out.println(in.nextInt() + in.nextInt() + down(1000000) + most[0]);
    }
}
