@main def spin(): Unit =
  while true do ()
