(ns solution (:require [clojure.string :as text]))

(println (apply + (map read-string (text/split (::text/line {::text/line @(future (read-line))}) #" "))))
