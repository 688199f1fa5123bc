import { add } from "./add";

declare const require: any;
require("readline").createInterface({ input: process.stdin }).on("line", (line: string) => console.log(add(line)));
