{-# LANGUAGE ScopedTypeVariables #-}
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.Array.IO
import qualified Data.ByteString.Char8 as B
import Data.List (foldl')
import Data.Maybe (mapMaybe)
import System.Environment (getArgs)
import System.Exit (ExitCode (..))
import System.IO
import System.Posix.Process (exitImmediately)

numbers :: Handle -> IO [Int]
numbers = fmap (map read . words) . hGetLine

depth :: Int -> Int
depth 0 = 0
depth n = 1 + depth (n - 1)

filled :: Int -> IO (IOUArray Int Int)
filled n = newArray (1, n) 1

inThread :: IO () -> IO ()
inThread work = do
  done <- newEmptyMVar
  _ <- forkIO (work `finally` putMVar done ())
  takeMVar done
  -- The thread reports its error after it has filled the variable.
  replicateM_ 100 yield

failing :: IO ()
failing = print 5 >> hFlush stdout >> print (head [] :: Int)

run :: String -> IO ()
run "flood" = do
  n <- readLn
  putStr (unlines (replicate n "1234567"))
  hFlush stdout
  exitImmediately ExitSuccess
run "sum" = print . sum . map fst . mapMaybe B.readInt . tail . B.words =<< B.getContents
run "reopen" = do
  line <- withFile "/dev/stdin" ReadMode hGetLine
  replicateM_ 2 (writeFile "/dev/stdout" (line ++ "\n"))
run "recurse" = print . depth =<< readLn
run "recurse_thread" = inThread (run "recurse")
run "churn" = do
  n <- readLn
  print (head (foldl' (\chain i -> if i `mod` 10000 == 0 then [i] else i : chain) [] [1 .. n :: Int]))
run "files" = writeFile "output.txt" . show . sum =<< withFile "input.txt" ReadMode numbers
run "update" = print . sum =<< withFile "input.txt" ReadWriteMode numbers
run "thread_error" = inThread failing
run "thread_memory" = inThread (print 5 >> hFlush stdout >> filled (2 ^ 37) >>= (`readArray` 1) >>= print)
run "caught" = failing `catch` \(e :: SomeException) -> hPrint stderr e
run "garbage" = do
  [live, more] <- numbers stdin
  ring :: IOArray Int (IOUArray Int Int) <- newArray_ (0, live * 64 - 1)
  forM_ [0 .. (live + more) * 64 - 1] $ \i -> filled 2040 >>= writeArray ring (i `mod` (live * 64))
  readArray ring 0 >>= confirm
run "array" = do
  live : _ <- numbers stdin
  filled (live * 2 ^ 17) >>= confirm

confirm :: IOUArray Int Int -> IO ()
confirm cells = readArray cells 1 >>= \cell -> when (cell == 1) (putStrLn "ok")

main :: IO ()
main = getArgs >>= run . head
