main(_) -> Missing.
