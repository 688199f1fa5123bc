case $1 in
flood)
  read -r n
  yes 1234567 | head -n "$n"
  exec true
  ;;
sum)
  read -r n
  while read -r x || [[ $x ]]; do ((sum += x)); done
  echo "$sum"
  ;;
reopen)
  read -r line </dev/stdin
  echo "$line" >/dev/stdout
  echo "$line" >/dev/stdout
  ;;
files)
  read -r a b <input.txt
  echo $((a + b)) >output.txt
  ;;
update)
  read -r a b <>input.txt
  echo $((a + b))
  ;;
caught)
  (echo $((1 / 0))) || echo 5
  ;;
esac
