const fs = require("fs");
const { Worker, isMainThread, workerData } = require("worker_threads");

const numbers = (file) => fs.readFileSync(file, "utf8").trim().split(/\s+/).map(Number);
const total = (list) => list.reduce((a, b) => a + b);
const depth = (n) => (n ? depth(n - 1) + 1 : 0);
const inWorker = (program) => new Worker(__filename, { workerData: program, resourceLimits: { stackSizeMb: 256 } });

function garbage(make) {
  const [live, more] = numbers(0);
  const ring = new Array(live * 64);
  for (let i = 0; i < (live + more) * 64; i++) ring[i % ring.length] = make().fill(i);
  console.log("ok");
}

const programs = {
  flood() {
    console.log("1234567\n".repeat(numbers(0)[0]));
    process.exit(0);
  },
  sum() {
    let sum = 0, lines = 0;
    require("readline").createInterface({ input: process.stdin })
      .on("line", (line) => (sum += lines++ ? Number(line) : 0))
      .on("close", () => console.log(sum));
  },
  reopen() {
    const line = fs.readFileSync("/dev/stdin");
    fs.writeFileSync("/dev/stdout", line);
    fs.writeFileSync("/dev/stdout", line);
  },
  recurse: () => console.log(depth(numbers(0)[0])),
  recurse_thread: () => inWorker("recurse"),
  churn() {
    let chain = null;
    for (let i = 0, n = numbers(0)[0]; i < n; i++) chain = { value: i, next: i % 10000 ? chain : null };
    console.log(chain.value + 1);
  },
  files: () => fs.writeFileSync("output.txt", total(numbers("input.txt")) + "\n"),
  update: () => console.log(total(numbers(fs.openSync("input.txt", "r+")))),
  fail() {
    fs.writeSync(1, "5\n");
    console.log(JSON.parse("{"));
  },
  exhaust() {
    fs.writeSync(1, "5\n");
    console.log(new ArrayBuffer(2 ** 40).byteLength);
  },
  thread_error: () => inWorker("fail"),
  thread_memory: () => inWorker("exhaust"),
  caught() {
    try {
      programs.fail();
    } catch (error) {
      console.error(error);
    }
  },
  garbage: () => garbage(() => new Array(2048)),
  typed_garbage: () => garbage(() => new Int32Array(4096)),
  array() {
    new Int32Array(numbers(0)[0] << 18).fill(1);
    console.log("ok");
  },
};

programs[isMainThread ? process.argv[2] : workerData]();
