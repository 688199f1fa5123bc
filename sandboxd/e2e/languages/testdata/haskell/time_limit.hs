main :: IO ()
main = print (until (< 0) (\n -> (n + 1) `mod` 1000) (0 :: Int))
