// Loads test files into one process, so that an early exit leaves no report at all.
import { pathToFileURL } from "node:url";

for (const file of process.argv.slice(2)) {
  try {
    await import(pathToFileURL(file).href);
  } catch (error) {
    console.error(error); // The cases of the other files still count.
  }
}
