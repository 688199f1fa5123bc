object Hog extends App {
  var kept = List.empty[Array[Long]]
  while (true) kept ::= new Array[Long](1 << 17)
}
