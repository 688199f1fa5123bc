val apply : int -> int -> int
