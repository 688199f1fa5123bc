import Data.IORef

main :: IO ()
main = do
  kept <- newIORef []
  mapM_ (\n -> modifyIORef' kept (n :)) [1 :: Integer ..]
  readIORef kept >>= print . length
