/** Приветствие, 问候 */
class Solution {
    public static void main(String[] args) {
        // COMMENT
        System.out.println("héllo, 世界: " + new java.util.Scanner(System.in).nextLine());
    }
}
