import groovy.transform.CompileStatic

@CompileStatic
class Programs {
    static BufferedReader input = System.in.newReader()

    static int number() { input.readLine().toInteger() }
    static List<Integer> numbers(String line) { line.tokenize()*.toInteger() }
    static int depth(int n) { n == 0 ? 0 : depth(n - 1) + 1 }

    static void inThread(Runnable start) {
        def thread = new Thread(null, start, 'worker', 256 << 20)
        thread.start()
        thread.join()
    }

    static void run(String program) {
        switch (program) {
            case 'flood':
                print '1234567\n' * number()
                System.out.flush()
                Runtime.runtime.halt(0)
                break
            case 'sum':
                long sum = 0
                for (int n = number(); n > 0; n--) sum += number()
                println sum
                break
            case 'reopen':
                def line = new File('/dev/stdin').text
                2.times { new File('/dev/stdout').text = line }
                break
            case 'recurse': println depth(number()); break
            case 'recurse_thread': inThread { println depth(number()) }; break
            case 'churn':
                List chain = null
                int count = number()
                for (int i = 1; i <= count; i++) chain = [i, i % 10000 == 0 ? null : chain]
                println chain[0]
                break
            case 'files': new File('output.txt') << numbers(new File('input.txt').text).sum(); break
            case 'update': println numbers(new RandomAccessFile('input.txt', 'rw').readLine()).sum(); break
            case 'thread_error': inThread { println 5; throw new IllegalStateException('six') }; break
            case 'thread_memory': inThread { println 5; println new long[2000000000].length }; break
            case 'caught':
                try { 'six'.toInteger() } catch (error) { error.printStackTrace() }
                println 5
                break
            case 'garbage':
                def sizes = numbers(input.readLine())
                def ring = new Object[sizes[0] * 64]
                for (int i = 0; i < ring.length + sizes[1] * 64; i++) ring[i % ring.length] = new byte[16384]
                println 'ok'
                break
            case 'array':
                Arrays.fill(new byte[numbers(input.readLine())[0] << 20], (byte) 1)
                println 'ok'
        }
    }
}

Programs.run(args[0])
