export const add = (line: string) => line.split(" ").reduce((sum, word) => sum + Number(word), 0);
