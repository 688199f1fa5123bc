Enum.to_list(Stream.repeatedly(fn -> String.duplicate("12345678", 100_000) end))
