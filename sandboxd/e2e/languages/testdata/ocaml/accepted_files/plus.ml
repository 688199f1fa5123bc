let apply = ( + )
