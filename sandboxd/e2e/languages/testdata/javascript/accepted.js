const [a, b] = require("fs").readFileSync("/dev/stdin", "utf8").split(" ").map(Number);
const down = (n) => (n ? down(n - 1) : 0);
console.log(a + b + down(1000000));
