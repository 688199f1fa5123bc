import std/strutils

let words = stdin.readLine.splitWhitespace
echo words[0].parseInt + words[1].parseInt
